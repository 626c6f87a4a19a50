"""Serving the files in which senses itself names or quotes notes: generated pages, log tables and dreams.

They stay on disk as they were written, so what has been hidden since is left out when they are read.
So are other projects' notes, when a model reads them in a project.
"""

from senses.index import gate
from senses.ops import withholding
from senses.ops.memory import Memory
from senses.upkeep import pages
from senses.vault import changelog, layout, note_paths, read_counts, tables


def as_of_now(memory: Memory, path: str, text: str) -> str:
    with memory.widened(memory.caller.is_person):
        return _within_reach(memory, path, text)


def _within_reach(memory: Memory, path: str, text: str) -> str:
    vault = memory.vault
    if not layout.is_generated(text):
        shown = withholding.without_hidden if memory.caller.is_person else withholding.without_removed
        return shown(vault, text)
    if path in tables.names(vault, "changes"):
        return _changes(memory, text)
    if path in tables.names(vault, "reads"):
        return tables.only_rows(text, lambda cells: gate.shows(vault, memory.db, read_counts.note_of(cells)))
    if page := pages.current(memory, path):
        return page
    # A copy, or the page of a project that is no more. Nothing will bring it up to date.
    kept = [line for line in text.splitlines(keepends=True) if gate.names_only_visible(vault, path, line)]
    return tables.only_rows("".join(kept), lambda _: False)


def _changes(memory: Memory, text: str) -> str:
    vault = memory.vault
    rows = note_paths.visible_rows(vault, changelog.newest_first(vault), with_removed=True)
    shown = {row.id for row in gate.reached_changes(vault, memory.db, rows)}
    return tables.only_rows(text, lambda cells: changelog.id_of(cells) in shown)
