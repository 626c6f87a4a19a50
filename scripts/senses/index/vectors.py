"""Storing and loading the embeddings for search by meaning. Each part of a note has one blob of vectors."""

import sqlite3
from collections.abc import Iterable
from typing import NamedTuple

from senses.index import database


class PartText(NamedTuple):
    title: str
    description: str
    passages: str  # JSON: a list of [heading, text].


def missing(db: sqlite3.Connection, model: str) -> list[int]:
    """The row ids of the parts that have no vectors from this model, newest first."""
    # FTS5's table of sizes is the cheapest list of all parts.
    query = "SELECT id FROM parts_docsize EXCEPT SELECT part FROM vectors WHERE model = ? ORDER BY 1 DESC"
    return [part for (part,) in db.execute(query, (model,))]


def text_of(db: sqlite3.Connection, part: int) -> PartText | None:
    """What there is to embed for a part, or None if the part has gone."""
    query = "SELECT title, description, passages FROM parts, notes WHERE parts.rowid = ? AND notes.id = ?"
    rows = db.execute(query, (part, database.note_of(part))).fetchall()
    return PartText(*rows[0]) if rows else None


def store(db: sqlite3.Connection, part: int, embedded: PartText, model: str, data: bytes) -> None:
    """Keep a part's vectors, unless the note was changed or purged while it was being embedded."""
    query = "REPLACE INTO vectors SELECT rowid, ?, ? FROM parts WHERE rowid = ? AND passages = ?"
    db.execute(query, (model, data, part, embedded.passages))


def stored(db: sqlite3.Connection, model: str) -> Iterable[tuple[str, bytes]]:
    """The note's path and the vectors, for each part that this model has embedded."""
    query = f"SELECT path, data FROM vectors CROSS JOIN notes ON id = part >> {database.PART_BITS} WHERE model = ?"
    return db.execute(query, (model,))
