"""A constraint holds its command once. Nothing else ever does."""

import json
import shutil
from pathlib import Path

import pytest

from senses.index import database
from support import configure, senses, write
from support.hooks import Chat, skill_folder, swallowed, tool_call
from support.rules import named, rule

UPLOAD = "make && twine upload dist/*"


@pytest.fixture
def release(broken_chat, root):
    rule(root, "Releases", description="Only CI uploads releases.", commands=["twine upload"])
    broken_chat.start()


def test_the_first_try_is_held_with_the_rule_and_the_second_runs(chat, release):
    assert chat.before("Bash", command="twine check dist/*") is None
    assert chat.before("Bash", command=UPLOAD) == "deny"
    assert "Only CI uploads releases." in chat.last["hookSpecificOutput"]["permissionDecisionReason"]
    assert chat.before("Bash", command=UPLOAD) == "deny"
    chat.step()
    assert chat.before("Bash", command=UPLOAD) is None
    assert chat.step(tool_call("Bash", command=UPLOAD)) == ""
    assert chat.last == {"systemMessage": "Claude went ahead despite the rule wiki/Releases.md"}
    chat.start("compact")
    assert chat.before("Bash", command=UPLOAD) == "deny"
    assert Chat(chat.folder, "second").before("Bash", command=UPLOAD) == "deny"


def test_many_constraints_hold_a_line_once_together(chat, root):
    for number in range(5):
        rule(root, f"R{number}", commands=["git push"])
    chat.start()
    assert chat.before("Bash", command="git -C . push") == "deny"
    assert len(named(chat.last["hookSpecificOutput"]["permissionDecisionReason"])) == 5
    chat.step()
    assert chat.before("Bash", command="git -C . push") is None
    assert chat.step(tool_call("Bash", command="git -C . push")) == ""


def test_constraints_that_a_hold_has_no_room_for_are_counted(chat, root):
    for number in range(14):
        rule(root, f"R{number}", description="Never do it. " * 30, commands=["git push"])
    chat.start()
    assert chat.before("Bash", command="git push") == "deny"
    reason = chat.last["hookSpecificOutput"]["permissionDecisionReason"]
    assert len(named(reason)) == 9 and "And 5 more" in reason


def go_ahead(chat, line):
    assert chat.before("Bash", command=line) == "deny"
    chat.step()
    assert chat.before("Bash", command=line) is None
    chat.step(tool_call("Bash", command=line))


def test_a_pass_is_for_that_line_but_its_message_and_three_end_the_holds(chat, root):
    rule(root, "Hooks", commands=["git commit --no-verify"])
    chat.start()
    go_ahead(chat, "git commit --no-verify -m one")
    assert chat.before("Bash", command="git  commit --no-verify -m 'and two'") is None
    go_ahead(chat, "git commit --no-verify --amend")
    go_ahead(chat, "git commit -n")
    assert chat.before("Bash", command="git commit -an") is None


def test_a_rewind_takes_back_the_holds_and_tellings_of_the_prompts_that_it_drops(chat, release, root):
    def prompt(name, parent):
        chat.transcript.parent.mkdir(parents=True, exist_ok=True)
        with chat.transcript.open("a") as transcript:
            transcript.write(json.dumps({"uuid": f"u-{name}", "parentUuid": parent, "promptId": name}) + "\n")

    def is_held_and_told(name):
        chat.hook("PreToolUse", "hold", tool_name="Bash", tool_input={"command": UPLOAD}, prompt_id=name)
        return [bool(chat.last), bool(chat.read("a.py", prompt_id=name))]

    rule(root, "File", covers=["a.py"])
    write(chat.folder, "a.py", "")
    senses("index")
    prompt("first", None)
    prompt("second", "u-first")
    assert is_held_and_told("second") == [True, True]
    prompt("third", "u-second")
    assert is_held_and_told("third") == [False, False]
    prompt("instead", "u-first")
    assert is_held_and_told("instead") == [True, True]

    for name, parent, expected in [("next", "u-instead", []), ("again", "u-first", ["File"])]:
        assert chat.hook("UserPromptSubmit", prompt="change @a.py", prompt_id=name) == ""
        prompt(name, parent)
        assert named(chat.step(prompt_id=name)) == expected


def test_a_note_is_told_again_when_it_changes_and_once_at_an_edit_forty_steps_on(chat, root):
    rule(root, "File", covers=["a.py"])
    chat.start()
    editing = tool_call("Edit", file_path=str(chat.folder / "a.py"))
    assert named(chat.read("a.py")) == ["File"]
    chat.take_steps(30)
    assert chat.step(editing) == ""
    chat.take_steps(10)
    assert chat.read("a.py") == ""
    assert named(chat.step(editing)) == ["File"]
    chat.take_steps(50)
    assert chat.step(editing) == ""
    rule(root, "File", description="Reworded.", covers=["a.py"])
    senses("index")
    assert "Reworded." in chat.read("a.py")


def test_of_sixty_covered_files_it_says_how_many_notes_are_left(chat, root):
    for number in range(60):
        rule(root, f"R{number}", covers=[f"f{number}.py"])
        write(chat.folder, f"f{number}.py", "")
    chat.start()
    said = chat.step(tool_call("Bash", command="cat f*.py"))
    assert len(named(said)) == 3 and "And 57 more" in said
    assert "And 54 more" in chat.step()


def test_other_notes_and_other_projects_hold_nothing(chat, root):
    rule(root, "How", type="how-to", commands=["twine upload"])
    rule(root, "Theirs", commands=["twine upload"], project="example.com/other/shop")
    rule(root, "Old", commands=["twine upload"], status="deprecated")
    chat.start()
    assert chat.before("Bash", command=UPLOAD) is None
    assert named(chat.step(tool_call("Bash", command=UPLOAD))) == ["How"]


def test_switched_off_the_rule_comes_with_the_result(chat, release):
    configure(hold_commands=False)
    assert chat.before("Bash", command=UPLOAD) is None
    assert named(chat.step(tool_call("Bash", command=UPLOAD))) == ["Releases"]


def test_a_constraint_holds_as_soon_as_it_is_written(chat):
    chat.start()
    options = ("--type", "constraint", "--description", "Never.", "--set", "commands=[terraform destroy]")
    senses("create", "No destroy", *options, cwd=chat.folder)
    assert chat.before("Bash", command="terraform destroy") == "deny"


def test_a_hold_that_cannot_be_saved_is_not_made(broken_chat, release, vault):
    shutil.rmtree(Path(vault.state, "conversations"))
    write(vault.state, "conversations", "not a folder")
    assert broken_chat.before("Bash", command=UPLOAD) is None
    assert swallowed()


def test_a_damaged_index_or_bad_settings_hold_nothing(broken_chat, release, vault, home):
    write(home, ".config/senses/config.yaml", "[")
    assert broken_chat.before("Bash", command=UPLOAD) is None
    configure()
    Path(database.location(vault)).write_bytes(b"damaged" * 1000)
    assert broken_chat.before("Bash", command=UPLOAD) is None


def test_an_ordinary_line_starts_no_python(chat, release, home):
    chat.bash("touch first")  # The turn's first that may write needs a snapshot.
    shim = skill_folder() / "hooks/hook.sh"
    shim.write_text(shim.read_text().replace('"$python" -I', f'touch {home}/started; "$python" -I'))
    chat.before("Bash", command="git status && pytest -q")
    assert not (home / "started").exists()
    chat.before("Bash", command="echo twine upload")
    assert (home / "started").exists() and chat.last == {}


def test_a_commands_text_stays_text_in_the_shell(chat, root, home):
    rule(root, "Odd", commands=[f"$(touch {home}/ran) `touch {home}/ran` ;[", "配備 本番"])
    chat.start()
    assert chat.before("Bash", command="配備 本番") == "deny"
    assert not (home / "ran").exists()
