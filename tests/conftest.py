"""Every test runs in a scratch home with a wiped environment, so none can reach the real setup."""

import gc
import os
import sys
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from support import OUTER_ENVIRONMENT

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, max_examples=60, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.hookimpl(tryfirst=True)  # `-m` must see the marks.
def pytest_collection_modifyitems(items):
    for item in items:
        if item.path.parent.name == "real_client" or "claude" in item.fixturenames:
            item.add_marker(pytest.mark.client)


def pytest_collection_finish():
    """What is loaded by now stays to the end, so the garbage collector need not go through it again and again."""
    gc.freeze()


@pytest.fixture(autouse=True)
def home(tmp_path_factory, monkeypatch):
    """The scratch HOME, which is also the working directory. Its `bin` comes first on PATH."""
    home = tmp_path_factory.mktemp("home").resolve()
    (home / "bin").mkdir()
    # The real crontab and launchctl ignore HOME, and a real claude spends money.
    for program in ("crontab", "launchctl", "claude"):
        (home / "bin" / program).write_text(f"#!/bin/sh\necho '{program} is not available in this test' >&2\nexit 97\n")
        (home / "bin" / program).chmod(0o755)
    for name in list(os.environ):
        if not name.startswith("PYTEST_"):
            monkeypatch.delenv(name)
    environment = {
        "HOME": home,
        "PATH": f"{home / 'bin'}:{Path(sys.executable).parent}:/usr/bin:/bin",
        "LANG": "C.UTF-8",
        "USER": "owner",
        "GIT_CONFIG_NOSYSTEM": "1",
        "GIT_AUTHOR_NAME": "Owner",
        "GIT_AUTHOR_EMAIL": "owner@example.com",
        "GIT_COMMITTER_NAME": "Owner",
        "GIT_COMMITTER_EMAIL": "owner@example.com",
    }
    for name, value in environment.items():
        monkeypatch.setenv(name, str(value))
    monkeypatch.chdir(home)
    return home


@pytest.fixture
def root(home):
    """The folder of an empty vault, at the default place."""
    (home / "senses-vault").mkdir()
    return home / "senses-vault"


@pytest.fixture
def vault(root):
    from senses.vault.vault import open_vault

    return open_vault()


@pytest.fixture
def memory(root):
    """The empty vault as a model reaches it."""
    from senses.ops.memory import open_memory

    with open_memory(actor="claude-code/test") as memory:
        yield memory


@pytest.fixture
def sample_data():
    """Other people's vaults and the client's captured output, which the repository does not carry."""
    if "SENSES_TEST_SAMPLES" not in OUTER_ENVIRONMENT:
        pytest.skip("SENSES_TEST_SAMPLES is not set")
    return Path(OUTER_ENVIRONMENT["SENSES_TEST_SAMPLES"])


@pytest.fixture
def broken_chat(root, project):
    """A conversation in the project, for a test that breaks something. Each folder of tests has its own `project`."""
    from senses.install import claude
    from support.hooks import Chat

    claude.install()
    return Chat(project)


@pytest.fixture
def chat(broken_chat):
    """A conversation in the project. Hooks hide their own faults, so it must leave the error log empty."""
    from support.hooks import swallowed, wait_for_catch_up

    yield broken_chat
    wait_for_catch_up()
    assert swallowed() == []
