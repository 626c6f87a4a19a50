"""Keeping the index equal to the files: two listings are compared, and only the difference is read.

The modules that read and write are imported late, since most refreshes find nothing to do.
"""

import os
import sqlite3
import time
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from senses.errors import Busy
from senses.index import database, gate, queries, stamps, succession
from senses.index.scope import storable
from senses.notes.names import fold
from senses.vault import checkouts, layout, ledger, presence, projects
from senses.vault.files import Spelling
from senses.vault.vault import Vault

Progress = Callable[[int, int], None]
_WORTH_COMPACTING = 1500  # Files that were read.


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
    outside: bool = True,
) -> Refreshed:
    """Catch up with the vault and, if `outside`, the ledger. Incomplete if `deadline` came or the index was held."""
    changed = removed = 0
    complete = False
    usual_wait = database.set_wait(db, 0)
    try:
        time_left = usual_wait if deadline is None else deadline - time.monotonic()
        database.set_wait(db, min(time_left, usual_wait))
        listing = stamps.Listing(vault, deadline, outside=outside)
        vault.exclusions.reload()  # After the listing, so that it holds nothing that was renamed unnoticed.
        exclusions = queries.exclusions(vault)
        digests = {side: f"{digest} {exclusions}" for side, digest in listing.digests().items()}
        if rebuild or any(database.fact(db, side) != digest for side, digest in digests.items()):
            present = listing.by_path()
            vault.exclusions.remember(listing.hidden)
            known = _known(db, listing)
            for some_changed, some_removed in _catch_up(vault, db, known, present, rebuild, deadline, progress):
                changed += some_changed
                removed += some_removed
            _record_digests(vault, db, listing, present, digests)
        _resolve_project_labels(vault, db)
        succession.settle(db)
        complete = True
    except TimeoutError:
        pass
    except sqlite3.OperationalError as error:
        if not database.is_busy(error):
            raise
    finally:
        database.set_wait(db, usual_wait)
    return Refreshed(database.count_notes(db), changed, removed, complete)


def update(vault: Vault, db: sqlite3.Connection, paths: Iterable[str]) -> int:
    """Catch up with just these files, whether added, changed or gone. Returns how many differed from the index."""
    paths = [path for path in dict.fromkeys(paths) if path == storable(path)]
    vault.exclusions.reload()
    known: dict[str, int] = {}
    present: dict[str, int] = {}
    for path in paths:
        for (stored,) in db.execute("SELECT stamp FROM files WHERE path = ?", (path,)):
            known[path] = stored
        stamp = _walked_stamp(vault, path)
        if stamp is not None:
            present[path] = stamp
    if len({fold(path) for path in present}) < len(present):  # Perhaps one file, renamed in letter case only.
        spelling = Spelling()
        present = {path: stamp for path, stamp in present.items() if _is_listed(vault, path, spelling)}
    try:
        gone = _really_gone(vault, known.keys() - present.keys())
        added = sorted(present.keys() - known.keys())
        removed = _remove(vault, db, gone, added)
        stale = [path for path in present if known.get(path) != present[path]]
        changed = sum(_index(vault, db, stale, rebuild=False, deadline=None, progress=None))
        if removed or changed:
            changed += _follow_own_index(vault, db, deadline=None)
        _resolve_project_labels(vault, db)
        succession.settle(db)
        return removed + changed
    except sqlite3.OperationalError as error:
        if database.is_busy(error):
            raise Busy(f"Another process is holding the index {database.location(vault)}. Try again.") from error
        raise


def _known(db: sqlite3.Connection, listing: stamps.Listing) -> dict[str, int]:
    """The stored stamp of each indexed file, of those that the listing would find."""
    return {path: stamp for path, stamp in db.execute("SELECT path, stamp FROM files") if listing.covers(path)}


def _catch_up(
    vault: Vault,
    db: sqlite3.Connection,
    known: dict[str, int],
    present: dict[str, int],
    rebuild: bool,
    deadline: float | None,
    progress: Progress | None,
) -> Iterator[tuple[int, int]]:
    """Yields how many notes were changed and removed, as each step is committed."""
    gone = _really_gone(vault, known.keys() - present.keys())
    stale = [path for path, stamp in present.items() if rebuild or known.get(path) != stamp]
    if any(os.path.lexists(vault.file(path)) for path in gone):
        # A file that still exists was excluded or taken off the ledger, so its text must be scrubbed from the index.
        database.set_fact(db, "withdrawn", "yes")
    added = [path for path in stale if path not in known]
    yield 0, _remove(vault, db, gone, added)
    for changed in _index(vault, db, stale, rebuild, deadline, progress):
        yield changed, 0
    if gone or stale:
        yield _follow_own_index(vault, db, deadline), 0
    if deadline is None and len(stale) > max(_WORTH_COMPACTING, len(present) // 2):
        database.compact(db)
    if database.fact(db, "withdrawn"):
        if deadline is not None:
            raise TimeoutError  # Scrubbing rewrites the whole file, so it is left to a refresh with no deadline.
        database.scrub(vault, db)
        database.set_fact(db, "withdrawn", "")


def _record_digests(
    vault: Vault, db: sqlite3.Connection, listing: stamps.Listing, present: dict[str, int], digests: dict[str, str]
) -> None:
    """Record what the index now equals. The digests only save time, so they never wait for another writer."""
    database.set_fact(db, "built", "yes")
    database.set_fact(db, "exclude", queries.exclusions(vault))
    database.set_wait(db, 0)
    try:
        with db:
            db.execute("BEGIN IMMEDIATE")
            if _known(db, listing) == present:
                for side, digest in digests.items():
                    database.set_fact(db, side, digest)
    except sqlite3.OperationalError as error:
        if not database.is_busy(error):
            raise


def _really_gone(vault: Vault, missed: set[str]) -> list[str]:
    """Of the files that were not found, those to drop: not one that is back, or whose folder cannot be read."""
    if missed:
        presence.require(vault.root)
    spelling = Spelling()
    return [path for path in sorted(missed) if not (_is_listed(vault, path, spelling) or _is_inaccessible(vault, path))]


def _is_listed(vault: Vault, path: str, spelling: Spelling) -> bool:
    """Whether a walk would now find the file under this very spelling. `stat` alone may ignore letter case."""
    if _walked_stamp(vault, path) is None:
        return False
    if not layout.is_external(path):
        return spelling.of_path(vault.root, path) == path
    # A walk spells a listed folder as the ledger does.
    top = ledger.folder_for(ledger.load(), path)
    below = os.path.relpath(path, top.path) if top else ""
    return top is not None and spelling.of_path(top.path, below) == below


def _is_inaccessible(vault: Vault, path: str) -> bool:
    """Whether the system will not say if the file exists, as when permission is denied or a share does not answer."""
    try:
        os.lstat(vault.file(path))
    except (FileNotFoundError, NotADirectoryError, ValueError):
        return False
    except OSError:
        return gate.is_open(vault, path)
    return False


def _walked_stamp(vault: Vault, path: str) -> int | None:
    """The file's stamp, or None if a walk would not find it: it is gone, hidden, or reached through a symlink."""
    stamp = stamps.current(vault, path)
    if stamp is None or not gate.is_open(vault, path):
        return None
    file = vault.file(path)
    return stamp if os.path.realpath(file) == file else None


def _remove(vault: Vault, db: sqlite3.Connection, gone: list[str], added: list[str]) -> int:
    if gone:
        from senses.index import renames, rows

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
    from senses.index import rows, workers

    tasks = [(path, "" if rebuild else _stored_version(db, path)) for path in paths]
    done = 0
    for batch in workers.batches(vault, tasks, deadline):
        yield rows.write(vault, db, batch, rebuild=rebuild)
        done += len(batch)
        if progress:
            progress(done, len(paths))


def _follow_own_index(vault: Vault, db: sqlite3.Connection, deadline: float | None) -> int:
    """Read again the pages whose line in the wiki's own index has changed. Returns how many there were."""
    from senses.index import rows

    return sum(_index(vault, db, rows.outdated(db), rebuild=False, deadline=deadline, progress=None))


def _stored_version(db: sqlite3.Connection, path: str) -> str:
    """Empty for a file that is not indexed."""
    query = "SELECT coalesce(max(version), '') FROM files WHERE path = ?"
    return str(db.execute(query, (path,)).fetchone()[0])


def _resolve_project_labels(vault: Vault, db: sqlite3.Connection) -> None:
    """Decide the project of each note whose `project` is a label, such as `api` or `Apollo`, rather than an id.

    A label that is some project's short name keeps the note to that project. Any other is the person's own property,
    and hides nothing. Which it is can change while the note does not, so this follows every update.
    """
    labelled = db.execute("SELECT id, path, label, project FROM notes WHERE label != ''").fetchall()
    if not labelled:
        return
    names = _short_names(vault, db)
    changes = []
    for number, path, label, stored in labelled:
        project = label if label in names else fold(layout.project_folder_name(path))
        if project != stored:
            changes.append((project, number))
    if changes:
        with db:
            db.execute("BEGIN IMMEDIATE")
            db.executemany("UPDATE notes SET project = ? WHERE id = ?", changes)


def _short_names(vault: Vault, db: sqlite3.Connection) -> set[str]:
    """Of each project that has a folder or a note in the vault, or has been worked in on this machine."""
    ids = [key for (key,) in db.execute("SELECT DISTINCT project FROM notes") if "/" in key]
    ids += [each for checkout in checkouts.load(vault).values() for each in checkout.ids]
    ids += projects.plain_folders(vault)
    return {*projects.folder_names(vault), *(fold(projects.name_of(each)) for each in ids)}
