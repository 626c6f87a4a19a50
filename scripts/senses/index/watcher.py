"""Keeping the index fresh while a server or `senses watch` runs. Of several watchers, one at a time does the work."""

import os
import sqlite3
import threading
import time
from collections.abc import Callable
from contextlib import closing
from enum import IntEnum
from functools import partial

from senses.errors import SensesError
from senses.index import database, formats, refresh, watches
from senses.sources import ledger
from senses.store import errorlog, exclude_file, places, presence, settings, state
from senses.store.vault import Vault

_TICK = 0.25  # Seconds between looks at whether to stop.
_QUIET_SECONDS = 0.15  # A burst of events is over after this long without one.
_LONGEST_DEBOUNCE = 0.8  # Seconds after which a burst is taken in, even if it goes on.
_POLL_SECONDS = 1.0
_POLL_PAUSES = 10  # A poll is followed by this many times its own length, so a large vault never keeps a core busy.
_SWEEP_SECONDS = 120.0  # Events can be lost, and a network folder sends none.
_RETRY_SECONDS = 2.0
_FEW_PATHS = 200  # If more have changed, everything is refreshed (a sweep).
_EVERYTHING = ""


class _Reach(IntEnum):
    """What is watched. The rest is polled."""

    NOTHING = 0
    VAULT = 1
    ALL = 2


class _Inbox:
    """Turns the system's word into index paths, or into _EVERYTHING when a folder has come, gone or moved."""

    def __init__(self, vault: Vault, reach: _Reach) -> None:
        """Watch as much of `reach` as the system allows."""
        self._vault = vault
        self._watches: watches.Watches | None = None
        self.reach = reach
        listed = [folder.path for folder in ledger.load().folders if not folder.private]
        outside = [folder for folder in listed if os.path.isdir(folder)]
        while self.reach and not self._watches:
            try:
                self._watches = watches.start(vault, outside if self.reach == _Reach.ALL else [])
            except OSError:
                self.reach = _Reach(self.reach - 1)

    def close(self) -> None:
        if self._watches:
            self._watches.close()

    def take(self) -> set[str]:
        """What changed, once it has gone quiet: an editor's save is several events, and a rename may be two."""
        taken = self._next(_TICK)
        end = time.monotonic() + _LONGEST_DEBOUNCE
        while taken and time.monotonic() < end and (more := self._next(_QUIET_SECONDS)):
            taken |= more
        return taken

    def _next(self, seconds: float) -> set[str]:
        """The next changes that concern the index, or none if they do not come in time."""
        if not self._watches:
            time.sleep(seconds)
            return set()
        end = time.monotonic() + seconds
        paths: set[str] = set()
        while not paths and (left := end - time.monotonic()) > 0:
            judged = map(self._index_path, set(self._watches.wait(left)))
            paths = {path for path in judged if path is not None}
        return paths

    def _index_path(self, touched: watches.Touched) -> str | None:
        """The path by which the index knows a file, or None if it is hidden or the ledger refuses it."""
        vault, file = self._vault, touched.file
        if touched.is_folder:
            return _EVERYTHING if watches.may_hold_indexed(vault, file) else None
        if places.is_inside(file, vault.root):
            path = file[len(vault.root) + 1 :]
            return None if vault.is_hidden(path) else path
        is_refused = ledger.judge(ledger.load(), file).layer
        return None if is_refused else file


def watch(vault: Vault, stop: threading.Event, on_change: Callable[[], None] | None = None) -> None:
    """Block until `stop` is set. `on_change` is called after the index has taken in changed notes.

    Raises if a newer senses arrives, whose own watcher then does the work.
    """
    # Each format of the index has its own leader, as it has its own file.
    lock = state.Lock(state.path(state.WATCHER_LOCK, vault, str(database.FORMAT)), seconds=0)

    def is_over() -> bool:
        return stop.is_set() or formats.is_superseded(vault, database.FORMAT)

    while not is_over():
        with lock as is_leader:
            if is_leader:
                _lead(vault.root, stop, is_over, on_change or (lambda: None))
        stop.wait(_TICK)
    if not stop.is_set():
        formats.stand_down_if_superseded(vault, database.FORMAT)


def _lead(root: str, stop: threading.Event, is_over: Callable[[], bool], on_change: Callable[[], None]) -> None:
    """Watch to the end, starting over after an error. An error that repeats is logged once."""
    reported = ""
    reach = _Reach.ALL  # It only shrinks: each try that fails leaves other programs without watches for a moment.
    while not is_over():
        try:
            presence.require(root)
            configuration = _configuration(root)
            vault = Vault(root, settings.load())
            with closing(_Inbox(vault, reach)) as inbox:
                reach = inbox.reach
                _follow(vault, inbox, stop, partial(_is_outdated, root, configuration, is_over), on_change)
        except (SensesError, OSError, sqlite3.Error) as error:
            if str(error) != reported:
                errorlog.log("watcher", error)
            reported = str(error)
            stop.wait(_RETRY_SECONDS)


def _is_outdated(root: str, configuration: list[object], is_over: Callable[[], bool]) -> bool:
    return is_over() or _configuration(root) != configuration


def _follow(
    vault: Vault, inbox: _Inbox, stop: threading.Event, is_outdated: Callable[[], bool], on_change: Callable[[], None]
) -> None:
    """Take in changes until the watches no longer fit: the settings, the ledger or the folders have changed."""
    next_sweep = 0.0
    paths: set[str] = set()
    while _EVERYTHING not in paths:
        paths = inbox.take()
        if is_outdated():
            return
        sweep = time.monotonic() >= next_sweep or _EVERYTHING in paths or len(paths) > _FEW_PATHS
        if not (sweep or paths):
            continue
        started = time.monotonic()
        # A connection for each round, as another process may have discarded the file since the last.
        with database.opened(vault) as db:
            changed = _sweep(vault, db, stop) if sweep else refresh.update(vault, db, paths)
            if not database.is_built(db):
                next_sweep = 0.0
            elif sweep:
                took = time.monotonic() - started
                next_sweep = time.monotonic() + _pause(took, bool(changed), inbox.reach == _Reach.ALL)
        if changed:
            on_change()


def _pause(took: float, found_changes: bool, all_watched: bool) -> float:
    """Seconds until the next sweep, after one that took so long."""
    if all_watched:
        return _SWEEP_SECONDS
    if found_changes:
        return _POLL_SECONDS
    return max(_POLL_SECONDS, _POLL_PAUSES * took)


def _sweep(vault: Vault, db: sqlite3.Connection, stop: threading.Event) -> int:
    def interrupt(done: int, total: int) -> None:
        if stop.is_set():
            raise TimeoutError  # Ends the refresh just as its deadline would.

    refreshed = refresh.refresh(vault, db, progress=interrupt)
    if not (refreshed.complete or stop.is_set()):
        raise SensesError(f"Another process is holding the index {database.location(vault)}.")
    return refreshed.changed + refreshed.removed


def _configuration(root: str) -> list[object]:
    """Changes when the settings, the ledger or `exclude` are saved, or the vault's folder is replaced or mounted."""
    folder = os.stat(root)
    files = (places.config_file(), places.ledger_file(), os.path.join(root, exclude_file.NAME))
    return [folder.st_dev, folder.st_ino, *(os.path.exists(file) and os.stat(file).st_ctime_ns for file in files)]
