import time

import pytest

from support import write
from support.claude import RealClaude
from support.jobs import FakeClaude, FakeCrontab


@pytest.fixture
def claude(home, root, monkeypatch):
    monkeypatch.setenv("CLAUDE_CODE_MAX_RETRIES", "0")
    return RealClaude(home)


@pytest.fixture
def fake(home, root):
    return FakeClaude(home)


@pytest.fixture
def table(home):
    return FakeCrontab(home)


@pytest.fixture
def source(root):
    write(root, "raw/tax.md", "Tax is rounded once for each invoice.\n")
    return "raw/tax.md"


@pytest.fixture
def zone(monkeypatch):
    """Sets the time zone, by a POSIX rule so that no zone files are needed."""

    def move_to(rule):
        patch.setenv("TZ", rule)
        time.tzset()

    with monkeypatch.context() as patch:
        yield move_to
    time.tzset()
