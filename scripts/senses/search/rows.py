"""Adding and dropping the rows of files, in one transaction."""

import sqlite3
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, NamedTuple

from senses.notes.resolve import name_key
from senses.search import database

if TYPE_CHECKING:
    from senses.search.documents import Document

_Vectors = dict[tuple[str, ...], tuple[str, bytes]]  # (model, data), by the fields of the part that was embedded.


class Reading(NamedTuple):
    path: str
    stamp: int
    document: "Document | None"  # None if the content is what the index has already.


def write(db: sqlite3.Connection, readings: Sequence[Reading], gone: Iterable[str] = ()) -> None:
    counts: Counter[str] = Counter()
    vectors: _Vectors = {}
    with db:
        db.execute("BEGIN IMMEDIATE")
        # All drops come first: FTS5 writes a new segment each time that row ids go backwards.
        for path in (*gone, *(reading.path for reading in readings if reading.document)):
            for (number,) in db.execute("SELECT id FROM files WHERE path = ?", (path,)).fetchall():
                _drop(db, number, counts, vectors)
        for path, stamp, document in readings:
            if document:
                _add(db, path, stamp, document, counts, vectors)
            else:
                db.execute("UPDATE files SET stamp = ? WHERE path = ?", (stamp, path))
        _count_terms(db, counts)


def _drop(db: sqlite3.Connection, number: int, counts: Counter[str], vectors: _Vectors) -> None:
    span = database.part_range(number)
    parts = """SELECT names, about, body, passages, model, data FROM parts LEFT JOIN vectors ON part = parts.rowid
        WHERE parts.rowid BETWEEN ? AND ?"""
    for *fields, model, data in db.execute(parts, span).fetchall():
        counts.subtract(_distinct_terms(fields))
        if model:
            vectors[tuple(fields)] = model, data
    db.execute("DELETE FROM parts WHERE rowid BETWEEN ? AND ?", span)
    db.execute("DELETE FROM vectors WHERE part BETWEEN ? AND ?", span)
    for table in ("files", "notes", "handles", "links"):
        db.execute(f"DELETE FROM {table} WHERE id = ?", (number,))


def _add(
    db: sqlite3.Connection, path: str, stamp: int, document: "Document", counts: Counter[str], vectors: _Vectors
) -> None:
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
        counts.update(_distinct_terms(part))
        if part in vectors:  # Embedding is slow, so what has not changed keeps its vector.
            db.execute("INSERT INTO vectors VALUES (?, ?, ?)", (rowid, *vectors[part]))


def _count_terms(db: sqlite3.Connection, counts: Counter[str]) -> None:
    """FTS5 can only count a term by reading all its occurrences, which a hook has no time for."""
    changes = [(term, counts[term]) for term in sorted(counts) if counts[term]]
    upsert = "INSERT INTO terms VALUES (?, ?) ON CONFLICT (term) DO UPDATE SET parts = parts + excluded.parts"
    db.executemany(upsert, changes)
    db.executemany("DELETE FROM terms WHERE term = ? AND parts <= 0", [(term,) for term, n in changes if n < 0])


def _distinct_terms(fields: Sequence[str]) -> set[str]:
    return {database.ALL_PARTS, *" ".join(fields[:3]).split()}
