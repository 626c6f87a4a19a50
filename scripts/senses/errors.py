"""The one error family. A message names what went wrong, where, and the next step."""

from collections.abc import Iterator
from contextlib import contextmanager


class SensesError(Exception):
    """A refusal or failure that is shown as it is, without a traceback."""


class NotFound(SensesError):
    """No such note, section or change."""


class Conflict(SensesError):
    """A file is not at the version that the caller worked from."""


class Busy(SensesError):
    """Another process held a lock for too long."""


class NeedsConsent(SensesError):
    """A model would change the person's standing instructions, and nothing has asked the person."""

    def __init__(self, path: str) -> None:
        super().__init__(
            f"{path} holds the person's standing instructions, which change only with their consent, and they have "
            "not given it here. Nothing was written. Give them the text to put in it themselves."
        )
        self.path = path


@contextmanager
def naming(path: str) -> Iterator[None]:
    """Put the path in front of any error from the block. The functions in `notes/` see only text, and cannot."""
    try:
        yield
    except SensesError as error:
        error_type = NotFound if isinstance(error, NotFound) else SensesError
        raise error_type(f"{path}: {error}") from error
