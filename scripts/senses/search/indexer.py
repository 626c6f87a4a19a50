"""Keeping the index equal to the files: two listings are compared, and only the difference is read.

The modules that read and write are imported late, since most refreshes find nothing to do.
"""

import os
import sqlite3
import time
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from senses.errors import Busy
from senses.notes.names import fold
from senses.search import database, lookup, stamps
from senses.store.vault import Vault

Progress = Callable[[int, int], None]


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
    progress: Progress | None = None,
) -> Refreshed:
    """Catch up with the vault and the ledger. Incomplete if `deadline` came, or another process held the index."""
    patience = db.execute("PRAGMA busy_timeout").fetchone()[0]
    changed = removed = 0
    complete = False
    try:
        if deadline is not None:
            db.execute(f"PRAGMA busy_timeout = {max(min(int((deadline - time.monotonic()) * 1000), patience), 0)}")
        listing = stamps.Listing(vault, deadline)
        digest = f"{listing.digest()} {lookup.exclusions(vault)}"
        if rebuild or database.fact(db, "listing") != digest:
            present = listing.by_path()
            for some_changed, some_removed in _catch_up(vault, db, present, rebuild, deadline, progress):
                changed, removed = changed + some_changed, removed + some_removed
            _conclude(vault, db, present, digest)
        complete = True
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
    known = {
        path: stamp for path in paths for (stamp,) in db.execute("SELECT stamp FROM files WHERE path = ?", (path,))
    }
    present = {path: stamp for path in paths if (stamp := _walked_stamp(vault, path)) is not None}
    if len({fold(path) for path in present}) < len(present):  # Perhaps one file, renamed in letter case only.
        present = {path: stamp for path, stamp in present.items() if _is_listed(vault, path)}
    try:
        removed = _remove(vault, db, sorted(known.keys() - present.keys()), sorted(present.keys() - known.keys()))
        stale = [path for path in present if known.get(path) != present[path]]
        return removed + sum(_index(vault, db, stale, False, None, None))
    except sqlite3.OperationalError as error:
        if database.is_busy(error):
            raise Busy(f"Another process is holding the index {database.location(vault)}. Try again.") from error
        raise


def _catch_up(
    vault: Vault,
    db: sqlite3.Connection,
    present: dict[str, int],
    rebuild: bool,
    deadline: float | None,
    progress: Progress | None,
) -> Iterator[tuple[int, int]]:
    """Yields how many notes were changed and removed, as each step is committed."""
    known: dict[str, int] = dict(db.execute("SELECT path, stamp FROM files"))
    gone = [path for path in sorted(known.keys() - present.keys()) if not _is_listed(vault, path)]
    stale = [path for path, stamp in present.items() if rebuild or known.get(path) != stamp]
    if any(os.path.lexists(vault.file(path)) for path in gone):
        database.set_fact(db, "withdrawn", "yes")  # Excluded or taken off the ledger, so no trace may stay.
    yield 0, _remove(vault, db, gone, [path for path in stale if path not in known])
    for changed in _index(vault, db, stale, rebuild, deadline, progress):
        yield changed, 0
    if database.fact(db, "withdrawn"):
        if deadline is not None:
            raise TimeoutError
        database.scrub(db)
        database.set_fact(db, "withdrawn", "")


def _conclude(vault: Vault, db: sqlite3.Connection, present: dict[str, int], digest: str) -> None:
    """Record what the index now equals. The digest only saves time, so it never waits for another writer."""
    database.set_fact(db, "built", "yes")
    database.set_fact(db, "exclude", lookup.exclusions(vault))
    db.execute("PRAGMA busy_timeout = 0")
    try:
        with db:
            db.execute("BEGIN IMMEDIATE")
            if dict(db.execute("SELECT path, stamp FROM files")) == present:
                database.set_fact(db, "listing", digest)
    except sqlite3.OperationalError as error:
        if not database.is_busy(error):
            raise


def _is_listed(vault: Vault, path: str) -> bool:
    """Whether a walk would now find the file under this very spelling. `stat` alone may ignore letter case."""
    folder, name = os.path.split(vault.file(path))
    try:
        return _walked_stamp(vault, path) is not None and name in os.listdir(folder)
    except OSError:
        return False


def _walked_stamp(vault: Vault, path: str) -> int | None:
    """None for what a walk would not find: a file that is gone, hidden, or reached through a symlink."""
    stamp, file = stamps.current(vault, path), vault.file(path)
    return stamp if stamp is not None and lookup.is_visible(vault, path) and os.path.realpath(file) == file else None


def _remove(vault: Vault, db: sqlite3.Connection, gone: list[str], added: list[str]) -> int:
    if gone:
        from senses.search import renames, rows

        renames.follow(vault, db, gone, added)
        rows.write(vault, db, [], gone)
    return len(gone)


def _index(
    vault: Vault,
    db: sqlite3.Connection,
    paths: list[str],
    rebuild: bool,
    deadline: float | None,
    progress: Progress | None,
) -> Iterator[int]:
    """Read and store in batches, holding the index only to store. Yields how many notes each batch changed."""
    if not paths:
        return
    from senses.search import reading, rows

    stored = "SELECT coalesce(max(version), '') FROM files WHERE path = ?"
    tasks = [(path, "" if rebuild else db.execute(stored, (path,)).fetchone()[0]) for path in paths]
    done = 0
    for batch in reading.batches(vault, tasks, deadline):
        yield rows.write(vault, db, batch, rebuild=rebuild)
        done += len(batch)
        if progress:
            progress(done, len(paths))
