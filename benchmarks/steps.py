"""The timed commands of a working turn: the hooks around a file that is read, a shell line and an edit."""

import json
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path

from benchmarks import vaults
from benchmarks.sandbox import Home, Run

_CODE = "".join(f'def part_{n}(rows):\n    """Add up."""\n    total_{n} = sum(rows)  # All.\n\n' for n in range(100))
_ONGOING = "ongoing"
_ORDINARY_LINE = f"cd tests && git status --short && uv run pytest -q ../{vaults.UNCOVERED_FILE} 2>&1 | tail -5"


def commands(home: Home) -> dict[str, Callable[[], Run]]:
    """For a vault that has had `vaults.add_routes`. Each is first seen to do what its name says."""
    home.hook("SessionStart", source="startup", session_id=_ONGOING)
    prompt = partial(home.hook, "UserPromptSubmit")
    expected: dict[str, tuple[Callable[[], Run], str]] = {
        "a step with nothing to say": (partial(home.read, vaults.UNCOVERED_FILE), ""),
        "a step with a note": (partial(home.read, vaults.COVERED_FILE), "additionalContext"),
        "a shell line that only reads, both hooks": (partial(_shell_line, home, "grep -rn total src"), ""),
        "a shell line that may write, both hooks": (partial(_shell_line, home, _ORDINARY_LINE, "ok", "tests"), ""),
        "a shell line that fails, both hooks": (
            partial(_shell_line, home, _ORDINARY_LINE, _failure(home), "tests"),
            "",
        ),
        "a held shell line": (partial(_held_line, home), '"deny"'),
        "a prompt that names a note with `covers`": (partial(prompt, prompt=vaults.ASKING_FOR_IT), vaults.COVERING),
        "a prompt that names a covered file": (partial(prompt, prompt=f"tidy {vaults.COVERED_FILE}"), "Context"),
    }
    return _checked(home, expected)


def edits(home: Home) -> dict[str, Callable[[], Run]]:
    """For a vault that has had `vaults.add_routes`, in conversations that are under way."""
    other = home.folder / "other"
    home.run("git", "init", "-q", other)
    for project in (home.project, other):
        (project / "src").mkdir(exist_ok=True)
        (project / "src/edited.py").write_text(_CODE)
        home.hook("SessionStart", source="startup", session_id=project.name, cwd=str(project))

    def edit(project: Path, line: str) -> Run:
        ongoing = {"session_id": project.name, "cwd": str(project)}
        return home.hook("PreToolUse", "hold", **ongoing, tool_name="Edit", tool_input=_edit_of(project, line))

    step = partial(home.step, session_id=home.project.name)
    edit(home.project, "first =")
    expected: dict[str, tuple[Callable[[], Run], str]] = {
        "before an edit that breaks no rule": (partial(edit, home.project, "sum_7 ="), ""),
        # Each time with another line, since a retry is not held.
        "before an edit that is held": (lambda: edit(home.project, f"forbidden0({home.sessions}) ="), '"deny"'),
        "before an edit, in a project with no patterns": (partial(edit, other, "forbidden0 ="), ""),
        "after a step that read a file": (partial(home.read, vaults.UNCOVERED_FILE, session_id=home.project.name), ""),
        "after a shell line that only reads": (partial(step, "Bash", {"command": "git status && ls"}, "clean"), ""),
        "after a test run that wrote nothing": (lambda: _around(home, "pytest -q")[1], ""),
    }
    return _checked(home, expected)


def with_mneme(home: Home, hook: str) -> dict[str, Callable[[], Run]]:
    """Mneme forbids literal text, so it is given each rule's plain word."""
    project = home.folder / "mneme"
    home.run("git", "init", "-q", project)
    decisions = []
    for number in range(vaults.PATTERNED_RULES):
        rule = vaults.patterned_rule(number)
        scope = {"include_paths": rule["covers"]} if rule["covers"] else {}
        forbidden = {"type": "FORBID_LITERAL", "value": rule["when_added"][0], **scope}
        words = rule["description"]
        decisions.append({"id": f"rule{number}", "decision": words, "rationale": words, "rules": [forbidden]})
    memory = {"meta": {"name": "project", "description": ""}, "decisions": decisions}
    for name, text in ((".mneme/project_memory.json", json.dumps(memory)), ("src/edited.py", _CODE)):
        (project / name).parent.mkdir()
        (project / name).write_text(text)

    def edit(line: str) -> Run:
        call = {"tool_name": "Edit", "tool_input": _edit_of(project, line), "cwd": str(project)}
        sent = json.dumps({"hook_event_name": "PreToolUse", "session_id": _ONGOING, **call})
        # Its refusal is the exit status 2.
        return home.run("sh", "-c", '"$0" || [ $? = 2 ]', hook, stdin=sent)

    expected: dict[str, tuple[Callable[[], Run], str]] = {
        "Mneme, before an edit that breaks no rule": (partial(edit, "sum_7 ="), ""),
        "Mneme, before an edit that is held": (partial(edit, "forbidden0(1) ="), "rule0"),
    }
    return _checked(home, expected)


def _edit_of(project: Path, line: str) -> dict[str, str]:
    return {"file_path": str(project / "src/edited.py"), "old_string": "total_7 =", "new_string": line}


def _around(home: Home, line: str, output: str = "3 passed", folder: str = "") -> tuple[Run, Run]:
    """The hooks before and after a shell line, which ends in `folder`."""
    before = _hold(home, line, session_id=_ONGOING)
    return before, home.step("Bash", {"command": line}, output, session_id=_ONGOING, cwd=str(home.project / folder))


def _shell_line(home: Home, line: str, output: str = "ok", folder: str = "") -> Run:
    before, after = _around(home, line, output, folder)
    megabytes = max(before.megabytes, after.megabytes)
    return Run(before.wall + after.wall, before.cpu + after.cpu, megabytes, before.output + after.output)


def _checked(home: Home, expected: dict[str, tuple[Callable[[], Run], str]]) -> dict[str, Callable[[], Run]]:
    for name, (command, sign) in expected.items():
        said = command().output
        if sign not in said or (said and not sign):
            home.check_error_log()
            sys.exit(f"The hooks' answer to {name} was {said!r}, so its time would mean nothing.")
    return {name: command for name, (command, _) in expected.items()}


def _failure(home: Home) -> str:
    return "Exit code 1\n" + " ".join(vaults.words_from(home.vault, 500))


def _held_line(home: Home) -> Run:
    """Each time another, since a retry is not held."""
    return _hold(home, f"{vaults.HELD_COMMANDS[0]} dist/{home.sessions}.whl", session_id=_ONGOING)


def _hold(home: Home, line: str, **fields: object) -> Run:
    return home.hook("PreToolUse", "hold", tool_name="Bash", tool_input={"command": line}, **fields)
