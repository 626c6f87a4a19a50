"""Erasing a note for good: the one thing that cannot be undone, and the person's alone."""

from dataclasses import dataclass

from senses.errors import SensesError
from senses.ops import history, moving, naming
from senses.ops.memory import Memory
from senses.search import database, indexer, lookup
from senses.store import changelog, events, files, journal, layout, lock, read_counts


@dataclass(frozen=True)
class Purged:
    path: str
    backlinks: list[str]  # Notes whose links to it are now broken.
    dreams: list[str]  # Proposals that name it, and so may quote it.
    original: str | None  # The full text of a summarised note, which went with it.


def purgeable(memory: Memory, note: str, expect: str | None = None) -> str:
    """The path that `purge` would erase, for the person to confirm."""
    if memory.caller.run:
        raise SensesError("Only the person can purge a note.")
    path = naming.find(memory, note)
    return path if layout.top_folder(path) in ("raw", "dreams") else naming.find_writable(memory, path, expect)


def purge(memory: Memory, note: str, *, expect: str | None = None) -> Purged:
    """Erase a note with its copies in this device's journal, index, log and counts, under every name that it had."""
    vault = memory.vault
    memory.refresh()
    with lock.locked(vault):
        path = purgeable(memory, note, expect)
        is_archived = layout.top_folder(path) == "archive" and layout.is_note(path)
        original = moving.original_of(memory.view, path) if is_archived else None
        doomed = [original, path] if original else [path]
        backlinks = [other for other in lookup.backlinks(vault, memory.db, path) if other != original]
        names = set(doomed)
        for row in history.all_rows(vault):
            names |= {old for new, old in row.moved.items() if new in names}
        # The note goes last, so that an interrupted purge can be run again.
        read_counts.publish(vault, erase=names)
        journal.erase(vault, names)
        changelog.erase(vault, names)
        events.erase(vault, names)
        for each in doomed:
            files.remove(vault.file(each))
        indexer.update(vault, memory.db, doomed)
        database.scrub(memory.db)
    memory.changed = True
    view, dreams = memory.view, lookup.entries(vault, memory.db, folder="dreams")
    quoting = [each.path for each in dreams if any(name in view.text(each.path) for name in names)]
    return Purged(path, backlinks, quoting, original)
