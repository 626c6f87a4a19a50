"""The package is replaced while a conversation's server runs on."""

import shutil
import sys

import pytest

from support import REPOSITORY, mcp, note

pytestmark = pytest.mark.slow


def test_the_server_asks_to_be_reconnected_and_writes_nothing(root, tmp_path, monkeypatch):
    file = note(root, "wiki/Tides.md", "Twice a day.\n")
    package = shutil.copytree(REPOSITORY / "scripts/senses", tmp_path / "site/scripts/senses")
    for folder in ("hooks", "skills", "cron", "vault"):
        (tmp_path / "site" / folder).symlink_to(REPOSITORY / folder)
    monkeypatch.setattr(mcp.warm, "command", lambda: [sys.executable, "-m", "senses"])
    with mcp.server(env={"PYTHONPATH": str(package.parent)}) as server:
        assert server.call("read", note="Tides")["body"] == "Twice a day.\n"
        (package / "vault/transaction.py").write_text("# The next version has moved all this.\n")
        assert "reconnect with /mcp" in server.refusal("append", note="Tides", body="More.")
        assert "reconnect with /mcp" in server.refusal("search", query="tides")
    assert "More." not in file.read_text()
