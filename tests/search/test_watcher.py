import errno
import os
import shutil
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path

import pytest

from senses.errors import SensesError
from senses.index import database, refresh, watcher
from senses.recall import ranking
from senses.vault.vault import open_vault
from support import configure, note, senses, write


class Watcher:
    def __init__(self):
        self.stop, self.changes = threading.Event(), []
        arguments = (open_vault(), self.stop, lambda: self.changes.append(1))
        self.thread = threading.Thread(target=watcher.watch, args=arguments)
        self.thread.start()

    def end(self):
        self.stop.set()
        self.thread.join()


@pytest.fixture
def start(root):
    """Starts a watcher, and waits until the index has the vault's first note."""
    started = []
    note(root, "first.md", "opening")

    def start():
        started.append(Watcher())
        until_found("opening", ["first.md"])
        return started[-1]

    yield start
    for each in started:
        each.end()


def until(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def until_found(query, paths):
    """Asks as a hook does, without refreshing."""

    def found():
        db = database.connect(open_vault())
        try:
            return [hit.path for hit in ranking.search(open_vault(), db, query)] == paths
        finally:
            db.close()

    until(found)


def test_every_kind_of_save_reaches_the_index(root, start):
    running = start()
    note(root, "wiki/deep/a.md", "zeppelin")
    until_found("zeppelin", ["wiki/deep/a.md"])
    os.replace(note(root, "wiki/deep/.a.tmp", "blimp"), root / "wiki/deep/a.md")
    until_found("blimp", ["wiki/deep/a.md"])
    (root / "wiki").rename(root / "moved")
    until_found("blimp", ["moved/deep/a.md"])
    note(root, "moved/deep/a.md", "airship")
    until_found("airship", ["moved/deep/a.md"])
    (root / "moved/deep/a.md").unlink()
    until_found("airship", [])
    until(lambda: len(running.changes) >= 5)


def test_a_folder_moved_in_from_elsewhere_is_watched_too(root, home, start):
    start()
    note(home, "elsewhere/deep/a.md", "zeppelin")
    (home / "elsewhere").rename(root / "arrived")
    until_found("zeppelin", ["arrived/deep/a.md"])
    note(root, "arrived/deep/a.md", "blimp")
    until_found("blimp", ["arrived/deep/a.md"])


def test_a_folder_that_is_replaced_at_once_is_still_watched(root, start):
    note(root, "wiki/a.md", "zeppelin")
    start()
    for word in ("blimp", "airship", "gondola"):
        shutil.rmtree(root / "wiki")
        note(root, "wiki/a.md", word)
        until_found(word, ["wiki/a.md"])


def test_reads_and_hidden_files_cause_no_work(root, start, monkeypatch):
    start()
    asked, update = [], refresh.update
    monkeypatch.setattr(refresh, "update", lambda vault, db, paths: asked.extend(paths) or update(vault, db, paths))
    (root / "first.md").read_text()
    write(root, ".obsidian/workspace.json", "{}")
    note(root, "last.md", "closing")
    until_found("closing", ["last.md"])
    assert set(asked) == {"last.md"}


def test_one_watcher_works_and_another_takes_over(root, start):
    leader, follower = start(), start()
    note(root, "a.md", "zeppelin")
    until_found("zeppelin", ["a.md"])
    assert follower.changes == []
    leader.end()
    note(root, "b.md", "blimp")
    until_found("blimp", ["b.md"])
    until(lambda: follower.changes)


def test_without_watches_the_vault_is_polled(root, start, monkeypatch):
    def exhausted(*_):
        raise OSError(errno.ENOSPC, "inotify watch limit reached")

    monkeypatch.setattr(watcher.Observer, "start", exhausted)
    start()
    note(root, "a.md", "zeppelin")
    until_found("zeppelin", ["a.md"])


def test_changes_to_the_settings_and_the_ledger_are_followed(root, home, start):
    note(root, "Diary/a.md", "zeppelin")
    configure(exclude=["Diary/"])
    start()
    configure(exclude=[])
    until_found("zeppelin", ["Diary/a.md"])
    outside = write(home, "docs/b.md", "blimp")
    senses("ledger", "add", outside.parent)
    until_found("blimp", [str(outside)])
    outside.write_text("airship")
    until_found("airship", [str(outside)])


@pytest.mark.slow
def test_it_outlives_bad_settings_and_a_discarded_index(root, home, start):
    start()
    vault = open_vault()
    write(home, ".config/senses/config.yaml", "exclude: [")
    until(lambda: any(Path(home, ".local/state/senses").glob("error*")))
    configure()
    note(root, "a.md", "zeppelin")
    until_found("zeppelin", ["a.md"])
    database.discard(vault)
    note(root, "b.md", "blimp")
    until_found("opening", ["first.md"])


on_linux = pytest.mark.skipif(sys.platform != "linux", reason="only Linux has a watch for each folder")


def watches_held():
    count = 0
    for descriptor in Path("/proc/self/fdinfo").iterdir():
        with suppress(FileNotFoundError):
            count += descriptor.read_text().count("inotify wd:")
    return count


@pytest.fixture
def repository(home, root):
    """Its docs are in the ledger, and its other 80 folders are not."""
    for number in range(40):
        for clutter in (home / "repo/node_modules", home / "repo/src"):
            (clutter / str(number)).mkdir(parents=True)
    write(home, "repo/docs/api/a.md", "zeppelin")
    write(home, "repo/src/7/README.md", "gondola")
    senses("ledger", "add", home / "repo", "--include", "/docs/", "--include", "README.md")
    return home / "repo"


@on_linux
def test_the_ledgers_folders_are_followed_and_take_no_watches(root, repository, start):
    running = start()
    assert watches_held() == len(list(os.walk(root)))
    write(repository, "src/7/README.md", "ballast")
    until_found("ballast", [str(repository / "src/7/README.md")])
    write(repository, "docs/new/b.md", "blimp")
    until_found("blimp", [str(repository / "docs/new/b.md")])
    write(repository, "docs/new/b.md", "airship")
    until_found("airship", [str(repository / "docs/new/b.md")])
    (repository / "docs/new/b.md").unlink()
    until_found("airship", [])
    running.end()
    assert watches_held() == 0


def test_it_stands_down_when_a_newer_senses_arrives(root, vault, home, monkeypatch):
    note(root, "a.md")
    module = write(home, "database.py", "")
    monkeypatch.setattr(database, "__file__", str(module))
    with pytest.raises(SensesError, match="upgraded"):
        watcher.watch(vault, threading.Event(), on_change=lambda: os.utime(module, (0, 0)))
