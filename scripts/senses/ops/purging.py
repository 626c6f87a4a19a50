"""The `purge` operation, which erases a note and its history. It cannot be undone, and only the person may do it."""

from dataclasses import dataclass

from senses.change import paths
from senses.change.freshness import Freshness, needs
from senses.change.memory import Memory, whole_vault
from senses.errors import SensesError
from senses.index import database, queries, refresh
from senses.ops import history, moving
from senses.ops.syncing.sightings import Sightings
from senses.store import changelog, events, files, journal, layout, lock, read_counts
from senses.store.vault import Vault


@dataclass(frozen=True)
class Purged:
    path: str
    backlinks: list[str]  # Notes whose links to it are now broken.
    dreams: list[str]  # Proposals that name it, and so may quote it.
    original: str | None  # The full text of a summarised note, which went with it.


@whole_vault
def purgeable(memory: Memory, note: str, expect: str | None = None) -> str:
    """The path that `purge` would erase, for the person to confirm."""
    if memory.caller.run:
        raise SensesError("Only the person can purge a note.")
    path = paths.find(memory, note)
    if layout.is_raw(path) or layout.is_dream(path):
        return path  # These cannot be edited, but can be purged.
    return paths.find_writable(memory, path, expect)


@needs(Freshness.CURRENT)
@whole_vault
def purge(memory: Memory, note: str, *, expect: str | None = None) -> Purged:
    """Erase a note with its copies in this device's journal, index, log and counts, under every name that it had."""
    vault = memory.vault
    with lock.locked(vault):
        path = purgeable(memory, note, expect)
        is_archived = layout.is_archived(path) and layout.is_note(path)
        original = moving.original_of(memory.view, path) if is_archived else None
        doomed = [original, path] if original else [path]
        backlinks = [other for other in queries.backlinks(vault, memory.db, path) if other != original]
        names = _with_former_names(vault, doomed)
        # The note goes last, so that an interrupted purge can be run again.
        read_counts.publish(vault, erase=names)
        journal.erase(vault, names)
        changelog.erase(vault, names)
        events.erase(vault, names)
        Sightings(vault).erase(names)
        for each in doomed:
            files.remove(vault.file(each))
        refresh.update(vault, memory.db, doomed)
        database.scrub(memory.vault, memory.db)
    memory.changed = True
    return Purged(path=path, backlinks=backlinks, dreams=_dreams_naming(memory, names), original=original)


def _with_former_names(vault: Vault, notes: list[str]) -> set[str]:
    names = set(notes)
    for row in history.all_rows(vault):
        names |= {old for new, old in row.moved.items() if new in names}
    return names


def _dreams_naming(memory: Memory, names: set[str]) -> list[str]:
    view = memory.view
    found = []
    for dream in queries.entries(memory.vault, memory.db, folder="dreams"):
        text = view.text(dream.path)
        if any(name in text for name in names):
            found.append(dream.path)
    return found
