"""Lint's checks of notes against what they rest on: cited sources, covered code and the code map."""

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cache, partial

from senses.errors import SensesError
from senses.index import gate
from senses.index.queries import Entry
from senses.notes import okf
from senses.notes.routes import is_constraint
from senses.ops import footnotes, sharing
from senses.ops.draft import Draft
from senses.ops.memory import Memory
from senses.projects import code_map
from senses.upkeep.note_checks import Finding
from senses.vault import citations, drift, layout, marks


def findings(memory: Memory, entries: Sequence[Entry]) -> Iterator[Finding]:
    live = [entry for entry in entries if not entry.problem and not layout.is_archived(entry.path)]
    yield from _citations(memory, live)
    yield from _footnotes(memory, live)
    yield from _private_references(memory, live)
    notes = [(entry.path, entry.meta, entry.mtime) for entry in live if not is_constraint(entry.meta)]
    for path in sorted(drift.outdated(memory.vault, memory.project, notes)):
        advice = "Compare the note with the code, then rewrite or confirm it."
        yield Finding("possibly-outdated", "warning", path, 1, f"Code that this note covers has changed. {advice}")
    with suppress(SensesError):  # Without git or a valid ledger, the map cannot be compared.
        yield from _code_map(memory, {entry.path for entry in live})


def _citations(memory: Memory, entries: Sequence[Entry]) -> Iterator[Finding]:
    vault, view = memory.vault, memory.view
    load_marks = cache(partial(marks.load, vault))
    version_now = cache(partial(citations.current_version, vault))
    for note in entries:
        for path, entry in citations.cited_files(vault, note.path, note.meta, view.named):
            if not gate.is_open(vault, path):
                continue
            cited_version = okf.text_of(entry, "version")
            # A citation that was typed in has no version, and then the ingested one stands for it.
            if not cited_version and path in load_marks():
                cited_version = load_marks()[path].version
            names_a_file = bool(cited_version) or "/" in okf.text_of(entry, "resource")
            if names_a_file and citations.is_gone(vault, path):
                code = "source-missing"
                message = f"Its source {path} is gone. Cite it where it is now, or say so."
            elif cited_version and version_now(path) not in ("", cited_version):
                code = "source-changed"
                message = f"Its source {path} has changed. Read it, then revise or confirm."
            else:
                continue
            line = citations.line_of(view.text(note.path), entry)
            yield Finding(code, "warning", note.path, line, message)


def _footnotes(memory: Memory, entries: Sequence[Entry]) -> Iterator[Finding]:
    """Notes in which a person cannot click through to a source, of those that `--fix` may mend."""
    message = "A source has no footnote, so Obsidian shows no link to it. `lint --fix` adds one."
    for note in entries:
        if not citations.by_label(note.meta) or not memory.vault.is_writable(note.path):
            continue
        view = memory.view
        with suppress(SensesError):  # A note that cannot be read has a finding of its own.
            if footnotes.updated(view, note.path) != view.text(note.path):
                yield Finding("missing-footnote", "warning", note.path, 1, message)


def add_footnotes(draft: Draft, path: str) -> None:
    with suppress(SensesError):  # Such as a title that the note's encoding cannot hold. The finding then stays.
        footnotes.update(draft, path)


def _private_references(memory: Memory, entries: Sequence[Entry]) -> Iterator[Finding]:
    view = memory.view
    for entry in entries:
        path = entry.path
        if not layout.is_external(path) or not os.path.isfile(path):
            continue
        for line, target in sharing.private_references(memory.vault, path, view.text(path), view.named):
            message = f"This shared note refers to {target}, which teammates cannot see. Promote that, or take it out."
            yield Finding("shared-links-private", "error", path, line, message)


def _code_map(memory: Memory, checked: set[str]) -> Iterator[Finding]:
    """Pages of the current project's code map that lack new paths, or still list vanished ones."""
    if not memory.project:
        return
    pages = code_map.pages_of(memory, memory.project)
    if checked.isdisjoint(pages.values()):
        return
    tree = code_map.tree_of(memory.project)
    listed = {folder: code_map.contents_of(memory.view, note) for folder, note in pages.items()}
    on_any_page = {path for contents in listed.values() for path in contents.words}
    for folder, note in pages.items():
        listed_as_present = listed[folder].words.keys() - listed[folder].gone
        gone = [path for path in listed_as_present if path not in tree]
        expected, _ = tree.lines(folder)
        new = [path for path in expected if path not in on_any_page]
        if note in checked and (new or gone):
            message = (
                f"The code has {len(new)} new and {len(gone)} vanished paths. Refresh the map: `senses project map`."
            )
            yield Finding("possibly-outdated", "warning", note, 1, message)
