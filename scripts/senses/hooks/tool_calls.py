"""What a step's tool calls touched. All of it is matched and forgotten."""

import json
import os
from typing import TYPE_CHECKING, Any, NamedTuple

from senses.hooks.call import TOOL_PREFIX, Call
from senses.vault.callers import EDITING_TOOLS

if TYPE_CHECKING:
    from senses.notes.command_words import Run

_MOST_CALLS = 200
_MOST_FILES = 200
_LONGEST_PATH = 4096
_FILE_ARGUMENTS = {**EDITING_TOOLS, "Read": "file_path", "Grep": "path"}
_TASK_OUTPUT_TOOLS = ("TaskOutput", "BashOutput")
_LOG_ENDINGS = (".output", ".log")  # The first is a background command's.
# The results of these name a note that the model has before it.
_TOOLS_THAT_SHOW_A_NOTE = ("read", "create", "record", "edit", "append")


class Touched(NamedTuple):
    files: list[str]  # Absolute paths.
    edited: list[str]  # Those of them that a tool wrote.
    commands: list[list["Run"]]  # Those of each shell line.
    errors: list[str]  # Output in which an error may stand.
    plans: list[str]
    notes: list[str]  # Those that the model has just read or written.


def touched(call: Call) -> Touched:
    found = Touched([], [], [], [], [], [])
    calls = call.sent.get("tool_calls")
    for each in calls[:_MOST_CALLS] if isinstance(calls, list) else ():
        if isinstance(each, dict) and isinstance(each.get("tool_input"), dict):
            _add(found, call.cwd, str(each.get("tool_name")), each["tool_input"], each.get("tool_response"))
    return found._replace(files=list(dict.fromkeys(found.files))[:_MOST_FILES])


def _add(found: Touched, cwd: str, tool: str, arguments: dict[str, Any], response: object) -> None:
    if tool in _FILE_ARGUMENTS:
        written = arguments.get(_FILE_ARGUMENTS[tool])
        if isinstance(written, str) and written.isprintable() and len(written) < _LONGEST_PATH:
            file = os.path.normpath(os.path.join(cwd, os.path.expanduser(written)))
            if not os.path.isdir(file):
                found.files.append(file)
                found.edited.extend([file] if tool in EDITING_TOOLS else ())
            if tool == "Read" and file.endswith(_LOG_ENDINGS):
                _add_output(found, _text_of(response))
    elif tool in _TASK_OUTPUT_TOOLS:
        _add_output(found, _text_of(response))
    elif tool.startswith("mcp__") and not tool.startswith(TOOL_PREFIX):
        _add_other_server(found, cwd, tool, arguments, _text_of(response))
    elif tool == "Bash":
        _add_shell_line(found, cwd, str(arguments.get("command", "")), _text_of(response))
    elif tool == "ExitPlanMode":
        found.plans.append(str(arguments.get("plan") or _text_of(response)))
    elif tool.startswith(TOOL_PREFIX) and tool.removeprefix(TOOL_PREFIX) in _TOOLS_THAT_SHOW_A_NOTE:
        found.notes.extend(_path_in_result(_text_of(response)))


def _add_shell_line(found: Touched, cwd: str, line: str, output: str) -> None:
    from senses.recall import shell, shell_files, shell_output

    commands = shell.parse(line)
    start = shell.starting_folder(commands, cwd)
    runs = [run for spelled in shell.runs(commands, start) for run in spelled]
    found.commands.append(runs)
    found.files.extend([*shell_files.named(commands, start), *shell_output.files_shown(runs, output)])
    if news := shell_output.where_errors_may_be(commands, output):
        found.errors.append(news)


def _add_output(found: Touched, output: str) -> None:
    from senses.recall import shell_output

    found.errors.append(shell_output.plain(output))


def _add_other_server(found: Touched, cwd: str, tool: str, arguments: dict[str, Any], result: str) -> None:
    from senses.recall import mentions, shell_output

    found.files.extend([*mentions.in_arguments(arguments, cwd), *shell_output.files_in_diff(result, cwd)])
    if news := shell_output.of_another_server(tool, result):
        found.errors.append(news)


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
