"""With fakes of the system's calls, so these show what senses asks for, and not what a Mac answers."""

import ctypes
import errno
import fcntl
import os
from types import SimpleNamespace

import pytest

from senses.errors import SensesError
from senses.index import queries
from senses.vault import files, transaction
from senses.vault.vault import open_vault
from support import note

F_FULLFSYNC = 51
SF_DATALESS = 0x40000000


@pytest.fixture
def mac(monkeypatch):
    monkeypatch.setattr(files, "IS_MAC", True)


@pytest.mark.parametrize("is_supported", [True, False])
def test_a_note_and_its_folder_get_a_full_sync_or_else_an_ordinary_one(root, monkeypatch, is_supported):
    synced = []

    def control(descriptor, command):
        if not is_supported:
            raise OSError(errno.ENOTSUP, "not supported")
        synced.append(command)

    monkeypatch.setattr(fcntl, "F_FULLFSYNC", F_FULLFSYNC, raising=False)
    monkeypatch.setattr(fcntl, "fcntl", control)
    monkeypatch.setattr(os, "fsync", lambda _: synced.append("fsync"))
    transaction.stage(str(root / ".staged"), b"text", like=str(root / "a.md"))
    transaction.swap(str(root / "a.md"), None, str(root / ".staged"))
    assert synced == [F_FULLFSYNC if is_supported else "fsync"] * 2


def test_an_evicted_note_is_not_read_and_keeps_what_was_indexed(memory, root, monkeypatch, mac):
    def found(query):
        memory.refresh()
        return [entry.path for entry in queries.named(memory.vault, memory.db, query)]

    def lstat(file):
        return SimpleNamespace(st_flags=SF_DATALESS if file in evicted else 0)

    evicted = set()
    monkeypatch.setattr(files, "os", SimpleNamespace(**vars(os) | {"lstat": lstat}))
    note(root, "wiki/known.md", aliases=["zeppelin"])
    assert found("zeppelin") == ["wiki/known.md"]
    evicted = {str(note(root, f"wiki/{name}.md", aliases=["blimp"])) for name in ("known", "new")}
    assert (found("zeppelin"), found("blimp"), found("new")) == (["wiki/known.md"], [], ["wiki/new.md"])
    for file in evicted:
        os.utime(file)
    evicted = set()
    assert sorted(found("blimp")) == ["wiki/known.md", "wiki/new.md"]


@pytest.mark.parametrize(
    ("folder", "number", "is_explained"),
    [
        ("Documents/Notes", errno.EPERM, True),
        ("Library/Mobile Documents/iCloud~md~obsidian/Notes", errno.EPERM, True),
        ("Documents/Notes", errno.EACCES, False),
        ("Notes", errno.EPERM, False),
    ],
)
def test_a_guarded_folder_is_explained_as_full_disk_access(home, monkeypatch, mac, folder, number, is_explained):
    def refuse(path):
        raise OSError(number, os.strerror(number), path)

    with monkeypatch.context() as patch, pytest.raises(SensesError, match=os.strerror(number)) as raised:
        patch.setattr(os, "scandir", refuse)
        open_vault(str(home / folder))
    assert ("Full Disk Access" in str(raised.value)) == is_explained


def test_a_replacement_gets_the_attributes_and_the_creation_time(root, monkeypatch, mac):
    old, new = note(root, "old.md"), note(root, "new.md")
    status = SimpleNamespace(st_uid=os.getuid(), st_gid=os.getgid(), st_birthtime=1000.0, st_mtime=2000.0)
    copied, modified = [], []
    with monkeypatch.context() as patch:
        patch.setattr(ctypes, "CDLL", lambda _: SimpleNamespace(copyfile=lambda *given: copied.append(given[:2])))
        patch.setattr(os, "stat", lambda _: status)
        patch.setattr(os, "utime", lambda _, times: modified.append(times[1]))
        transaction.carry_over(str(old), str(new))
    assert copied == [(bytes(old), bytes(new))]
    assert modified[0] == 1000.0 and modified[1] > 2000.0
