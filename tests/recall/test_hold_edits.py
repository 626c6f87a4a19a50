"""An edit that would break a constraint is held, until the model has seen why and makes it again."""

import json
import os
import time
from pathlib import Path

import pytest

from senses.hooks import conversation
from senses.vault import state
from support import configure, repository, senses, senses_json, write
from support.hooks import Chat, no_scan, skill_folder, tool_call
from support.rules import named, rule

POOL = "pool = ThreadPoolExecutor()\n"
WENT_AHEAD = {"systemMessage": "Claude went ahead despite the rule wiki/Pools.md"}


@pytest.fixture
def pools(chat, root):
    write(chat.folder, "jobs.py", "import os\n\n# ThreadPoolExecutor is not for us\ncheck_access(user)\n")
    file = rule(
        root, "Pools", description="No pools.", when_added=["ThreadPoolExecutor"], when_removed=["check_access"]
    )
    chat.start()
    return file


def writing(chat, name="new.py", text=POOL, response=""):
    return tool_call("Write", response, file_path=str(chat.folder / name), content=text)


def why_held(chat, call, **fields):
    """The reason, or None if the call may run."""
    chat.hook("PreToolUse", "hold", tool_name=call["tool_name"], tool_input=call["tool_input"], **fields)
    return chat.last.get("hookSpecificOutput", {}).get("permissionDecisionReason")


def go_ahead(chat, call, **fields):
    assert why_held(chat, call, **fields)
    chat.step({**call, "tool_response": "PreToolUse:Write hook error"}, **fields)
    assert chat.last == {}
    assert not why_held(chat, call, **fields)
    chat.step(call, **fields)


def edit(old, new, **more):
    return {"old_string": old, "new_string": new, **more}


@pytest.mark.parametrize(
    ("tool", "arguments", "place"),
    [
        ("Write", {"file_path": "a/b/新しい.py", "content": POOL}, "a/b/新しい.py:1 adds `ThreadPoolExecutor`"),
        ("Write", {"file_path": "jobs.py", "content": "import os\n"}, "jobs.py:4 removes `check_access`"),
        ("Edit", {"file_path": "jobs.py", **edit("import os\n", "import os\n" + POOL)}, "jobs.py:2 adds"),
        ("Edit", {"file_path": "jobs.py", **edit("# ", "")}, "jobs.py:3 adds"),
        ("Edit", {"file_path": "jobs.py", **edit("(user)", "(None)")}, "removes"),
        ("Edit", {"file_path": "jobs.py", **edit("import  os", POOL)}, "adds"),
        (
            "MultiEdit",
            {"file_path": "jobs.py", "edits": [edit("os", "Pool"), edit("t Pool", "t ThreadPoolExecutor")]},
            ":1 adds",
        ),
        ("Bash", {"command": f"mkdir a; cat > a/new.py <<'EOF'\n{POOL}EOF"}, "a/new.py:1 adds"),
        ("Bash", {"command": "cat > big.py <<EOF\n" + "line = 1\n" * 25_000 + f"{POOL}EOF"}, "big.py:25001 adds"),
        ("Bash", {"command": "echo 'ThreadPoolExecutor()' >> jobs.py"}, "jobs.py:5 adds"),
        ("Edit", {"file_path": "jobs.py", **edit("not for us", "still no ThreadPoolExecutor")}, None),
        ("Write", {"file_path": "README.md", "content": POOL}, None),
        ("Write", {"file_path": "../elsewhere.py", "content": POOL}, None),
        ("Write", {"file_path": "new.py", "content": "ThreadPoolExecutor()  # senses-allow: a script\n"}, None),
        ("Bash", {"command": f"python - <<'EOF' >/dev/null\n{POOL}EOF"}, None),
        ("Edit", {"file_path": None, "old_string": 1}, None),
    ],
)
def test_an_edit_is_judged_by_the_file_as_it_would_be(chat, pools, tool, arguments, place):
    reason = why_held(chat, tool_call(tool, **arguments))
    if place:
        assert "wiki/Pools.md: No pools." in reason and place in reason and "senses-allow" not in reason
    else:
        assert reason is None


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp932"])
def test_a_file_is_read_as_it_was_saved(chat, pools, encoding):
    text = "# 権限を確かめてから、処理を続けること。\r\nx = 1\r\ncheck_access(user)\r\n"
    (chat.folder / "old.py").write_bytes(text.encode(encoding))
    assert not why_held(chat, tool_call("Edit", file_path="old.py", **edit("1\ncheck", "2\ncheck")))
    assert "old.py:3" in why_held(chat, tool_call("Edit", file_path="old.py", **edit("1\ncheck", "1\n# check")))


def test_of_a_notebook_only_code_cells_count(chat, pools):
    cells = [{"id": "a", "cell_type": "code", "source": ["check_access(u)"]}, {"cell_type": "markdown", "source": []}]
    write(chat.folder, "n.ipynb", json.dumps({"cells": cells}, indent=1))

    def change(**arguments):
        return why_held(chat, tool_call("NotebookEdit", notebook_path=str(chat.folder / "n.ipynb"), **arguments))

    assert not change(cell_id="cell-1", new_source=POOL)
    assert not change(cell_id="a", new_source="x = 1", edit_mode="insert", cell_type="code")
    assert "adds" in change(cell_id="a", new_source=POOL, edit_mode="insert", cell_type="code")
    assert "removes" in change(cell_id="a", new_source="", edit_mode="delete")


def test_a_pass_is_for_that_rule_and_file_in_the_whole_conversation(chat, pools, root):
    assert why_held(chat, writing(chat)) and why_held(chat, writing(chat), agent_id="sub")
    go_ahead(chat, writing(chat))
    assert chat.last == WENT_AHEAD
    another_line = writing(chat, text="ThreadPoolExecutor(2)\n")
    chat.start("compact")
    assert not why_held(chat, another_line) and not why_held(chat, another_line, agent_id="sub")
    assert why_held(chat, writing(chat, "other.py"))
    assert why_held(Chat(chat.folder, "second"), writing(chat))
    rule(root, "Pools", description="No pools, really.", when_added=["ThreadPoolExecutor"])
    senses("index")
    assert "really" in why_held(chat, writing(chat))


def test_being_held_is_no_pass_and_nor_is_a_retry_that_never_ran(chat, pools):
    assert why_held(chat, writing(chat), prompt_id="p")
    chat.step(prompt_id="p")
    assert not why_held(chat, writing(chat), prompt_id="p")
    chat.step(writing(chat, response="The user doesn't want to proceed"), prompt_id="p")
    chat.step(writing(chat, text="x = 1\n"), prompt_id="p")
    assert chat.last == {}
    assert why_held(chat, writing(chat, text="ThreadPoolExecutor(2)\n"), prompt_id="p")


def test_a_hold_of_forty_steps_ago_is_made_again(chat, pools, vault):
    assert why_held(chat, writing(chat))
    chat.take_steps(39)
    assert not why_held(chat, writing(chat))
    chat.step()
    assert why_held(chat, writing(chat))


def test_a_command_and_its_here_document_are_held_together(chat, pools, root):
    rule(root, "Deploys", commands=["make deploy"])
    senses("index")
    call = tool_call("Bash", command=f"cat > a.py <<E && make deploy\n{POOL}E")
    assert named(why_held(chat, call)) == ["Deploys", "Pools"]
    chat.step()
    assert not why_held(chat, call)


@pytest.mark.parametrize("is_switched_off", [False, True])
def test_what_holds_nothing_is_told_once_the_edit_has_run(chat, root, is_switched_off):
    configure(hold_edits=not is_switched_off)
    rule(root, "Pools", type="constraint" if is_switched_off else "decision", when_added=["ThreadPoolExecutor"])
    chat.start()
    assert not why_held(chat, writing(chat))
    assert chat.step(writing(chat, response="<tool_use_error>Read it first")) == ""
    for expected in (True, False):
        assert not why_held(chat, writing(chat))
        assert ("new.py:1 adds `ThreadPoolExecutor`" in chat.step(writing(chat))) == expected


def test_a_hold_gives_the_rules_labels_and_counts_the_places_it_has_no_room_for(chat, root):
    rule(root, "Pools", status="draft", when_added=["ThreadPoolExecutor"])
    chat.start()
    reason = why_held(chat, writing(chat, text=POOL * 3000))
    assert "wiki/Pools.md [draft]" in reason and "and 2,992 more" in reason.replace("2992", "2,992")


def test_rules_that_a_hold_has_no_room_for_follow_it(chat, root):
    for number in range(14):
        rule(root, f"R{number}", description="Never do it. " * 22, when_added=["ThreadPoolExecutor"])
    chat.start()
    reason = why_held(chat, writing(chat))
    assert "And 3 more" in reason
    assert len({*named(reason), *named(chat.step()), *named(chat.step())}) == 14


def test_no_code_is_kept(chat, pools, root, vault):
    rule(root, "Told", type="decision", when_added=["Executor2"])
    senses("index")
    go_ahead(chat, writing(chat, text="zanzibar = ThreadPoolExecutor()\n"))
    why_held(chat, writing(chat, text="zanzibar = Executor2()\n"))
    assert not [file for file in Path(vault.state).rglob("*") if file.is_file() and b"zanzibar" in file.read_bytes()]


def test_python_starts_before_an_edit_only_where_a_rule_may_apply(chat, pools, root, home):
    shim = skill_folder() / "hooks/hook.sh"
    shim.write_text(shim.read_text().replace('"$python" -I', f'touch {home}/started; "$python" -I'))
    other = Chat(repository(home / "その 他", "https://example.com/acme/other.git", {"a.py": ""}), "second")
    other.start()

    def starts(call):
        (home / "started").unlink(missing_ok=True)
        why_held(other, call)
        return (home / "started").exists()

    assert not starts(writing(other, "deep/new/file.py", POOL * 20_000))
    inner = repository(other.folder / "vendor", "https://example.com/acme/api.git", {"a.py": ""})
    (other.folder / "link").symlink_to(chat.folder)
    upwards = os.path.relpath(chat.folder / "b.py", other.folder)
    for name in (inner / "a.py", "link/a.py", chat.folder / "a.py", upwards):
        assert why_held(other, writing(other, name)), name

    rule(root, "Unrelated", covers=["x.py"])
    senses("index")
    assert [starts(writing(other)), starts(writing(other))] == [True, False]
    options = ("--type", "constraint", "--description", "Never.", "--set", "when_added=[ThreadPoolExecutor]")
    senses("create", "No pools here either", *options, cwd=other.folder)
    assert why_held(other, writing(other))


def test_with_no_server_a_prompt_has_a_typed_rule_indexed_and_the_hold_waits_for_that(chat, root, vault):
    senses("index")
    chat.start()
    rule(root, "Typed", when_added=["ThreadPoolExecutor"])
    long_ago = time.time() - 100
    state.save(state.CONVERSATIONS, {"began_at": long_ago}, vault, conversation.file_key(chat.session))
    with no_scan():
        os.utime(state.path(state.CATCH_UP_LOCK, vault), (long_ago, long_ago))
        chat.prompt()
    assert why_held(chat, writing(chat))


def test_a_rule_that_three_conversations_pass_is_asked_about_once(chat, pools, home):
    question = "despite wiki/Pools.md in 3 conversations"
    for session in ("a", "b", "c"):
        assert question not in Chat(chat.folder, session).start()
        go_ahead(Chat(chat.folder, session), writing(chat))
    assert why_held(chat, writing(chat))
    figures = senses_json("kpi")["figures"]
    assert (figures["holds"], figures["holds_changed_work"], figures["holds_passed"]) == (4, 1, 3)
    other = repository(home / "other", "https://example.com/acme/other.git", {"a.py": ""})
    assert "Pools" not in Chat(other, "d").start()
    assert question not in Chat(chat.folder, "e", CLAUDE_CODE_SESSION_ATTENDED="0").start()
    assert question in Chat(chat.folder, "f").start()
    assert question not in Chat(chat.folder, "g").start()
