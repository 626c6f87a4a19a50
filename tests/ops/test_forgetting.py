"""Text that was removed, hidden or purged leaves diffs, dreams, conflict copies and the journal."""

import json
import sqlite3
from contextlib import closing

import pytest
from click.testing import CliRunner
from hypothesis import given
from hypothesis import strategies as st

import senses as library
from senses.cli.main import senses as command_line
from senses.errors import SensesError
from senses.jobs import dreams
from senses.ops import creating, history, reading
from senses.ops.memory import open_memory
from senses.upkeep import tools
from senses.vault import journal, state
from senses.vault.journal import Edit
from support import configure, note, write
from support.notes import files_holding

TOKEN = "ghp_" + "R8x2Lq7VnT4bZk9WmC3yHs6DfJ1pGa5UeXo0"
PAY = "wiki/Pay.md"
ASKED_BY_SYNC = {"type": "question", "origin": "sync", "generated": {"by": "process:sync"}}


def senses(*words):
    done = CliRunner().invoke(command_line, [*words, "--json"], catch_exceptions=False)
    return json.loads(done.stdout)


def journal_text(vault):
    """Its copies are compressed, so the file's bytes alone would prove nothing."""
    copies = [edit for change in journal.done(vault) for edit in journal.edits(vault, change.id)]
    with open(state.path(state.JOURNAL, vault), "rb") as file:
        return repr(copies) + repr(file.read())


def type_in(root, path, old, new):
    (root / path).write_text((root / path).read_text().replace(old, new))


@pytest.fixture
def dream(memory, root):
    """Its first proposal is about Pay, its second quotes Pay in repairing a link, and its third is about neither."""
    creating.create(memory, "Staff", "fact", "Who works here", "Everyone.")
    creating.create(memory, "Rota", "fact", "Who works when", "Mondays.")
    creating.create(memory, "Desks", "fact", "Who sits where", "Anywhere.")
    creating.create(memory, "Pay", "fact", "Wages", "A quokka earns nine.\nSee [[Rota]].")
    steps = [
        {"op": "merge", "note": "Pay", "into": "Staff"},
        {"op": "move", "note": "Rota", "to": "wiki/Shifts.md"},
        {"op": "archive", "note": "Desks"},
    ]
    file = root / dreams.propose(memory, [{"reason": "Tidier.", "steps": [step]} for step in steps]).path
    assert file.read_text().count("quokka") >= 2
    return file


def test_a_line_deleted_in_an_editor_is_in_no_diff_or_preview_for_the_model(memory, root, dream):
    type_in(root, PAY, "A quokka earns nine.\n", "")
    library.append(memory, "Pay", "Paid monthly.")
    library.move(memory, "Pay", "Wages")
    shown = repr([tools.inspect(memory, "log", name) for name in ("Wages", dream.stem)])
    shown += repr(reading.read(memory, dream.stem))
    assert "quokka" not in shown
    assert "+Paid monthly." in shown and "See [[Rota]]." in shown
    assert "quokka" in str(senses("log", "Wages", "--diff"))


def test_a_note_typed_at_a_hidden_notes_path_brings_back_none_of_its_text(memory, root, dream):
    write(root, ".kept/Pay.md", (root / PAY).read_text())
    note(root, PAY, "Ask the office.")
    assert "quokka" not in repr([history.log(memory, diff=True), reading.read(memory, dream.stem)])
    senses("lint", "--fix")
    assert "quokka" not in dream.read_text()


def test_a_note_moved_to_a_vanished_notes_path_does_not_inherit_its_history(memory, root):
    creating.create(memory, "Pay", "fact", "Wages", reason="quokka")
    (root / PAY).unlink()
    creating.create(memory, "Draft", "fact", "Wages")
    library.move(memory, "Draft", PAY)
    assert [change.op for change in history.log(memory).changes] == ["move", "create"]


def test_a_dream_of_unchanged_notes_is_left_alone(dream):
    before = dream.read_bytes()
    senses("lint", "--fix")
    assert dream.read_bytes() == before


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_a_dream_forgets_a_hidden_note_and_its_other_proposals_still_apply(root, dream, newline):
    dream.write_text(dream.read_text().replace("- [ ]", "- [x]") + "\nMy own remark.\n", newline=newline)
    configure(exclude=["Pay.md"])
    senses("lint", "--fix")
    left = dream.read_bytes()
    assert b"quokka" not in left and b"Pay" not in left and b"My own remark." in left
    senses("lint", "--fix")
    assert dream.read_bytes() == left
    assert [each["number"] for each in senses("dream", "apply")["applied"]] == [2, 3]


def test_purge_takes_the_note_out_of_dreams_and_conflict_copies(memory, home, root, dream):
    copy = "wiki/Pay.sync-conflict-20260101-120000-ABCDEFG.md"
    write(root, copy, "A quokka earns ten.")
    write(root, f"dreams/{dream.stem} (conflicted copy).md", dream.read_text())
    note(root, "questions/Sync conflict in Pay 1.md", "[Pay](../wiki/Pay.md): quokka", **ASKED_BY_SYNC)
    dream.write_text(dream.read_text().replace("- [ ] **3", "- [x] **3"))
    applied = dreams.apply(memory).applied[0].change
    assert copy in senses("purge", "Pay", "--yes")["copies"]
    assert files_holding(home, "quokka") == []
    assert "quokka" not in journal_text(memory.vault)
    history.undo(memory, applied)
    assert (root / "wiki/Desks.md").exists()


@pytest.mark.parametrize("place", [PAY, "Diary/Pay.md", "Diary/Untitled.md", ".kept/Pay.md", None])
def test_a_hidden_or_deleted_note_is_purged_by_its_path(memory, home, root, dream, place):
    text = (root / PAY).read_text()
    (root / PAY).unlink()
    if place:
        write(root, place, text)
    write(root, "wiki/Pay (conflicted copy 2026-01-01).md", text + "More.")
    write(root, ".sync-conflicts/wiki/Pay (0a1b2c3).md", text)
    note(root, "questions/Sync conflict in Pay 1.md", "[Pay](../wiki/Pay.md): quokka", **ASKED_BY_SYNC)
    configure(exclude=["Diary/", *([PAY] if place == PAY else [])])
    assert senses("purge", place or PAY, "--yes")["was_gone"] == (place is None)
    assert files_holding(home, "quokka") == []
    assert "quokka" not in journal_text(memory.vault)


@pytest.mark.parametrize(("purged", "kept"), [("Old plan", "Plan"), ("Plan", "Old plan")])
def test_purge_keeps_the_history_of_another_note_that_had_the_same_name(memory, purged, kept):
    words = {"Old plan": "quokka", "Plan": "wombat"}
    creating.create(memory, "Plan", "fact", "The first", "quokka")
    library.move(memory, "Plan", "Old plan")
    creating.create(memory, "Plan", "fact", "The second", "wombat")
    library.append(memory, "wiki/Plan.md", "More.")
    before = senses("log", f"wiki/{kept}.md", "--diff")
    assert len(before["changes"]) == 2
    senses("purge", f"wiki/{purged}.md", "--yes")
    assert senses("log", f"wiki/{kept}.md", "--diff") == before
    assert words[purged] not in journal_text(memory.vault)
    assert senses("undo")["undid"] == [before["changes"][0]["id"]]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_the_journal_drops_a_typed_secret_and_says_that_the_change_stands(memory, root, encoding):
    clean = creating.create(memory, "Other", "fact", "Unrelated").change
    creating.create(memory, "Pay", "fact", "Wages", "The key is here.")
    (root / PAY).write_text((root / PAY).read_text().replace("here", TOKEN), encoding=encoding)
    appended = library.append(memory, "Pay", "Paid monthly.")
    removed = library.edit(memory, "Pay", "The key is in the safe.", expect=appended.version)
    for done in (appended, removed):
        assert "cannot be undone" in done.notices[0]
        with pytest.raises(SensesError, match="held a secret"):
            history.undo(memory, done.change)
    assert TOKEN not in journal_text(memory.vault).replace("\\x00", "")
    history.undo(memory, library.append(memory, "Pay", "Later.").change)
    history.undo(memory, clean)
    assert "in the safe" in (root / PAY).read_text(encoding=encoding)


def test_the_first_write_takes_the_secrets_out_of_a_journal_of_format_2(vault, root):
    texts = [b"one\n", f"one\n{TOKEN}\n".encode(), b"two\n", b"three\n"]
    changes = [journal.new_change("human:owner", "edit") for _ in texts[1:]]
    for number, change in enumerate(changes):
        journal.begin(vault, change, [Edit(PAY, *texts[number : number + 2])])
    with closing(sqlite3.connect(state.path(state.JOURNAL, vault))) as db:
        db.executescript("UPDATE changes SET state = 'done'; PRAGMA user_version = 2")
    write(root, PAY, "three\n")
    assert TOKEN.encode() in (root / state.path(state.JOURNAL, vault)).read_bytes()
    with open_memory() as memory:
        history.undo(memory)
        with pytest.raises(SensesError, match="held a secret"):
            history.undo(memory)
    assert (root / PAY).read_text() == "two\n"
    assert TOKEN not in journal_text(vault)


SIDES = st.sampled_from([None, b"one\n" * 9, b"two\n" * 9, f"one\n{TOKEN}\n".encode(), f"{TOKEN}\ntwo\n".encode()])


@given(st.lists(st.tuples(SIDES, SIDES).filter(any), max_size=6))
def test_masking_some_copies_leaves_the_others_whole(vault, steps):
    journal.erase(vault, [PAY])
    changes = [journal.new_change("human:owner", "edit") for _ in steps]
    for change, sides in zip(changes, steps, strict=True):
        journal.begin(vault, change, [Edit(PAY, *sides)])
        journal.settle(vault, change, "done")
    for change, sides in zip(changes, steps, strict=True):
        kept = [side and journal.without_secrets(side) for side in sides]
        assert journal.edits(vault, change.id) == [Edit(PAY, *kept)]
        assert (change in journal.masked(vault)) == (TOKEN in repr(sides))
    assert TOKEN not in journal_text(vault)
