"""Adding and dropping the rows of one file, inside the caller's transaction."""

import sqlite3
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from senses.notes.resolve import name_key
from senses.search import database

if TYPE_CHECKING:
    from senses.search.documents import Document


def add(db: sqlite3.Connection, path: str, stamp: int, document: "Document", counts: Counter[str]) -> None:
    row = (path, name_key(path), stamp, document.version)
    number = db.execute("INSERT INTO files (path, key, stamp, version) VALUES (?, ?, ?, ?)", row).lastrowid or 0
    if document.note:
        columns, marks = ", ".join(document.note), ", ?" * len(document.note)
        db.execute(f"INSERT INTO notes (id, {columns}) VALUES (?{marks})", (number, *document.note.values()))
    db.executemany("INSERT INTO handles VALUES (?, ?, ?, ?)", [(number, *handle) for handle in document.handles])
    links = [(number, place, *link) for place, link in enumerate(document.links)]
    db.executemany("INSERT INTO links VALUES (?, ?, ?, ?, ?)", links)
    for rowid, part in enumerate(document.parts, database.part_range(number)[0]):
        db.execute("INSERT INTO parts (rowid, names, about, body, passages) VALUES (?, ?, ?, ?, ?)", (rowid, *part))
        counts.update(_distinct(part[:3]))


def drop(db: sqlite3.Connection, path: str, counts: Counter[str]) -> None:
    for (number,) in db.execute("SELECT id FROM files WHERE path = ?", (path,)).fetchall():
        span = database.part_range(number)
        for part in db.execute("SELECT names, about, body FROM parts WHERE rowid BETWEEN ? AND ?", span).fetchall():
            counts.subtract(_distinct(part))
        db.execute("DELETE FROM parts WHERE rowid BETWEEN ? AND ?", span)
        db.execute("DELETE FROM vectors WHERE part BETWEEN ? AND ?", span)
        for table in ("files", "notes", "handles", "links"):
            db.execute(f"DELETE FROM {table} WHERE id = ?", (number,))


def count_terms(db: sqlite3.Connection, counts: Counter[str]) -> None:
    """FTS5 can only count a term by reading all its occurrences, which a hook has no time for."""
    changes = sorted(item for item in counts.items() if item[1])
    upsert = "INSERT INTO terms VALUES (?, ?) ON CONFLICT (term) DO UPDATE SET parts = parts + excluded.parts"
    db.executemany(upsert, changes)
    db.executemany("DELETE FROM terms WHERE term = ? AND parts <= 0", [(term,) for term, n in changes if n < 0])


def _distinct(fields: Sequence[str]) -> Iterable[str]:
    return {database.ALL_PARTS, *" ".join(fields).split()}
