"""Keeping the index fresh while a server or `senses watch` runs: the vault is watched, and the ledger is polled.

The ledger's folders are often whole repositories, and would use up the watches that all the user's programs share.
"""

import os
import sqlite3
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from queue import Empty, SimpleQueue

from watchdog import events
from watchdog.observers import Observer

from senses.errors import SensesError
from senses.index import database, refresh
from senses.vault import errorlog, exclusions, external, files, places, presence, settings, state
from senses.vault.vault import Vault

UPGRADED = (
    "senses has been upgraded since this process started, so it did nothing. Start it again: "
    "in Claude Code, reconnect with /mcp. Meanwhile the `senses` command works."
)
_TICK = 0.25  # Seconds between looks at whether to stop.
_QUIET_SECONDS = 0.15  # A burst of events is over after this long without one.
_LONGEST_DEBOUNCE = 0.8  # Seconds after which a burst is taken in, even if it goes on.
_POLL_SECONDS = 1.0
_POLL_PAUSES = 20  # A poll is followed by this many times its own length, so that it never keeps a core busy.
_SWEEP_SECONDS = 120.0  # Events can be lost, and a network folder sends none.
_RETRY_SECONDS = 2.0
_FEW_PATHS = 200  # If more have changed, everything is refreshed (a sweep).
_A_FOLDER = ""  # Stands for any folder that has come, gone or moved.
# Opening and closing are left out: they come with every read, our own included.
_CHANGES: list[type[events.FileSystemEvent]] = [
    events.FileCreatedEvent,
    events.FileModifiedEvent,
    events.FileMovedEvent,
    events.FileDeletedEvent,
    events.DirCreatedEvent,
    events.DirMovedEvent,
    events.DirDeletedEvent,
]


class _Changes(events.FileSystemEventHandler):
    """The paths that have changed since this was made, of the files that may be indexed."""

    def __init__(self, vault: Vault) -> None:
        self._vault = vault
        self._events: SimpleQueue[str] = SimpleQueue()
        self._outside: set[tuple[str, int]] = set()
        self._next_poll = 0.0
        self._poll_ledger()

    def on_any_event(self, event: events.FileSystemEvent) -> None:
        for file in filter(None, (event.src_path, event.dest_path)):
            path = os.fsdecode(file)[len(self._vault.root) + 1 :]
            if not self._vault.is_hidden(f"{path}/" if event.is_directory else path):
                self._events.put(_A_FOLDER if event.is_directory else path)

    def take(self) -> set[str]:
        """What changed, once it has gone quiet: an editor's save is several events, and a rename may be two."""
        taken = self._poll_ledger()
        with suppress(Empty):
            taken.add(self._events.get(timeout=_TICK))
            end = time.monotonic() + _LONGEST_DEBOUNCE
            while time.monotonic() < end:
                taken.add(self._events.get(timeout=_QUIET_SECONDS))
        return taken

    def _poll_ledger(self) -> set[str]:
        started = time.monotonic()
        if started < self._next_poll:
            return set()
        before = self._outside
        self._outside = {(path, files.stamp(status)) for path, status in external.listing(self._vault)}
        self._next_poll = _next_poll(started)
        return {path for path, _ in before ^ self._outside}


def watch(vault: Vault, stop: threading.Event, on_change: Callable[[], None] | None = None) -> None:
    """Block until `stop` is set. `on_change` is called after the index has taken in changed notes.

    Raises if senses is upgraded meanwhile: two versions would each discard the other's index, time after time.
    """
    lock = state.Lock(state.path(state.WATCHER_LOCK, vault), seconds=0)
    installed = _modified(database.__file__)  # It holds the number of the index's format.

    def is_over() -> bool:
        return stop.is_set() or _modified(database.__file__) != installed

    while not is_over():
        with lock as is_leader:
            if is_leader:
                _lead(vault.root, stop, is_over, on_change or (lambda: None))
        stop.wait(_TICK)
    if not stop.is_set():
        raise SensesError(UPGRADED)


def _lead(root: str, stop: threading.Event, is_over: Callable[[], bool], on_change: Callable[[], None]) -> None:
    """Watch to the end, starting over after an error. An error that repeats is logged once."""
    reported = ""
    has_watches = True
    while not is_over():
        try:
            presence.require(root)
            _follow(root, has_watches, stop, is_over, on_change)
        except (SensesError, OSError, sqlite3.Error) as error:
            if isinstance(error, OSError) and not isinstance(error, FileNotFoundError | NotADirectoryError):
                has_watches = False  # Poll for good: at each try that runs out, watchdog keeps what it had taken.
            if str(error) != reported:
                errorlog.log("watcher", error)
            reported = str(error)
            stop.wait(_RETRY_SECONDS)


def _follow(
    root: str, has_watches: bool, stop: threading.Event, is_over: Callable[[], bool], on_change: Callable[[], None]
) -> None:
    """Sweep, and then take in single files until another sweep is due."""
    configuration = _configuration(root)
    vault = Vault(root, settings.load())
    changes = _Changes(vault)
    # New watches for each sweep, since on Linux watchdog does not watch a folder that is moved in.
    with _watching(root, changes) if has_watches else nullcontext():
        started = time.monotonic()
        # A connection for each step, as another process may have discarded the file since the last.
        with database.opened(vault) as db:
            if _sweep(vault, db, stop):
                on_change()
        next_sweep = time.monotonic() + _SWEEP_SECONDS if has_watches else _next_poll(started)
        while time.monotonic() < next_sweep:
            paths = changes.take()
            if is_over() or _configuration(root) != configuration or _A_FOLDER in paths or len(paths) > _FEW_PATHS:
                return
            if paths:
                with database.opened(vault) as db:
                    if not database.is_built(db):
                        return
                    if refresh.update(vault, db, paths):
                        on_change()


@contextmanager
def _watching(root: str, changes: _Changes) -> Iterator[None]:
    observer = Observer()
    observer.schedule(changes, root, recursive=True, event_filter=_CHANGES)
    observer.start()
    try:
        yield
    finally:
        observer.stop()
        observer.join()


def _next_poll(started: float) -> float:
    """When to look again, after a look that started then and has just ended."""
    now = time.monotonic()
    return now + min(max(_POLL_SECONDS, _POLL_PAUSES * (now - started)), _SWEEP_SECONDS)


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
    files = (places.config_file(), places.ledger_file(), os.path.join(root, exclusions.FILE_NAME))
    return [folder.st_dev, folder.st_ino, *(os.path.exists(file) and os.stat(file).st_ctime_ns for file in files)]


def _modified(file: str) -> float | None:
    try:
        return os.path.getmtime(file)
    except FileNotFoundError:
        return None
