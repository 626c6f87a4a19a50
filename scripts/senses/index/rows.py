"""Adding and dropping the rows of files, in one transaction."""

import posixpath
import sqlite3
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from itertools import chain

from senses.index import database, route_rows, routes, stamps, succession
from senses.index.documents import Document
from senses.index.scope import Scope
from senses.index.workers import Reading
from senses.notes.resolve import name_key
from senses.vault import layout, own_index
from senses.vault.vault import Vault

_CACHE_KILOBYTES = 32_000
# Every batch of a large vault rewrites much the same pages of the indexes, which need be copied back only once.
_CHECKPOINT_PAGES = 50_000
_OUTDATED = "outdated"  # In place of a file's version, so that it equals no real one.
_Vectors = dict[tuple[str, ...], tuple[str, bytes]]  # (model, data), by the fields of the part that was embedded.


class _TermCounts:
    """Changes to the table `terms`. Its column `parts` is the sum of these two, so most terms are counted only once."""

    def __init__(self) -> None:
        self.own: Counter[str] = Counter()
        self.further: Counter[str] = Counter()

    def count(self, parts: Sequence[Sequence[str]], is_own: bool, change: Callable[..., None]) -> None:
        """`change` is `Counter.update` for a note that comes, and `Counter.subtract` for one that goes."""
        keys = list(chain.from_iterable(map(_counted, parts)))
        if not is_own:
            change(self.further, keys)
        elif len(parts) == 1:
            change(self.own, keys)
        else:
            once_each = Counter(_once_each(keys))
            change(self.own, once_each)
            change(self.further, Counter(keys) - once_each)


def write(
    vault: Vault, db: sqlite3.Connection, readings: Sequence[Reading], gone: Iterable[str] = (), rebuild: bool = False
) -> int:
    """Store the readings and drop the files that are gone. Returns how many notes got new content."""
    counts = _TermCounts()
    vectors: _Vectors = {}
    db.execute(f"PRAGMA cache_size = -{_CACHE_KILOBYTES}")
    db.execute(f"PRAGMA wal_autocheckpoint = {_CHECKPOINT_PAGES}")
    with db:
        db.execute("BEGIN IMMEDIATE")
        db.execute("DELETE FROM facts WHERE key IN ('inside', 'outside')")  # The digests of the listing.
        readings = [reading for reading in readings if _is_news(vault, db, reading, rebuild)]
        # All drops come first: FTS5 writes a new segment each time that row ids go backwards.
        routes_changed = False
        replaced = [reading.path for reading in readings if reading.document]
        for path in (*gone, *replaced):
            for (number,) in db.execute("SELECT id FROM files WHERE path = ?", (path,)).fetchall():
                _drop(db, number, counts, vectors)
                routes_changed |= route_rows.drop(db, number)
        for reading in readings:
            stamp = reading.stamp if reading.settled else stamps.UNSETTLED
            if reading.document:
                _add(db, reading.path, stamp, reading.document, counts, vectors)
                routes_changed |= any(row.kind in routes.DECLARED for row in reading.document.routes)
            else:
                same = (stamp, reading.path, reading.version)
                db.execute("UPDATE files SET stamp = ? WHERE path = ? AND version = ?", same)
        _count_terms(db, counts)
        _mark_outdated(vault, db, (*gone, *replaced))
        succession.unsettle(db, (*gone, *replaced))
        if routes_changed:
            route_rows.publish(vault, db)
    return sum(1 for reading in readings if reading.document and reading.document.note)


def outdated(db: sqlite3.Connection) -> list[str]:
    """The pages that `write` has marked for reading again."""
    return [path for (path,) in db.execute("SELECT path FROM files WHERE version = ?", (_OUTDATED,))]


def _is_news(vault: Vault, db: sqlite3.Connection, reading: Reading, rebuild: bool) -> bool:
    """Whether a reading is still worth storing: since it was made, it may have been stored or the file changed."""
    stored = db.execute("SELECT stamp FROM files WHERE path = ?", (reading.path,)).fetchone()
    if not rebuild and stored == (reading.stamp,):
        return False
    return stamps.current(vault, reading.path) == reading.stamp


def _drop(db: sqlite3.Connection, number: int, counts: _TermCounts, vectors: _Vectors) -> None:
    span = database.part_range(number)
    parts = """SELECT names, about, body, passages, model, data FROM parts LEFT JOIN vectors ON part = parts.rowid
        WHERE parts.rowid BETWEEN ? AND ?"""
    stored = db.execute(parts, span).fetchall()
    vectors.update((tuple(fields), (model, data)) for *fields, model, data in stored if model)
    is_own = db.execute("SELECT 1 FROM notes WHERE id = ? AND own", (number,)).fetchone() is not None
    counts.count([fields for *fields, _, _ in stored], is_own, Counter.subtract)
    db.execute("DELETE FROM parts WHERE rowid BETWEEN ? AND ?", span)
    db.execute("DELETE FROM vectors WHERE part BETWEEN ? AND ?", span)
    for table in ("files", "notes", "handles", "links"):
        db.execute(f"DELETE FROM {table} WHERE id = ?", (number,))


def _add(
    db: sqlite3.Connection, path: str, stamp: int, document: Document, counts: _TermCounts, vectors: _Vectors
) -> None:
    row = (path, name_key(path), stamp, document.version)
    number = db.execute("INSERT INTO files (path, key, stamp, version) VALUES (?, ?, ?, ?)", row).lastrowid or 0
    if document.note:
        columns = ", ".join(document.note)
        marks = ", ?" * len(document.note)
        db.execute(f"INSERT INTO notes (id, {columns}) VALUES (?{marks})", (number, *document.note.values()))
    db.executemany("INSERT INTO handles VALUES (?, ?, ?, ?)", [(number, *handle) for handle in document.handles])
    links = [(number, place, *link) for place, link in enumerate(document.links)]
    db.executemany("INSERT INTO links VALUES (?, ?, ?, ?, ?)", links)
    route_rows.add(db, number, document.routes)
    first_rowid, _ = database.part_range(number)
    for rowid, part in enumerate(document.parts, first_rowid):
        db.execute("INSERT INTO parts (rowid, names, about, body, passages) VALUES (?, ?, ?, ?, ?)", (rowid, *part))
        if part in vectors:  # Embedding is slow, so what has not changed keeps its vector.
            db.execute("INSERT INTO vectors VALUES (?, ?, ?)", (rowid, *vectors[part]))
    counts.count(document.parts, bool(document.note and document.note["own"]), Counter.update)


def _count_terms(db: sqlite3.Connection, counts: _TermCounts) -> None:
    """Update how many parts hold each term. FTS5 would have to read every occurrence, which a hook has no time for."""
    own, further = counts.own.get, counts.further.get
    terms = sorted(counts.own.keys() | counts.further.keys())
    changes = [(term, own(term, 0) + further(term, 0), own(term, 0)) for term in terms if own(term) or further(term)]
    upsert = """INSERT INTO terms VALUES (?, ?, ?)
        ON CONFLICT (term) DO UPDATE SET parts = parts + excluded.parts, own = own + excluded.own"""
    db.executemany(upsert, changes)
    lowered = [(term,) for term, change, _ in changes if change < 0]
    db.executemany("DELETE FROM terms WHERE term = ? AND parts <= 0", lowered)


def _counted(fields: Sequence[str]) -> list[str]:
    """The keys in `terms` that a part adds one to."""
    names, about, body, _ = fields
    passages = [database.ALL_PASSAGES] * (body.count("\n") + 1)
    return [database.ALL_PARTS, *passages, *set(f"{names} {about} {body}".split())]


def _once_each(keys: list[str]) -> list[str]:
    """Of the keys of a note's parts, those that the note adds one to: each term once, and still every passage."""
    further_passages = keys.count(database.ALL_PASSAGES) - 1
    return [*set(keys), *[database.ALL_PASSAGES] * further_passages]


def _mark_outdated(vault: Vault, db: sqlite3.Connection, changed: Iterable[str]) -> None:
    """Mark for reading again the pages whose line in a wiki's own index has changed, though they have not.

    `notes.borrowed` holds the description from that line: empty if there is none, and NULL if the page has its own.
    """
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
