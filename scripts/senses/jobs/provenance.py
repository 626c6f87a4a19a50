"""What a turn of `maintain` wrote on each page, and what from. `check` holds the one against the other."""

import re
import time
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import cache, partial
from typing import Any

from senses.errors import SensesError
from senses.index import gate, queries
from senses.jobs import work
from senses.jobs.replies import Reply
from senses.notes import descriptions, frontmatter, okf
from senses.notes.text import decode, version, without_embedded_files
from senses.notes.times import DAY
from senses.ops import confinement, linking
from senses.ops.memory import Memory
from senses.sources import progress
from senses.vault import citations, journal, layout, marks, unchecked
from senses.vault.journal import Edit
from senses.vault.note_paths import NotePaths
from senses.vault.projects import Project
from senses.vault.unchecked import Page, Passage, Writing
from senses.vault.vault import Vault

ALL = "all"
_RECENT_DAYS = 14
_STAMPS = ("generated", "verified", "sources", "contested", descriptions.KEY)
# With the footnotes that follow it. "2. " and "Dr. " are too short to be one.
_SENTENCE = r"\S.{3,}?(?:[.!?](?:\[\^[^\]]*\])*(?=\s)|[。！？](?:\[\^[^\]]*\])*|$)|\S.*"
# All of a link but the words that a reader sees, which are all that a move or a merge leaves as it was.
_LINK_TARGET = r"\[\[(?:[^\[\]|]*\|)?|\]\]|\]\([^()]*\)"
_FOOTNOTE = r"\[\^[^\]]*\]: *\[[^\]]*\]\([^()]*\)"


def record(
    memory: Memory, reply: Reply, given: Sequence[Passage], mended: Mapping[str, Sequence[Passage]] | None = None
) -> list[str]:
    """List each page that this turn wrote on for `check`, and return them.

    `given` is what it was to write from. `mended` has the pages that it was handed, each with its own sources.
    """
    vault, turn, mended = memory.vault, memory.caller.run, mended or {}
    edited = _added_by(work.edits_of(vault, turn))
    written = [path for path in edited if _is_a_page(vault, path)]
    further = reply.read - {each.path for each in given} - edited.keys()
    opened = [_as_read(memory, reply, path) for path in sorted(further) if not vault.is_housekeeping(path)]
    known, earlier = marks.load(vault), unchecked.load(vault)
    pages = {}
    for path in written:
        offered = [each for each in given if each.path != path]
        cited = _cited(memory, path) | {source for source, mark in known.items() if path in mark.notes}
        sources = mended.get(path) or [each for each in offered if each.path in cited] or offered
        also_read = [each for each in [*offered, *opened] if each not in sources]
        new = Writing(turn, time.time(), sorted(edited[path]), sources, also_read)
        page = earlier.get(path, Page())
        if sources:
            pages[path] = page._replace(writings=[new, *page.writings] if path in mended else [*page.writings, new])
    unchecked.update(vault, pages)
    return written


def _added_by(edits: Iterable[Edit]) -> dict[str, set[str]]:
    """For each file, the hashes of the statements that these edits put there."""
    added: dict[str, set[str]] = defaultdict(set)
    for edit in edits:
        added[edit.path] |= _statements(edit.after).keys() - _statements(edit.before).keys()
    return dict(added)


def _is_a_page(vault: Vault, path: str) -> bool:
    return not layout.is_question(path) and not vault.is_housekeeping(path)


def _cited(memory: Memory, path: str) -> set[str]:
    page = queries.entry(memory.vault, memory.db, path)
    return {file for file, _ in citations.cited_files(memory.vault, path, page.meta if page else {}, memory.view.named)}


def _as_read(memory: Memory, reply: Reply, path: str) -> Passage:
    until = _text(memory, path).reached(0, reply.shown(path))
    return Passage(path, citations.current_version(memory.vault, path), 0, until or None)


def waiting(memory: Memory) -> dict[str, Page]:
    """The listed pages that can be worked on now, with only those sources that their project may still read."""
    vault = memory.vault
    if not unchecked.exists(vault):
        unchecked.update(vault, _from_the_journal(memory))
    _follow_moves(memory)
    _follow_splits(memory)
    unchecked.forget(vault, partial(citations.is_gone, vault))
    pages, outdated = {}, {}
    for path, page in unchecked.load(vault).items():
        if not (entry := queries.entry(vault, memory.db, path)):
            continue
        writings = _standing_on(memory, path, page.writings)
        if writings != page.writings:
            # A finding that has yet to be taken up may quote what has been removed, so the check starts again.
            is_finding_over = page.is_returned or set(page.writings[0].sources).isdisjoint(Page(writings).sources)
            page = outdated[path] = Page(writings) if is_finding_over else page._replace(writings=writings)
        as_readable = cache(partial(_readable, memory, confinement.to(vault, entry.project)))
        if page.finding and not all(map(as_readable, [*page.sources, *page.also_read])):
            # The finding may quote what is now hidden. The check starts again without that.
            kept = (writing.with_each(as_readable) for writing in writings)
            page = outdated[path] = Page([writing for writing in kept if writing.sources])
        readable = (writing.with_each(as_readable) for writing in page.writings)
        if workable := [writing for writing in readable if writing.sources]:
            pages[path] = page._replace(writings=workable)
    unchecked.update(vault, outdated)
    return pages


def _standing_on(memory: Memory, path: str, writings: Iterable[Writing]) -> list[Writing]:
    """The writings with only those of their statements that the page has."""
    present = _statements(memory.view.data(path))
    cut_down = (each._replace(statements=[key for key in each.statements if key in present]) for each in writings)
    return [each for each in cut_down if each.statements]


def _follow_splits(memory: Memory) -> None:
    """Statements that have left a page are checked in the child that has them now."""
    vault, view = memory.vault, memory.view
    for path, page in unchecked.load(vault).items():
        if not queries.entry(vault, memory.db, path):
            continue
        present = _statements(view.data(path))
        lost = [each._replace(statements=sorted({*each.statements} - present.keys())) for each in page.writings]
        if not any(each.statements for each in lost):
            continue
        for child in queries.backlinks(vault, memory.db, path):
            if (carried := _standing_on(memory, child, lost)) and linking.parent_of(view, child) == path:
                own = unchecked.load(vault).get(child, Page())
                unchecked.update(vault, {child: own._replace(writings=[*own.writings, *carried])})


def _follow_moves(memory: Memory) -> None:
    """A page is followed through the log, and into a page that it was merged with. A source goes by its version."""
    vault, db = memory.vault, memory.db
    places = NotePaths(vault)
    by_version = cache(lambda: {entry.version: entry.path for entry in queries.entries(vault, db)})

    def found_again(source: Passage) -> Passage:
        is_gone = citations.is_gone(vault, source.path)
        return source._replace(path=by_version().get(source.version, source.path)) if is_gone else source

    listed = unchecked.load(vault)
    moved: dict[str, Page] = {}
    for path, page in listed.items():
        writings = [writing.with_each(found_again) for writing in moved.get(path, page).writings]
        now = places.path_now(path, max(each.at for each in writings)) if citations.is_gone(vault, path) else path
        if layout.is_archived(now) and (archived := queries.entry(vault, db, now)):
            now = queries.successor(db, archived) or path
        if now != path:
            moved[path] = Page()
            writings += moved.get(now, listed.get(now, Page())).writings
        if now != path or writings != page.writings:
            moved[now] = moved.get(now, page)._replace(writings=writings)
    unchecked.update(vault, moved)


def _from_the_journal(memory: Memory) -> dict[str, Page]:
    """Where there is no list, as after an upgrade: the unconfirmed pages of `maintain`, each with what it cites."""
    vault, now = memory.vault, time.time()
    recent = [each for each in journal.done(vault) if each.at > now - _RECENT_DAYS * DAY]
    edits = (edit for each in recent if each.run.startswith("maintain-") for edit in journal.edits(vault, each.id))
    pages = {}
    for path, statements in _added_by(edits).items():
        entry = queries.entry(vault, memory.db, path)
        if entry and _is_a_page(vault, path) and okf.trust(entry.meta) == "unverified":
            cited = [Passage(each, citations.current_version(vault, each)) for each in _cited(memory, path) - {path}]
            pages[path] = Page([Writing("earlier", now, sorted(statements), sorted(cited), [])] if cited else [])
    return pages


def _readable(memory: Memory, scope: Project, source: Passage) -> Passage | None:
    vault = memory.vault
    if not (gate.is_open(vault, source.path) and confinement.may_read(vault, memory.db, scope, source.path)):
        return None
    now = citations.current_version(vault, source.path)
    # If the source has grown since, the same offsets keep a long one from being asked for whole.
    fits = now == source.version or source.offset < len(_text(memory, source.path).body)
    return source._replace(version=now) if fits else Passage(source.path, now)


def first_part(memory: Memory, page: Page) -> Page:
    """As many of the page's writings as one turn can read the sources of. Every source may add to a central page."""
    part = page._replace(writings=page.writings[:1])
    for writing in page.writings[1:]:
        larger = page._replace(writings=[*part.writings, writing])
        if larger.sources == part.sources or cost(memory, larger.sources) <= work.TURN_BYTES:
            part = larger
    return part


def describe(memory: Memory, passages: Iterable[Passage]) -> list[dict[str, Any]]:
    """For a prompt."""
    return [{"path": each.path} | work.stretch(_text(memory, each.path), each.offset, each.until) for each in passages]


def cost(memory: Memory, passages: Iterable[Passage]) -> int:
    return sum(_text(memory, each.path).cost(each.offset, each.until) for each in passages)


def was_read(memory: Memory, reply: Reply, passage: Passage) -> bool:
    reached = _text(memory, passage.path).reached(passage.offset, reply.shown(passage.path))
    return reached is None or (passage.until is not None and reached >= passage.until)


def _text(memory: Memory, path: str) -> progress.Text:
    try:
        return progress.text_of(memory, path)
    except SensesError:
        return progress.NOTHING  # The model is told the cause when it reads.


def added(memory: Memory, path: str, page: Page) -> list[str] | str:
    """What these writings put on the page and still stands, or `ALL` if that is the whole of it.

    The rest of a page has other sources, or is the person's, and would look unsupported beside these.
    """
    new = {statement for writing in page.writings for statement in writing.statements}
    present = _statements(memory.view.data(path))
    return ALL if new.issuperset(present) else [text for key, text in present.items() if key in new]


def _statements(data: bytes | None) -> dict[str, str]:
    """Each under its hash."""
    note = parsed(data)
    texts = [*(f"{key}: {value}" for key, value in note.meta.items() if key not in _STAMPS), *sentences(note.body)]
    return {version(re.sub(_LINK_TARGET, "", text).encode(errors="replace")): text for text in texts}


def parsed(data: bytes | None) -> frontmatter.Parsed:
    try:
        return frontmatter.parse(without_embedded_files(decode(data or b"")[0]))
    except SensesError:
        return frontmatter.parse("")  # Lint reports it.


def sentences(body: str) -> list[str]:
    """A table's row counts as one. The footnotes that senses defines are left out."""
    found = []
    for line in map(str.strip, body.splitlines()):
        if line.startswith("|"):
            found.append(line)
        elif not re.fullmatch(_FOOTNOTE, line):
            found += re.findall(_SENTENCE, line)
    return found
