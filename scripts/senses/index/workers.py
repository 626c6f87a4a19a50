"""Reading many files for the index: in this process, or on the other cores when there are thousands."""

import gc
import os
import pickle
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, suppress
from typing import NamedTuple

from senses.index import documents, stamps
from senses.index.documents import Document
from senses.vault import errorlog, files
from senses.vault.convert import is_document
from senses.vault.vault import Vault

_BATCH_FILES = 500
_BATCH_BYTES = 2 * 1024 * 1024
_QUICK_BYTES = 500_000  # A larger file may by itself take longer than a hook has.
_WORTH_WORKERS = 1000  # Files. Fewer are read in this process.
_MOST_WORKERS = 3  # More would only wait for the one writer.
_ALLOCATIONS_PER_COLLECTION = 100_000  # At the default, each batch is searched for garbage hundreds of times.
_WORKER = "import sys; sys.path[:] = sys.argv[1:]; from senses.index.workers import work; work()"

Task = tuple[str, str]  # A path, and the version of it that the index has.


class Reading(NamedTuple):
    path: str
    stamp: int
    settled: bool  # If not, the stamp proves nothing, and the file must be read again next time.
    version: str
    document: Document | None  # None if the content is what the index has already.


def batches(vault: Vault, tasks: Sequence[Task], deadline: float | None) -> Iterator[list[Reading]]:
    """A reading for every task. Raises TimeoutError after the last batch that there was time for."""
    workers = min(os.cpu_count() or 1, _MOST_WORKERS)
    done: set[str] = set()
    if deadline is None and len(tasks) >= _WORTH_WORKERS and workers > 1:
        for batch in _from_workers(vault, tasks, workers):
            done.update(reading.path for reading in batch)
            yield batch
    # All the tasks if there were no workers, or else those that a worker failed to deliver.
    yield from _from_here(vault, [task for task in tasks if task[0] not in done], deadline)


def work() -> None:
    """The body of a worker. A full pipe holds it back, and a closed one ends it, so none outlives its parent."""
    gc.set_threshold(_ALLOCATIONS_PER_COLLECTION)
    vault, tasks = pickle.load(sys.stdin.buffer)
    for batch in _from_here(vault, tasks, None):
        sys.stdout.buffer.write(pickle.dumps(batch))
        sys.stdout.buffer.flush()


def _from_workers(vault: Vault, tasks: Sequence[Task], count: int) -> Iterator[list[Reading]]:
    # Not a standard pool. Forking is unsafe in the threaded server, `spawn` runs a user's unguarded script again in
    # each worker, and loky imports from the working folder, so that a repository's own random.py gets run.
    command = [sys.executable, "-I", "-X", f"utf8={sys.flags.utf8_mode}", "-c", _WORKER, *sys.path]
    with ExitStack() as stack, suppress(OSError):
        pipes = []
        for number in range(count):
            worker = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)
            stack.enter_context(worker)
            stack.callback(worker.kill)
            assert worker.stdin and worker.stdout
            with worker.stdin:
                pickle.dump((vault, tasks[number::count]), worker.stdin)
            pipes.append(worker.stdout)
        # Take a batch from each worker in turn. One that has finished or died does not rejoin the queue.
        while pipes:
            pipe = pipes.pop(0)
            with suppress(EOFError, pickle.UnpicklingError):
                yield pickle.load(pipe)
                pipes.append(pipe)


def _from_here(vault: Vault, tasks: Sequence[Task], deadline: float | None) -> Iterator[list[Reading]]:
    batch: list[Reading] = []
    size = 0
    for path, known in sorted(tasks, key=lambda task: is_document(task[0])):
        status = stamps.status(vault, path)
        weight = status.st_size if status and stamps.is_read(vault, path) else 0
        is_slow = weight > _QUICK_BYTES or (weight > 0 and is_document(path))
        is_late = deadline is not None and (is_slow or time.monotonic() > deadline)
        if batch and (is_late or len(batch) == _BATCH_FILES or size > _BATCH_BYTES):
            yield batch
            batch, size = [], 0
        if is_late:
            raise TimeoutError
        if status:
            batch.append(_read(vault, path, known, status))
            size += weight
    if batch:
        yield batch


def _read(vault: Vault, path: str, known: str, status: os.stat_result) -> Reading:
    if not stamps.is_read(vault, path):
        return Reading(path, stamps.ATTACHMENT, True, "", Document())
    settled = stamps.is_settled(status)
    content = documents.load(vault, path)
    if known and content.problem == files.EVICTED:
        return Reading(path, files.stamp(status), settled, known, None)  # It stays searchable by what it last held.
    document = None
    if not known or known != content.version:
        try:
            document = documents.parse(vault, path, content, status.st_mtime)
        except Exception as error:  # A fault of ours on one note must not cost the user all the others.
            errorlog.log(f"indexing {path}", error)
            blank = content._replace(text="", problem="could not be indexed; see `senses doctor`")
            document = documents.parse(vault, path, blank, status.st_mtime)
    can_trust_stamp = settled and not content.is_temporary
    return Reading(path, files.stamp(status), can_trust_stamp, content.version, document)
