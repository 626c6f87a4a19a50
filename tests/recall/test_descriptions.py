"""What a hook says of a rule follows the note's body, whoever changed it."""

import itertools
import shutil

import pytest
from hypothesis import given
from hypothesis import strategies as st

from senses.notes import descriptions
from support import note, senses, senses_json, write
from support.hooks import Chat
from support.notes import meta
from support.rules import named, rule

PATH = "wiki/Rounding.md"
OLD = "Totals round half up."
sessions = itertools.count()


def create(project, body="We round half up, as finance asked.\n\nSee the March audit.", description=OLD):
    routes = ("--set", "covers=[app.py]", "--set", "commands=[make invoices]")
    senses("create", "Rounding", "--type", "constraint", "--description", description, *routes, stdin=body, cwd=project)


def reword(file, old="We round half up", new="We round half to even"):
    assert old in file.read_text()
    file.write_text(file.read_text().replace(old, new))


def pointer(project):
    senses("index")
    return Chat(project, f"session-{next(sessions)}").read("app.py").splitlines()[-1].partition(": ")[2]


def test_an_edit_is_made_in_the_description_too(chat, root, project):
    create(project)
    senses("edit", "Rounding", "--old", "half up", "--new", "half to even")
    assert pointer(project) == "Totals round half to even."


@pytest.mark.parametrize(
    ("description", "old", "new", "expected"),
    [
        ("Retry 3 times in 30 s.", "3", "5", "Retry 5 times in 30 s."),
        ("Wait 3.5 s.", "3", "5", None),
        ("Retry 3 times, 3 s apart.", "3", "5", None),
        ("Round half up, always.", "round half up.", "round down.", "round down, always."),
        ("端数は切り上げる。", "切り上げ", "切り捨て", "端数は切り捨てる。"),
        ("再試行は3回まで。", "3", "5", "再試行は5回まで。"),
        ("Use C:/tmp.", "C:/tmp", r"C:\1", r"Use C:\1."),
        ("Round up.", "Round up.", "Round up.\n\nMore.", None),
        ("Round up", "Round up", "", None),
    ],
)
def test_a_replacement_is_followed_only_where_it_is_certain(description, old, new, expected):
    assert descriptions.with_replacement(description, old, new) == expected


@given(st.text(), st.text(), st.text())
def test_a_followed_description_is_one_line(description, old, new):
    followed = descriptions.with_replacement(description, old, new)
    assert followed is None or len(followed.splitlines()) == 1


def test_an_edit_in_other_words_is_told_and_asks_for_a_description(chat, root, project):
    create(project)
    written = senses_json("edit", "Rounding", "--old", "We round half up", "--new", "We truncate")
    assert "earlier body" in written["notices"][0]
    assert pointer(project).startswith("We truncate, as finance asked.")


def test_writes_that_do_not_reword_the_rule_leave_its_pointer_alone(chat, root, project):
    create(project)
    note(root, "wiki/Other.md", "Text.\n")
    write(root, "raw/audit.md", "Audit.\n")
    senses("edit", "Rounding", "--old", "March", "--new", "April")
    senses("append", "Rounding", "--source", "raw/audit.md", stdin="More in [[Other]].")
    note(root, "wiki/Third.md", "Text.\n")
    senses("link", "Rounding", "Third")
    senses("move", "Other", "qa/Renamed")
    senses("move", "Third", "qa/Fourth")
    assert pointer(project) == OLD


def test_a_reworded_body_is_in_the_pointer_the_hold_and_the_opening(chat, root, project):
    create(project)
    reword(root / PATH)
    new = "We round half to even, as finance asked."
    assert new in chat.start()
    assert chat.before("Bash", command="make invoices") == "deny"
    assert new in chat.last["hookSpecificOutput"]["permissionDecisionReason"]
    assert pointer(project) == f"{new} (Edited after it was described as: {OLD})"


def test_another_device_knows_from_the_note_alone(chat, home, root, project):
    create(project)
    reword(root / PATH)
    shutil.rmtree(home / ".local/state/senses")
    assert "half to even" in pointer(project)


@pytest.mark.parametrize("typed", [True, False])
@pytest.mark.parametrize("ending", ["confirm", "set", "editor"])
def test_it_lasts_until_the_description_is_rewritten_or_confirmed(chat, root, project, typed, ending):
    if typed:
        rule(root, "Rounding", "- We round half up\n", description=OLD, covers=["app.py"])
    else:
        create(project)
    assert pointer(project) == OLD
    reword(root / PATH)
    senses("index", "--rebuild")
    assert pointer(project).startswith("We round half to even")
    senses("append", "Rounding", stdin="Unrelated.")
    senses("set", "Rounding", "importance=0.9")
    assert "half to even" in pointer(project)

    if ending == "confirm":
        senses("confirm", "Rounding", cwd=project)
    elif ending == "set":
        senses("set", "Rounding", "description=Use banker's rounding.")
    else:
        reword(root / PATH, OLD, "Use banker's rounding.")
    assert pointer(project) == (OLD if ending == "confirm" else "Use banker's rounding.")
    reword(root / PATH, "half to even", "towards zero")
    assert "towards zero" in pointer(project)


def test_a_note_from_before_digests_is_compared_with_the_journal(chat, root, project, monkeypatch):
    from senses.ops import creating, stamping
    from senses.ops.memory import open_memory
    from senses.vault import described

    with monkeypatch.context() as earlier, open_memory(folder=str(project)) as memory:
        earlier.setattr(stamping, "stamp_description", lambda *_: None)
        earlier.setattr(described, "is_outdated", lambda *_: False)
        creating.create(memory, "Rounding", "constraint", OLD, "We round half up.", keys={"covers": ["app.py"]})
    assert descriptions.KEY not in meta(root, PATH)
    reword(root / PATH)
    assert pointer(project).startswith("We round half to even.")


def test_other_newlines_and_wrapping_are_no_rewording(chat, root, project):
    create(project)
    file = root / PATH
    file.write_bytes(b"\xef\xbb\xbf" + file.read_bytes().replace(b"up, as", b"up,\nas").replace(b"\n", b"\r\n"))
    assert pointer(project) == OLD


def test_notes_that_share_a_description_are_told_apart_even_once_renamed(chat, root, project):
    def edited():
        senses("index", "--rebuild")
        told = Chat(project, f"session-{next(sessions)}").read("app.py")
        assert len(named(told)) == 2
        return named("\n".join(line for line in told.splitlines() if "Edited after" in line))

    rule(root, "Rounding", "We round half up.\n", description=OLD, covers=["app.py"])
    rule(root, "Tax", "Tax is rounded on the total.\n", description=OLD, covers=["app.py"])
    assert edited() == []
    reword(root / PATH)
    assert edited() == ["Rounding"]
    (root / "wiki/Tax.md").rename(root / "wiki/VAT.md")
    assert edited() == ["Rounding"]
    (root / PATH).rename(root / "wiki/Totals.md")
    assert edited() == ["Totals"]
