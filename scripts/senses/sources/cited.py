"""Finding the notes that cite each source, and marking sources that are already cited as ingested."""

import time
from collections import defaultdict
from collections.abc import Iterator, Sequence

from senses.index import queries
from senses.notes import okf
from senses.notes.resolve import Candidates, resolve
from senses.ops.memory import Memory, refreshed, whole_vault
from senses.sources.changes import Difference
from senses.vault import citations, layout, lock, marks
from senses.vault.citations import Citation
from senses.vault.vault import Vault

_SOURCE_KEYS = ("sources", "source", "raw", "source_file", "source_files", "source_path", "出典")


@refreshed
@whole_vault
def citing_notes(memory: Memory) -> dict[str, dict[str, Citation]]:
    """For each cited file, the notes that cite it and their entries."""
    citing: dict[str, dict[str, Citation]] = defaultdict(dict)
    named = memory.view.named
    for note in queries.entries(memory.vault, memory.db):
        for path, entry in citations.cited_files(memory.vault, note.path, note.meta, named):
            citing[path][note.path] = entry
        if memory.vault.has_own_keys(note.path, note.meta):
            for path in _named_sources(memory.vault, note, named):
                citing[path].setdefault(note.path, {"resource": path})
    return citing


def _named_sources(vault: Vault, page: queries.Entry, named: Candidates) -> Iterator[str]:
    """The sources that a page's own keys name, by path, file name or wikilink. A source cannot vouch for another."""
    if vault.is_source(page.path):
        return

    def sources_named(key: str) -> list[str]:
        return [path for path in named(key) if vault.is_source(path)]

    for key in _SOURCE_KEYS:
        for written in okf.list_of(page.meta, key):
            target = written.removeprefix("[[").removesuffix("]]").partition("|")[0]
            if target and (path := resolve(page.path, "wiki", target, sources_named)):
                yield path


def mark_taken_in_by_the_wiki(memory: Memory, differences: Sequence[Difference]) -> bool:
    """Mark the sources that the wiki took in without senses: a page names them, and senses has never served them.

    Returns whether there were any.
    """
    found = taken_in_by_the_wiki(memory, differences)
    if found:
        with lock.locked(memory.vault):
            marks.save(memory.vault, found)
    return bool(found)


def taken_in_by_the_wiki(memory: Memory, differences: Sequence[Difference]) -> dict[str, marks.Mark]:
    vault = memory.vault
    citing = citing_notes(memory)
    touched = marks.load(vault).keys() | marks.readings(vault).keys()
    found = {}
    for source in differences:
        pages = [page for page in citing.get(source.path, ()) if not vault.is_source(page)]
        if pages and source.version and source.path not in touched and not layout.is_external(source.path):
            found[source.path] = marks.Mark(version=source.version, at=time.time(), notes=pages, skipped="")
    return found


def mark_cited(memory: Memory, differences: Sequence[Difference]) -> None:
    """Take a note that cites an external file at its present version as proof that it was ingested.

    This is how a second device, or one that lost its state, learns what is done.
    """
    citing = citing_notes(memory)
    found = {}
    for source in differences:
        if not source.version or not layout.is_external(source.path):
            continue
        entries = citing.get(source.path, {})
        notes = [note for note, entry in entries.items() if okf.text_of(entry, "version") == source.version]
        if notes:
            found[source.path] = marks.Mark(version=source.version, at=time.time(), notes=notes, skipped="")
    with lock.locked(memory.vault):
        marks.save(memory.vault, found)
