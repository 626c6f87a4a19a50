"""Lint's checks of a single note: its frontmatter, secrets, size, merge markers and links."""

import os
import posixpath
import re
import time
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal

from senses.errors import SensesError
from senses.notes import frontmatter, okf, sections
from senses.notes.links import Link, dead_links, find_links
from senses.notes.names import conflict_marker_line
from senses.notes.resolve import name_key, resolve
from senses.notes.secrets import find_secrets
from senses.notes.sections import OVERSIZED
from senses.notes.text import MAX_NOTE_BYTES, decode, one_line
from senses.vault import citations, files, layout, own_index
from senses.vault.vault import Vault


@dataclass(frozen=True)
class Finding:
    code: str
    severity: Literal["error", "warning"]
    path: str
    line: int
    message: str


Problem = tuple[str, int, str]  # Code, line and message.

# These are errors in the model's folders and in shared bundles. In the person's own folders they are warnings.
_ERRORS = ("missing-type", "bad-frontmatter", "unreadable", "sync-conflict", "secret")


class Survey:
    """The vault's files, and the links that checking each note has found among them."""

    def __init__(self, vault: Vault, paths: Iterable[str]) -> None:
        self.vault = vault
        self.targets: dict[str, set[str]] = {}  # For each checked note, the files that it links to.
        self.parents: dict[str, tuple[str, int]] = {}  # For each child note, its parent and the line that names it.
        self.text = lru_cache(maxsize=256)(self._read)
        self._by_name = defaultdict(list)
        for path in paths:
            self._by_name[name_key(path)].append(path)

    def resolve(self, source: str, link: Link) -> str | None:
        return resolve(source, link.kind, link.target, lambda key: self._by_name.get(key, ()))

    def _read(self, path: str) -> str:
        file = self.vault.file(path)
        try:
            if os.path.getsize(file) > MAX_NOTE_BYTES:
                raise SensesError(f"It is over the limit of {MAX_NOTE_BYTES // 2**20} MiB, and is not searched.")
            return decode(files.read_bytes(file) or b"")[0]
        except OSError as error:
            raise SensesError(f"It cannot be read: {error.strerror}.") from error


def findings(survey: Survey, path: str) -> Iterator[Finding]:
    is_ours = layout.is_model_layer(path) or layout.is_external(path)
    for code, line, message in _problems(survey, path, is_ours):
        severity: Literal["error", "warning"] = "error" if is_ours and code in _ERRORS else "warning"
        yield Finding(code, severity, path, line, message)


def _problems(survey: Survey, path: str, is_ours: bool) -> Iterator[Problem]:
    try:
        text = survey.text(path)
    except SensesError as error:
        yield "unreadable", 1, str(error)
        return
    if layout.is_generated(text) or layout.is_dream(path):
        return
    parsed = frontmatter.parse(text)
    if parsed.problem:
        yield "bad-frontmatter", parsed.problem_line, f"{parsed.problem.rstrip('.')}. Mend it in an editor."
    elif is_ours and name_key(path) not in ("index", "log") and not survey.vault.has_own_keys(path, parsed.meta):
        yield from _keys(survey.vault, path, parsed)
    if "stale" in okf.labels(path, parsed.meta, time.time()) and not layout.is_archived(path):
        message = "Past its `stale_after`. Check it, then rewrite it or move the date."
        yield "stale", _line_of(parsed, "stale_after"), message
    if line := conflict_marker_line(text):
        yield "sync-conflict", line, "A merge left its markers here. Keep the right text and remove them."
    if is_ours:
        yield from _content(survey.vault, path, text)
    is_housekeeping = survey.vault.is_housekeeping(path)
    # A schema's links are examples, and a log's are history.
    if not is_housekeeping or name_key(path) == "index":
        yield from _links(survey, path, text)
    if not is_housekeeping:
        yield from _dead_links(survey, path, text)


def _keys(vault: Vault, path: str, parsed: frontmatter.Parsed) -> Iterator[Problem]:
    if not okf.text_of(parsed.meta, "type"):
        yield "missing-type", 1, "It has no `type`. Set one, such as concept or decision."
    needs_description = not layout.is_archived(path) and not layout.is_question(path)
    if needs_description and not (okf.description_of(parsed.meta) or own_index.description(vault, path)):
        yield "missing-description", 1, "It has no `description`, which is what the catalog shows."
    for key, problem in okf.problems(parsed.meta):
        yield "okf", _line_of(parsed, key), problem


def _content(vault: Vault, path: str, text: str) -> Iterator[Problem]:
    for secret in find_secrets(text):
        yield "secret", secret.line, f"This looks like a secret ({secret.kind}). Remove it, and replace the key."
    lines = text.count("\n")
    if lines > OVERSIZED.floor and not layout.is_archived(path) and not vault.is_housekeeping(path):
        yield "oversized", 1, f"{lines} lines: {OVERSIZED.advice}."


def _links(survey: Survey, path: str, text: str) -> Iterator[Problem]:
    """Check a note's links, and record in the survey where they lead."""
    targets: set[str] = set()
    survey.targets[path] = targets
    for link in find_links(text):
        target = survey.resolve(path, link)
        if target is None:
            is_reported_elsewhere = _echoes_a_wikilink(link, text) or citations.is_in_footnote(link, text)
            if not (is_reported_elsewhere or _is_something_else(survey.vault, path, link)):
                yield "broken-link", link.line, f"{one_line(link.target, 120)!r} leads to no file."
            continue
        if target != path:
            targets.add(target)
            if (link.key or "").lower() == "parent":
                survey.parents[path] = target, link.line
        if link.anchor and not _has_anchor(survey, target, link.anchor):
            yield "broken-anchor", link.line, f"{target} has no heading or block {one_line(link.anchor, 80)!r}."


def _dead_links(survey: Survey, path: str, text: str) -> Iterator[Problem]:
    for link in dead_links(text):
        if link.target and survey.resolve(path, link):
            shown = one_line(link.written, limit=80)
            yield "dead-link", link.line, f"The backticks around {shown} keep it from being a link."


def _is_something_else(vault: Vault, path: str, link: Link) -> bool:
    """A link that leads to no note can still be good: to a folder, a cited outside file, or a shared note's code."""
    if link.kind == "property" and link.key == "sources":
        return True  # A vanished source has a finding of its own.
    if link.kind != "markdown":
        return False
    if link.target.startswith("/"):
        relative = link.target.removeprefix("/")
    else:
        relative = posixpath.join(posixpath.dirname(path), link.target)
    if layout.is_external(path):
        return os.path.exists(relative)
    return vault.path_of(relative) is not None and os.path.isdir(vault.file(relative))


def _echoes_a_wikilink(link: Link, text: str) -> bool:
    """Whether this is the link definition that Foam adds for a wikilink. Only the wikilink is reported."""
    return link.written.lstrip().startswith(f"[{link.label}]:") and f"[[{link.label}]]" in text


def _has_anchor(survey: Survey, target: str, anchor: str) -> bool:
    """Whether the target has this heading or block. One that cannot be looked into is assumed to."""
    if not layout.is_note(target):
        return True
    if not layout.is_external(target) and survey.vault.is_hidden(target):
        return True
    try:
        return sections.has_anchor(survey.text(target), anchor)
    except SensesError:
        return True


def _line_of(parsed: frontmatter.Parsed, key: str) -> int:
    """The number of the frontmatter line that starts with `key:` in any letter case, or 1 if there is none."""
    found = re.search(rf"^{re.escape(key)}\s*:", parsed.head, re.IGNORECASE | re.MULTILINE)
    if not found:
        return 1
    return parsed.head.count("\n", 0, found.start()) + 1
