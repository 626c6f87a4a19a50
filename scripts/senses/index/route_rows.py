"""A note's routes as rows of the index, prepared so that a hook can match them with one look-up and no parser."""

import json
import os
import re
import sqlite3
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from senses.index import database
from senses.index.routes import CODE, COMMAND, COVERS, DECLARED, EDITION, ERROR, NAME, NAMED_FILE, PATTERNS, edition
from senses.index.terms import RARE, terms_of
from senses.notes import command_routes, error_quotes, okf, routes
from senses.notes.names import fold
from senses.vault import drift, files, patterns, places, state
from senses.vault.rule import packed, rule_of
from senses.vault.vault import Vault

_MOST_OF_A_KIND = 100
_LONGEST = 500
_SHORT_BODY = 600
_WILDCARDS = r"[*?\[\\]"


class Row(NamedTuple):
    kind: str
    key: str  # What it is looked up by.
    written: str  # As the note has it.
    test: str = ""  # For `covers` a GLOB, and for an error a substring, that rules out most false matches.
    rules: str = ""  # For `covers`, compiled rules as JSON, unless the key says it all. For patterns, the rule.


def declared(meta: okf.Meta, *, however_wide: bool = False) -> list[Row]:
    """The routes that the note's keys give it."""
    globs = routes.covers(meta)[:_MOST_OF_A_KIND]
    covers = _covers([glob for glob in globs if however_wide or not drift.is_everything(glob)])
    commands = _commands(routes.commands(meta)[:_MOST_OF_A_KIND])
    if rule := rule_of("", meta):
        return [*_exact_files(rule.covers[:_MOST_OF_A_KIND]), *commands, Row(PATTERNS, "", "", rules=packed(rule))]
    return [*covers, *commands]


def implied(text: str) -> list[Row]:
    """The routes that the note's words give it."""
    rows = [Row(NAMED_FILE, fold(path), path) for path in routes.named_files(text)]
    quotes = error_quotes.quotes(text)
    for code, written in error_quotes.codes(text).items():
        if code not in quotes:
            rows.append(Row(CODE, error_quotes.key_of(code), written))
    for quote, written in quotes.items():
        # Spaces keep a word from matching inside another. Japanese has none to go by.
        before = " " if quote[:1].isascii() else ""
        after = " " if quote[-1:].isascii() else ""
        rows.append(Row(ERROR, error_quotes.key_of(quote), written, before + quote + after))
    return rows


def quoted_names(heading: str, body: str) -> list[Row]:
    """What a constraint has in backticks. A plain word such as `float` counts only in its heading, or a short body."""
    names = routes.quoted(heading)
    for name in routes.quoted(body):
        is_plain = name.isalpha() and name.islower() and all(term.everyday != RARE for term in terms_of(name).values())
        if not is_plain or len(body) <= _SHORT_BODY:
            names.append(name)
    return [Row(NAME, "", name, name) for name in list(dict.fromkeys(names))[:_MOST_OF_A_KIND]]


def add(db: sqlite3.Connection, note: int, rows: Sequence[Row]) -> None:
    db.executemany("INSERT INTO routes VALUES (?, ?, ?, ?, ?, ?)", [(note, *row) for row in rows])


def drop(db: sqlite3.Connection, note: int) -> bool:
    """Whether the note had declared any."""
    kinds = db.execute("SELECT kind FROM routes WHERE id = ?", (note,)).fetchall()
    db.execute("DELETE FROM routes WHERE id = ?", (note,))
    return any(kind in DECLARED for (kind,) in kinds)


def publish(vault: Vault, db: sqlite3.Connection) -> None:
    """After routes have changed: say so, and list the commands that may be held.

    The hook before each shell line reads that list without starting Python. Each line of it is a shell pattern
    of a command's plain words, so it can hold nothing that a shell would act on. The hook before each edit
    reads the edition, which is published only while some note has patterns.
    """
    database.set_fact(db, EDITION, os.urandom(8).hex())
    if places.is_read_only(vault.state):
        return
    has_patterns = db.execute("SELECT 1 FROM routes WHERE kind = ? LIMIT 1", (PATTERNS,)).fetchone()
    files.replace(state.path(state.HELD_EDITS, vault), f"{edition(db)}\n".encode() if has_patterns else b"", 0o600)
    query = "SELECT DISTINCT written FROM routes CROSS JOIN notes USING (id) WHERE routes.kind = ? AND notes.kind = ?"
    listed = db.execute(query, (COMMAND, routes.CONSTRAINT))
    lines = {f"{pattern}\n" for (written,) in listed for pattern in command_routes.shell_patterns(written)}
    files.replace(state.path(state.HELD_COMMANDS, vault), "".join(sorted(lines)).encode(), 0o600)


def _commands(prefixes: list[str]) -> Iterator[Row]:
    for prefix in prefixes:
        if len(prefix) < _LONGEST and (key := command_routes.key_of(prefix)):
            yield Row(COMMAND, key, prefix)


def _covers(globs: list[str]) -> Iterator[Row]:
    for place, glob in enumerate(globs):
        if glob.startswith("!") or len(glob) > _LONGEST:
            continue
        exceptions = [drift.spelled_out(later) for later in routes.exceptions_to(globs, place)]
        pattern = drift.spelled_out(glob)
        if not drift.rules([pattern]):
            continue  # It is not valid. Lint reports that it matches nothing.
        for reading in patterns.spellings(pattern):
            is_plain = not exceptions and not re.search(_WILDCARDS, reading.removesuffix("/**"))
            rules = "" if is_plain else json.dumps(drift.rules([reading, *exceptions]))
            yield Row(COVERS, _key(reading), glob, _loosened(reading), rules)


def _exact_files(globs: list[str]) -> Iterator[Row]:
    """A note with patterns speaks when they match. Opening a file calls it up only if `covers` spells that file out."""
    for glob in globs:
        if glob.startswith("!") or len(glob) > _LONGEST or re.search(r"[*?\\]|/\Z", glob) or not drift.rules([glob]):
            continue
        for reading in patterns.spellings(drift.spelled_out(glob)):
            path = reading.lstrip("/").replace("[", "[[]")
            if "\\" not in reading:
                yield Row(COVERS, _key(reading), glob, path if "/" in reading else f"*{path}")


def _key(pattern: str) -> str:
    """Something that every covered path has, and few others: its leading folders, a name, or an extension."""
    names = pattern.strip("/").split("/")
    is_literal = [not re.search(_WILDCARDS, name) for name in names]
    starts_at_the_top = "/" in pattern.rstrip("/")
    if is_literal[-1] and not all(is_literal):
        return names[-1]
    if starts_at_the_top and is_literal[0]:
        leading = names[: is_literal.index(False)] if False in is_literal else names
        return "/" + "/".join(leading)
    literal = [name for name, is_so in zip(names, is_literal, strict=True) if is_so]
    if literal:
        return max(literal, key=len)
    extension = re.search(r"\.\w+\Z", names[-1])
    return f"*{extension[0]}" if extension else ""


def _loosened(pattern: str) -> str:
    """An SQLite GLOB that matches every path that the pattern does, and few others."""
    loose = re.sub(r"/?\*\*/?|\\.|\[.*\]|\[", "*", pattern.strip("/"))
    return re.sub(r"\*+", "*", f"*{loose}*")
