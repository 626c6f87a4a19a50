"""Looking up notes by what calls them up: a file, a command, the text of an error, or words of a prompt.

A prompt is matched with their names (title, file name, aliases) and their `read_if` clauses.
"""

import json
import sqlite3
from collections.abc import Collection, Sequence
from typing import NamedTuple

from senses.index import database
from senses.index.scope import CONFLICTED, Scope, marks, storable
from senses.notes.routes import RULE_TYPES

COVERS, NAMED_FILE, COMMAND, ERROR, PATTERNS = "covers", "file", "command", "error", "patterns"
CODE = "code"  # A word that is an error's code only if an output reports it as one.
NAME = "name"  # What a constraint has in backticks. It counts only while the constraint declares no route.
DECLARED = (COVERS, COMMAND, PATTERNS)  # These come from keys, and the others from the note's words.

# A fact of the index that changes whenever a declared route comes or goes.
EDITION = "routes"
_MOST_FOUND = 500
_MOST_NAMES = 200
_MOST_CUES = 20


class Route(NamedTuple):
    path: str  # The note's.
    type: str
    changed: float
    written: str
    rules: str


class Name(NamedTuple):
    path: str
    written: str  # As the note spells it.
    phrase: str  # Its terms, with a space on each side of each.


def covering(db: sqlite3.Connection, scope: Scope, folded: str) -> list[Route]:
    """The `covers` that may match a project's file. Each one's `rules` have the last word."""
    names = folded.split("/")
    leading = ["/" + "/".join(names[:depth]) for depth in range(1, len(names) + 1)]
    extensions = ["*." + name.rpartition(".")[2] for name in names if "." in name]
    return _select(db, scope, COVERS, ["", *names, *leading, *extensions], "? GLOB test", storable(folded))


def naming(db: sqlite3.Connection, scope: Scope, folded: str) -> list[Route]:
    return _select(db, scope, NAMED_FILE, [folded])


def for_programs(db: sqlite3.Connection, scope: Scope, programs: Collection[str]) -> list[Route]:
    return _select(db, scope, COMMAND, programs)


def names_a_program(db: sqlite3.Connection, folded: str) -> bool:
    """Whether a word of the text starts with the program of any route."""
    query = """SELECT 1 FROM (SELECT DISTINCT key FROM routes WHERE kind = ?1)
        WHERE instr(?2, lower(key)) AND ?2 GLOB '*[^a-z]' || lower(key) || '*' LIMIT 1"""
    return db.execute(query, (COMMAND, storable(f" {folded}"))).fetchone() is not None


def covered_paths_ending(db: sqlite3.Connection, scope: Scope, ending: str) -> list[str]:
    """The `covers` that end so, and have no star."""
    query = f"""SELECT DISTINCT written FROM routes CROSS JOIN notes USING (id)
        WHERE routes.kind = ? AND substr(written, ?) = ? AND NOT instr(written, '*') AND {scope.sql}"""
    return [written for (written,) in db.execute(query, (COVERS, -len(ending), storable(ending), *scope.values))]


def quoting(db: sqlite3.Connection, scope: Scope, normalised: str, keys: Collection[str]) -> list[Route]:
    return _select(db, scope, ERROR, keys, "instr(?, test)", storable(f" {normalised} "))


def with_code(db: sqlite3.Connection, scope: Scope, keys: Collection[str]) -> list[Route]:
    return _select(db, scope, CODE, keys)


def quoting_names(db: sqlite3.Connection, scope: Scope, text: str) -> list[Route]:
    """The names that occur in the text, if only inside a longer word."""
    return _select(db, scope, NAME, [""], "instr(?, test)", storable(text))


def with_patterns(db: sqlite3.Connection, scope: Scope) -> list[tuple[str, str, str, str]]:
    """The path, type, description and packed rule of each note that has patterns."""
    query = f"""SELECT path, notes.kind, coalesce(nullif(gist, ''), title), rules
        FROM routes CROSS JOIN notes USING (id) WHERE routes.kind = ? AND problem != ? AND {scope.sql} ORDER BY path"""
    return db.execute(query, (PATTERNS, CONFLICTED, *scope.values)).fetchall()


def phrase_key(terms: Sequence[str]) -> str:
    """The key under which a name is filed: its first two terms, so that one query finds all the names in a prompt."""
    return " ".join(terms[:2])


def names_in(db: sqlite3.Connection, sequence: Sequence[str], keys: Sequence[str], scope: Scope) -> list[Name]:
    """The names that are filed under one of `keys`, and either equal that key or occur whole in `sequence`."""
    spelled = f" {' '.join(sequence)} "
    # A stored value is "<phrase>|<the name as it is written>".
    query = f"""SELECT path, value, substr(value, 1, instr(value, '|') - 1) AS phrase
        FROM handles CROSS JOIN notes USING (id)
        WHERE handles.kind = 'phrase' AND key IN (SELECT value FROM json_each(?))
            AND (key = trim(phrase) OR instr(?, phrase)) AND {scope.sql}
        LIMIT {_MOST_NAMES}"""
    rows = db.execute(query, (json.dumps(keys), spelled, *scope.values))
    return [Name(path, value.partition("|")[2], phrase) for path, value, phrase in rows]


def cues_sharing(db: sqlite3.Connection, terms: Sequence[str], scope: Scope) -> list[tuple[str, str, int]]:
    """The `read_if` clauses and aliases that share the most of these terms for their length.

    Each comes between its note's path and the number of clauses that the note has.
    """
    sharing = """SELECT id, value, count(*) AS shared FROM handles
        WHERE kind = 'cue' AND key IN (SELECT value FROM json_each(?)) GROUP BY id, value"""
    best = f"""SELECT id, path, value FROM ({sharing}) CROSS JOIN notes USING (id) WHERE {scope.sql}
        ORDER BY shared * shared * 1.0 / length(value) DESC LIMIT {_MOST_CUES}"""
    clauses = """SELECT count(DISTINCT CASE kind WHEN 'cue' THEN own.value END) - sum(kind = 'alias')
        FROM handles AS own WHERE own.id = best.id"""
    query = f"SELECT path, value, ({clauses}) FROM ({best}) AS best"
    return db.execute(query, (json.dumps(terms), *scope.values)).fetchall()


def has_covers(db: sqlite3.Connection, scope: Scope) -> bool:
    query = f"SELECT 1 FROM routes CROSS JOIN notes USING (id) WHERE routes.kind = ? AND {scope.sql} LIMIT 1"
    return db.execute(query, (COVERS, *scope.values)).fetchone() is not None


def without_route(scope: Scope, too_wide: Sequence[str]) -> Scope:
    """Rules that no file, command or error calls up. A bare name such as `os.path` may be no file at all."""
    usable = """SELECT 1 FROM routes WHERE routes.id = notes.id AND routes.kind NOT IN (?, ?)
        AND (routes.kind != ? OR written NOT IN (SELECT value FROM json_each(?)))
        AND (routes.kind != ? OR instr(written, '/'))"""
    rules = _perhaps_without_route(scope, too_wide)
    return rules.where(f"NOT EXISTS ({usable})", CODE, NAME, COVERS, json.dumps(too_wide), NAMED_FILE)


def undeclared(scope: Scope, too_wide: Sequence[str]) -> Scope:
    """Rules whose keys give them no route that is of use."""
    usable = f"""SELECT 1 FROM routes WHERE routes.id = notes.id AND +routes.kind IN ({marks(DECLARED)})
        AND (routes.kind != ? OR written NOT IN (SELECT value FROM json_each(?)))"""
    rules = _perhaps_without_route(scope, too_wide)
    return rules.where(f"NOT EXISTS ({usable})", *DECLARED, COVERS, json.dumps(too_wide))


def _perhaps_without_route(scope: Scope, too_wide: Sequence[str]) -> Scope:
    """The rules that declare no route, or one that is too wide. Indexes have both, so no other note is read."""
    if not too_wide:
        return scope.where("bare_rule")
    wide = """SELECT id FROM routes INDEXED BY covers_by_text
        WHERE kind = 'covers' AND written IN (SELECT value FROM json_each(?))"""
    either = f"notes.id IN (SELECT id FROM notes WHERE bare_rule UNION ALL {wide})"
    return scope.of_types(RULE_TYPES).where(either, json.dumps(too_wide))


def declaring(scope: Scope, kinds: Sequence[str] = DECLARED) -> Scope:
    return scope.where(f"notes.id IN (SELECT id FROM routes WHERE routes.kind IN ({marks(kinds)}))", *kinds)


def edition(db: sqlite3.Connection) -> str:
    return database.fact(db, EDITION)


def _select(
    db: sqlite3.Connection, scope: Scope, kind: str, keys: Collection[str], test: str = "1", *values: str
) -> list[Route]:
    query = f"""SELECT path, notes.kind, changed, written, rules FROM routes CROSS JOIN notes USING (id)
        WHERE routes.kind = ? AND key IN (SELECT value FROM json_each(?)) AND {test} AND {scope.sql} LIMIT ?"""
    rows = db.execute(query, (kind, json.dumps(list(keys)), *values, *scope.values, _MOST_FOUND))
    return [Route(*row) for row in rows]
