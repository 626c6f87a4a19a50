"""Keeping up the descriptions that pages borrow from a wiki's own index, which can change while the pages do not.

`notes.borrowed` holds such a description: empty if the index has none, and NULL if the page has its own.
"""

import posixpath
import sqlite3
from collections.abc import Iterable

from senses.index import stamps
from senses.index.scope import Scope
from senses.vault import layout, own_index
from senses.vault.vault import Vault

_OUTDATED = "outdated"  # In place of a file's version, so that it equals no real one.


def mark_outdated(vault: Vault, db: sqlite3.Connection, changed: Iterable[str]) -> None:
    """Mark for reading again the pages whose line in one of these files is no longer the stored one."""
    for index in changed:
        folder, name = posixpath.split(index)
        if name not in own_index.NAMES or layout.is_external(index):
            continue
        scope = Scope().under(folder) if folder else Scope().in_vault()
        # An index that is gone, or is our own generated one, can only take descriptions away.
        is_note = db.execute("SELECT 1 FROM notes WHERE path = ?", (index,)).fetchone()
        scope = scope.where("borrowed IS NOT NULL" if is_note else "borrowed != ''")
        pages = db.execute(f"SELECT path, borrowed FROM notes WHERE {scope.sql}", scope.values).fetchall()
        for path, stored in pages:
            if own_index.description(vault, path) != stored:
                db.execute(
                    "UPDATE files SET stamp = ?, version = ? WHERE path = ?", (stamps.UNSETTLED, _OUTDATED, path)
                )


def outdated(db: sqlite3.Connection) -> list[str]:
    return [path for (path,) in db.execute("SELECT path FROM files WHERE version = ?", (_OUTDATED,))]
