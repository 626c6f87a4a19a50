"""Noticing that a note was renamed or moved outside senses, so that it keeps its read counts."""

import sqlite3
from collections import defaultdict

from senses.errors import SensesError
from senses.index import documents
from senses.notes.resolve import name_key
from senses.notes.text import version
from senses.vault import events, journal, layout
from senses.vault.vault import Vault


def follow(vault: Vault, db: sqlite3.Connection, gone: list[str], added: list[str]) -> None:
    """Pair by content; then by name, since an editor rewrites the relative links of a note that it moves."""
    old = _gone_versions(vault, db, gone)
    if not old:
        return
    added_notes = [path for path in added if layout.is_note(path) and not layout.is_external(path)]
    new = {path: documents.load(vault, path).version for path in added_notes}
    moves = _pairs(old, new)

    arrived = set(moves.values())
    old_names = {path: name_key(path) for path in old if path not in moves}
    new_names = {path: name_key(path) for path in new if path not in arrived}
    moves |= _pairs(old_names, new_names)
    for before, after in moves.items():
        events.follow_rename(vault, before, after)


def _gone_versions(vault: Vault, db: sqlite3.Connection, gone: list[str]) -> dict[str, str]:
    """The last indexed version of each of the vault's notes that something other than senses took away."""
    versions = {}
    for path in gone:
        row = db.execute("SELECT version FROM notes WHERE path = ?", (path,)).fetchone()
        if row and not layout.is_external(path) and not _was_ours(vault, path, row[0]):
            versions[path] = row[0]
    return versions


def _was_ours(vault: Vault, path: str, known: str) -> bool:
    """Whether senses removed this version itself. It then recorded any move, which must not be logged a second time."""
    try:
        removed = journal.last_removed(vault, path)
    except SensesError:
        return False
    return removed is not None and version(removed) == known


def _pairs(old: dict[str, str], new: dict[str, str]) -> dict[str, str]:
    """Old path to new path, wherever exactly one of each has the same value (a version or a name)."""
    new_paths = _paths_by_value(new)
    moves = {}
    for value, before in _paths_by_value(old).items():
        after = new_paths.get(value, [])
        if value and len(before) == 1 and len(after) == 1:
            moves[before[0]] = after[0]
    return moves


def _paths_by_value(values: dict[str, str]) -> dict[str, list[str]]:
    paths = defaultdict(list)
    for path, value in values.items():
        paths[value].append(path)
    return paths
