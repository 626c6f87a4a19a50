import pytest

from support.claude import RealClaude


@pytest.fixture
def claude(home):
    return RealClaude(home)
