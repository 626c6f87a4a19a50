"""A floor under search and the prompt gate: each of their parts decides the result of some test here.

The tests use only the public search operation, and compare notes that differ in one respect instead of pinning
figures. Retuning a weight should leave them passing, and removing it should not.
"""

from pathlib import Path

import pytest
import yaml

from senses.ops.memory import open_memory
from support import note, repository


@pytest.fixture(scope="session")
def corpus():
    return yaml.safe_load(Path(__file__).with_name("corpus.yaml").read_text(encoding="utf-8"))


@pytest.fixture
def root(root, corpus):
    """The folder of a vault that holds the corpus."""
    for path, fields in corpus.items():
        note(root, path, **fields)
    return root


@pytest.fixture
def memory_in_project(root, home):
    """The same vault, reached from a checkout of the project `dispatch`."""
    checkout = repository(home / "dispatch", remote="https://example.com/acme/dispatch.git")
    with open_memory(folder=str(checkout)) as memory:
        yield memory
