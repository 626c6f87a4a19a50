import pytest

from senses.clients import claude
from support import repository
from support.hooks import Chat, swallowed, wait_for_catch_up


@pytest.fixture
def project(home):
    files = {"app.py": "one\n", "src/billing.py": "one\n", ".gitignore": "*.log\n__pycache__/\n"}
    return repository(home / "code" / "api", "git@example.com:acme/api.git", files)


@pytest.fixture
def broken_chat(root, project):
    """A conversation in the project, for a test that breaks something."""
    claude.install()
    return Chat(project)


@pytest.fixture
def chat(broken_chat):
    """A conversation in the project. Hooks hide their own faults, so it must leave the error log empty."""
    yield broken_chat
    wait_for_catch_up()
    assert swallowed() == []
