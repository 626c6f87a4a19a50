"""The journal keeps every side of every change, in about the room of what changed."""

import os
import random
import sqlite3
from contextlib import closing

import pytest
from hypothesis import given
from hypothesis import strategies as st

from senses.errors import SensesError
from senses.ops import editing, history
from senses.vault import journal, state
from senses.vault.journal import Edit
from support import note

FORMAT_1 = """
CREATE TABLE changes (
    number INTEGER PRIMARY KEY, state TEXT,
    id TEXT UNIQUE, at REAL, actor TEXT, op TEXT, reason TEXT, run TEXT, undoes TEXT
);
CREATE TABLE edits (
    change TEXT REFERENCES changes (id) ON DELETE CASCADE, path TEXT, origin TEXT, before BLOB, after BLOB
);
PRAGMA user_version = 1;
"""
CONTENT = st.sampled_from([None, b"", b"a", b"one\ntwo\n" * 9, b"one\nthree\n" * 9, bytes(range(256))])
EDITS = st.lists(
    st.builds(Edit, st.sampled_from("abc"), CONTENT, CONTENT), min_size=1, unique_by=lambda edit: edit.path
)


def prose(size):
    chance = random.Random(size)
    return "".join(f"{chance.getrandbits(160):x}\n" for _ in range(size // 41))


def begun(vault, edits):
    change = journal.new_change("human:owner", "edit")
    journal.begin(vault, change, edits)
    return change


@given(st.lists(st.tuples(EDITS, st.booleans()), max_size=6), st.sampled_from("ad"))
def test_dropping_and_erasing_some_changes_leaves_the_others_whole(vault, steps, erased):
    journal.erase(vault, "abc")
    changes = [(begun(vault, edits), edits, is_dropped) for edits, is_dropped in steps]
    for change, _, is_dropped in changes:
        if is_dropped:
            journal.drop(vault, change)
    journal.erase(vault, [erased])
    for change, edits, is_dropped in changes:
        is_gone = is_dropped or erased in [edit.path for edit in edits]
        assert journal.edits(vault, change.id) == ([] if is_gone else edits)


def test_appends_cost_about_the_note_once_and_can_all_be_undone(root, memory):
    file = note(root, "wiki/Long.md", prose(300_000))
    original = file.read_bytes()
    for number in range(10):
        editing.append(memory, "wiki/Long.md", f"Line {number}.")
    assert os.path.getsize(state.path(state.JOURNAL, memory.vault)) < 1.5 * len(original)
    for _ in range(10):
        history.undo(memory)
    assert file.read_bytes() == original


def test_an_erased_change_leaves_no_copy_of_any_of_its_files(vault):
    begun(vault, [Edit("kept.md", b"first", b"second")])
    begun(vault, [Edit("kept.md", b"second", b"with the secret"), Edit("purged.md", b"the secret", None)])
    journal.erase(vault, ["purged.md"])
    with closing(sqlite3.connect(state.path(state.JOURNAL, vault))) as db:
        assert db.execute("SELECT path, count(*) FROM versions GROUP BY path").fetchall() == [("kept.md", 2)]


def test_a_journal_of_format_1_is_migrated_and_shrinks(vault):
    file = state.path(state.JOURNAL, vault)
    texts = [prose(100_000).encode() + b"more\n" * count for count in range(11)]
    with closing(sqlite3.connect(file)) as db, db:
        db.executescript(FORMAT_1)
        for number in range(10):
            db.execute(
                "INSERT INTO changes VALUES (NULL, 'done', ?, 0, 'human:a', 'append', '', '', '')", (f"c{number}",)
            )
            db.execute("INSERT INTO edits VALUES (?, 'a.md', '', ?, ?)", (f"c{number}", *texts[number : number + 2]))
    assert len(journal.done(vault)) == 10
    for number in range(10):
        assert journal.edits(vault, f"c{number}") == [Edit("a.md", *texts[number : number + 2])]
    assert os.path.getsize(file) < 200_000


def test_a_damaged_copy_is_never_handed_out(vault):
    change = begun(vault, [Edit("a.md", b"old text", b"new text")])
    with closing(sqlite3.connect(state.path(state.JOURNAL, vault))) as db, db:
        db.execute("UPDATE versions SET packed = (SELECT packed FROM versions WHERE number = 2)")
    with pytest.raises(SensesError, match="is damaged"):
        journal.edits(vault, change.id)
