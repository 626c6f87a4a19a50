"""A real disk that ignores letter case: the scratch home's own, as on macOS, or else exFAT through FUSE."""

import os
import shutil
import subprocess
from contextlib import ExitStack

import pytest

from senses.errors import SensesError
from senses.hooks.main import respond
from senses.install import adopting
from senses.ops import editing, history, moving, searching
from senses.ops.memory import open_memory
from senses.vault import journal, lock, transaction
from support import note

SYSTEM_PATH = "/usr/sbin:/sbin:/usr/bin:/bin"


def run(*command):
    done = subprocess.run(command, env={"PATH": SYSTEM_PATH}, capture_output=True, text=True)
    if done.returncode:
        pytest.skip(f"exFAT cannot be mounted here: {done.stderr}")
    return done.stdout.strip()


@pytest.fixture
def root(home):
    root = home / "senses-vault"
    root.mkdir()
    with ExitStack() as stack:
        if not (home / "SENSES-VAULT").exists():
            if os.geteuid() or not all(
                shutil.which(tool, path=SYSTEM_PATH) for tool in ("mkfs.exfat", "mount.exfat-fuse")
            ):
                pytest.skip("it needs root, exfat-fuse and exfatprogs")
            image = home / "disk.img"
            run("truncate", "--size=8M", image)
            run("mkfs.exfat", image)
            device = run("losetup", "--find", "--show", image)
            stack.callback(run, "losetup", "--detach", device)
            run("mount.exfat-fuse", device, root)
            stack.callback(run, "umount", root)
        yield root


def names_in(folder):
    return sorted(name for name in os.listdir(folder) if name != "index.md")


def found(memory, query):
    return [hit.path for hit in searching.search(memory, query).results]


def test_a_note_is_renamed_in_letter_case_alone_and_back(memory, root):
    note(root, "wiki/cache.md", "zeppelin")
    assert moving.move(memory, "cache", "Cache.md").path == "wiki/Cache.md"
    assert names_in(root / "wiki") == ["Cache.md"]
    assert found(memory, "zeppelin") == ["wiki/Cache.md"]
    history.undo(memory)
    assert names_in(root / "wiki") == ["cache.md"]
    assert found(memory, "zeppelin") == ["wiki/cache.md"]


@pytest.mark.parametrize("swaps", [0, 1, 2])
def test_such_a_rename_is_taken_back_after_a_crash(memory, root, monkeypatch, swaps):
    before = note(root, "wiki/cache.md", "zeppelin").read_bytes()
    allowed, real = list(range(swaps)), transaction.swap

    def crash(*_):
        raise KeyboardInterrupt

    def swap_until_the_crash(*arguments):
        if not allowed:
            crash()
        allowed.pop()
        real(*arguments)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(transaction, "swap", swap_until_the_crash)
        patch.setattr(journal, "settle", crash)
        moving.move(memory, "cache", "Cache.md")
    with lock.locked(memory.vault):
        assert names_in(root / "wiki") == ["cache.md"]
    assert (root / "wiki/cache.md").read_bytes() == before


def test_a_write_by_another_spelling_keeps_the_name(memory, root):
    note(root, "wiki/Sub/plan.md", "zeppelin")
    assert editing.append(memory, "WIKI/sub/PLAN.md", "more").path == "wiki/Sub/plan.md"
    assert names_in(root / "wiki/Sub") == ["plan.md"]
    assert found(memory, "zeppelin") == ["wiki/Sub/plan.md"]


def test_a_folder_has_one_name_also_after_an_editor_changes_its_case(memory, root):
    note(root, "wiki/Sub/other.md")
    note(root, "wiki/a.md", "zeppelin")
    assert moving.move(memory, "a", "wiki/sub/").path == "wiki/Sub/a.md"
    assert found(memory, "zeppelin") == ["wiki/Sub/a.md"]
    (root / "wiki/Sub").rename(root / "wiki/SUB")
    with open_memory() as later:
        assert found(later, "zeppelin") == ["wiki/SUB/a.md"]


def test_a_move_onto_another_notes_name_is_refused(memory, root):
    note(root, "wiki/a.md", "first")
    note(root, "wiki/b.md", "second")
    with pytest.raises(SensesError, match="letter case"):
        moving.move(memory, "a", "B.md")
    assert names_in(root / "wiki") == ["a.md", "b.md"]


def test_the_persons_folder_in_the_place_of_one_of_ours_is_named(memory, root):
    note(root, "Archive/theirs.md")
    note(root, "wiki/a.md")
    assert any("your Archive/" in notice for notice in adopting.init().notices)
    with pytest.raises(SensesError, match="ignores letter case"):
        moving.archive(memory, "a")
    with pytest.raises(SensesError, match="person's own Archive/"):
        moving.move(memory, "a", "archive/a.md")
    assert names_in(root / "Archive") == ["theirs.md"]


@pytest.mark.parametrize(("folder", "typed"), [("wiki", "Wiki"), ("Wiki", "wiki"), ("Wiki", "WIKI")])
def test_the_guard_knows_a_folder_by_any_spelling(root, folder, typed):
    note(root, f"{folder}/a.md")
    sent = f'{{"tool_name": "Write", "tool_input": {{"file_path": "{root}/{typed}/a.md"}}}}'
    assert respond("guard", sent.encode())["hookSpecificOutput"]["permissionDecision"] == "deny"
