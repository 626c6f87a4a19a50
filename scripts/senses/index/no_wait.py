"""The index as a hook uses it: it hardly waits for a lock, and leaves long work to one background process."""

import _thread
import os
import sqlite3
import sys
import time
from collections.abc import Callable, Sequence
from functools import partial
from typing import TypeVar

from senses.errors import Busy
from senses.index import database, queries
from senses.vault import errorlog, external, files, places, state
from senses.vault.projects import BUNDLE, Project
from senses.vault.vault import Vault, open_vault

T = TypeVar("T")
_WAIT_SECONDS = 0.3  # For another process to release the index.
_DRIFT_SECONDS = 1.0  # For git to tell which notes are outdated.
_DETACHED_SECONDS = 900  # The background process is ended after this long.
_DETACHED_WAIT_SECONDS = 10
_LARGE_LEDGER = 1000  # With more indexed files outside the vault than this, a hook does not look at them all.
_LEDGER_SECONDS = 600  # How often the background process does so instead.
_UNWATCHED_SECONDS = 30
_DETACHED = "import sys; sys.path[:] = sys.argv[1:]; from senses.index.no_wait import detached_run; detached_run()"


def consult(vault: Vault, ask: Callable[[sqlite3.Connection], T]) -> T | None:
    """What `ask` makes of as much as is indexed, or None if the index is missing, damaged or locked."""
    try:
        with database.opened(vault, wait=_WAIT_SECONDS) as db:
            if database.is_built(db):
                return ask(db)
            answer = None if database.is_empty(db) else ask(db)
    except database.Damaged:
        answer = None
    except sqlite3.Error as error:
        if database.is_busy(error):
            return None
        raise
    _start_detached(vault)
    return answer


def labels(vault: Vault, project: Project | None, notes: Sequence[queries.Entry]) -> dict[str, list[str]]:
    """The notes' warning labels. If git is slow, they come without "possibly outdated"."""
    if queries.covers_code(notes):
        found = _run_with_timeout(lambda: queries.labels(vault, project, notes), _DRIFT_SECONDS)
        if found:
            return found
    return queries.labels(vault, None, notes)


def catch_up(vault: Vault, project: Project | None, seconds: float) -> bool:
    """Take in outside edits for as long as a hook can afford. False if some are left to the detached run."""
    deadline = time.monotonic() + seconds
    refresh = partial(_refresh_until, vault, project, deadline)
    try:
        # The indexer looks at the clock between files, and one huge file can take longer than the whole hook.
        complete = bool(_run_with_timeout(lambda: _retry_if_damaged(vault, refresh), 2 * seconds))
    except sqlite3.Error as error:
        if not database.is_busy(error):
            raise
        complete = False
    if not complete:
        _start_detached(vault)
    return complete


def keep_up(vault: Vault, since: float) -> None:
    """Have outside edits taken in now and then, if no server is watching for them. They last were at `since`."""
    last_run = state.path(state.CATCH_UP_LOCK, vault)
    if time.time() - since < _UNWATCHED_SECONDS or places.is_read_only(vault.state):
        return
    with state.Lock(state.path(state.WATCHER_LOCK, vault), seconds=0) as is_unwatched:
        if is_unwatched and (not os.path.exists(last_run) or files.age(last_run) > _UNWATCHED_SECONDS):
            _start_detached(vault)


def detached_run() -> None:
    """The body of the detached process, which holds the lock that it inherited until it ends."""
    import signal

    from senses.index import refresh

    signal.alarm(_DETACHED_SECONDS)  # Batches are committed, so the next run goes on from where this one was ended.
    try:
        vault = open_vault()
        _retry_if_damaged(vault, partial(refresh.refresh, vault), wait=_DETACHED_WAIT_SECONDS)
    except Exception as error:
        errorlog.log("catching up", error)


def _refresh_until(vault: Vault, project: Project | None, deadline: float, db: sqlite3.Connection) -> bool:
    """Refresh until the deadline, and return whether that was enough.

    Of a large ledger, the briefing needs only this project's bundle. A detached run refreshes the rest.
    """
    from senses.index import refresh

    if not database.has_over(db, _LARGE_LEDGER, outside=True):
        return refresh.refresh(vault, db, deadline=deadline).complete
    lock = state.path(state.CATCH_UP_LOCK, vault)  # Its time is that of the last detached run.
    if not os.path.exists(lock) or files.age(lock) > _LEDGER_SECONDS:
        _start_detached(vault)
    if project and external.is_shared(vault, os.path.join(project.root, BUNDLE, "index.md")):
        try:
            refresh.update_folder(vault, db, os.path.join(project.root, BUNDLE))
        except Busy:
            return False
    return refresh.refresh(vault, db, deadline=deadline, outside=False).complete


def _retry_if_damaged(vault: Vault, use: Callable[[sqlite3.Connection], T], wait: float = _WAIT_SECONDS) -> T:
    """Call `use` with the index. If that proves damaged, call it once more with a new one."""
    try:
        with database.opened(vault, wait=wait) as db:
            return use(db)
    except database.Damaged:
        with database.opened(vault, wait=wait) as db:
            return use(db)


def _start_detached(vault: Vault) -> None:
    """Start a refresh in the background, unless one is running or none could be saved."""
    if places.is_read_only(vault.state):
        return
    import subprocess

    lock = state.Lock(state.path(state.CATCH_UP_LOCK, vault), seconds=0)
    with lock as is_ours:
        if not is_ours:
            return
        os.utime(lock.descriptor)
        # A session of its own lets it outlive `claude -p`, and the client waits on any pipe that stays open.
        subprocess.Popen(
            [sys.executable, "-I", "-X", "utf8", "-c", _DETACHED, *sys.path],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            cwd="/",
            env={**os.environ, "SENSES_VAULT": vault.root},
            pass_fds=[lock.descriptor],
            start_new_session=True,
        )
        lock.is_handed_over = True


def _run_with_timeout(step: Callable[[], T], seconds: float) -> T | None:
    """The step's result, or None if it is late. It is then left to run, and ends with the process."""
    results: list[T] = []
    errors: list[Exception] = []
    running = _thread.allocate_lock()

    def run() -> None:
        try:
            results.append(step())
        except Exception as error:
            errors.append(error)
        finally:
            running.release()

    running.acquire()
    _thread.start_new_thread(run, ())
    if not running.acquire(timeout=seconds):
        sys.setswitchinterval(0.0001)  # Or the hook would queue behind that step after every system call.
        return None
    if errors:
        raise errors[0]
    return results[0]
