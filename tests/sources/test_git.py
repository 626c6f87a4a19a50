"""git is asked about the folder that we name, whatever the environment says."""

import pytest

from senses.vault import git
from support import repository


@pytest.mark.parametrize("variable", ["GIT_WORK_TREE", "GIT_DIR", "GIT_INDEX_FILE", "GIT_COMMON_DIR"])
def test_variables_of_another_repository_are_ignored(home, monkeypatch, variable):
    shop = repository(home / "shop", files={"pay.py": "x\n"})
    (home / "elsewhere").mkdir()
    monkeypatch.setenv(variable, str(home / "elsewhere"))
    assert git.names(str(shop), "ls-files") == ["pay.py"]
    assert git.names(str(shop), "ls-files", "--deleted") == []
