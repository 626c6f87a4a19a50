"""PostToolBatch: name the notes that bear on the files, commands, errors and plan of the step just taken."""

import json
import os
import sqlite3
from typing import TYPE_CHECKING, Any, NamedTuple

from senses.hooks import arrival, changes, routeless, told
from senses.hooks.call import TOOL_PREFIX, Answer, Call
from senses.hooks.told import Told
from senses.index import no_wait
from senses.recall import cues
from senses.recall.cues import Match, Recall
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
_MOST_OUTPUTS = 20


class Touched(NamedTuple):
    files: list[str]  # Absolute paths.
    edited: list[str]  # Those of them that a tool wrote.
    commands: list[list["Run"]]  # Those of each shell line.
    errors: list[str]  # Output in which an error may stand.
    plans: list[str]
    notes: list[str]  # Those that the model has just read or written.


def _touched_by(call: Call) -> Touched:
    found = Touched([], [], [], [], [], [])
    for each in call.tool_calls[:_MOST_CALLS]:
        _add(found, call.cwd, each.tool, each.arguments, each.response)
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
    runs = shell.every_run(commands, start)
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


def answer(call: Call) -> Answer:
    found = changes.after_step(call)
    breaches = for_user = ""
    if found.breaches:
        from senses.hooks import breach_lines

        breaches, for_user = breach_lines.untold(call, found.breaches)
    if told.has_after_edits(call):
        from senses.hooks import breach_lines

        breaches = "\n\n".join(filter(None, [breaches, breach_lines.after_edits(call)]))
    recalled, news = (_recalled(call, found.files), arrival.news(call)) if call.vault.settings.pointers else ({}, "")
    first = "\n\n".join(filter(None, [news, breaches]))
    told_all = call.tell_first(first, recalled) if first else recalled
    return {**told_all, "systemMessage": for_user} if for_user else told_all


def constraints_of(call: Call, changed: list[str]) -> str:
    """The untold constraints of these files, when a turn has no step left to tell them at."""

    def recall_and_tell(db: sqlite3.Connection) -> Answer:
        recall = Recall(call.vault, db, call.project, call.folder)
        with Told(call) as known:
            matches = [match for match in cues.constraints(recall.for_files(changed)) if not known.has(match.path)]
        return _tell(call, recall, cues.in_order(matches)) if matches else {}

    said = no_wait.consult(call.vault, recall_and_tell) if call.vault.settings.pointers else {}
    return str(said["hookSpecificOutput"]["additionalContext"]) if said else ""


def _recalled(call: Call, changed: list[str]) -> Answer:
    touched = _touched_by(call)
    if touched.notes:
        with Told(call) as known:
            known.add(touched.notes)
    is_waiting = told.has_waiting(call)
    if not (touched.files or touched.commands or touched.errors or touched.plans or changed or is_waiting):
        return {}

    def recall_and_tell(db: sqlite3.Connection) -> Answer:
        recall = Recall(call.vault, db, call.project, call.folder)
        matches = cues.in_order([*_matches(recall, touched), *cues.constraints(recall.for_files(changed))])
        if touched.edited or (touched.commands and routeless.has_here_document(call)):
            matches += routeless.matches(call, recall, matches)
        if matches and (written := [*touched.edited, *changed]):
            with Told(call) as known:
                if known.has_faded(match.path for match in matches):
                    known.remind_of(match.path for match in recall.for_files(written))
        return _tell(call, recall, matches) if matches or is_waiting else {}

    return no_wait.consult(call.vault, recall_and_tell) or {}


def _matches(recall: Recall, touched: Touched) -> list[Match]:
    matches = recall.for_files(touched.files)
    for runs in touched.commands:
        matches += recall.for_commands(runs)
    for output in touched.errors[:_MOST_OUTPUTS]:
        matches += recall.for_error(output)
    for plan in touched.plans[:1]:
        matches += recall.for_plan(plan)
    return cues.in_order(matches)


def _tell(call: Call, recall: Recall, matches: list[Match]) -> Answer:
    """This step's notes come first, and then those that did not fit in an earlier one."""
    from senses.hooks import client_rules

    matches = client_rules.less_loaded(call, recall, matches)
    with Told(call) as known:
        queue = {match.path: match for match in matches}
        for path, cue, reason in known.waiting:
            queue.setdefault(path, Match(path, cue, reason))
        known.add(path for path in _named_in_task(call, list(queue)) if known.is_new(path))
        untold = list(recall.notes(match for match in queue.values() if not known.has(match.path)))
        first = untold[: cues.MOST_NOTES]
        if not first:
            known.postpone([])
            return {}
        from senses.hooks import pointers
        from senses.hooks.wording import say
        from senses.index import queries

        # Asking git whether covered code has changed would take longer than the whole hook.
        labels = queries.labels(call.vault, None, [note for _, note in first])
        said = pointers.compose(say("recall", "step"), first, labels)
        known.add(said.paths)
        known.postpone([match for match, _ in untold[len(said.matches) :]])
    return pointers.tell(call, pointers.with_more(said, len(untold) - len(said.matches)))


def _named_in_task(call: Call, paths: list[str]) -> list[str]:
    """A subagent's task was given its pointers before the subagent had an id to remember them by."""
    if not call.agent:
        return []
    from senses.recall import transcript

    task = transcript.task_of(call.text("transcript_path"), call.agent)
    return [path for path in paths if f"\n- {path}" in task]
