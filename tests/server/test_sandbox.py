"""The command line where the home folder is mounted read-only, as it is in Claude Code's sandbox."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from senses.index import database, refresh
from senses.vault.vault import open_vault
from support import note, senses, write

pytestmark = pytest.mark.slow

MOUNT = 'mount --bind "$HOME" "$HOME" && mount -o remount,bind,ro "$HOME" && exec "$@"'


@pytest.fixture
def sandboxed(root):
    prefix = [shutil.which("unshare") or "false", "-rm", "sh", "-c", MOUNT, "sh"]
    if subprocess.run([*prefix, "true"], capture_output=True).returncode:
        pytest.skip("a private read-only mount cannot be made here")
    note(root, "wiki/Old.md", "Invoices are rounded down.\n")
    note(root, "wiki/Gone.md", "Invoices are faxed.\n")
    senses("index")

    def run(*arguments, stdin=""):
        command = [*prefix, sys.executable, "-m", "senses", *arguments]
        return subprocess.run(command, input=stdin, capture_output=True, text=True)

    return run


def edit_by_hand(root):
    (root / "wiki/Gone.md").unlink()
    note(root, "wiki/New.md", "Invoices are never sent twice.\n", type="constraint", commands=["mail send"])


def found(sandboxed):
    done = sandboxed("search", "invoices", "--json")
    assert done.returncode == 0, done.stderr
    return sorted(hit["path"] for hit in json.loads(done.stdout)["results"])


def damage_the_middle(index):
    data = index.read_bytes()
    index.write_bytes(data[:8192] + b"\xff" * (len(data) - 8192))


@pytest.mark.parametrize(
    "mishap",
    [lambda index: None, Path.unlink, damage_the_middle, lambda index: shutil.rmtree(index.parent.parent)],
    ids=["behind", "missing", "damaged", "no state"],
)
def test_search_is_current_whatever_became_of_the_index(root, sandboxed, mishap):
    edit_by_hand(root)
    mishap(Path(database.location(open_vault())))
    assert found(sandboxed) == ["wiki/New.md", "wiki/Old.md"]


def test_a_renamed_note_is_found_under_its_new_name(root, sandboxed):
    (root / "wiki/Gone.md").rename(root / "wiki/Moved.md")
    assert found(sandboxed) == ["wiki/Moved.md", "wiki/Old.md"]


def test_search_is_current_while_a_server_has_the_index_open(root, sandboxed):
    vault = open_vault()
    with database.opened(vault) as db:
        edit_by_hand(root)
        refresh.refresh(vault, db)
        assert found(sandboxed) == ["wiki/New.md", "wiki/Old.md"]


@pytest.mark.parametrize(
    "line",
    [
        *("", "read Old", "read raw/terms.md", "links Old", "catalog", "catalog --forgotten", "why a.py", "log"),
        *("lint", "scan", "question list", "dream list", "search zebra"),
    ],
)
def test_every_reading_command_says_what_it_says_outside(root, sandboxed, line):
    write(root, "raw/terms.md", "Thirty days.\n")
    edit_by_hand(root)
    inside = sandboxed(*line.split())
    assert inside.returncode == 0, inside.stderr
    assert inside.stdout == senses(*line.split()).stdout


def test_a_write_names_the_cause_and_doctor_does_not_blame_the_index(sandboxed):
    assert "Use the vault's MCP tools" in sandboxed("append", "Old", stdin="More.").stderr
    senses("install")
    checks = json.loads(sandboxed("doctor", "--json").stdout)["checks"]
    assert "read-only" in next(check["detail"] for check in checks if check["name"] == "index")
    assert [check for check in checks if check["status"] == "problem" or "Delete" in check["next"]] == []
