"""Lint's checks of a single note: its frontmatter, secrets, size, merge markers and links."""

import os
import posixpath
import re
import time

from senses.errors import SensesError
from senses.notes import command_routes, frontmatter, line_patterns, okf, routes, sections
from senses.notes.links import Link, dead_links
from senses.notes.names import conflict_marker_line
from senses.notes.resolve import name_key
from senses.notes.secrets import find_secrets
from senses.notes.sections import OVERSIZED
from senses.notes.text import one_line
from senses.upkeep import repairs
from senses.upkeep.findings import Checks, InNote, Note, NoteCheck, Survey
from senses.vault import citations, layout, own_index
from senses.vault.vault import Vault

CHECKS = Checks[NoteCheck]()


@CHECKS.add("bad-frontmatter", is_error=True)
def _bad_frontmatter(note: Note) -> InNote:
    if note.parsed.problem:
        yield note.parsed.problem_line, f"{note.parsed.problem.rstrip('.')}. Mend it in an editor."


@CHECKS.add("missing-type", is_error=True)
def _missing_type(note: Note) -> InNote:
    if not okf.text_of(note.parsed.meta, "type") and _needs_our_keys(note):
        yield 1, "It has no `type`. Set one, such as concept or decision."


@CHECKS.add("missing-description")
def _missing_description(note: Note) -> InNote:
    if okf.description_of(note.parsed.meta) or layout.is_archived(note.path) or layout.is_question(note.path):
        return
    if _needs_our_keys(note) and not own_index.description(note.survey.vault, note.path):
        yield 1, "It has no `description`, which is what the catalog shows."


@CHECKS.add("okf")
def _bad_values(note: Note) -> InNote:
    if _needs_our_keys(note):
        for key, problem in okf.problems(note.parsed.meta):
            yield _line_of(note.parsed, key), problem


@CHECKS.add("bad-pattern", is_error=True)
def _bad_patterns(note: Note) -> InNote:
    for key in routes.PATTERN_KEYS:
        for problem in line_patterns.problems(okf.value_of(note.parsed.meta, key)):
            yield _line_of(note.parsed, key), f"In `{key}`, {problem}."
        if not okf.value_of(note.parsed.meta, key) and re.search(rf"(?mi)^{key}: +#", note.parsed.head):
            yield _line_of(note.parsed, key), f"In `{key}`, YAML takes `#` for a comment. Put the pattern in quotes."
    for problem in command_routes.problems(routes.commands(note.parsed.meta)):
        yield _line_of(note.parsed, "commands"), f"In `commands`, {problem}."


@CHECKS.add("doubtful-pattern")
def _doubtful_patterns(note: Note) -> InNote:
    for key in routes.PATTERN_KEYS:
        for doubt in line_patterns.doubts(okf.value_of(note.parsed.meta, key)):
            yield _line_of(note.parsed, key), f"In `{key}`, {doubt}."


@CHECKS.add("stale")
def _stale(note: Note) -> InNote:
    if "stale" in okf.labels(note.path, note.parsed.meta, time.time()) and not layout.is_archived(note.path):
        message = "Past its `stale_after`. Check it, then rewrite it or move the date."
        yield _line_of(note.parsed, "stale_after"), message


@CHECKS.add("sync-conflict", is_error=True)
def _merge_markers(note: Note) -> InNote:
    if line := conflict_marker_line(note.text):
        yield line, "A merge left its markers here. Keep the right text and remove them."


@CHECKS.add("secret", is_error=True)
def _secrets(note: Note) -> InNote:
    if note.is_ours:
        for secret in find_secrets(note.text):
            yield secret.line, f"This looks like a secret ({secret.kind}). Remove it, and replace the key."


@CHECKS.add("oversized")
def _oversized(note: Note) -> InNote:
    lines = note.text.count("\n")
    if not note.is_ours or lines <= OVERSIZED.floor:
        return
    if not layout.is_archived(note.path) and not note.survey.vault.is_housekeeping(note.path):
        yield 1, f"{lines} lines: {OVERSIZED.advice}."


@CHECKS.add("broken-link")
def _broken_links(note: Note) -> InNote:
    for link, target in note.links:
        if target or _echoes_a_wikilink(link, note.text) or citations.is_in_footnote(link, note.text):
            continue
        if not _is_something_else(note.survey.vault, note.path, link):
            yield link.line, f"{one_line(link.target, 120)!r} leads to no file."


@CHECKS.add("broken-anchor")
def _broken_anchors(note: Note) -> InNote:
    for link, target in note.links:
        if target and link.anchor and not _has_anchor(note.survey, target, link.anchor):
            yield link.line, f"{target} has no heading or block {one_line(link.anchor, 80)!r}."


@CHECKS.add("dead-link", repair=repairs.revive_links)
def _links_in_backticks(note: Note) -> InNote:
    if note.survey.vault.is_housekeeping(note.path):
        return
    for link in dead_links(note.text):
        if link.target and note.survey.resolve(note.path, link):
            yield link.line, f"The backticks around {one_line(link.written, 80)} keep it from being a link."


def _needs_our_keys(note: Note) -> bool:
    if note.parsed.problem or not note.is_ours or name_key(note.path) in ("index", "log"):
        return False
    return not note.survey.vault.has_own_keys(note.path, note.parsed.meta)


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
