import builtins
import errno
import os

import pytest

from senses.ops.memory import open_memory
from support import repository
from support.ledger import allow


@pytest.fixture
def docs(home):
    """An empty folder that the ledger lists."""
    (home / "docs").mkdir()
    allow(home / "docs")
    return home / "docs"


@pytest.fixture
def api(home):
    files = {"README.md": "hello\n", "src/billing/tax.py": "RATE = 10\n", "src/app.py": "run()\n"}
    return repository(home / "code/api", "git@github.com:acme/api.git", files)


@pytest.fixture
def in_api(root, api):
    """The vault as a model reaches it from inside the project."""
    with open_memory(actor="claude-code/test", folder=str(api)) as memory:
        yield memory


@pytest.fixture
def opened(monkeypatch):
    """The paths that this process opens from here on."""
    paths = []

    def watching(original):
        def watched(path, *arguments, **options):
            paths.append(str(path))
            return original(path, *arguments, **options)

        return watched

    monkeypatch.setattr(os, "open", watching(os.open))
    monkeypatch.setattr(builtins, "open", watching(builtins.open))
    return paths


@pytest.fixture
def forbid(monkeypatch):
    """Make a file or folder unreadable, which chmod cannot do when tests run as root."""

    def refusing(original, place):
        def refuse(path, *arguments, **options):
            if not isinstance(path, int) and os.path.normpath(path) == str(place):
                raise PermissionError(errno.EACCES, "Permission denied", path)
            return original(path, *arguments, **options)

        return refuse

    def forbid(place):
        monkeypatch.setattr(os, "scandir", refusing(os.scandir, place))
        monkeypatch.setattr(os, "open", refusing(os.open, place))

    return forbid
