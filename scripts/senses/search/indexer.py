"""Keeping the index equal to the files: a comparison of two listings, and then only the difference is read."""

import os
import sqlite3
import stat
import time
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from senses.errors import Busy
from senses.search import database, lookup, rows
from senses.sources import external
from senses.store import layout
from senses.store.vault import Vault

_BATCH_SECONDS = 0.6
_UNSETTLED = 0  # The stamp of a file that must be read again, as it may change without its times changing.
_ATTACHMENT = 1  # The stamp of a file of which only the name matters.


class Refreshed(NamedTuple):
    notes: int
    changed: int
    removed: int
    complete: bool


def refresh(
    vault: Vault,
    db: sqlite3.Connection,
    *,
    rebuild: bool = False,
    deadline: float | None = None,
    progress: Callable[[int, int], None] | None = None,
) -> Refreshed:
    """Catch up with the vault and the ledger. Incomplete if `deadline` came, or another process kept the index busy."""
    patience = db.execute("PRAGMA busy_timeout").fetchone()[0]
    changed = removed = 0
    complete = False
    try:
        if deadline is not None:
            db.execute(f"PRAGMA busy_timeout = {max(min(int((deadline - time.monotonic()) * 1000), patience), 0)}")
        known: dict[str, int] = dict(db.execute("SELECT path, stamp FROM files"))
        present = _listing(vault, deadline)
        gone = sorted(known.keys() - present.keys())
        stale = [path for path, stamp in present.items() if rebuild or known.get(path) != stamp]
        # A file that is still there has been excluded or taken off the ledger. Erasing its traces takes a while.
        withdrawn = any(os.path.lexists(vault.file(path)) for path in gone)
        if deadline is None or not withdrawn:
            removed = _remove(vault, db, gone, [path for path in stale if path not in known])
            if withdrawn:
                database.scrub(db)
            _note_exclusions(vault, db)
        for done, count in _index(vault, db, stale, rebuild, deadline):
            changed += count
            if progress:
                progress(done, len(stale))
        if not database.is_built(db):
            db.execute("REPLACE INTO facts VALUES ('built', '')")
        complete = removed == len(gone)
    except TimeoutError:
        pass
    except sqlite3.OperationalError as error:
        if not database.is_busy(error):
            raise
    finally:
        db.execute(f"PRAGMA busy_timeout = {patience}")
    return Refreshed(db.execute("SELECT count(*) FROM notes").fetchone()[0], changed, removed, complete)


def update(vault: Vault, db: sqlite3.Connection, paths: Iterable[str]) -> int:
    """Catch up with just these files, whether added, changed or gone. Returns how many differed from the index."""
    paths = [path for path in dict.fromkeys(paths) if path == lookup.storable(path)]
    known = {path for path in paths if _stored(db, path)}
    present = [path for path in paths if _is_walked(vault, path)]
    try:
        removed = _remove(vault, db, sorted(known.difference(present)), [path for path in present if path not in known])
        return removed + sum(changed for _, changed in _index(vault, db, present, False, None))
    except sqlite3.OperationalError as error:
        if database.is_busy(error):
            raise Busy(f"Another process is holding the index {database.location(vault)}. Try again.") from error
        raise


def _listing(vault: Vault, deadline: float | None) -> dict[str, int]:
    present = {}
    for path, entry in vault.walk():
        try:
            present[path] = _stamp(entry.stat(follow_symlinks=False)) if layout.is_note(path) else _ATTACHMENT
        except OSError:
            continue
        if not len(present) % 2000:
            _check(deadline)
    for path, status in external.listing(vault):
        present[path] = _stamp(status)
        if not len(present) % 2000:
            _check(deadline)
    return present


def _check(deadline: float | None) -> None:
    if deadline is not None and time.monotonic() > deadline:
        raise TimeoutError


def _stamp(status: os.stat_result) -> int:
    return hash((status.st_mtime_ns, status.st_ctime_ns, status.st_size))


def _status(vault: Vault, path: str) -> os.stat_result | None:
    try:
        status = os.lstat(vault.file(path))
    except (OSError, ValueError):
        return None
    return status if stat.S_ISREG(status.st_mode) else None


def _is_walked(vault: Vault, path: str) -> bool:
    """Whether a full refresh would find the file: it is visible, and not reached through a symlink."""
    file = vault.file(path)
    return _status(vault, path) is not None and os.path.realpath(file) == file and lookup.is_visible(vault, path)


def _stored(db: sqlite3.Connection, path: str) -> tuple[int, str] | None:
    row: tuple[int, str] | None = db.execute("SELECT stamp, version FROM files WHERE path = ?", (path,)).fetchone()
    return row


def _note_exclusions(vault: Vault, db: sqlite3.Connection) -> None:
    if not lookup.knows_exclusions(vault, db):
        db.execute("REPLACE INTO facts VALUES ('exclude', ?)", (ascii(list(vault.settings.exclude)),))


def _remove(vault: Vault, db: sqlite3.Connection, gone: list[str], added: list[str]) -> int:
    if not gone:
        return 0
    from senses.search import renames

    renames.follow(vault, db, gone, added)
    rows.write(db, [], gone)
    return len(gone)


def _index(
    vault: Vault, db: sqlite3.Connection, paths: list[str], rebuild: bool, deadline: float | None
) -> Iterator[tuple[int, int]]:
    """Read and store in batches, holding the index only to store. Yields (files done so far, changed in this batch)."""
    done = 0
    while done < len(paths):
        _check(deadline)
        now = time.monotonic()
        end = now + (_BATCH_SECONDS if deadline is None else min(_BATCH_SECONDS, (deadline - now) / 2))
        batch = []
        for position in range(done, len(paths)):
            done += 1
            if reading := _read(vault, db, paths[position], rebuild):
                batch.append(reading)
            if time.monotonic() > end:
                break
        if batch:
            rows.write(db, batch)
        yield done, sum(1 for reading in batch if reading.document and reading.document.note)


def _read(vault: Vault, db: sqlite3.Connection, path: str, rebuild: bool) -> rows.Reading | None:
    """None if the file has vanished, or another process has dealt with it meanwhile."""
    from senses.search import documents

    status = _status(vault, path)
    if status is None:
        return None
    if not (layout.is_note(path) or layout.is_external(path)):
        return rows.Reading(path, _ATTACHMENT, documents.Document())
    stored = None if rebuild else _stored(db, path)
    if stored and stored[0] == _stamp(status):
        return None
    # Within one tick of the file system's clock, a second edit of the same size leaves no sign.
    tick = 0.03 if status.st_ctime_ns % 10_000_000 else 2.0
    settled = abs(time.time() - status.st_ctime) > tick
    content = documents.load(vault, path)
    stamp = _stamp(status) if settled and not content.passing else _UNSETTLED
    if stored and content.version and stored[1] == content.version:
        return rows.Reading(path, stamp, None)
    return rows.Reading(path, stamp, documents.parse(vault, path, content, status.st_mtime))
