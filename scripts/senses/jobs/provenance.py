"""What a turn of `maintain` wrote on each page, and what from. `check` holds the one against the other."""

import re
import time
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from typing import Any

from senses.errors import SensesError
from senses.index import gate, queries
from senses.jobs import work
from senses.jobs.replies import Reply
from senses.notes import descriptions, frontmatter, okf
from senses.notes.text import decode, without_embedded_files
from senses.notes.times import DAY
from senses.ops import confinement
from senses.ops.memory import Memory
from senses.sources import progress
from senses.vault import citations, journal, layout, marks, unchecked
from senses.vault.unchecked import Page, Passage, Writing
from senses.vault.vault import Vault

ALL = "all"
_RECENT_DAYS = 14
_STAMPS = ("generated", "verified", "sources", "contested", descriptions.KEY)
# With the footnotes that follow it. "2. " and "Dr. " are too short to be one.
_SENTENCE = r"\S.{3,}?(?:[.!?](?:\[\^[^\]]*\])*(?=\s)|[。！？](?:\[\^[^\]]*\])*|$)|\S.*"
_FOOTNOTE = r"\[\^[^\]]*\]: *\[[^\]]*\]\([^()]*\)"


def record(
    memory: Memory, reply: Reply, given: Sequence[Passage], mended: Mapping[str, Sequence[Passage]] | None = None
) -> list[str]:
    """List each page that this turn wrote on for `check`, and return them.

    `given` is what it was to write from. `mended` has the pages that it was handed, each with its own sources.
    """
    vault, turn, mended = memory.vault, memory.caller.run, mended or {}
    edited = dict.fromkeys(edit.path for edit in work.edits_of(vault, turn))
    written = [path for path in edited if _is_a_page(vault, path)]
    further = reply.read - {each.path for each in given} - edited.keys()
    opened = [_as_read(memory, reply, path) for path in sorted(further) if not vault.is_housekeeping(path)]
    known, earlier = marks.load(vault), unchecked.load(vault)
    pages = {}
    for path in written:
        offered = [each for each in given if each.path != path]
        cited = _cited(memory, path) | {source for source, mark in known.items() if path in mark.notes}
        sources = mended.get(path) or [each for each in offered if each.path in cited] or offered
        new = Writing(turn, sources, [each for each in [*offered, *opened] if each not in sources])
        page = earlier.get(path, Page())
        if sources:
            pages[path] = page._replace(writings=[new, *page.writings] if path in mended else [*page.writings, new])
    unchecked.update(vault, pages)
    return written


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
    unchecked.forget(vault, lambda path: citations.is_gone(vault, path))
    pages, outdated = {}, {}
    for path, page in unchecked.load(vault).items():
        if not (entry := queries.entry(vault, memory.db, path)):
            continue
        standing = _standing(memory, path)
        writings = [writing for writing in page.writings if standing.get(writing.turn)]
        if writings != page.writings:
            is_finding_over = set(page.writings[0].sources).isdisjoint(Page(writings).sources)
            page = outdated[path] = Page(writings) if is_finding_over else page._replace(writings=writings)
        readable = [
            Writing(turn, _readable(memory, entry.project, sources), _readable(memory, entry.project, also_read))
            for turn, sources, also_read in writings
        ]
        if readable := [writing for writing in readable if writing.sources]:
            pages[path] = page._replace(writings=readable)
    unchecked.update(vault, outdated)
    return pages


def _from_the_journal(memory: Memory) -> dict[str, Page]:
    """Where there is no list, as after an upgrade: the unconfirmed pages of `maintain`, each with what it cites."""
    vault = memory.vault
    turns: dict[str, set[str]] = defaultdict(set)
    for change in journal.done(vault):
        if change.run.startswith("maintain-") and change.at > time.time() - _RECENT_DAYS * DAY:
            for edit in journal.edits(vault, change.id):
                turns[edit.path].add(change.run)
    pages = {}
    for path in filter(partial(_is_a_page, vault), turns):
        entry = queries.entry(vault, memory.db, path)
        if entry and okf.trust(entry.meta) == "unverified":
            cited = [Passage(each, citations.current_version(vault, each)) for each in _cited(memory, path) - {path}]
            pages[path] = Page([Writing(turn, sorted(cited), []) for turn in sorted(turns[path]) if cited])
    return pages


def _readable(memory: Memory, project: str, passages: Iterable[Passage]) -> list[Passage]:
    vault = memory.vault
    scope = confinement.to(vault, project)
    found = []
    for each in passages:
        if gate.is_open(vault, each.path) and confinement.may_read(vault, memory.db, scope, each.path):
            now = citations.current_version(vault, each.path)
            # If the source has grown since, the same offsets keep a long one from being asked for whole.
            fits = now == each.version or each.offset < len(_text(memory, each.path).body)
            found.append(each._replace(version=now) if fits else Passage(each.path, now))
    return found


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
    standing = _standing(memory, path)
    new = {statement for writing in page.writings for statement in standing.get(writing.turn, ())}
    present = _statements(memory.view.data(path))
    return ALL if new.issuperset(present) else [each for each in present if each in new]


def _standing(memory: Memory, path: str) -> dict[str, set[str]]:
    """For each turn that wrote on the page, those of its statements that are still there."""
    present = set(_statements(memory.view.data(path)))
    standing: dict[str, set[str]] = {}
    for change, edit in journal.writes_to(memory.vault, path):
        if change.run:
            new = set(_statements(edit.after)) - set(_statements(edit.before))
            standing.setdefault(change.run, set()).update(new & present)
    return standing


def _statements(data: bytes | None) -> list[str]:
    note = parsed(data)
    return [*(f"{key}: {value}" for key, value in note.meta.items() if key not in _STAMPS), *sentences(note.body)]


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
