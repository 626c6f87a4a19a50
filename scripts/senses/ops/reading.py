"""The `read` and `links` operations: a note's text, and its links in both directions."""

from dataclasses import dataclass, field
from typing import Any

from senses.errors import SensesError, naming
from senses.index import gate, queries
from senses.index.scope import Scope
from senses.notes import frontmatter, okf, secrets, sections
from senses.notes.names import conflict_marker_line, is_conflict_copy, original_of
from senses.notes.resolve import resolve
from senses.notes.text import decode, listed, one_line, without_embedded_files
from senses.ops import paths
from senses.ops.memory import Memory, refreshed
from senses.vault import (
    changelog,
    convert,
    events,
    files,
    layout,
    lock,
    marks,
    note_paths,
    read_counts,
    tables,
)

# Characters in one page for a model. Claude Code puts a much longer result in a file, and shows an error.
PAGE = 16_000
_MOST_HEADINGS = 40
_HEADING_CHARS = 60


@dataclass(frozen=True)
class Note:
    path: str
    version: str
    frontmatter: dict[str, Any]
    body: str
    trust: str
    labels: list[str]
    notices: list[str]
    next_offset: int | None = None  # Where the next page starts, if `body` stops short of the end.


@dataclass(frozen=True)
class Links:
    path: str
    links: list[str]
    backlinks: list[str]
    unresolved: list[str]
    elsewhere: int = 0  # How many linked notes are other projects', and are not shown.
    notices: list[str] = field(default_factory=list)


def read(memory: Memory, note: str, *, section: str | None = None, offset: int = 0, limit: int | None = None) -> Note:
    """A note or one section of it: at most `limit` characters, from `offset`. The read is counted outside the note."""
    memory.catch_up()
    if offset < 0 or (limit is not None and limit < 1):
        raise SensesError("`offset` must be 0 or more, and `limit` 1 or more.")
    lock.recover_if_idle(memory.vault)
    path = paths.find(memory, note)
    if is_conflict_copy(path):
        raise SensesError(f"{path} is a sync conflict copy, which is never served as fact. The person settles it.")
    text, version = peek(memory, path)
    trust = _trust(text)
    text = without_embedded_files(text)
    parsed = frontmatter.parse(text)
    keys = secrets.mask_values(parsed.meta)
    body = parsed.body
    if section:
        with naming(path):
            found = sections.find_section(text, section)
        body = text[found.start : found.end]
    notices = _encoding_notices(memory, path)
    masked = secrets.mask(body)  # Before it is cut into pages.
    if masked != body or keys != parsed.meta:
        notices.append("A secret in this note is masked here. To edit near it, replace a passage with `old`.")
    body = masked
    if parsed.problem:
        notices.append(f"Line {parsed.problem_line}: the frontmatter is broken ({parsed.problem}).")
    if line := conflict_marker_line(text):
        notices.append(f"Line {line} starts an unsettled merge conflict: neither side is settled fact.")
    notices += _conflict_copy_notices(memory, path)
    if offset > len(body):
        raise SensesError(f"offset={offset} is past the end: the text has {len(body)} characters.")
    next_offset = _page_end(body, offset, limit)
    if next_offset:
        notices.append(f"This is part of {len(body):,} characters. Read on with offset={next_offset}.")
    if next_offset and not offset:
        notices += _outline(body)
    if layout.is_external(path) or memory.vault.is_source(path):
        marks.note_reading(memory.vault, path, version, marks.Shown() if section else marks.Shown(offset, next_offset))
    # What a job opens says nothing of what the person finds useful, and a further page is no further read.
    if not memory.caller.run and not offset:
        events.count_read(memory.vault, path, memory.caller.session)
    return Note(
        path=path,
        version=version,
        frontmatter=keys,
        body=body[offset:next_offset],
        trust=trust,
        labels=_labels(memory, path),
        notices=notices,
        next_offset=next_offset,
    )


@refreshed
def links(memory: Memory, note: str, *, all_projects: bool = False) -> Links:
    """What a note links to, what links to it, and those of its links that lead nowhere."""
    from senses.notes.links import find_links  # It loads YAML, which `search` has no time for.

    with memory.widened(all_projects):
        path = paths.find(memory, note)
        vault, view = memory.vault, memory.view
    unresolved = set()
    if layout.is_note(path):
        text, _ = peek(memory, path)
        for link in find_links(text):
            if link.target and not resolve(path, link.kind, link.target, view.named):
                unresolved.add(link.target)
    forward, back = queries.forward(vault, memory.db, path), queries.backlinks(vault, memory.db, path)
    linked = [*queries.forward(vault.whole(), memory.db, path), *queries.backlinks(vault.whole(), memory.db, path)]
    elsewhere = queries.count_elsewhere(vault, memory.db, Scope().among(linked))
    return Links(path, forward, back, sorted(unresolved), elsewhere, gate.left_out(elsewhere, "linked note"))


def peek(memory: Memory, path: str) -> tuple[str, str]:
    """Text and version, less what a generated page or a dream says of notes that the caller may not see."""
    text, version = memory.view.content(path)
    is_source = layout.is_external(path) or memory.vault.is_source(path)
    if not is_source and (layout.is_generated(text) or layout.is_dream(path)):
        with memory.widened(memory.caller.is_person):
            text = _without_withheld(memory, path, text)
    return text, version


def _without_withheld(memory: Memory, path: str, text: str) -> str:
    """A generated page, a log table or a dream names and quotes notes, which the caller may no longer see."""
    # Imported late: they load YAML, which `search` has no time for.
    from senses.ops import withholding
    from senses.upkeep import pages
    from senses.vault import reports

    vault = memory.vault
    if not layout.is_generated(text):
        shown = withholding.without_hidden if memory.caller.is_person else withholding.without_removed
        return shown(vault, text)
    if path in tables.names(vault, "changes"):
        return _visible_changes(memory, text)
    if path in tables.names(vault, "reads"):
        return tables.only_rows(text, lambda cells: gate.shows(vault, memory.db, read_counts.note_of(cells)))
    if reports.is_report(path):
        if not memory.caller.is_person:
            raise SensesError(f"{path} is a job's report to the person. Read the notes themselves.")
        report = reports.read(vault, path)
        if not (report and report.may_quote(note_paths.NotePaths(vault))):
            raise SensesError(f"{path} is kept back: it may quote a note that is hidden or gone.")
        return text
    if page := pages.current(memory, path):
        return page if memory.caller.is_person else reports.without_summaries(page)
    # A copy, or the page of a project that is no more. Nothing will bring it up to date.
    lines = reports.without_summaries(text).splitlines(keepends=True)
    kept = [line for line in lines if gate.names_only_visible(vault, path, line)]
    return tables.only_rows("".join(kept), lambda _: False)


def _visible_changes(memory: Memory, text: str) -> str:
    vault = memory.vault
    rows = note_paths.visible_rows(vault, changelog.newest_first(vault), with_removed=True)
    shown = {row.id for row in gate.reached_changes(vault, memory.db, rows)}
    return tables.only_rows(text, lambda cells: changelog.id_of(cells) in shown)


def _encoding_notices(memory: Memory, path: str) -> list[str]:
    if convert.is_packed(path):
        return []
    _, encoding = decode(files.read_bytes(memory.vault.file(path)) or b"")
    if not encoding.doubt:
        return []
    return [f"{encoding.doubt} What is not ASCII may be misread here, until the person saves the file as UTF-8."]


def _conflict_copy_notices(memory: Memory, path: str) -> list[str]:
    copies = [copy for copy in queries.conflict_copies(memory.vault, memory.db) if original_of(copy) == path]
    if not copies:
        return []
    return [
        f"Two devices changed this note at once, so it may lack what is in a conflict copy: {listed(copies)}. "
        "`senses lint --fix` folds in what does not overlap, and asks the person about the rest."
    ]


def _trust(text: str) -> str:
    """A review is of the text as it is saved, embedded files and all."""
    saved = frontmatter.parse(text)
    return okf.trust(saved.meta, saved.body)


def _page_end(body: str, offset: int, limit: int | None) -> int | None:
    """Where a page stops: after a whole line, unless that would halve it. None if the rest fits."""
    if limit is None or offset + limit >= len(body):
        return None
    last_break = body.rfind("\n", offset + limit // 2, offset + limit)
    return last_break + 1 if last_break >= 0 else offset + limit


def _outline(body: str) -> list[str]:
    """A notice that names the sections, so that a reader need not go through every page."""
    titles = [one_line(each.title, _HEADING_CHARS) for each in sections.sections(body)[:_MOST_HEADINGS]]
    return [f"Or ask for one section, such as: {'; '.join(titles)}."] if titles else []


def _labels(memory: Memory, path: str) -> list[str]:
    entry = queries.entry(memory.vault, memory.db, path)
    if not entry:
        return []
    return queries.labels(memory.vault, memory.project, [entry]).get(path, [])
