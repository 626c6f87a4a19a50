"""What a server does between calls: watch the vault, rewrite the generated files, and settle sync conflicts.

It stops all that, and refuses calls, once senses has been upgraded under it.
"""

import os
import threading
import time
from contextlib import AbstractContextManager, suppress

import senses
from senses.errors import Busy, SensesError
from senses.index import watcher
from senses.ops.memory import Memory, open_memory
from senses.sources import backlog
from senses.sync import copies
from senses.upkeep.running import regenerate, run_operation
from senses.vault import errorlog
from senses.vault.vault import open_vault

# The catalog of a larger vault takes longer to write than a note does, so it is written once a burst of changes ends.
SMALL_VAULT = 500
_QUIET_SECONDS = 1.0
_TENDING_SECONDS = 5.0  # Between looks at whether files have arrived from another device.
_TENDING_ANYWAY_SECONDS = 120.0  # The watcher that hears of them may be another process's.


class Background:
    def __init__(self) -> None:
        self._modules = _module_stamps()
        self._stop = threading.Event()
        self._watcher = threading.Thread(target=self._watch, daemon=True)
        self._counter = threading.Thread(target=self._count_sources, daemon=True)
        self._settler = threading.Thread(target=self._settle_copies, daemon=True)
        self._files_changed = threading.Event()
        self._guard = threading.Lock()
        self._timer: threading.Timer | None = None
        # The number of notes in each vault, by its root: the person may choose another vault while we run.
        self._sizes: dict[str, int] = {}

    def __enter__(self) -> "Background":
        self._watcher.start()
        self._counter.start()
        self._settler.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._stop.set()
        if self._timer:
            self._timer.cancel()
            self._regenerate()
        self._watcher.join(timeout=1)
        self._settler.join(timeout=1)
        self._counter.join(timeout=1)

    def open(
        self, actor: str, folder: str, tool_use: str = "", consented: tuple[str, ...] = ()
    ) -> AbstractContextManager[Memory]:
        """Open the vault for one call.

        The first call refreshes the whole index. After that, writes rely on the watcher to notice outside edits.
        """
        self._refuse_if_upgraded()
        vault = open_vault()
        if vault.root not in self._sizes:
            self._sizes[vault.root] = run_operation(lambda: open_memory(vault=vault), Memory.refresh).notes
        return open_memory(
            vault=vault,
            actor=actor,
            folder=folder,
            tool_use=tool_use,
            consented=consented,
            watched=self._watcher.is_alive(),
        )

    def after_change(self, memory: Memory) -> None:
        """Rewrite the generated files: at once in a small vault, and otherwise when the changes pause."""
        if self._sizes[memory.vault.root] <= SMALL_VAULT:
            regenerate(memory)
            return
        with self._guard:
            if self._timer:
                self._timer.cancel()
            self._timer = threading.Timer(_QUIET_SECONDS, self._regenerate)
            self._timer.daemon = True
            self._timer.start()

    def _refuse_if_upgraded(self) -> None:
        """Modules are loaded at their first use, so the server would go on with a mixture of two versions."""
        if any(_stamp(file) != stamp for file, stamp in self._modules.items()):
            raise SensesError(watcher.UPGRADED)

    def _regenerate(self) -> None:
        try:
            self._refuse_if_upgraded()
            run_operation(open_memory, regenerate)
        except SensesError as error:
            errorlog.log("server", error)

    def _count_sources(self) -> None:
        """Where no job is scheduled, nothing else would notice new clippings before the next write."""
        with suppress(SensesError):  # There may be no vault yet.
            run_operation(open_memory, backlog.leave_for_the_opening)

    def _settle_copies(self) -> None:
        """Settle conflict copies at the start, after files have changed, and for as long as one waits its turn."""
        due = 0.0
        reported: set[str] = set()
        while not self._stop.wait(_TENDING_SECONDS):
            if not self._files_changed.is_set() and time.monotonic() < due:
                continue
            self._files_changed.clear()
            settled = self._settle_once()
            due = 0.0 if settled.is_waiting else time.monotonic() + _TENDING_ANYWAY_SECONDS
            for notice in set(settled.notices) - reported:
                errorlog.log("server", SensesError(notice))
            reported.update(settled.notices)

    def _settle_once(self) -> copies.Settled:
        try:
            self._refuse_if_upgraded()
            return run_operation(lambda: open_memory(watched=self._watcher.is_alive()), copies.tend)
        except Busy:
            return copies.Settled(is_waiting=True)
        except SensesError:  # There is no vault, it is read-only here, or senses was upgraded. Calls say so.
            return copies.Settled()

    def _watch(self) -> None:
        try:
            watcher.watch(open_vault(), self._stop, self._files_changed.set)
        except Exception as error:  # Calls go on without it, and refresh the index themselves.
            errorlog.log("watcher", error)


def _module_stamps() -> dict[str, tuple[int, int] | None]:
    package = os.path.dirname(senses.__file__)
    files = [os.path.join(folder, name) for folder, _, names in os.walk(package) for name in names]
    return {file: _stamp(file) for file in files if file.endswith(".py")}


def _stamp(file: str) -> tuple[int, int] | None:
    try:
        status = os.stat(file)
    except OSError:
        return None
    return status.st_size, status.st_mtime_ns
