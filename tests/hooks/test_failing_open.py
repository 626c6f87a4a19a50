import json
import os
import re
import shutil
import sqlite3
import subprocess
import sys
from pathlib import Path

import pytest

from senses.errors import SensesError
from senses.index import database
from senses.vault import callers, errorlog, lock
from support import configure, contents, git, note, write
from support.hooks import Chat, run_hook, skill_folder, swallowed, tool_call, wait_for_catch_up

EVENTS = ("SessionStart", "SubagentStart", "UserPromptSubmit", "Stop", "PreToolUse")
ASKED = "Can you check on the Zephyrine importer?"


def speakers(chat):
    """Which hooks answer, when each has something to say."""
    said = [chat.start(), chat.hook("SubagentStart"), chat.prompt("recall: importer")]
    chat.write(f"{chat.session}.py")
    said += [chat.stop(), chat.guard("mcp__plugin_senses_vault__search")]
    return [event for event, text in zip(EVENTS, said, strict=True) if text]


@pytest.fixture(autouse=True)
def importer(root):
    note(root, "wiki/Zephyrine importer.md", "It batches rows by tenant.\n")


def test_a_healthy_run_speaks_and_leaves_nothing_in_the_repository(chat, project):
    assert speakers(chat) == list(EVENTS)
    assert git(project, "status", "--porcelain", "--ignored") == "?? first.py"


@pytest.mark.parametrize("stdin", [b"", b"not json", b"[1]", b"\xff\xfe\0", b"[" * 100_000], ids=lambda data: data[:8])
def test_bad_input(broken_chat, stdin):
    assert [run_hook(event, stdin) for event in EVENTS] == [b""] * 5
    assert len(swallowed()) == 5


def test_odd_fields_and_a_session_id_that_is_a_path(chat, home):
    sent = {"session_id": "../../../x\ud800", "prompt": "recall: \ud800", "cwd": None, "tool_input": 3, "source": 1}
    assert [bool(run_hook(event, json.dumps(sent).encode())) for event in EVENTS] == [True, True, True, False, False]
    assert [file.parent.name for file in home.rglob("x*.json")] == ["conversations"]


def test_bad_settings(broken_chat):
    write(Path.home(), ".config/senses/config.yaml", "exclude: [unclosed\n")
    assert speakers(broken_chat) == []
    assert "config.yaml, line" in swallowed()[0]


def test_a_missing_vault_is_not_made_again(broken_chat, root):
    shutil.rmtree(root)
    assert speakers(broken_chat) == [] and not root.exists()
    assert "There is no vault" in swallowed()[0]


def test_a_deleted_interpreter_or_shim(chat):
    shim = skill_folder() / "hooks/hook.sh"
    shim.write_text(re.sub(r"(?m)^python=.*", "python=/gone/python", shim.read_text()))
    assert speakers(chat) == []
    shim.unlink()
    command = json.loads((skill_folder() / "hooks/hooks.json").read_text())["hooks"]["Stop"][0]["hooks"][0]["command"]
    assert subprocess.run(command, shell=True, input=b"{}", capture_output=True).returncode == 0


def test_a_projects_own_modules_are_not_imported(chat, project, monkeypatch):
    write(project, "json.py", "raise SystemExit(2)\n")
    monkeypatch.chdir(project)
    monkeypatch.setenv("PYTHONPATH", str(project))
    assert "Zephyrine" in chat.start()


@pytest.mark.parametrize("damage", ["missing", "header", "pages"])
def test_a_damaged_index_is_mended_in_the_background(chat, vault, damage):
    chat.start()
    index = Path(database.location(vault))
    data = index.read_bytes()
    database.discard(vault)
    if damage != "missing":
        kept = 0 if damage == "header" else 4096
        index.write_bytes(data[:kept] + b"\xa5" * (len(data) - kept))
    assert chat.prompt(ASKED) == ""
    wait_for_catch_up()
    assert "Zephyrine" in chat.prompt(ASKED)


def test_damaged_state_is_started_afresh(chat, vault):
    chat.start()
    for file in Path(vault.state, "conversations").rglob("*.json"):
        file.write_text('{"format": 1, "pointed": 3, "offsets": null}')
    assert "Zephyrine" in chat.prompt(ASKED)


def test_hooks_wait_for_neither_the_lock_nor_a_write_to_the_index(chat, vault, root):
    chat.start()
    note(root, "wiki/Later.md")
    writer = sqlite3.connect(database.location(vault), isolation_level=None)
    with lock.locked(vault):
        writer.execute("BEGIN IMMEDIATE")
        assert speakers(chat) == list(EVENTS)
        assert "Zephyrine" in Chat(chat.folder, "second").prompt(ASKED)
    writer.close()


@pytest.mark.slow
def test_a_hook_gives_up_at_its_deadline(broken_chat, home):
    os.mkfifo(write(home, ".config/senses/x", "").with_name("config.yaml"))
    assert broken_chat.prompt(ASKED) == ""
    assert swallowed() == ["It gave up after 3 seconds."]


def test_disabled_hooks_neither_speak_nor_write(chat, project, home):
    before = contents(home / ".local/state")
    assert speakers(Chat(project, SENSES_DISABLE="1")) == []
    assert contents(home / ".local/state") == before


def test_each_hook_has_a_setting(chat, project):
    configure(session_start_hook=False, stop_hook=False)
    assert speakers(chat) == ["SubagentStart", "UserPromptSubmit", "PreToolUse"]
    configure(subagent_start_hook=False, prompt_hook=False, guard_hook=False)
    assert speakers(Chat(project, "second")) == ["SessionStart", "Stop"]


def test_a_pause_holds_for_its_project_or_everywhere(chat, home):
    elsewhere = Chat(write(home, "plain/a", "").parent, "second")
    callers.pause("example.com/acme/api")
    assert speakers(chat) == [] and elsewhere.start()
    callers.pause(callers.EVERYWHERE)
    assert speakers(elsewhere) == []


def test_silence_in_a_private_folder(chat, home, project):
    write(home, ".config/senses/ledger.yaml", f"folders:\n- path: {project.parent}\n  category: private\n")
    assert speakers(chat) == []
    assert Chat(home, "second").start()


def test_cursors_input(chat, root, project):
    note(root, "wiki/Ours.md", project="example.com/acme/api")
    sent = {"cursor_version": "2", "conversation_id": "c", "workspace_roots": [str(project)], "transcript_path": None}
    stdin = b"\xef\xbb\xbf" + json.dumps({**sent, "prompt": ASKED}).encode()
    assert b"wiki/Ours.md" in run_hook("SessionStart", stdin)
    assert [bool(run_hook("UserPromptSubmit", stdin)) for _ in range(2)] == [True, False]
    assert run_hook("Stop", stdin) == run_hook("PreToolUse", stdin) == b""


def test_the_clients_captured_input(chat, sample_data):
    inputs = [json.loads(file.read_bytes()) for file in sorted(sample_data.glob("claude-code/hook_*.json"))]
    ours = [sent for sent in inputs if sent["hook_event_name"] in EVENTS]
    spoken = {sent["hook_event_name"] for sent in ours if run_hook(sent["hook_event_name"], json.dumps(sent).encode())}
    assert spoken == {"SessionStart", "SubagentStart"}


@pytest.mark.parametrize(
    ("event", "also_unloaded"),
    [
        ("UserPromptSubmit", {"pathlib", "subprocess", "dataclasses"}),
        ("Stop", {"pathlib", "subprocess", "dataclasses", "sqlite3"}),
        ("PreToolUse", {"pathlib", "subprocess", "dataclasses", "sqlite3"}),
        ("PostToolBatch", {"pathlib", "subprocess", "dataclasses"}),
        ("SessionStart", {"subprocess", "dataclasses"}),
    ],
)
def test_heavy_modules_stay_unloaded(chat, root, home, event, also_unloaded):
    configure(exclude=["Diary/"])
    write(home, ".config/senses/ledger.yaml", "folders: []\n")
    write(root, "instructions.md", "---\ntype: instructions\n---\nBe brief.\n")
    chat.start()
    chat.start()
    shim = skill_folder() / "hooks/hook.sh"
    shim.write_text(
        shim.read_text().replace("-X utf8", "-X utf8 -X importtime").replace('run "$1"', 'run "$1" 2>imports')
    )
    read = {"tool_name": "Read", "tool_input": {"file_path": str(root / "instructions.md")}}
    chat.hook(event, prompt=ASKED, tool_calls=[tool_call("Bash", "Exit code 1", command="cat app.py")], **read)
    loaded = {line.rpartition("|")[2].strip() for line in (home / "imports").read_text().splitlines()}
    heavy = {"yaml", "click", "rich", "mcp", "pathspec", "markdown_it", "xxhash", "senses.ops"}
    assert "senses.hooks.call" in loaded and not loaded & (heavy | also_unloaded)


def test_the_error_log_masks_secrets_and_stays_small():
    for number in range(1500):
        errorlog.log("test", SensesError(f"{number} ghp_{'a1B2c3D4e5' * 4} " + "long " * 200))
    assert os.path.getsize(errorlog.file()) <= 200_000
    assert swallowed()[-1].startswith("1499 [redacted GitHub token]")


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
@pytest.mark.slow
def test_a_hundred_hooks_and_a_closed_server_leave_no_process(chat, home):
    entry = json.loads((skill_folder() / ".mcp.json").read_text())["mcpServers"]["vault"]
    server = subprocess.Popen([entry["command"], *entry["args"]], stdin=subprocess.PIPE)
    for number in range(20):
        speakers(Chat(chat.folder, f"chat{number}"))
    server.stdin.close()
    assert server.wait(timeout=60) == 0
    wait_for_catch_up()
    assert [process.name for process in Path("/proc").glob("[0-9]*") if has_home(process, home)] == []


def has_home(process, home):
    try:
        return f"HOME={home}".encode() in (process / "environ").read_bytes().split(b"\0")
    except OSError:
        return False
