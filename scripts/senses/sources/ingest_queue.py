"""The queue of sources to ingest: `batch` takes the next few, and `ingested` marks them as done.

In someone else's wiki, a batch comes with that wiki's schema, and the form of its index and log.
"""

import os
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

from senses.errors import NotFound, SensesError
from senses.index import gate
from senses.language import translatable
from senses.notes import okf, sections
from senses.notes.secrets import mask
from senses.notes.text import unix_newlines
from senses.notes.times import local_day
from senses.ops import checks, paths, stamping, wiki_style
from senses.ops.memory import Memory, plain
from senses.sources import changes, progress, scanning
from senses.sources.changes import Difference
from senses.sources.cited import citing_notes
from senses.vault import citations, external, layout, lock, mark_history, marks, places
from senses.vault.citations import Citation

_BATCH = 10
_SCHEMA_CHARS = 16_000
_EXCERPT_CHARS = 700
_MOST_HEADINGS = 40


@dataclass(frozen=True)
class Excerpt:
    """An index or a log. These grow to a megabyte, so only enough is given to add a line in the same form."""

    path: str
    writable: bool
    starts: str
    ends: str


@dataclass(frozen=True)
class Wiki:
    schema_path: str
    schema: str
    folders: dict[str, str]
    index: Excerpt | None
    index_sections: list[str]
    log: Excerpt | None
    today: str


@dataclass(frozen=True)
class Assignment:
    path: str
    state: str
    footnote: str
    cited_by: list[str]
    project: str  # That pages made from it belong to.
    offset: int = 0  # Where to go on reading an unfinished source.


@dataclass(frozen=True)
class Batch:
    pending: list[Assignment]
    more: int
    images: list[str]
    problems: list[scanning.Problem]
    wiki: Wiki | None = None  # How the pages are to be written, if the vault has a schema.
    notices: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Marked:
    path: str
    version: str
    cited_by: list[str]
    skipped: str


@dataclass(frozen=True)
class Ingested:
    marked: list[Marked]
    still_pending: list[str]  # These have changed since the version that was read, or were read only in part.
    notices: list[str] = field(default_factory=list)


def batch(memory: Memory, limit: int = _BATCH) -> Batch:
    """The head of the queue, with what a model needs to work on it. Other projects' sources are only counted."""
    vault = memory.vault
    found = scanning.scan(vault)
    pending = [each for each in found.pending if gate.reaches(vault, memory.db, each.path)]
    images = [path for path in found.images if gate.reaches(vault, memory.db, path)]
    work = assignments(memory, pending[:limit])
    return Batch(
        pending=work,
        more=len(pending) - len(work),
        images=[vault.file(path) for path in images[:limit]],
        problems=[each for each in found.problems if gate.reaches(vault, memory.db, each.path)][:limit],
        wiki=describe(memory),
        notices=gate.left_out(len(found.pending) - len(pending), "source"),
    )


def assignments(memory: Memory, sources: Sequence[scanning.Pending]) -> list[Assignment]:
    citing = citing_notes(memory) if sources else {}
    known = marks.load(memory.vault) if sources else {}
    work = []
    for each in sources:
        project = external.project_key_of(memory.vault, each.path) if layout.is_external(each.path) else ""
        cited = each.was or each.path
        written_from_it = known[cited].notes if cited in known and memory.vault.schema else []
        assignment = Assignment(
            path=each.path,
            state=each.state,
            footnote=f"[^{citations.footnote_id(each.path)}]",
            cited_by=list(citing.get(cited, written_from_it)),
            project=project,
            offset=known[each.path].offset if each.state == "unfinished" else 0,
        )
        work.append(assignment)
    return work


def ingested(memory: Memory, paths: Sequence[str], *, skipped: str = "", pages: Sequence[str] = ()) -> Ingested:
    """Mark sources as done, all or none, at the version that was read, and for a model as far as it has read.

    `skipped` says why no note cites one. `pages` were written from them, in a wiki that cites in its own way.
    """
    if not paths:
        raise SensesError("No source was named. Give the paths that the scan listed.")
    vault = memory.vault
    skipped = checks.checked_reason(skipped)
    versions_seen = changes.last_reported(vault) | marks.readings(vault)
    waiting = {each.path: each for each in changes.scan(vault, remember=False).differences}
    known = marks.load(vault)
    citing = citing_notes(memory)
    chosen = [_difference(memory, written, waiting, known) for written in paths]
    by_path = {source.path: source for source in chosen}  # A source may be named twice.
    written_from_them = _wiki_pages(memory, pages)
    marked = []
    for path, source in by_path.items():
        notes = sorted({*citing.get(path, ()), *citing.get(source.was, ()), *written_from_them})
        if source.state == "unfinished":
            notes = sorted({*notes, *known[path].notes})
        needs_citation = source.state not in ("moved", "removed", "done")
        if needs_citation and not notes and not skipped:
            remedy = "Name the `pages` that you wrote from it" if vault.schema else "Cite it"
            raise SensesError(f"No note cites {path}, so nothing was marked. {remedy}, or say why in `skipped`.")
        version = versions_seen.get(path) or source.version
        # If the version that was last read is marked already, that reading is an old one: mark the present version.
        is_marked_already = path in known and version == known[path].version
        if path not in waiting or is_marked_already:
            version = source.version
        marked.append(Marked(path=path, version=version, cited_by=notes, skipped="" if notes else skipped))
    moves = {source.was: source.path for source in chosen if source.was}
    _follow_moves(memory, moves, citing)
    unfinished = _read_in_part(memory, by_path, marked, known)
    _save_marks(memory, marked, moves, unfinished)
    memory.changed = True  # Perhaps no note has, but Home shows how many sources wait.
    versions_marked = {each.path: each.version for each in marked}
    still_pending = {source.path for source in chosen if versions_marked[source.path] != source.version}
    shown = [replace(each, cited_by=[*filter(memory.may_open, each.cited_by)]) for each in marked]
    notices = [f"{path} has changed since it was read, so it is still pending." for path in sorted(still_pending)]
    for path, offset in unfinished.items():
        notices.append(f"{path} is not yet read whole, with any scanned pages. Read on with offset={offset}.")
    return Ingested(shown, sorted({*still_pending, *unfinished}), notices)


def _read_in_part(
    memory: Memory, sources: Mapping[str, Difference], marked: Sequence[Marked], known: Mapping[str, marks.Mark]
) -> dict[str, int]:
    """Where a model stopped short in a source. A job's marks are judged afterwards, by what reached its model."""
    if memory.caller.is_person or memory.caller.run:
        return {}
    stops = {}
    for each in marked:
        source = sources[each.path]
        start = known[each.path].offset if source.state == "unfinished" else 0
        shown = marks.shown_of(memory.vault, each.path, source.version)
        if source.state in scanning.TO_READ and (shown or start):
            with suppress(SensesError):  # What `read` cannot show, a conversation may have seen by other means.
                if (reached := progress.text_of(memory, each.path).reached(start, shown)) is not None:
                    stops[each.path] = reached
    return stops


def _wiki_pages(memory: Memory, pages: Sequence[str]) -> list[str]:
    if pages and not memory.vault.schema:
        raise SensesError("`pages` is only for a wiki with a `schema`. Cite the source in each page's `sources`.")
    return [paths.find(memory, page) for page in pages]


def _save_marks(
    memory: Memory, marked: Sequence[Marked], moves: Mapping[str, str], unfinished: Mapping[str, int]
) -> None:
    now = time.time()
    new = {each.path: marks.Mark(each.version, now, each.cited_by, each.skipped) for each in marked}
    new |= {path: new[path].up_to(offset) for path, offset in unfinished.items()}
    for old, path in moves.items():
        new[old] = marks.Mark(version=marks.GONE, at=now, notes=new[path].notes, skipped="moved")
    with lock.locked(memory.vault):
        mark_history.save(memory.vault, new, run=memory.caller.run)


def _difference(
    memory: Memory, written: str, waiting: Mapping[str, Difference], known: Mapping[str, marks.Mark]
) -> Difference:
    """The state of the source that the caller named: waiting in the queue, or done already."""
    vault = memory.vault
    path = written if written in waiting else external.locate(vault, memory.nearby(written))
    if not memory.may_open(path):
        raise NotFound(f"{written} is outside this run's project, so nothing was marked.")
    if path in waiting:
        if not waiting[path].version:
            raise SensesError(f"{waiting[path].problem} Nothing was marked.")
        return waiting[path]
    if path in known and os.path.isfile(vault.file(path)):
        return Difference(path, "done", known[path].version)
    raise NotFound(f"{written} is not a source, so nothing was marked. Give the paths that the scan listed.")


def _follow_moves(memory: Memory, moves: Mapping[str, str], citing: Mapping[str, Mapping[str, Citation]]) -> None:
    """Point the citations of moved sources at their new paths, in the notes that may be written."""
    notes: set[str] = set()
    for old in moves:
        notes.update(note for note in citing.get(old, ()) if paths.is_writable(memory, note))
    if not notes:
        return
    with memory.change("ingested", translatable("A cited source moved")) as draft:
        for note in sorted(notes):
            meta = stamping.meta_of(draft, note)
            if memory.vault.has_own_keys(note, meta):
                continue  # Its citations are in the wiki's own form, which ours must not replace.
            entries = citations.entries(meta)
            for entry in entries:
                cited = citations.path_of(memory.vault, note, okf.text_of(entry, "resource"))
                if cited and cited in moves:
                    entry["resource"] = citations.resource_of(moves[cited], note)
            stamping.set_keys(draft, note, {"sources": entries})


def describe(memory: Memory) -> Wiki | None:
    """What a model must know to write pages in the wiki's own form. None if the settings name no schema.

    A schema that is missing is an error, as pages would come out in our form.
    """
    vault = memory.vault
    if not vault.schema:
        return None
    path = vault.path_of(vault.schema)  # CLAUDE.md is often a symlink to AGENTS.md.
    if not path or vault.is_hidden(path) or not memory.view.exists(path):
        raise SensesError(
            f"The wiki's schema {vault.schema} is missing, excluded or outside the vault. "
            f"Correct `schema` in {places.config_file()}."
        )
    schema = mask(memory.view.text(path))
    if len(schema) > _SCHEMA_CHARS:
        schema = f"{schema[:_SCHEMA_CHARS]}\n[Cut short here. `read` {path} for the rest.]"
    index_path = wiki_style.own_file(memory, layout.OWN_INDEXES)
    log_path = wiki_style.own_file(memory, layout.OWN_LOGS)
    index_text = _masked_text(memory, index_path)
    return Wiki(
        schema_path=vault.schema,
        schema=schema,
        folders=dict(vault.settings.folders),
        index=_excerpt(memory, index_path, index_text),
        index_sections=[section.title for section in sections.sections(index_text)[:_MOST_HEADINGS]],
        log=_excerpt(memory, log_path, _masked_text(memory, log_path)),
        today=local_day(),
    )


def for_a_prompt(memory: Memory, project: str) -> dict[str, Any]:
    """The `wiki` of a job's prompt, if any. A project's turn cannot write its index and log, which are general."""
    wiki = describe(memory)
    if wiki and project:
        wiki = replace(wiki, index=None, index_sections=[], log=None)
    return {"wiki": plain(wiki)} if wiki else {}


def _masked_text(memory: Memory, path: str) -> str:
    try:
        return mask(unix_newlines(memory.view.text(path))) if path else ""
    except SensesError:
        return ""  # Lint reports it.


def _excerpt(memory: Memory, path: str, text: str) -> Excerpt | None:
    if not path:
        return None
    rest = text[_EXCERPT_CHARS:]
    return Excerpt(path, memory.vault.is_writable(path), starts=text[:_EXCERPT_CHARS], ends=rest[-_EXCERPT_CHARS:])
