"""The errors that hooks and background work swallowed, kept for `senses doctor`. Hooks import this."""

import os
import time
from typing import Any

from senses.errors import SensesError
from senses.vault import files, state

FORMAT = 1
_MAX_BYTES = 200_000
_KEPT_ENTRIES = 50
_MESSAGE_CHARS = 500


def log(where: str, error: BaseException) -> None:
    """Never raises: there would be nowhere left to report it."""
    from senses.notes.secrets import mask
    from senses.notes.text import one_line

    message = str(error)
    if not isinstance(error, SensesError):
        message = f"{type(error).__name__}: {error} ({_origin(error)})"
    message = one_line(mask(message), _MESSAGE_CHARS)
    entry = {"v": FORMAT, "at": time.time(), "where": where, "message": message}
    try:
        files.append_json(file(), entry)
        if os.path.getsize(file()) > _MAX_BYTES:
            lines = (files.read_bytes(file()) or b"").splitlines(keepends=True)
            files.replace(file(), b"".join(lines[-_KEPT_ENTRIES:]))
    except OSError:
        pass


def unexpected(where: str, error: Exception) -> str:
    """Log a bug of ours, and give the message for it. Its own text is left out, as that may quote anything."""
    log(where, error)
    return f"senses failed with an unexpected {type(error).__name__}. `senses doctor` shows the error."


def since(start: float) -> list[dict[str, Any]]:
    """Entries with `at`, `where` and `message`, oldest first."""
    return [entry for entry in files.read_json_lines(file()) if entry.get("v") == FORMAT and entry["at"] >= start]


def file() -> str:
    """One log for the machine, as an error may come before any vault is known."""
    return state.path(state.ERRORS)


def _origin(error: BaseException) -> str:
    """The file and line at which the error was raised."""
    origin = "no traceback"
    step = error.__traceback__
    while step:
        origin = f"{os.path.basename(step.tb_frame.f_code.co_filename)}:{step.tb_lineno}"
        step = step.tb_next
    return origin
