"""The queue of sources: what waits to be read, and marking what has been."""

import os
import time
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from senses.errors import NotFound, SensesError
from senses.notes import okf
from senses.ops.memory import Memory, open_memory
from senses.search import lookup
from senses.sources import changes, citations, convert, external, marks
from senses.sources.changes import Difference
from senses.sources.citations import Citation
from senses.store import layout, lock
from senses.store.vault import Vault

BATCH = 10


@dataclass(frozen=True)
class Pending:
    path: str
    state: str  # new, changed, moved or removed
    was: str | None = None  # Where a moved source was.


@dataclass(frozen=True)
class Problem:
    path: str
    message: str


@dataclass(frozen=True)
class Scanned:
    pending: list[Pending]
    images: list[str]  # They need eyes, so they are no work for a scheduled job.
    problems: list[Problem]
    files: int
    hashed: int


@dataclass(frozen=True)
class Assignment:
    path: str
    state: str
    footnote: str
    cited_by: list[str]


@dataclass(frozen=True)
class Batch:
    pending: list[Assignment]
    more: int
    images: list[str]
    problems: list[Problem]


@dataclass(frozen=True)
class Marked:
    path: str
    version: str
    cited_by: list[str]
    skipped: str


@dataclass(frozen=True)
class Ingested:
    marked: list[Marked]
    still_pending: list[str]  # These have changed since the version that was read.


def scan(vault: Vault) -> Scanned:
    """What waits in raw/, in Web Clipper's folder and in the ledger's folders."""
    is_first = not changes.has_run(vault)
    found = changes.scan(vault)
    if is_first and any(layout.is_external(each.path) for each in found.differences):
        with open_memory(vault=vault) as memory:
            mark_cited(memory, found.differences)
        found = changes.scan(vault)._replace(hashed=found.hashed)
    pending, images, problems = [], [], []
    for each in found.differences:
        is_to_be_read = each.state in ("new", "changed")
        if is_to_be_read and (message := each.problem or convert.missing_converter(each.path)):
            problems.append(Problem(each.path, message))
        elif is_to_be_read and convert.is_image(each.path):
            images.append(each.path)
        else:
            pending.append(Pending(each.path, each.state, each.was or None))
    return Scanned(pending, images, problems, found.files, found.hashed)


def batch(memory: Memory, limit: int = BATCH) -> Batch:
    """The head of the queue, with what a model needs to work on it."""
    found = scan(memory.vault)
    citing = _citing(memory) if found.pending else {}
    work = [
        Assignment(
            each.path, each.state, f"[^{citations.footnote_id(each.path)}]", [*citing.get(each.was or each.path, ())]
        )
        for each in found.pending[:limit]
    ]
    images = [memory.vault.file(path) for path in found.images[:limit]]
    return Batch(work, len(found.pending) - len(work), images, found.problems[:limit])


def ingested(memory: Memory, paths: Sequence[str], *, skipped: str = "") -> Ingested:
    """Mark sources as done, all or none, at the version that was read. `skipped` says why no note cites one."""
    from senses.ops import rules

    if not paths:
        raise SensesError("No source was named. Give the paths that the scan listed.")
    vault = memory.vault
    skipped = rules.checked_reason(skipped)
    shown = {**changes.last_reported(vault), **marks.readings(vault)}
    waiting = {each.path: each for each in changes.scan(vault, remember=False).differences}
    known, citing = marks.load(vault), _citing(memory)
    chosen = [_difference(memory, written, waiting, known) for written in paths]
    marked = []
    for each in {each.path: each for each in chosen}.values():
        notes = sorted({*citing.get(each.path, ()), *citing.get(each.was, ())})
        if not (notes or skipped or each.state in ("moved", "removed", "done")):
            raise SensesError(f"No note cites {each.path}, so nothing was marked. Cite it, or say why in `skipped`.")
        read = shown.get(each.path) or each.version
        # A reading of the version that is marked already is an old one.
        is_old = each.path not in waiting or (each.path in known and read == known[each.path].version)
        marked.append(Marked(each.path, each.version if is_old else read, notes, "" if notes else skipped))
    moves = {each.was: each.path for each in chosen if each.was}
    _follow_moves(memory, moves, citing)
    now = time.time()
    new = {each.path: marks.Mark(each.version, now, each.cited_by, each.skipped) for each in marked}
    with lock.locked(vault):
        marks.save(vault, {**dict.fromkeys(moves, marks.Mark(marks.GONE, now, [], "moved")), **new})
    return Ingested(marked, sorted({each.path for each in chosen if new[each.path].version != each.version}))


def mark_cited(memory: Memory, differences: Sequence[Difference]) -> None:
    """Take a note that cites an external file at its present version as proof that it was ingested.

    This is how a second device, or one that lost its state, learns what is done.
    """
    citing = _citing(memory)
    found = {}
    for each in differences:
        notes = [
            note for note, entry in citing.get(each.path, {}).items() if okf.text_of(entry, "version") == each.version
        ]
        if notes and each.version and layout.is_external(each.path):
            found[each.path] = marks.Mark(each.version, time.time(), notes, "")
    with lock.locked(memory.vault):
        marks.save(memory.vault, found)


def _citing(memory: Memory) -> dict[str, dict[str, Citation]]:
    """For each cited file, the notes that cite it and their entries."""
    memory.refresh()
    citing: dict[str, dict[str, Citation]] = defaultdict(dict)
    named = memory.view.named
    for note in lookup.entries(memory.vault, memory.db):
        for path, entry in citations.cited_files(memory.vault, note.path, note.meta, named):
            citing[path][note.path] = entry
    return citing


def _difference(
    memory: Memory, written: str, waiting: Mapping[str, Difference], known: Mapping[str, marks.Mark]
) -> Difference:
    vault = memory.vault
    nearby = os.path.join(memory.caller.folder, written)
    is_nearby = written not in waiting and not os.path.lexists(vault.file(written)) and os.path.lexists(nearby)
    path = written if written in waiting else external.locate(vault, nearby if is_nearby else written)
    if path in waiting:
        if not waiting[path].version:
            raise SensesError(f"{waiting[path].problem} Nothing was marked.")
        return waiting[path]
    if path in known and os.path.isfile(vault.file(path)):
        return Difference(path, "done", known[path].version)
    raise NotFound(f"{written} is not a source, so nothing was marked. Give the paths that the scan listed.")


def _follow_moves(memory: Memory, moves: Mapping[str, str], citing: Mapping[str, Mapping[str, Citation]]) -> None:
    from senses.ops import naming, revising

    notes = {note for old in moves for note in citing.get(old, ()) if naming.is_writable(memory, note)}
    if not notes:
        return
    with memory.change("ingested", "A cited source moved") as draft:
        for note in sorted(notes):
            entries = citations.entries(revising.meta_of(draft, note))
            for entry in entries:
                if new := moves.get(citations.path_of(memory.vault, note, okf.text_of(entry, "resource")) or ""):
                    entry["resource"] = citations.resource_of(new, note)
            revising.set_keys(draft, note, {"sources": entries})
