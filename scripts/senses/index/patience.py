"""Waiting only so long for a step that a hook can do without."""

import _thread
import sys
from collections.abc import Callable
from typing import TypeVar

T = TypeVar("T")


def within(seconds: float, step: Callable[[], T]) -> T | None:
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
