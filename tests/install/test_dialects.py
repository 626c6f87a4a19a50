"""The hooks as other clients call them: through the shell line in their own settings."""

import json
import subprocess

import pytest

from support import contents, note, repository, senses, write
from support.hooks import swallowed, wait_for_catch_up


@pytest.fixture
def project(root, home):
    yield repository(home / "api", "https://example.com/acme/api.git", {"app.py": "one\n"})
    wait_for_catch_up()
    assert swallowed() == []


def hook(file, event, **sent):
    [item] = json.loads(file.read_text())["hooks"][event]
    [handler] = item.get("hooks", [item])
    data = json.dumps(sent).encode("utf-8-sig")
    done = subprocess.run(handler["command"], shell=True, input=data, capture_output=True, check=True)
    return json.loads(done.stdout or "{}")


@pytest.mark.parametrize(
    ("ending", "is_reminded"),
    [({"status": "completed", "loop_count": 0}, True), ({"status": "aborted"}, False), ({"loop_count": 1}, False)],
)
def test_cursor_gets_the_opening_and_the_reminder(home, root, project, ending, is_reminded):
    note(root, "wiki/Zephyrine.md", description="Why rows are batched")
    senses("install", "--client", "cursor")
    file = home / ".cursor/hooks.json"
    assert json.loads(file.read_text())["version"] == 1
    common = {"conversation_id": "c", "workspace_roots": [str(project)], "transcript_path": None}
    assert "Why rows are batched" in hook(file, "sessionStart", **common)["additional_context"]
    assert hook(file, "afterFileEdit", file_path=str(write(project, "app.py", "two\n")), **common) == {}
    assert ("app.py" in hook(file, "stop", **common, **ending).get("followup_message", "")) == is_reminded


def test_gemini_is_routed_past_our_own_opening_to_its_own_skill(home, project):
    senses("install", "--client", "gemini")
    prompt = "<hook_context>The opening.</hook_context>\n\nremember: we deploy on Tuesdays"
    answer = hook(home / ".gemini/settings.json", "BeforeAgent", session_id="s", cwd=str(project), prompt=prompt)
    assert answer["hookSpecificOutput"]["hookEventName"] == "BeforeAgent"
    assert ".gemini/skills/memory/references" in answer["hookSpecificOutput"]["additionalContext"]


def test_neither_a_shell_line_nor_a_patch_is_kept(home, project):
    senses("install", "--client", "codex")
    for tool, command in {"Bash": "rm zephyrine", "apply_patch": "*** Add File: a.py\n+zephyrine\n"}.items():
        ran = {"tool_name": tool, "tool_input": {"command": command}, "tool_response": ""}
        hook(home / ".codex/hooks.json", "PostToolUse", session_id="s", cwd=str(project), **ran)
    kept = contents(home / ".local/state")
    assert any(name.endswith(".trail") for name in kept)
    assert not any(b"zephyrine" in data for data in kept.values())


@pytest.mark.parametrize(
    ("patch", "place"),
    [
        ("*** Add File: b.py\n+x = 1\n*** Add File: c d.py\n+x = 1\n+eval(x)\n", "c d.py:2 adds"),
        ("*** Update File: a.py\n@@ def f():\n     x = 1\n\n+    eval(x)\n     guard()\n", "a.py:4 adds"),
        ("*** Update File: a.py\n@@\n-    x = 1\n+    x = 2\n@@\n-    guard()\n*** End of File\n", "removes"),
        ("*** Update File: a.py\n*** Move to: b.py\n@@\n-    x = 1\n+    x = eval(y)\n", "a.py:2 adds"),
        ("*** Delete File: a.py\n", "a.py:4 removes"),
        ("*** Update File: a.py\n@@\n-    guard()\n*** Add File: b.py\n+guard()\n", ""),
        ("*** Update File: a.py\n@@\n-    x = 1\n+    x = 2  # No eval.\n \n     guard()\n", ""),
    ],
)
def test_a_patch_of_codex_is_judged_as_a_whole(home, root, project, patch, place):
    write(project, "a.py", "def f():\n    x = 1\n\n    guard()\n")
    note(root, "wiki/Rule.md", type="constraint", when_added=["eval"], when_removed=["guard"])
    senses("install", "--client", "codex")
    senses("index")
    call = {"tool_name": "apply_patch", "tool_input": {"command": f"*** Begin Patch\n{patch}*** End Patch\n"}}
    answer = hook(home / ".codex/hooks.json", "PreToolUse", session_id="s", cwd=str(project), **call)
    assert place in answer["hookSpecificOutput"]["permissionDecisionReason"] if place else answer == {}


def test_geminis_shell_line_runs_in_its_dir_path(home, root, project):
    note(root, "wiki/Tax.md", type="constraint", covers=["billing/tax.py"], commands=["cd billing && make"])
    write(project, "billing/tax.py", "")
    senses("install", "--client", "gemini")
    senses("index")
    for event, line in [("AfterTool", "cat tax.py # to see"), ("BeforeTool", "make")]:
        sent = {"session_id": event, "cwd": str(project), "tool_name": "run_shell_command"}
        for folder in ("", "billing"):
            given = {"command": line, "dir_path": folder}
            assert ("Tax.md" in str(hook(home / ".gemini/settings.json", event, **sent, tool_input=given))) == bool(
                folder
            )
