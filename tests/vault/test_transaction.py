import errno
import os
import sqlite3
import stat
import time

import pytest

from senses.errors import Busy, Conflict, SensesError
from senses.ops import creating, editing, history, moving, reading
from senses.ops.memory import open_memory
from senses.vault import files, journal, lock, state, transaction
from senses.vault.journal import Edit
from support import configure, contents, note, write
from support.notes import files_holding, notes_in


def test_a_file_that_differs_from_the_expected_side_writes_nothing(vault, root):
    write(root, "wiki/a.md", "theirs")
    edits = [Edit("wiki/new.md", None, b"new"), Edit("wiki/a.md", b"mine", b"changed")]
    with pytest.raises(Conflict):
        transaction.commit(vault, journal.new_change("human:owner", "edit"), edits)
    assert contents(root) == {"wiki/a.md": b"theirs"}


@pytest.mark.parametrize("failing", [0, 1])
def test_a_full_disk_leaves_the_vault_as_it_was(memory, root, monkeypatch, failing):
    note(root, "wiki/a.md", "text")
    note(root, "wiki/b.md", "[[a]]")
    before, calls, write_new = contents(root), [], files.write_new

    def fill_up(path, data, *arguments, **options):
        if path.startswith(str(root)):
            calls.append(path)
            if len(calls) > failing:
                write_new(path, data[:3])
                raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        write_new(path, data, *arguments, **options)

    monkeypatch.setattr(files, "write_new", fill_up)
    with pytest.raises(SensesError, match="No space left"):
        moving.move(memory, "a", "c")
    assert contents(root) == before
    assert not journal.pending(memory.vault)


def test_a_save_just_before_our_rename_refuses_the_change_and_takes_back_the_rest(memory, root, monkeypatch):
    note(root, "wiki/a.md", "text")
    linker = note(root, "wiki/b.md", "[[a]]")
    real = transaction.swap

    def editor_saves_first(file, before, staged):
        if file == str(linker):
            linker.write_text("saved in Obsidian")
        real(file, before, staged)

    monkeypatch.setattr(transaction, "swap", editor_saves_first)
    with pytest.raises(Conflict):
        moving.move(memory, "a", "c")
    assert sorted(contents(root)) == ["wiki/a.md", "wiki/b.md"]
    assert linker.read_text() == "saved in Obsidian"


def test_a_save_into_the_old_file_during_our_rename_becomes_a_conflict_note(memory, root, monkeypatch):
    file = note(root, "wiki/a.md", "text\n")
    real = os.replace

    def editor_saves_late(source, target):
        if target == str(file):
            file.write_text("saved late")
        real(source, target)

    monkeypatch.setattr(os, "replace", editor_saves_late)
    editing.append(memory, "wiki/a.md", "ours")
    assert "ours" in file.read_text()
    [kept] = files_holding(root, "saved late")
    assert "Conflicted copy" in kept


def test_a_file_system_without_hard_links_can_still_create(memory, root, monkeypatch):
    creating.create(memory, "First", "note", "d")

    def unsupported(*_):
        raise OSError(errno.EPERM, "no hard links")

    monkeypatch.setattr(os, "link", unsupported)
    assert (root / creating.create(memory, "Second", "note", "d").path).exists()


def test_the_mode_of_a_note_survives_an_edit_and_a_move(memory, root):
    note(root, "wiki/a.md", "text").chmod(0o640)
    editing.append(memory, "a", "more")
    moving.move(memory, "a", "b")
    assert stat.S_IMODE((root / "wiki/b.md").stat().st_mode) == 0o640


def test_a_read_only_file_is_not_replaced(memory, root):
    note(root, "wiki/a.md", "text").chmod(0o444)
    with pytest.raises(SensesError, match="read-only file"):
        editing.append(memory, "a", "more")


def test_a_lock_held_too_long_is_a_refusal_and_reading_goes_on(root):
    configure(lock_seconds=0.05)
    note(root, "wiki/a.md", "text")
    before = notes_in(root)
    with open_memory() as memory, lock.locked(memory.vault):
        with pytest.raises(Busy, match="lock"):
            editing.append(memory, "a", "more")
        assert reading.read(memory, "a").body == "text"
    assert notes_in(root) == before


def test_the_journal_drops_only_changes_that_are_both_old_and_far_back(vault, monkeypatch):
    monkeypatch.setattr(journal, "ALWAYS_KEPT", 3)
    ages = [400, 10, 400, 400, 0]
    changes = [journal.new_change("human:owner", "create")._replace(at=time.time() - days * 86400) for days in ages]
    for number, change in enumerate(changes):
        transaction.commit(vault, change, [Edit(f"wiki/{number}.md", None, b"text")])
    assert journal.done(vault) == changes[:0:-1]
    assert journal.edits(vault, changes[0].id) == []


def test_a_journal_of_a_newer_format_is_refused_and_kept(memory):
    creating.create(memory, "A", "note", "d")
    sqlite3.connect(state.path(state.JOURNAL, memory.vault)).execute("PRAGMA user_version = 99").connection.close()
    with pytest.raises(SensesError, match="newer senses"):
        history.undo(memory)


def test_a_damaged_journal_says_what_to_do_and_does_not_stop_reading(memory):
    creating.create(memory, "A", "note", "d", "text")
    write(memory.vault.state, "journal.db", b"not a database" * 100)
    assert reading.read(memory, "A").body == "text\n"
    with pytest.raises(SensesError, match="Move that file away"):
        editing.append(memory, "A", "more")


def test_the_state_folder_is_private(vault):
    assert stat.S_IMODE(os.stat(vault.state).st_mode) == 0o700
