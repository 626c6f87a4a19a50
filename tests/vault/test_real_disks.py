"""A vault that is away, folders that cannot be read, a file's metadata, and an index that is not ours alone."""

import errno
import os
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

from senses.errors import SensesError
from senses.index import database
from senses.ops import creating, moving, searching
from senses.vault import marks
from support import configure, note, senses, senses_json, write


def unmount(root):
    away = root.rename(root.with_name("away"))
    write(root, ".DS_Store", b"")
    return away


def remount(root, away):
    shutil.rmtree(root)
    away.rename(root)


def indexed(vault):
    with database.opened(vault) as db:
        return {os.path.basename(path) for (path,) in db.execute("SELECT path FROM notes")}


def test_an_empty_mount_point_is_refused_until_the_disk_is_back(root):
    senses("init", root)
    away = unmount(root)
    for command in (["create", "Tides", "--type", "concept", "--description", "d"], ["search", "tides"], ["init"]):
        assert "mount that" in senses(*command, status=1).stderr
    assert os.listdir(root) == [".DS_Store"]
    remount(root, away)
    senses("create", "Tides", "--type", "concept", "--description", "d")


def test_a_disk_that_leaves_an_open_memory_takes_no_write_and_empties_no_index(memory, root):
    creating.create(memory, "Tides", "concept", "d")
    unmount(root)
    for attempt in (lambda: creating.create(memory, "Moons", "concept", "d"), memory.refresh):
        with pytest.raises(SensesError, match="mount that"):
            attempt()
    assert os.listdir(root) == [".DS_Store"]
    assert indexed(memory.vault) == {"Tides.md"}


def test_an_emptied_vault_is_started_afresh_by_naming_it(root):
    senses("init", root)
    unmount(root)
    senses("init", root)
    senses("create", "Tides", "--type", "concept", "--description", "d")


def without_privileges(*arguments):
    """Run a command to which permissions apply, even if the tests run as root."""
    dropping = [] if os.geteuid() else ["setpriv", "--bounding-set=-dac_override,-dac_read_search"]
    return subprocess.run([*dropping, sys.executable, "-m", "senses", *arguments], capture_output=True, text=True)


@pytest.mark.slow
@pytest.mark.parametrize("mode", [0o000, 0o400, 0o100])
def test_an_unreadable_folder_loses_nothing_from_the_index_or_the_marks(vault, root, home, mode):
    files = [note(root, "wiki/shut/a.md", "zeppelin"), note(root, "raw/shut/b.md"), note(home, "docs/shut/c.md")]
    senses("ledger", "add", home / "docs")
    senses("ingested", *files[1:])
    senses("index")
    before = indexed(vault), marks.load(vault)
    for file in files:
        file.parent.chmod(mode)
    try:
        assert "wiki/shut/a.md" in without_privileges("search", "zeppelin").stdout
        assert "Nothing was marked" in without_privileges("scan").stderr
        assert (indexed(vault), marks.load(vault)) == before
        configure(exclude=["wiki/shut/"])
        without_privileges("index")
        assert indexed(vault) == before[0] - {"a.md"}
    finally:
        for file in files:
            file.parent.chmod(0o700)


@pytest.mark.skipif(not hasattr(os, "setxattr"), reason="Python sets extended attributes only on Linux")
def test_link_repair_and_a_move_keep_group_and_extended_attributes(memory, root):
    group = 4242 if os.geteuid() == 0 else max(os.getgroups(), default=os.getgid())
    for file in (note(root, "wiki/a.md"), note(root, "Mine/b.md", "[[a]]")):
        os.chown(file, -1, group)
        try:
            os.setxattr(file, "user.xdg.tags", b"red")
        except OSError as error:
            pytest.skip(f"this disk has no extended attributes: {error}")
    moving.move(memory, "a", "c")
    assert "[[c|a]]" in (root / "Mine/b.md").read_text()
    for file in (root / "wiki/c.md", root / "Mine/b.md"):
        assert (file.stat().st_gid, os.getxattr(file, "user.xdg.tags")) == (group, b"red")


def test_metadata_that_the_system_refuses_does_not_stop_a_write(memory, root, monkeypatch):
    def refuse(*_):
        raise OSError(errno.EPERM, "not permitted")

    note(root, "wiki/a.md")
    monkeypatch.setattr(os, "chown", refuse)
    monkeypatch.setattr(os, "listxattr", refuse, raising=False)
    assert moving.move(memory, "a", "c").path == "wiki/c.md"


@pytest.mark.slow
def test_a_search_answers_from_a_locked_index_without_the_usual_wait(memory, root):
    note(root, "wiki/a.md", "zeppelin")
    memory.refresh()
    note(root, "wiki/b.md", "zeppelin")
    database.set_wait(memory.db, 3600)
    with closing(sqlite3.connect(database.location(memory.vault))) as holder:
        holder.execute("BEGIN IMMEDIATE")
        assert [hit.path for hit in searching.search(memory, "zeppelin").results] == ["wiki/a.md"]
    assert len(senses_json("search", "zeppelin")["results"]) == 2


def test_an_earlier_releases_index_keeps_no_copy_of_the_notes(vault, root):
    note(root, "wiki/a.md", "zeppelin")
    for exclude in ([], ["wiki/a.md"]):  # It goes when ours is made, and again when text is scrubbed.
        others = [write(vault.state, name, "zeppelin") for name in ("index.sqlite", "index.sqlite.17-wal")]
        configure(exclude=exclude)
        senses("index")
        assert not any(file.exists() for file in others)
