import pytest

from support import git
from support.devices import Device


@pytest.fixture
def remote(home):
    git(home, "init", "-q", "--bare", "-b", "main", "remote.git")
    return home / "remote.git"


@pytest.fixture
def pair(home, remote):
    """Two devices in step, with one note of three paragraphs."""
    laptop, desktop = (Device(home / name).join(remote) for name in ("laptop", "desktop"))
    laptop.create("Cache", "We use Redis.\n\nKeys last an hour.\n\nNothing else is cached.")
    for device in (laptop, desktop, laptop):
        device.sync()
    return laptop, desktop
