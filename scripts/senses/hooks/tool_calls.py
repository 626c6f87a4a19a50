"""What a step's tool calls touched. All of it is matched and forgotten."""

import json
import os
from typing import Any, NamedTuple

from senses.hooks.call import TOOL_PREFIX, Call

_MOST_CALLS = 200
_MOST_FILES = 200
_LONGEST_PATH = 4096
# Of a failed command's output, so many characters are read from each end.
_OUTPUT_END = 15_000
_FILE_ARGUMENTS = {
    "Read": "file_path",
    "Write": "file_path",
    "Edit": "file_path",
    "MultiEdit": "file_path",
    "NotebookEdit": "notebook_path",
    "Grep": "path",
}
_FAILED = ("Exit code ", "Error: Exit code ")
# The results of these name a note that the model has before it.
_TOOLS_THAT_SHOW_A_NOTE = ("read", "create", "record", "edit", "append")


class Touched(NamedTuple):
    files: list[str]  # Absolute paths.
    commands: list[list[str]]  # Each a list of words.
    errors: list[str]  # The output of each command that failed.
    plans: list[str]
    notes: list[str]  # Those that the model has just read or written.


def touched(call: Call) -> Touched:
    found = Touched([], [], [], [], [])
    calls = call.sent.get("tool_calls")
    for each in calls[:_MOST_CALLS] if isinstance(calls, list) else ():
        if isinstance(each, dict) and isinstance(each.get("tool_input"), dict):
            _add(found, call.cwd, str(each.get("tool_name")), each["tool_input"], each.get("tool_response"))
    return found._replace(files=list(dict.fromkeys(found.files))[:_MOST_FILES])


def commands_of(line: str) -> list[list[str]]:
    from senses.recall import shell

    return [words for command in shell.parse(line) for words in shell.spellings(command)]


def _add(found: Touched, cwd: str, tool: str, arguments: dict[str, Any], response: object) -> None:
    if tool in _FILE_ARGUMENTS:
        written = arguments.get(_FILE_ARGUMENTS[tool])
        if isinstance(written, str) and written.isprintable() and len(written) < _LONGEST_PATH:
            file = os.path.normpath(os.path.join(cwd, os.path.expanduser(written)))
            if not os.path.isdir(file):
                found.files.append(file)
    elif tool == "Bash":
        _add_shell_line(found, cwd, str(arguments.get("command", "")), _text_of(response))
    elif tool == "ExitPlanMode":
        found.plans.append(str(arguments.get("plan") or _text_of(response)))
    elif tool.startswith(TOOL_PREFIX) and tool.removeprefix(TOOL_PREFIX) in _TOOLS_THAT_SHOW_A_NOTE:
        found.notes.extend(_path_in_result(_text_of(response)))


def _add_shell_line(found: Touched, cwd: str, line: str, output: str) -> None:
    from senses.recall import shell

    commands = shell.parse(line)
    found.commands.extend(words for command in commands for words in shell.spellings(command))
    found.files.extend(shell.files_named(commands, cwd))
    if output.startswith(_FAILED):
        is_long = len(output) > 2 * _OUTPUT_END
        found.errors.append(f"{output[:_OUTPUT_END]}\n{output[-_OUTPUT_END:]}" if is_long else output)


def _text_of(response: object) -> str:
    """A result as the model sees it: a string, or a list of blocks."""
    if isinstance(response, list):
        return "\n".join(str(block.get("text", "")) for block in response if isinstance(block, dict))
    return response if isinstance(response, str) else ""


def _path_in_result(result: str) -> list[str]:
    try:
        path = json.loads(result)["path"]
    except (ValueError, LookupError, TypeError):
        return []
    return [path] if isinstance(path, str) else []
