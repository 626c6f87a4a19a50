"""The journal: each file before and after every recent change on this device, for recovery, diffs and undo.

A change is "pending", and then "done" or "set aside". It is "masked" in place of "done" if a file held a secret: its
copies then have a mask there, so they can be shown but never written back.
"""

import os
import sqlite3
import time
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from typing import Literal, NamedTuple

from senses.errors import SensesError
from senses.notes.secrets import mask
from senses.notes.text import decode, version
from senses.notes.times import DAY
from senses.vault import events, places, state
from senses.vault.vault import Vault

FORMAT = 3
_FORMAT_WITH_SECRETS = 2  # It has today's tables, but its copies were never masked.
ALWAYS_KEPT = 1000
_CHANGE_TABLE = (
    """CREATE TABLE changes (
        number INTEGER PRIMARY KEY, state TEXT,
        id TEXT UNIQUE, at REAL, actor TEXT, op TEXT, reason TEXT, run TEXT, undoes TEXT
    )""",
    "CREATE INDEX changes_by_state ON changes (state, at)",
)
# `before` and `after` are numbers of versions. Format 1 had a table `edits`, with both files whole in each row.
_FILE_TABLES = (
    """CREATE TABLE sides (
        change TEXT REFERENCES changes (id) ON DELETE CASCADE, path TEXT, origin TEXT, before INTEGER, after INTEGER
    )""",
    "CREATE INDEX sides_by_change ON sides (change)",
    "CREATE INDEX sides_by_path ON sides (path)",
    "CREATE TABLE versions (number INTEGER PRIMARY KEY, path TEXT, digest TEXT, packed BLOB)",
    "CREATE INDEX versions_by_path ON versions (path)",
)
_CHANGES = "SELECT id, at, actor, op, reason, run, undoes FROM changes"


class Edit(NamedTuple):
    """One file's part in a change. None stands for no file; `origin` is where a moved file came from."""

    path: str
    before: bytes | None
    after: bytes | None
    origin: str = ""


class Change(NamedTuple):
    id: str
    at: float
    actor: str
    op: str
    reason: str = ""
    run: str = ""  # The job run that made it.
    undoes: str = ""  # The ids of the changes that it takes back, separated by spaces.


def new_change(actor: str, op: str, reason: str = "", run: str = "") -> Change:
    return Change("c" + os.urandom(5).hex(), time.time(), actor, op, reason, run)


def begin(vault: Vault, change: Change, edits: Sequence[Edit]) -> None:
    """Record a change as pending. Drop those that are older than `journal_days`, except the last `ALWAYS_KEPT`."""
    with _opened(vault) as db:
        inserted = db.execute("INSERT INTO changes VALUES (NULL, 'pending', ?, ?, ?, ?, ?, ?, ?)", change)
        number = inserted.lastrowid or 0
        for edit in edits:
            _add_edit(db, change.id, edit)
        # The "+" has SQLite search by state and time, and not by number.
        outlived = db.execute(
            "SELECT id FROM changes WHERE state IN ('done', 'masked') AND at < ? AND +number <= ?",
            (events.trusted_now(vault) - vault.settings.journal_days * DAY, number - ALWAYS_KEPT),
        )
        _forget(db, [change_id for (change_id,) in outlived])


def settle(vault: Vault, change: Change, outcome: Literal["done", "set aside"]) -> None:
    """Close a change. Only recovery needed the secrets in its copies, so they go in the same transaction."""
    with _opened(vault) as db:
        db.execute("UPDATE changes SET state = ? WHERE id = ?", (outcome, change.id))
        query = "SELECT path, coalesce(before, after) FROM sides WHERE change = ?"
        for path, oldest in db.execute(query, (change.id,)).fetchall():
            _mask_copies(db, path, oldest)


def mask_old_secrets(vault: Vault) -> None:
    """Bring a journal of an earlier format up to this one. The caller holds the lock, and nothing is pending."""
    if not os.path.exists(_file(vault)):
        return
    with _opened(vault) as db:
        if db.execute("PRAGMA user_version").fetchone() == (_FORMAT_WITH_SECRETS,):
            db.execute("BEGIN IMMEDIATE")
            for (path,) in db.execute("SELECT DISTINCT path FROM versions").fetchall():
                _mask_copies(db, path)
            db.execute(f"PRAGMA user_version = {FORMAT}")


def without_secrets(data: bytes) -> bytes:
    """What the journal keeps of a file. It is `data` itself, unless that holds a secret."""
    try:
        text = decode(data)[0]
    except SensesError:
        return data  # An attachment.
    masked = mask(text)
    return data if masked == text else masked.encode()


def drop(vault: Vault, change: Change) -> None:
    with _opened(vault) as db:
        _forget(db, [change.id])


def pending(vault: Vault) -> list[Change]:
    """Changes that were begun and never finished, newest first."""
    return _select(vault, "state = 'pending'")


def done(vault: Vault) -> list[Change]:
    """Finished changes, newest first."""
    return _select(vault, "state IN ('done', 'masked')")


def masked(vault: Vault) -> list[Change]:
    """The finished changes that cannot be undone, since a file of theirs held a secret."""
    return _select(vault, "state = 'masked'")


def paths(vault: Vault) -> list[str]:
    """The files of which there are copies."""
    with _opened(vault) as db:
        return [path for (path,) in db.execute("SELECT DISTINCT path FROM versions")]


def paths_that_held(vault: Vault, data: bytes) -> list[str]:
    with _opened(vault) as db:
        query = "SELECT DISTINCT path FROM versions WHERE digest = ?"
        return [path for (path,) in db.execute(query, (version(without_secrets(data)),))]


def edits(vault: Vault, change_id: str) -> list[Edit]:
    from senses.vault import versions

    found = []
    with _opened(vault) as db:
        query = "SELECT path, before, after, origin FROM sides WHERE change = ? ORDER BY rowid"
        for path, before, after, origin in db.execute(query, (change_id,)).fetchall():
            old, new = versions.read(db, path, before, after)
            found.append(Edit(path, old, new, origin))
    return found


def writes_to(vault: Vault, path: str) -> Iterator[tuple[Change, Edit]]:
    """The finished changes of one file, newest first. Its copies are unpacked one by one, and not kept."""
    if not os.path.exists(_file(vault)):
        return
    from senses.vault import versions

    query = """SELECT before, after, origin, id, at, actor, op, reason, run, undoes FROM sides
        JOIN changes ON id = change WHERE path = ? AND state IN ('done', 'masked') ORDER BY number DESC"""
    with _opened(vault) as db:
        read = versions.reader(db, path)
        for before, after, origin, *change in db.execute(query, (path,)).fetchall():
            new = read(after)
            yield Change(*change), Edit(path, read(before), new, origin)


def left_by_a_job(vault: Vault, path: str, data: bytes) -> bool:
    """Whether `data` is exactly what a scheduled job wrote to the file."""
    query = """SELECT 1 FROM sides JOIN changes ON id = change JOIN versions ON versions.number = after
        WHERE sides.path = ? AND run != '' AND digest = ?"""
    with _opened(vault) as db:
        return db.execute(query, (path, version(data))).fetchone() is not None


def last_removed(vault: Vault, path: str) -> bytes | None:
    """What the file held when senses removed it, if that was the last thing that senses did to it."""
    if not os.path.exists(_file(vault)):
        return None
    from senses.vault import versions

    with _opened(vault) as db:
        row = db.execute("SELECT before, after FROM sides WHERE path = ? ORDER BY rowid DESC", (path,)).fetchone()
        return versions.read(db, path, row[0])[0] if row and row[1] is None else None


def erase(vault: Vault, paths: Iterable[str], spared: Collection[str] = ()) -> None:
    """Forget every change that touched one of these files, except those with the ids in `spared`."""
    with _opened(vault) as db:
        touching: set[str] = set()
        for path in paths:
            touching.update(change for (change,) in db.execute("SELECT change FROM sides WHERE path = ?", (path,)))
        _forget(db, touching.difference(spared))


def rewrite(vault: Vault, path: str, rewritten: Callable[[bytes], bytes]) -> None:
    """Put every copy of a file through a function."""
    from senses.vault import versions

    with _opened(vault) as db:
        versions.rewrite(db, path, rewritten)


def _mask_copies(db: sqlite3.Connection, path: str, oldest: int = 0) -> None:
    from senses.vault import versions

    changed = set(versions.rewrite(db, path, without_secrets, oldest))
    if changed:
        sides = db.execute("SELECT change, before, after FROM sides WHERE path = ?", (path,)).fetchall()
        ids = [(change,) for change, before, after in sides if before in changed or after in changed]
        db.executemany("UPDATE changes SET state = 'masked' WHERE id = ? AND state = 'done'", ids)


def _add_edit(db: sqlite3.Connection, change_id: str, edit: Edit) -> None:
    from senses.vault import versions

    before = versions.add(db, edit.path, edit.before)
    after = versions.add(db, edit.path, edit.after)
    db.execute("INSERT INTO sides VALUES (?, ?, ?, ?, ?)", (change_id, edit.path, edit.origin, before, after))


def _forget(db: sqlite3.Connection, change_ids: Iterable[str]) -> None:
    """Delete changes, and the copies of files that only they needed."""
    from senses.vault import versions

    paths: set[str] = set()
    for change_id in change_ids:
        paths.update(path for (path,) in db.execute("SELECT path FROM sides WHERE change = ?", (change_id,)))
        db.execute("DELETE FROM changes WHERE id = ?", (change_id,))
    for path in paths:
        sides = db.execute("SELECT before, after FROM sides WHERE path = ?", (path,))
        versions.keep_only(db, path, {number for pair in sides for number in pair if number is not None})


def _bring_up_to_date(db: sqlite3.Connection) -> None:
    """Create the tables, or migrate those of format 1. It is one transaction, so a crash leaves the old journal."""
    with db:
        db.execute("BEGIN IMMEDIATE")
        (found,) = db.execute("PRAGMA user_version").fetchone()
        if found >= _FORMAT_WITH_SECRETS:
            return  # Another process got here first.
        for statement in _FILE_TABLES if found else (*_CHANGE_TABLE, *_FILE_TABLES):
            db.execute(statement)
        if found:
            for change_id, *edit in db.execute("SELECT change, path, before, after, origin FROM edits ORDER BY rowid"):
                _add_edit(db, change_id, Edit(*edit))
            db.execute("DROP TABLE edits")
        db.execute(f"PRAGMA user_version = {_FORMAT_WITH_SECRETS if found else FORMAT}")
    if found:
        db.execute("VACUUM")


def _select(vault: Vault, condition: str) -> list[Change]:
    if not os.path.exists(_file(vault)):
        return []
    with _opened(vault, needs_files=False) as db:
        return [Change(*row) for row in db.execute(f"{_CHANGES} WHERE {condition} ORDER BY number DESC")]


def _file(vault: Vault) -> str:
    return state.path(state.JOURNAL, vault)


@contextmanager
def _opened(vault: Vault, *, needs_files: bool = True) -> Iterator[sqlite3.Connection]:
    """The list of changes is the same in every format, so reading only that never has to migrate."""
    path = _file(vault)
    if not os.path.exists(path) and places.is_read_only(vault.state):
        path = ":memory:"  # No change was ever made here, and none can be.
    try:
        with closing(sqlite3.connect(path, timeout=vault.settings.lock_seconds)) as db:
            for pragma in ("synchronous = EXTRA", "fullfsync = ON", "foreign_keys = ON", "secure_delete = ON"):
                db.execute(f"PRAGMA {pragma}")
            (found,) = db.execute("PRAGMA user_version").fetchone()
            if found > FORMAT:
                raise SensesError(f"{path} was written by a newer senses. Upgrade senses.")
            if found < _FORMAT_WITH_SECRETS and (needs_files or not found):
                _bring_up_to_date(db)
            with db:
                yield db
    except sqlite3.OperationalError as error:
        raise SensesError(f"The journal {path} cannot be used: {error}. Check the disk, then try again.") from error
    except sqlite3.DatabaseError as error:
        raise SensesError(
            f"The journal {path} is damaged: {error}. Your notes are whole. "
            "Move that file away to write again; older changes can then no longer be undone."
        ) from error
