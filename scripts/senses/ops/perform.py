"""Running an operation the way every front end does."""

import sqlite3
from collections.abc import Callable
from contextlib import AbstractContextManager, suppress
from typing import TypeVar

from senses.errors import SensesError
from senses.ops.memory import Memory
from senses.search import database
from senses.store.vault import open_vault

Result = TypeVar("Result")
Opener = Callable[[], AbstractContextManager[Memory]]


def regenerate(memory: Memory) -> None:
    """Update the generated files after a change, which stands even if this fails. Lint reports any drift."""
    from senses.ops.pages import generated

    with suppress(SensesError, OSError, sqlite3.Error):
        generated.regenerate(memory)


def perform(
    opener: Opener, operation: Callable[[Memory], Result], after: Callable[[Memory], None] = regenerate
) -> Result:
    """Run an operation, once more on a new index if the old one proves damaged, and `after` if it changed notes."""
    for is_retry in (False, True):
        memory = None
        try:
            with opener() as memory:
                if is_retry:
                    memory.refresh()
                try:
                    return operation(memory)
                finally:
                    if memory.changed:
                        after(memory)
        except sqlite3.Error as error:
            if is_retry or not database.is_damage(error) or (memory and memory.changed):
                raise SensesError(f"The index failed: {error}. Try again, or run `senses index --rebuild`.") from error
            database.discard(open_vault())
        except OSError as error:
            raise SensesError(f"{error.filename or 'A file'} cannot be used: {error.strerror or error}.") from error
    raise AssertionError("the second attempt returns or raises")
