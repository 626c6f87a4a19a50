"""Running two functions at once by forking. Threads would only take turns, as each `stat` hands the GIL over."""

import marshal
import os
import sys
from collections.abc import Callable
from typing import TypeVar

T = TypeVar("T")


def both(here: Callable[[], T], aside: Callable[[], T]) -> tuple[T, T]:
    """Run `here` in this process and `aside` in a child, and return both results.

    `aside` must return what `marshal` can write. If there can be no child, or it fails, `aside` runs here too.
    """
    if not _can_fork():
        return here(), aside()
    reading, writing = os.pipe()
    try:
        child = os.fork()
    except OSError:
        child = -1
    if child == 0:
        _answer(aside, reading, writing)
    os.close(writing)
    try:
        with open(reading, "rb") as pipe:
            first = here()
            sent = pipe.read()
    finally:
        has_failed = child < 0 or os.waitpid(child, 0)[1] != 0
    second = aside() if has_failed else marshal.loads(sent)
    return first, second


def _can_fork() -> bool:
    """Forking is of no use on one core, and unsafe in a process that has threads, such as a server."""
    threading = sys.modules.get("threading")
    has_threads = threading is not None and threading.active_count() > 1
    return (os.cpu_count() or 1) > 1 and not has_threads


def _answer(work: Callable[[], T], reading: int, writing: int) -> None:
    """The body of the child: write the result to the pipe, and exit."""
    status = 1
    try:
        # Close the standard streams, or whoever reads the parent's output would wait for this child too.
        for descriptor in {0, 1, 2, reading} - {writing}:
            os.closerange(descriptor, descriptor + 1)
        with open(writing, "wb") as pipe:
            pipe.write(marshal.dumps(work()))  # type: ignore[arg-type]
        status = 0
    finally:
        os._exit(status)
