"""Queries that read every note, such as how many each folder has. An opening cannot wait for those in a large vault.

There it is given the last answer, and the background scan works out the next. So a count may be a conversation behind,
and whoever shows a note or a folder from an answer checks that it is still there.
"""

import json
import sqlite3
import time
from collections.abc import Sequence
from typing import Any

from senses.index import database

_RENEWED_WITHIN_SECONDS = 3600  # After that no scan is coming, as where only unattended runs are made.


def rows(db: sqlite3.Connection, query: str, values: Sequence[Any]) -> list[Sequence[Any]]:
    if not db.execute("SELECT 1 FROM notes LIMIT 1 OFFSET ?", (database.LARGE,)).fetchone():
        return db.execute(query, values).fetchall()
    question = json.dumps([query, values])
    found = db.execute("SELECT listing, wanted, rows FROM totals WHERE question = ?", (question,)).fetchone()
    if not found:
        return _answer(db, question)
    listing, wanted, stored = found
    if wanted and abs(time.time() - wanted) > _RENEWED_WITHIN_SECONDS:
        return _answer(db, question)
    if not wanted and (not listing or listing != database.listing_digest(db)):
        database.save_if_free(db, "UPDATE totals SET wanted = ? WHERE question = ?", (time.time(), question))
    return list(database.from_json(stored))


def renew(db: sqlite3.Connection) -> None:
    """Answer again what was asked for and found to be behind."""
    for (question,) in db.execute("SELECT question FROM totals WHERE wanted").fetchall():
        _answer(db, question)


def _answer(db: sqlite3.Connection, question: str) -> list[Sequence[Any]]:
    listing = database.listing_digest(db)
    found = db.execute(*database.from_json(question)).fetchall()
    database.save_if_free(db, "REPLACE INTO totals VALUES (?, ?, 0, ?)", (question, listing, json.dumps(found)))
    return found
