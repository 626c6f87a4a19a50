"""The `purge` operation, which erases a note and its history. It cannot be undone, and only the person may do it."""

import glob
import os
from dataclasses import dataclass

from senses.errors import Conflict, NotFound, SensesError
from senses.index import database, queries, refresh
from senses.notes.names import original_of
from senses.notes.resolve import name_key
from senses.notes.text import version
from senses.ops import history, moving, paths, withholding
from senses.ops.memory import Memory, refreshed, whole_vault
from senses.vault import (
    changelog,
    events,
    files,
    journal,
    layout,
    lock,
    marks,
    note_paths,
    quoting,
    read_counts,
    state,
)
from senses.vault.conflict_times import ConflictTimes
from senses.vault.vault import Vault


@dataclass(frozen=True)
class Purged:
    path: str
    backlinks: list[str]  # Notes whose links to it are now broken.
    dreams: list[str]  # Dream notes that quoted it, and no longer do.
    original: str | None  # The full text of a summarised note, which went with it.
    copies: list[str]  # Its conflict copies, and the questions that quoted it, which went with it.
    was_gone: bool  # There was no file at the path, so only its history was erased.


@whole_vault
def purgeable(memory: Memory, note: str, expect: str | None = None) -> str:
    """The path that `purge` would erase, for the person to confirm."""
    if memory.caller.run:
        raise SensesError("Only the person can purge a note.")
    try:
        path = paths.find(memory, note)
    except NotFound as error:
        unseen = _hidden_or_gone(memory.vault, note)
        if not unseen:
            raise NotFound(f"{error} A hidden or deleted note is found only by its path.") from error
        if expect and expect.strip().lower() != version(files.read_bytes(memory.vault.file(unseen)) or b""):
            raise Conflict(f"{unseen} is not at that version. Nothing was erased.") from None
        return unseen
    if layout.is_raw(path) or layout.is_dream(path):
        return path  # These cannot be edited, but can be purged.
    return paths.find_writable(memory, path, expect)


@refreshed
@whole_vault
def purge(memory: Memory, note: str, *, expect: str | None = None) -> Purged:
    """Erase a note with its conflict copies, and what dreams and this device's journal, index and log keep of it."""
    vault = memory.vault
    with lock.locked(vault):
        path = purgeable(memory, note, expect)
        was_gone = not os.path.exists(vault.file(path))
        is_summary = layout.is_archived(path) and layout.is_note(path) and memory.view.exists(path)
        original = moving.original_of(memory.view, path) if is_summary else None
        notes = [original, path] if original else [path]
        linking = [other for other in queries.backlinks(vault, memory.db, path) if other != original]
        places = [*notes, *_before_it_was_hidden(vault, path)]

        read_counts.publish(vault)  # It logs the renames made in an editor.
        rows = list(changelog.newest_first(vault))
        former = {name for _, used in note_paths.rows_about(rows, places) for name in used}
        questions = _questions_quoting(vault, [*places, *(name for name in former if _is_free(vault, name))])
        current = [*places, *questions]
        own_rows = list(note_paths.rows_about(rows, current))
        names = {*current, *(name for _, used in own_rows for name in used)}
        free_names = {name for name in names if name in current or _is_free(vault, name)}
        copies = [*_conflict_copies(vault, free_names), *questions]

        # The note goes last, so that an interrupted purge can be run again.
        dreams = withholding.forget_purged(memory, notes)
        own_ids = {row.id for row, _ in own_rows}
        journal.erase(vault, names, spared={row.id for row in rows} - own_ids)
        read_counts.publish(vault, erase=free_names)
        events.erase(vault, {*free_names, *copies})
        state.forget_notes(vault, {*free_names, *copies})
        marks.erase(vault, free_names)
        if vault.is_source(path):
            state.remove(state.LAST_SCAN, vault)
            state.remove(state.SCAN_HASHES, vault)
        ConflictTimes(vault).erase(free_names)
        for each in copies:
            files.remove(vault.file(each))
        changelog.erase(vault, own_ids)
        for each in notes:
            files.remove(vault.file(each))
        refresh.update(vault, memory.db, [*copies, *notes])
        database.scrub(memory.vault, memory.db)
    memory.changed = True
    backlinks = [other for other in linking if other not in [*copies, *dreams]]
    return Purged(path, backlinks, dreams, original, copies, was_gone)


def _is_free(vault: Vault, former_name: str) -> bool:
    """Another note may have it by now."""
    return not os.path.lexists(vault.file(former_name))


def _hidden_or_gone(vault: Vault, note: str) -> str | None:
    """A hidden note, or one of which only history is left. Only a path will do: a name could be another note's."""
    for written in (note, f"{note}.md"):
        path = vault.path_of(os.path.expanduser(written))
        if path and layout.is_note(path) and (os.path.isfile(vault.file(path)) or path in _vanished(vault)):
            return path
    return None


def _vanished(vault: Vault) -> set[str]:
    """The last known paths of the notes that have history, and no file."""
    last_paths: set[str] = set()
    for row in reversed(list(history.all_rows(vault))):
        last_paths.difference_update(row.moved.values())
        last_paths.update(row.paths)
    return {path for path in last_paths if not layout.is_external(path) and not os.path.lexists(vault.file(path))}


def _before_it_was_hidden(vault: Vault, path: str) -> list[str]:
    """Dragging a note somewhere hidden is not logged, so its history is under a vanished path with its name or text."""
    data = files.read_bytes(vault.file(path)) if vault.is_hidden(path) else None
    if data is None:
        return []
    same_text = journal.paths_that_held(vault, data)
    return [old for old in _vanished(vault) if old in same_text or name_key(old) == name_key(path)]


def _conflict_copies(vault: Vault, names: set[str]) -> list[str]:
    found = []
    for folder in filter(lambda each: os.path.isdir(vault.file(each)), set(map(os.path.dirname, names))):
        beside = (os.path.join(folder, name) for name in os.listdir(vault.file(folder)))
        found += [path for path in beside if original_of(path) in names and os.path.isfile(vault.file(path))]
    for name in names:  # Where a merge keeps the losing side of a hidden note, under a short hash.
        stem, extension = os.path.splitext(layout.HIDDEN_COPIES + name)
        found += glob.glob(f"{glob.escape(stem)} ({'[0-9a-f]' * 7}){extension}", root_dir=vault.root)
    return sorted(found)


def _questions_quoting(vault: Vault, notes: list[str]) -> list[str]:
    asked = [
        path for folder in quoting.QUESTION_FOLDERS for path, _ in vault.walk(folder.rstrip("/"), excluded_too=True)
    ]
    return sorted(path for path in asked if set(quoting.subjects(vault.root, path)) & set(notes))
