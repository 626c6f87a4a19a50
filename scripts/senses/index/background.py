"""The one process that refreshes the index for hooks, which cannot wait for a look at every file of a large vault.

A hook asks for a scan by leaving an empty file, and the process removes that once a scan begun after it has ended.
"""

import os
import sqlite3
import sys
import time
from collections.abc import Callable
from functools import partial
from typing import TypeVar

from senses.index import database
from senses.vault import errorlog, files, places, state
from senses.vault.vault import Vault, open_vault

T = TypeVar("T")
_LONGEST_SECONDS = 900
_WAIT_SECONDS = 10  # For another process to release the index.
_POLL_SECONDS = 0.01
_PROGRAM = "import sys; sys.path[:] = sys.argv[1:]; from senses.index.background import main; main()"


def ask_for_scan(vault: Vault, asker: str = "anyone") -> None:
    if not places.is_read_only(vault.state):
        request = state.path(state.SCANS_DUE, vault, f"{asker}.{time.time_ns()}")
        places.private_dir(os.path.dirname(request))
        os.close(os.open(request, os.O_CREAT, 0o600))
        _start(vault)


def wait_for_scan(vault: Vault, asker: str, seconds: float) -> bool:
    """Whether every scan that it asked for has ended in that time."""
    requests = [request for request in _requests(vault) if os.path.basename(request).startswith(f"{asker}.")]
    deadline = time.monotonic() + seconds
    while any(map(os.path.exists, requests)):
        if time.monotonic() > deadline:
            return False
        _start(vault)  # The last process may have been killed, or have been leaving just as it was asked.
        time.sleep(_POLL_SECONDS)
    return True


def main() -> None:
    """The body of the process, which holds the lock that it inherited until it ends."""
    import signal

    from senses.index import refresh, totals

    signal.alarm(_LONGEST_SECONDS)  # Batches are committed, so the next run goes on from where this one was ended.
    os.chdir("/")
    try:
        vault = open_vault()
        while requests := _requests(vault):
            try:
                retry_if_damaged(vault, partial(refresh.refresh, vault), _WAIT_SECONDS)
            finally:
                for request in requests:  # Nobody should wait for a scan that fails.
                    files.remove(request)
            retry_if_damaged(vault, totals.renew, _WAIT_SECONDS)
    except Exception as error:
        errorlog.log("catching up", error)


def retry_if_damaged(vault: Vault, use: Callable[[sqlite3.Connection], T], wait: float) -> T:
    """Call `use` with the index. If that proves damaged, call it once more with a new one."""
    try:
        with database.opened(vault, wait=wait) as db:
            return use(db)
    except database.Damaged:
        with database.opened(vault, wait=wait) as db:
            return use(db)


def _requests(vault: Vault) -> list[str]:
    folder = os.path.dirname(state.path(state.SCANS_DUE, vault))
    return [os.path.join(folder, name) for name in os.listdir(folder)] if os.path.isdir(folder) else []


def _start(vault: Vault) -> None:
    """Unless it is running. `subprocess` would take a tenth of the hook's time to import."""
    lock = state.Lock(state.path(state.CATCH_UP_LOCK, vault), seconds=0)
    with lock as is_ours:
        if not is_ours:
            return
        os.utime(lock.descriptor)
        os.set_inheritable(lock.descriptor, True)
        # A session of its own lets it outlive `claude -p`, and the client waits on any pipe that stays open.
        os.posix_spawn(
            sys.executable,
            [sys.executable, "-I", "-S", "-X", "utf8", "-c", _PROGRAM, *sys.path],
            {**os.environ, "SENSES_VAULT": vault.root},
            file_actions=[(os.POSIX_SPAWN_OPEN, stream, os.devnull, os.O_RDWR, 0) for stream in range(3)],
            setsid=True,
        )
        lock.is_handed_over = True
