"""The timed commands of a working turn: the hooks around a file that is read, a shell line and an edit."""

import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path

from benchmarks import vaults
from benchmarks.sandbox import Home, Run

_CODE = "".join(f'def part_{n}(rows):\n    """Add up."""\n    total_{n} = sum(rows)  # All.\n\n' for n in range(100))
_ORDINARY_LINE = f"cd tests && git status --short && uv run pytest -q ../{vaults.UNCOVERED_FILE} 2>&1 | tail -5"


def commands(home: Home) -> dict[str, Callable[[], Run]]:
    """For a vault in which `vaults.covering_code` is in force. Each is first seen to do what its name says."""
    shell_line = partial(_shell_line, home)
    expected: dict[str, tuple[Callable[[], Run], str]] = {
        "a step with nothing to say": (partial(home.read, vaults.UNCOVERED_FILE), ""),
        "a step with a note": (partial(home.read, vaults.COVERED_FILE), "additionalContext"),
        "an ordinary shell line, both hooks": (partial(shell_line, _ORDINARY_LINE), ""),
        "a shell line that fails, both hooks": (partial(shell_line, _ORDINARY_LINE, _failure(home)), ""),
        "a held shell line": (partial(_hold, home, f"{vaults.HELD_COMMANDS[0]} dist/*"), '"deny"'),
    }
    return _checked(home, expected)


def edits(home: Home) -> dict[str, Callable[[], Run]]:
    """For a vault in which `vaults.patterned_rules` is in force, in conversations that are under way."""
    other = home.folder / "other"
    home.run("git", "init", "-q", other)
    for project in (home.project, other):
        (project / "src").mkdir(exist_ok=True)
        (project / "src/edited.py").write_text(_CODE)
        home.hook("SessionStart", source="startup", session_id=project.name, cwd=str(project))

    def edit(project: Path, line: str) -> Run:
        arguments = {"file_path": str(project / "src/edited.py"), "old_string": "total_7 =", "new_string": line}
        ongoing = {"session_id": project.name, "cwd": str(project)}
        return home.hook("PreToolUse", "hold", **ongoing, tool_name="Edit", tool_input=arguments)

    step = partial(home.step, session_id=home.project.name)
    edit(home.project, "first =")
    expected: dict[str, tuple[Callable[[], Run], str]] = {
        "before an edit that breaks no rule": (partial(edit, home.project, "sum_7 ="), ""),
        # Each time with another line, since a retry is not held.
        "before an edit that is held": (lambda: edit(home.project, f"forbidden0({home.sessions}) ="), '"deny"'),
        "before an edit, in a project with no patterns": (partial(edit, other, "forbidden0 ="), ""),
        "after a step that read a file": (partial(home.read, vaults.UNCOVERED_FILE, session_id=home.project.name), ""),
        "after a shell line that only reads": (partial(step, "Bash", {"command": "git status && ls"}, "clean"), ""),
        "after a test run that wrote nothing": (partial(_after_tests, home), ""),
    }
    return _checked(home, expected)


def _after_tests(home: Home) -> Run:
    arguments, session = {"command": "pytest -q"}, home.project.name
    home.hook("PreToolUse", "hold", session_id=session, tool_name="Bash", tool_input=arguments)
    return home.step("Bash", arguments, "3 passed", session_id=session)


def _checked(home: Home, expected: dict[str, tuple[Callable[[], Run], str]]) -> dict[str, Callable[[], Run]]:
    for name, (command, sign) in expected.items():
        said = command().output
        if sign not in said or (said and not sign):
            home.check_error_log()
            sys.exit(f"The hooks' answer to {name} was {said!r}, so its time would mean nothing.")
    return {name: command for name, (command, _) in expected.items()}


def _failure(home: Home) -> str:
    return "Exit code 1\n" + " ".join(vaults.words_from(home.vault, 500))


def _hold(home: Home, line: str) -> Run:
    return home.hook("PreToolUse", "hold", tool_name="Bash", tool_input={"command": line})


def _shell_line(home: Home, line: str, output: str = "3 passed") -> Run:
    before = _hold(home, line)
    after = home.step("Bash", {"command": line}, output, cwd=str(home.project / "tests"))
    megabytes = max(before.megabytes, after.megabytes)
    return Run(before.wall + after.wall, before.cpu + after.cpu, megabytes, before.output + after.output)
