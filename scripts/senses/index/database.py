"""The SQLite file: its schema, opening it, and discarding one that is damaged or of another version."""

import json
import os
import sqlite3
import time
from collections.abc import Callable
from typing import Any

from senses.errors import SensesError
from senses.notes.names import fold
from senses.vault import files, obsidian, places, state
from senses.vault.vault import Vault

# Raise it whenever the schema or the terms made from a text change.
FORMAT = 25
# A long note is indexed in parts. A part's row id is its note's id, shifted by this many bits, plus its number.
PART_BITS = 12
# Two keys in the table `terms` that no real term can equal. They hold the number of all parts and of all passages.
# That table's column `own` counts the vault's own notes instead of parts, and only their passages.
ALL_PARTS = ""
ALL_PASSAGES = " "
LARGE = 1500  # Files. Looking at more would take longer than all the rest of an opening.
_MERGED_PAGES = 5000  # How much `compact` merges in one step.

_SCHEMA = f"""
BEGIN;
CREATE TABLE facts (key TEXT PRIMARY KEY, value TEXT) WITHOUT ROWID;
CREATE TABLE cache (key TEXT PRIMARY KEY, stamp TEXT, value TEXT) WITHOUT ROWID;
CREATE TABLE totals (question TEXT PRIMARY KEY, listing TEXT, wanted REAL, rows TEXT);
CREATE TABLE files (id INTEGER PRIMARY KEY, path TEXT UNIQUE, key TEXT, stamp INTEGER, version TEXT);
CREATE INDEX files_by_key ON files (key);
CREATE TABLE notes (
    id INTEGER PRIMARY KEY, path TEXT UNIQUE, project TEXT, folder TEXT, kind TEXT, listed INTEGER, current INTEGER,
    aside INTEGER, borrowed TEXT, label TEXT,
    blank INTEGER, own INTEGER, pinned INTEGER, importance REAL, changed REAL,
    title TEXT, description TEXT, type TEXT, version TEXT, lines INTEGER, mtime REAL, problem TEXT, meta TEXT,
    gist TEXT, open_step INTEGER, routed INTEGER, bare_rule INTEGER
);
CREATE INDEX notes_in_order ON notes (project, pinned, importance, changed, folder, kind, listed, path, routed);
CREATE INDEX notes_by_project ON notes (project, folder, kind, listed);
CREATE INDEX notes_in_root ON notes (listed) WHERE folder = '';
CREATE INDEX notes_labelled ON notes (label) WHERE label != '';
CREATE INDEX notes_with_open_step ON notes (project) WHERE open_step;
CREATE INDEX bare_rules ON notes (pinned, importance, changed) WHERE bare_rule;
CREATE INDEX notes_of_others ON notes (own, listed, project) WHERE NOT (own AND listed);
CREATE TABLE handles (id INTEGER, kind TEXT, key TEXT, value TEXT, PRIMARY KEY (id, kind, key, value))
    WITHOUT ROWID;
CREATE INDEX handles_by_key ON handles (kind, key);
CREATE TABLE links (id INTEGER, place INTEGER, key TEXT, kind TEXT, target TEXT, PRIMARY KEY (id, place))
    WITHOUT ROWID;
CREATE INDEX links_by_key ON links (key);
CREATE TABLE routes (id INTEGER, kind TEXT, key TEXT, written TEXT, test TEXT, rules TEXT);
CREATE INDEX routes_by_note ON routes (id);
CREATE INDEX routes_by_key ON routes (kind, key);
CREATE INDEX covers_by_text ON routes (written) WHERE kind = 'covers';
CREATE TABLE terms (term TEXT PRIMARY KEY, parts INTEGER, own INTEGER) WITHOUT ROWID;
CREATE TABLE vectors (part INTEGER PRIMARY KEY, model TEXT, data BLOB);
CREATE INDEX vectors_by_model ON vectors (model);
CREATE VIRTUAL TABLE parts USING fts5 (names, about, body, passages UNINDEXED, tokenize = 'ascii');
INSERT INTO parts (parts, rank) VALUES ('automerge', 16), ('crisismerge', 32), ('hashsize', 16000000);
PRAGMA user_version = {FORMAT};
COMMIT;
"""


# SQLite reports these as ordinary errors, with no code of their own.
_DAMAGE_MESSAGES = (
    "no such table",
    "no such column",
    "vtable constructor",
    "invalid fts5 file",
    "unsupported file format",
    "decode to UTF-8",
)

# Read-only index files that this process found damaged. It cannot delete them, so it does not copy them again.
_damaged_read_only: set[str] = set()
# When each index file last had no room to grow. For a while afterwards, this process works on a copy in memory.
_disk_full_at: dict[str, float] = {}
_DISK_FULL_SECONDS = 60


class Damaged(SensesError, sqlite3.DatabaseError):
    """The index proved damaged and has been thrown away. Opening it again gives an empty one."""


class NoRoom(SensesError):
    """The disk has no room for the index to grow. Opening it again gives a copy in memory."""


class _Unusable(sqlite3.DatabaseError):
    """Damage that we notice and SQLite does not."""


class opened:
    """The index for a `with` block. This is the one place where damage found during use is dealt with.

    It is a class because hooks have no time to import contextlib.
    """

    def __init__(self, vault: Vault, *, wait: float = 10.0) -> None:
        self._vault = vault
        self._wait = wait

    def __enter__(self) -> sqlite3.Connection:
        self._db = connect(self._vault, wait=self._wait)
        return self._db

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        self._db.close()
        if isinstance(error, sqlite3.Error) and _is_damage(error):
            discard(self._vault)
            raise Damaged(f"The index was damaged ({error}), and will be built again. Try again.") from error
        if isinstance(error, sqlite3.Error) and _code(error) == sqlite3.SQLITE_FULL:
            _disk_full_at[location(self._vault)] = time.monotonic()
            raise NoRoom(f"{places.disk_is_full(self._vault.state)}. Make room, then try again.") from error


def location(vault: Vault) -> str:
    return state.path(state.INDEX, vault)


def connect(vault: Vault, *, wait: float = 10.0) -> sqlite3.Connection:
    """The index, empty if there was no usable one. Readers never wait for a writer.

    Where the state folder is read-only, it is a copy in memory. That is refreshed as the file would be.
    """
    try:
        try:
            return _open(vault, wait)
        except sqlite3.Error as error:
            if not _is_damage(error):
                raise
        discard(vault)
        return _open(vault, wait)
    except (sqlite3.Error, OSError) as error:
        raise SensesError(f"The index {location(vault)} cannot be opened: {error}. Run `senses doctor`.") from error


def set_wait(db: sqlite3.Connection, seconds: float) -> float:
    """Set how long a write waits for another process's. Returns what it was."""
    (before,) = db.execute("PRAGMA busy_timeout").fetchone()
    db.execute(f"PRAGMA busy_timeout = {max(int(seconds * 1000), 0)}")
    return float(before) / 1000


def is_built(db: sqlite3.Connection) -> bool:
    """Whether a refresh has ever run to its end, which tells a new index from that of an empty vault."""
    return bool(fact(db, "built"))


def check_and_count(db: sqlite3.Connection) -> int:
    """How many notes there are. Raises if the file is damaged anywhere."""
    if db.execute("PRAGMA quick_check(1)").fetchone()[0] != "ok":
        raise _Unusable("its pages fail their check")
    return count_notes(db)


def count_notes(db: sqlite3.Connection) -> int:
    return int(db.execute("SELECT count(*) FROM notes").fetchone()[0])


def is_empty(db: sqlite3.Connection) -> bool:
    return db.execute("SELECT 1 FROM notes LIMIT 1").fetchone() is None


def is_large(db: sqlite3.Connection) -> bool:
    """False too while it is first being built."""
    return is_built(db) and db.execute("SELECT 1 FROM files LIMIT 1 OFFSET ?", (LARGE,)).fetchone() is not None


def listing_digest(db: sqlite3.Connection) -> str:
    """Of the files as the last whole refresh found them."""
    return fact(db, "inside") + fact(db, "outside")


def files_under(db: sqlite3.Connection, folder: str) -> list[str]:
    query = "SELECT path FROM files WHERE path > ? AND path < ?"
    return [path for (path,) in db.execute(query, (folder + "/", folder + "0"))]


def fact(db: sqlite3.Connection, key: str) -> str:
    """A value that the index keeps about itself, such as "built". Empty if it is not set."""
    row = db.execute("SELECT value FROM facts WHERE key = ?", (key,)).fetchone()
    return str(row[0]) if row else ""


def set_fact(db: sqlite3.Connection, key: str, value: str) -> None:
    if fact(db, key) != value:
        db.execute("REPLACE INTO facts VALUES (?, ?)", (key, value))


def cached(db: sqlite3.Connection, key: object, stamp: object, compute: Callable[[], Any]) -> Any:
    """What `compute` gives, kept as JSON until the day ends or `stamp` changes. It never waits to be saved."""
    today = time.strftime("%F")
    key, stamp = ascii(key), f"{today} {stamp!a}"
    if row := db.execute("SELECT value FROM cache WHERE key = ? AND stamp = ?", (key, stamp)).fetchone():
        return from_json(row[0])
    value = compute()
    save_if_free(db, "DELETE FROM cache WHERE stamp < ?", (today,))
    save_if_free(db, "REPLACE INTO cache VALUES (?, ?, ?)", (key, stamp, json.dumps(value)))
    return value


def save_if_free(db: sqlite3.Connection, statement: str, values: tuple[Any, ...]) -> None:
    """For what only saves time, and can be computed again."""
    wait = set_wait(db, 0)
    try:
        db.execute(statement, values)
    except sqlite3.OperationalError:
        pass  # Another process is writing, or the disk is full.
    finally:
        set_wait(db, wait)


def discard(vault: Vault) -> None:
    if places.is_read_only(vault.state):
        _damaged_read_only.add(location(vault))
        return
    for ending in ("-wal", "-shm", ""):
        files.remove(location(vault) + ending)


def _is_damage(error: sqlite3.Error) -> bool:
    """Whether the cure is to discard the index and build it again."""
    if isinstance(error, Damaged):
        return False  # It has been discarded already.
    if isinstance(error, _Unusable) or _code(error) in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
        return True
    return any(message in str(error) for message in _DAMAGE_MESSAGES)


def is_busy(error: sqlite3.Error) -> bool:
    return _code(error) in (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED)


def compact(db: sqlite3.Connection) -> None:
    """Merge the search segments into one, which a query reads quickest. In steps, so that other writers get a turn."""
    pages = -_MERGED_PAGES  # To FTS5, a negative number starts a merge of all segments. A positive one continues it.
    while True:
        before = db.total_changes
        db.execute("INSERT INTO parts (parts, rank) VALUES ('merge', ?)", (pages,))
        if db.total_changes - before <= 1:  # FTS5's sign that there was nothing left to merge.
            return
        pages = _MERGED_PAGES


def scrub(vault: Vault, db: sqlite3.Connection) -> None:
    """Leave no removed text in the file, in the search segments, in the write-ahead log or beside them."""
    from senses.vault import described

    described.forget_missing(vault, {path for (path,) in db.execute("SELECT path FROM files")})
    state.remove_retired(vault)
    db.execute("DELETE FROM cache")
    db.execute("DELETE FROM totals")
    db.execute("INSERT INTO parts (parts) VALUES ('optimize')")
    db.execute("VACUUM")
    db.execute("PRAGMA wal_checkpoint(TRUNCATE)")


def from_json(stored: str) -> Any:
    """Parse a stored JSON value. One that does not parse is damage, which SQLite itself would not notice."""
    try:
        return json.loads(stored)
    except (ValueError, TypeError) as error:
        raise _Unusable("a stored value is not JSON") from error


def part_range(note: int) -> tuple[int, int]:
    """The first and the last row id that the note's parts can have."""
    first = note << PART_BITS
    first_of_next_note = (note + 1) << PART_BITS
    return first, first_of_next_note - 1


def note_of(part: int) -> int:
    """The id of the note that a part's row id belongs to."""
    return part >> PART_BITS


def _open(vault: Vault, wait: float) -> sqlite3.Connection:
    path = location(vault)
    is_disk_full = path in _disk_full_at and time.monotonic() < _disk_full_at[path] + _DISK_FULL_SECONDS
    if is_disk_full or places.is_read_only(vault.state):
        db = _copy_in_memory(path)
    else:
        if not os.path.exists(path):
            _create(path)
            state.remove_retired(vault)
        db = sqlite3.connect(path, timeout=wait, isolation_level=None, check_same_thread=False)
    try:
        if db.execute("PRAGMA user_version").fetchone()[0] != FORMAT:
            raise _Unusable("it was made by another version")
        db.execute("PRAGMA synchronous = NORMAL")
        db.create_function("fold", 1, fold, deterministic=True)
        db.create_function("regexp", 2, obsidian.matches, deterministic=True)
    except sqlite3.Error:
        db.close()
        raise
    return db


def _copy_in_memory(path: str) -> sqlite3.Connection:
    """A private copy of an index that cannot be written. It starts empty if no sound copy can be had."""
    db = sqlite3.connect(":memory:", isolation_level=None, check_same_thread=False)
    db.execute("PRAGMA temp_store = MEMORY")
    if path in _damaged_read_only or not _copy(path, db):
        sqlite3.connect(":memory:").backup(db)  # Wipes whatever a failed copy left.
        db.executescript(_SCHEMA)
    return db


def _copy(path: str, target: sqlite3.Connection) -> bool:
    """Copy the file into `target`, and say whether that gave one consistent state of it."""
    from urllib.parse import quote

    # SQLite can share a write-ahead log that another process has open, but cannot start one here. Without a log it
    # must be told that the file never changes, so we check afterwards that it did not.
    is_shared = os.path.exists(path + "-wal")
    address = f"file:{quote(os.fsencode(path))}?{'mode=ro' if is_shared else 'immutable=1'}"
    try:
        modified = os.stat(path).st_mtime_ns
        source = sqlite3.connect(address, uri=True)
        try:
            source.execute("BEGIN")
            source.execute("SELECT 1 FROM facts")  # Fails if the file is held, where `backup` would wait for ever.
            source.backup(target)
        finally:
            source.close()
        return is_shared or os.stat(path).st_mtime_ns == modified
    except (sqlite3.Error, OSError):
        return False


def _create(path: str) -> None:
    """Build an empty index under another name, and link it into place.

    Two processes cannot set up the same file: SQLite fails rather than waits when both switch it to WAL.
    """
    draft = f"{path}.{os.urandom(4).hex()}"
    files.write_new(draft, b"", 0o600)
    try:
        db = sqlite3.connect(draft, isolation_level=None)
        try:
            db.executescript(f"PRAGMA synchronous = OFF; {_SCHEMA} PRAGMA journal_mode = WAL;")
        finally:
            db.close()
        os.link(draft, path)
    except FileExistsError:
        pass
    finally:
        files.remove(draft)


def _code(error: sqlite3.Error) -> int:
    """SQLite's primary result code, which is the low byte of the extended one."""
    return int(getattr(error, "sqlite_errorcode", 0)) & 0xFF
