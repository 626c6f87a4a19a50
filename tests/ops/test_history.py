import os
import time

import pytest

import senses as library
from senses.errors import Conflict, NotFound, SensesError
from senses.ops import catalog, creating, history, reading, searching
from senses.ops.memory import open_memory
from senses.upkeep import pages
from support import configure, note
from support.notes import body, files_holding, notes_in


def test_the_log_says_who_why_and_what(memory, root):
    creating.create(memory, "A", "note", "d", "old\n")
    change = library.edit(memory, "A", "new", old="old", reason="it | changed").change
    latest, first = history.log(memory, diff=True).changes
    assert (latest.id, latest.actor, latest.reason, first.op) == (change, "claude-code/test", "it | changed", "create")
    assert "-(lines that are not in the note now: 1)\n+new" in latest.diff
    with open_memory() as person:
        assert "-old\n+new" in history.log(person, diff=True).changes[0].diff
    assert history.log(memory, change).changes[0].op == "edit"
    pages.regenerate(memory)
    assert "**Rewrote** [A](wiki/A.md): d (why: it \\| changed)" in (root / "log.md").read_text()


def test_undo_goes_further_back_each_time_and_an_undo_can_be_undone(memory, root):
    creating.create(memory, "A", "note", "d", "one")
    library.append(memory, "A", "two")
    history.undo(memory)
    assert body(root, "wiki/A.md") == "one\n"
    last = history.undo(memory)
    assert notes_in(root) == {}
    with pytest.raises(NotFound, match="no change left"):
        history.undo(memory)
    history.undo(memory, last.change)
    assert body(root, "wiki/A.md") == "one\n"


def test_any_change_can_be_undone_unless_its_file_has_moved_on(memory, root):
    first = creating.create(memory, "A", "note", "d").change
    second = creating.create(memory, "B", "note", "d").change
    history.undo(memory, first)
    with pytest.raises(SensesError, match="undone already"):
        history.undo(memory, first)
    (root / "wiki/B.md").write_text("edited since")
    with pytest.raises(Conflict):
        history.undo(memory, second)
    assert notes_in(root) == {"wiki/B.md": b"edited since"}


def test_all_changes_of_a_run_are_undone_together(memory, root):
    with open_memory(actor="claude-code/haiku", run="run-1") as job:
        creating.create(job, "A", "note", "d")
        library.append(job, "A", "more")
    creating.create(memory, "Mine", "note", "d")
    assert len(history.undo(memory, "run-1").undid) == 2
    assert list(notes_in(root)) == ["wiki/Mine.md"]


def test_a_model_cannot_change_instructions_by_undo(memory, root):
    note(root, "instructions.md")
    with open_memory() as person:
        change = library.append(person, "instructions.md", "Never deploy on Friday.").change
    with pytest.raises(SensesError, match="only the person"):
        history.undo(memory, change)


@pytest.mark.parametrize("published", [False, True])
def test_a_note_renamed_in_an_editor_keeps_its_counts_and_history(memory, root, published):
    creating.create(memory, "A", "note", "d", "text")
    reading.read(memory, "A")
    library.move(memory, "A", "B")
    pages.regenerate(memory)
    (root / "wiki/B.md").rename(root / "wiki/C.md")
    memory.refresh()
    if published:
        pages.regenerate(memory)
    assert [(each.path, each.reads) for each in catalog.catalog(memory).notes] == [("wiki/C.md", 1)]
    assert [change.op for change in history.log(memory, "C").changes] == ["rename", "move", "create"]


def test_purge_leaves_no_copy_under_any_name(memory, home, root):
    creating.create(memory, "Zebrafish", "note", "about quokka", "axolotl", reason="narwhal")
    reading.read(memory, "Zebrafish")
    library.append(memory, "Zebrafish", "pangolin")
    library.move(memory, "Zebrafish", "Capybara")
    creating.create(memory, "Kept", "note", "d")
    pages.regenerate(memory)
    library.purge(memory, "Capybara")
    pages.regenerate(memory)
    for word in ("ebrafish", "quokka", "axolotl", "narwhal", "pangolin", "apybara"):
        assert files_holding(home, word) == []
    assert not searching.search(memory, "axolotl").results
    assert history.undo(memory).path == "wiki/Kept.md"


def test_forgetting_is_proposed_by_the_rule_and_counted_from_adoption(root, monkeypatch):
    for path, keys in {"wiki/idle": {}, "wiki/pinned": {"pinned": True}, "wiki/read": {}, "Mine/own": {}}.items():
        os.utime(note(root, f"{path}.md", **keys), (0, 0))
    with open_memory() as memory:
        pages.regenerate(memory)
        for _ in range(3):
            reading.read(memory, "wiki/read.md")
        assert catalog.forgotten(memory).notes == []
        later = time.time() + 181 * 86400
        monkeypatch.setattr(time, "time", lambda: later)
        assert [each.path for each in catalog.forgotten(memory).notes] == ["wiki/idle.md"]
        reading.read(memory, "idle")
        assert catalog.forgotten(memory).notes == []


def test_an_excluded_note_is_hidden_from_every_route(root):
    with open_memory() as memory:
        change = creating.create(memory, "Diary", "note", "feelings", "[[Open]] feelings", folder="wiki/private").change
        creating.create(memory, "Open", "note", "d", "[[Diary]]")
        pages.regenerate(memory)
    configure(exclude=["private/"])
    (root / "wiki/alias.md").symlink_to(root / "wiki/private/Diary.md")
    with open_memory() as memory:
        for name in (
            "Diary",
            "wiki/private/Diary.md",
            "wiki/PRIVATE/diary",
            "wiki/alias.md",
            f"{root}/wiki/private/Diary.md",
        ):
            with pytest.raises(NotFound):
                reading.read(memory, name)
        with pytest.raises(SensesError):
            history.undo(memory, change)
        pages.regenerate(memory)
        shown = [searching.search(memory, "feelings"), catalog.catalog(memory), history.log(memory, diff=True)]
        shown += [reading.links(memory, "Open"), *((root / name).read_text() for name in ("index.md", "log.md"))]
    assert "private" not in str(shown)
    assert "feelings" not in str(shown)


def test_purging_a_summary_erases_the_full_text_too(memory, root, home):
    creating.create(memory, "Burrow", "concept", "d", "wombat")
    path = library.archive(memory, "Burrow", summary="short").path
    assert library.purge(memory, path).original == "archive/wiki/Burrow (original).md"
    assert not files_holding(home, "wombat")


def test_our_own_moves_are_not_also_logged_as_an_editors(memory):
    creating.create(memory, "Billing", "concept", "d", "text")
    library.archive(memory, "Billing", summary="old")
    library.restore(memory, "Billing")
    assert [change.op for change in history.log(memory).changes] == ["restore", "archive", "create"]


def test_an_empty_id_undoes_nothing(memory):
    creating.create(memory, "Billing", "concept", "d", "text")
    with pytest.raises(SensesError, match="no change"):
        history.undo(memory, "")
