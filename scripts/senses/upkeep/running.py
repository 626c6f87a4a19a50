"""Running an operation for a front end: open the memory, retry on a damaged index, then update the generated pages."""

import os
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from typing import TypeVar

from senses.errors import SensesError
from senses.index import database
from senses.ops.memory import Memory, open_memory, refreshed
from senses.vault import files
from senses.vault.vault import open_vault

Result = TypeVar("Result")
Opener = Callable[[], AbstractContextManager[Memory]]


def regenerate(memory: Memory) -> None:
    """Update the generated files after a change, which stands even if this fails. Lint reports any drift."""
    from senses.sources import backlog
    from senses.upkeep import pages

    with suppress(SensesError, OSError, sqlite3.Error):
        pages.regenerate(memory)
        backlog.leave_for_the_opening(memory)


def run_operation(
    opener: Opener, operation: Callable[[Memory], Result], after: Callable[[Memory], None] = regenerate
) -> Result:
    """Run an operation, and then `after` if it changed notes. If the index is damaged or full, retry on another."""
    memory = None
    with _plain_errors():
        try:
            with opener() as memory, _followed_by(after, memory):
                return operation(memory)
        except (database.Damaged, database.NoRoom):
            if memory and memory.changed:
                raise  # A second try would make the change twice.
        with opener() as memory, _followed_by(after, memory):
            return refreshed(operation)(memory)


@contextmanager
def session(root: str | os.PathLike[str] | None, actor: str, folder: str | os.PathLike[str]) -> Iterator[Memory]:
    """The body of `senses.open`. The generated pages are brought up to date once, when the block ends."""
    vault = open_vault(os.fspath(root) if root else "")
    with open_memory(vault=vault, actor=actor, folder=os.fspath(folder)) as memory, _followed_by(regenerate, memory):
        yield memory


@contextmanager
def _followed_by(after: Callable[[Memory], None], memory: Memory) -> Iterator[None]:
    try:
        yield
    finally:
        if memory.changed:
            after(memory)


@contextmanager
def _plain_errors() -> Iterator[None]:
    try:
        yield
    except sqlite3.Error as error:
        cause = error.__cause__ or error
        raise SensesError(f"The index failed: {cause}. Try again, or run `senses index --rebuild`.") from error
    except OSError as error:
        raise SensesError(f"{error.filename or 'A file'} cannot be used: {files.cause_of(error)}.") from error
