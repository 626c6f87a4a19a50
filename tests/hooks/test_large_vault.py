"""The opening of a large vault does not wait for a look at every file, and still tells nothing that is out of date."""

import shutil
from pathlib import Path

import pytest

from senses.index.database import LARGE
from support import configure, note, senses, write
from support.hooks import Chat, no_scan, wait_for_catch_up


def rule(root, name, description, **keys):
    return note(root, f"wiki/{name}.md", description, type="constraint", description=description, **keys)


@pytest.fixture
def large(chat, root):
    for number in range(LARGE + 1):
        write(root, f"attachments/{number}.png", b"")
    for name in ("Reworded", "Removed", "Hidden", "Kept"):
        rule(root, name, f"The first wording of {name}.")
    senses("index")
    return root


def test_each_note_that_is_given_is_checked_and_the_first_prompt_adds_what_was_missed(chat, large):
    rule(large, "Reworded", "The second wording.")
    rule(large, "New", "Typed between conversations.")
    (large / "wiki/Removed.md").unlink()
    (large / "Diary").mkdir()
    (large / "wiki/Hidden.md").rename(large / "Diary/Hidden.md")
    configure(exclude=["Diary/"])
    with no_scan():
        opening = chat.start()
    assert "The second wording." in opening and "wording of Kept" in opening
    assert not [word for word in ("of Reworded", "Removed", "Hidden", "Typed between") if word in opening]

    added = chat.prompt()
    assert "Typed between conversations." in added and "wording" not in added and "Hidden" not in added
    assert chat.prompt() == ""


def test_a_small_vaults_first_opening_leaves_no_scan_behind(chat, root, vault):
    rule(root, "First", "Typed before any conversation.")
    with no_scan():
        assert "Typed before any conversation." in chat.start()
        assert not list(Path(vault.state).glob("scans-due/*"))


def test_the_first_prompt_is_silent_if_nothing_was_missed(chat, large):
    chat.start()
    assert chat.prompt() == ""


def test_a_scan_that_outlasts_the_first_prompt_is_told_at_the_next(chat, large):
    rule(large, "New", "Typed between conversations.")
    with no_scan():
        chat.start()
        assert chat.prompt() == ""
    assert "Typed between conversations." in chat.prompt()


@pytest.mark.parametrize("tool", ["Bash", "Write"])
def test_a_hold_waits_for_the_scan(chat, large, tool):
    rule(large, "New", "Never publish or eval.", commands=["twine upload"], when_added=["eval"])
    with no_scan():
        chat.start()
    edit = {"file_path": str(chat.folder / "a.py"), "content": "eval(text)\n"}
    chat.before(tool, **({"command": "twine upload dist/*"} if tool == "Bash" else edit))
    assert "Never publish or eval." in chat.last["hookSpecificOutput"]["permissionDecisionReason"]


def test_an_unattended_run_opens_with_everything(chat, large):
    rule(large, "New", "Typed between conversations.")
    assert "Typed between conversations." in Chat(chat.folder, CLAUDE_CODE_SESSION_ATTENDED="0").start()


def test_a_question_that_was_reworded_is_not_asked_as_it_was(chat, large):
    note(large, "questions/Port.md", type="question", title="Is the port 80?")
    senses("index")
    note(large, "questions/Port.md", type="question", title="Is the port 8080?")
    with no_scan():
        assert "Is the port 80?" not in chat.start()


@pytest.mark.slow
def test_the_counts_of_folders_catch_up_and_name_none_that_is_gone(chat, large):
    for number in range(LARGE):
        write(large, f"raw/{number}.md", "")
    note(large, "qa/Why.md", "Because.")
    senses("index")
    assert "qa/ 1" in chat.start()
    wait_for_catch_up()
    shutil.rmtree(large / "qa")
    rule(large, "Fifth", "One more.")
    with no_scan():
        assert "qa/" not in chat.start()
    senses("index")
    chat.start()
    wait_for_catch_up()
    assert "wiki/ 5" in chat.start()
