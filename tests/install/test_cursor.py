import json

import pytest

from support import contents, senses, write
from support.hooks import skill_folder

INSTALL, UNINSTALL = ("install", "--client", "cursor"), ("uninstall", "--client", "cursor")
THEIRS = {"other": "設定", "mcpServers": {"db": {"command": "db", "env": {"A": "1"}}}}

pytestmark = pytest.mark.usefixtures("root")


@pytest.mark.parametrize(
    "before",
    [
        (json.dumps(THEIRS, indent=2, ensure_ascii=False) + "\n").encode(),
        json.dumps(THEIRS, indent="\t", ensure_ascii=False).replace("\n", "\r\n").encode("utf-8-sig"),
        b"{}",
        b'{\n    "mcpServers": {}\n}\n',
    ],
)
def test_our_entry_goes_in_and_comes_out_with_everything_else_kept(home, before):
    file = write(home, ".cursor/mcp.json", before)
    senses(*INSTALL)
    senses(*INSTALL)
    document = json.loads(file.read_bytes())
    assert document["mcpServers"].pop("senses")["args"][-4:] == ["senses", "mcp", "--folder", "${workspaceFolder}"]
    assert document == {"mcpServers": {}, **json.loads(before)}
    assert "CLAUDE_SKILL_DIR" not in (home / ".cursor/skills/memory/SKILL.md").read_text()
    senses(*UNINSTALL)
    assert contents(home / ".cursor") == {"mcp.json": before}


def test_what_the_first_release_installed_is_upgraded_and_removed(home):
    marker = {"had_file": False, "had_servers": False, "format": 1, "created": 2, "files": []}
    write(home, ".cursor/skills/memory/.installed-by-senses.json", json.dumps(marker))
    servers = {"mcpServers": {"senses": {"command": "/old/python", "args": ["-m", "senses", "mcp"]}}}
    file = write(home, ".cursor/mcp.json", json.dumps(servers, indent=2) + "\n")
    senses(*INSTALL)
    assert "/old/python" not in file.read_text()
    senses(*UNINSTALL)
    assert "senses" not in file.read_text()


def test_removing_one_client_leaves_the_other(home):
    senses("install")
    senses(*INSTALL)
    senses(*UNINSTALL)
    assert skill_folder().exists() and not (home / ".cursor").exists()


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('{\n// mine\n"mcpServers": {}}', "line 2"),
        ("[]", "of the form"),
        ('{"mcpServers": []}', "of the form"),
        ('{"mcpServers": {"a": {}, "a": {}}}', "twice"),
        ('{"mcpServers": {"senses": {"command": "other", "args": []}}}', "another server"),
    ],
)
def test_a_file_that_cannot_be_merged_is_left_as_it_is(home, text, cause):
    write(home, ".cursor/mcp.json", text)
    assert cause in senses(*INSTALL, status=1).stderr
    senses(*UNINSTALL)
    assert contents(home / ".cursor") == {"mcp.json": text.encode()}


@pytest.mark.slow
def test_doctor_checks_cursor_alone(home):
    senses(*INSTALL)
    assert "Claude Code" not in senses("doctor").stdout
    write(home, ".cursor/mcp.json", "{}")
    assert "senses install --client cursor" in senses("doctor", status=1).stdout
