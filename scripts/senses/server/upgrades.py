"""Noticing that senses was upgraded under a running server.

Modules are loaded at their first use, so the server would go on with a mixture of two versions.
"""

import os

import senses
from senses.errors import SensesError
from senses.index.watcher import UPGRADED


class Installation:
    """The package's files as they were when the server started."""

    def __init__(self) -> None:
        self._at_start = _modules(os.path.dirname(senses.__file__))

    def require_unchanged(self) -> None:
        if not all(_stamp(file) == stamp for file, stamp in self._at_start.items()):
            raise SensesError(UPGRADED)


def _modules(package: str) -> dict[str, tuple[int, int] | None]:
    files = [os.path.join(folder, name) for folder, _, names in os.walk(package) for name in names]
    return {file: _stamp(file) for file in files if file.endswith(".py")}


def _stamp(file: str) -> tuple[int, int] | None:
    try:
        status = os.stat(file)
    except OSError:
        return None
    return status.st_size, status.st_mtime_ns
