"""Retiring the decision records that only their successor says are superseded.

That can change while the old record does not, so it follows every update. Only the index is changed.
"""

import json
import posixpath
import sqlite3
from collections.abc import Iterable

from senses.index import database

# Kinds in the table `handles`. The first has a reference as its key.
SUPERSEDES = "supersedes"
_RETIRED = "retired"  # Its key is the successor's path, and its value the record's own frontmatter.
_UNSETTLED = "succession"  # A fact of the index.


def unsettle(db: sqlite3.Connection, paths: Iterable[str]) -> None:
    """Within a write: have `settle` look again if one of these files is, or was, beside such a record."""
    query = "SELECT path FROM handles JOIN notes USING (id) WHERE handles.kind IN (?, ?)"
    folders = tuple({posixpath.dirname(path) + "/" for (path,) in db.execute(query, (SUPERSEDES, _RETIRED))})
    if folders and any(path.startswith(folders) for path in paths):
        database.set_fact(db, _UNSETTLED, "1")


def settle(db: sqlite3.Connection) -> None:
    if not database.fact(db, _UNSETTLED):
        return
    with db:
        db.execute("BEGIN IMMEDIATE")
        own_meta = "SELECT value FROM handles WHERE handles.id = notes.id AND handles.kind = :kind"
        marked = "SELECT id FROM handles WHERE kind = :kind"
        db.execute(f"UPDATE notes SET current = 1, meta = ({own_meta}) WHERE id IN ({marked})", {"kind": _RETIRED})
        db.execute("DELETE FROM handles WHERE kind = ?", (_RETIRED,))
        database.set_fact(db, _UNSETTLED, "")
        for number, successor in _successors(db).items():
            (meta,) = db.execute("SELECT meta FROM notes WHERE id = ?", (number,)).fetchone()
            keys = {"status": "deprecated", "superseded_by": posixpath.basename(successor)}
            db.execute("INSERT INTO handles VALUES (?, ?, ?, ?)", (number, _RETIRED, successor, meta))
            db.execute(
                "UPDATE notes SET current = 0, meta = ? WHERE id = ?", (json.dumps(json.loads(meta) | keys), number)
            )


def _successors(db: sqlite3.Connection) -> dict[int, str]:
    """By the id of each record that does not itself say that it is retired. Only neighbours in a folder count."""
    query = "SELECT path, key FROM handles JOIN notes USING (id) WHERE handles.kind = ? ORDER BY path"
    claims = db.execute(query, (SUPERSEDES,)).fetchall()
    if not claims:
        return {}
    from senses.notes import decision_record

    not_retired_itself = """SELECT id FROM notes WHERE path = ? AND notes.kind = 'decision'
        AND (current OR EXISTS (SELECT 1 FROM handles WHERE handles.id = notes.id AND handles.kind = ?))"""
    found = {}
    for successor, reference in claims:
        folder = posixpath.dirname(successor)
        old = decision_record.meant_by(reference, database.files_under(db, folder))
        if old and old != successor and (row := db.execute(not_retired_itself, (old, _RETIRED)).fetchone()):
            found[row[0]] = successor
    return found
