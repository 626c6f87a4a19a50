"""The index as a hook uses it: it hardly waits for a lock, and leaves long work to one background process."""

import _thread
import os
import sqlite3
import sys
import time
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import TYPE_CHECKING, TypeVar

from senses.errors import Busy
from senses.index import background, database
from senses.vault import files, places, state
from senses.vault.projects import Project
from senses.vault.vault import Vault

if TYPE_CHECKING:
    from senses.index.queries import Entry

T = TypeVar("T")
_WAIT_SECONDS = 0.3  # For another process to release the index.
_OVERRUN_SECONDS = 1.0
_DRIFT_SECONDS = 1.0  # For git to tell which notes are outdated.
_UNWATCHED_SECONDS = 30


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
    background.ask_for_scan(vault)
    return answer


def labels(vault: Vault, project: Project | None, notes: Sequence["Entry"]) -> dict[str, list[str]]:
    """The notes' warning labels. If git is slow, they come without "possibly outdated"."""
    from senses.index import queries

    if queries.covers_code(notes):
        found = _run_with_timeout(lambda: queries.labels(vault, project, notes), _DRIFT_SECONDS)
        if found:
            return found
    return queries.labels(vault, None, notes)


def is_large(vault: Vault) -> bool:
    """Whether a person should not be kept waiting for `catch_up`. It starts no scan, which would race with that."""
    try:
        return background.retry_if_damaged(vault, database.is_large, _WAIT_SECONDS)
    except sqlite3.Error as error:
        if not database.is_busy(error):
            raise
        return False


def catch_up(vault: Vault, seconds: float) -> bool:
    """Take in outside edits for as long as a hook can afford. False if some are left."""
    from senses.index import refresh

    deadline = time.monotonic() + seconds

    def until_the_deadline() -> bool:
        use = partial(refresh.refresh, vault, deadline=deadline)
        return background.retry_if_damaged(vault, use, _WAIT_SECONDS).complete

    try:
        # The indexer looks at the clock between files, and one huge file can take longer than the whole hook.
        return bool(_run_with_timeout(until_the_deadline, seconds + _OVERRUN_SECONDS))
    except sqlite3.Error as error:
        if not database.is_busy(error):
            raise
        return False


def update(vault: Vault, db: sqlite3.Connection, paths: Iterable[str]) -> bool:
    """Read these files again. False if the index cannot be written now."""
    from senses.index import refresh

    try:
        refresh.update(vault, db, paths)
    except (Busy, sqlite3.OperationalError):
        return False
    return True


def keep_up(vault: Vault, asker: str, since: float) -> None:
    """Have outside edits taken in now and then, if no server is watching for them. They last were at `since`."""
    last_run = state.path(state.CATCH_UP_LOCK, vault)
    if time.time() - since < _UNWATCHED_SECONDS or places.is_read_only(vault.state):
        return
    with state.Lock(state.path(state.WATCHER_LOCK, vault), seconds=0) as is_unwatched:
        if is_unwatched and (not os.path.exists(last_run) or files.age(last_run) > _UNWATCHED_SECONDS):
            background.ask_for_scan(vault, asker)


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
