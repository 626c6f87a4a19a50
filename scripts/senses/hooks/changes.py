"""The check of the change itself, however the files were changed: after a step, before a commit and at a turn's end."""

import os
from typing import TYPE_CHECKING, Any, NamedTuple

from senses.hooks import tracking
from senses.hooks.call import TOOL_PREFIX, Answer, Call
from senses.vault import places
from senses.vault.snapshots import NEVER, Writing

if TYPE_CHECKING:
    from senses.recall.rules import Breach

_EDITED = {"Write": "file_path", "Edit": "file_path", "MultiEdit": "file_path", "NotebookEdit": "notebook_path"}
_SUBAGENT_TOOLS = ("Agent", "Task")


class Found(NamedTuple):
    files: list[str]  # Those that changed, by absolute path.
    breaches: "list[Breach]"


class _Step:
    """What some tool calls may write."""

    def __init__(self, call: Call, tool_calls: object) -> None:
        self.edited: list[str] = []
        self.folders = [call.cwd]
        self.git_commands: list[tuple[str, list[str]]] = []
        self.may_write = False  # Files that it does not name.
        self.has_subagent = False
        self.starts_background = False
        for each in tool_calls if isinstance(tool_calls, list) else ():
            if isinstance(each, dict) and isinstance(each.get("tool_input"), dict):
                self._add(call.cwd, str(each.get("tool_name")), each["tool_input"])

    def _add(self, cwd: str, tool: str, arguments: dict[str, Any]) -> None:
        if tool in _EDITED:
            file = arguments.get(_EDITED[tool])
            if isinstance(file, str) and file.isprintable():
                self.edited.append(os.path.realpath(os.path.join(cwd, os.path.expanduser(file))))
                self.folders.append(os.path.dirname(self.edited[-1]))
        elif tool == "Bash":
            self._add_line(cwd, str(arguments.get("command", "")), bool(arguments.get("run_in_background")))
        elif tool in _SUBAGENT_TOOLS:
            self.has_subagent = True
        elif tool.startswith("mcp__") and not tool.startswith(TOOL_PREFIX):
            self.may_write = True

    def _add_line(self, cwd: str, line: str, is_background: bool) -> None:
        from senses.recall import shell, shell_effects

        commands = shell.parse(line)
        # After a step, `cwd` is where its `cd`s have led.
        for start in dict.fromkeys([cwd, shell.starting_folder(commands, cwd)]):
            self.folders += [each for each in shell.folders(commands, start) if os.path.isdir(each)]
        if not shell_effects.may_write(line):
            return
        self.may_write = True
        self.starts_background |= is_background
        if "git" in line:
            spellings = (run.words for spelled in shell.runs(commands, cwd) for run in spelled)
            self.git_commands += [each for each in map(shell_effects.git_subcommand, spellings) if each[0]]


def before(hook: str, call: Call) -> None:
    """What tracking needs of another hook. It is done even if that hook's own setting is off."""
    if not tracking.is_on(call):
        return
    if hook == "hold":
        step = _Step(call, [call.sent])
        if step.may_write or step.edited or not tracking.is_handed_over(call):
            with tracking.tracker(call) as tracker:
                tracker.begin(tracking.roots_of(call, step.folders))
    elif call.text("source") != "compact" and not call.text("prompt").lstrip().startswith("<task-notification>"):
        tracking.hand_over(call)


def after_step(call: Call) -> Found:
    """Edits were checked before they were made, so what they break is left out."""
    found = Found([], [])
    if not tracking.is_on(call):
        return found
    began = tracking.end_step(call)
    step = _Step(call, call.sent.get("tool_calls"))
    # Until the turn's first snapshot, there is nothing to compare an edit with.
    may_have_written = step.edited or step.has_subagent or tracking.has_background(call)
    if not step.may_write and (not may_have_written or tracking.is_handed_over(call)):
        return found
    with tracking.tracker(call) as tracker:
        since = 0.0 if tracker.has_background else began if step.may_write else NEVER
        tracker.has_background |= step.starts_background
        writing = Writing(tuple(step.edited), min(since, tracking.earliest_step(call)), tuple(step.git_commands))
        for root in dict.fromkeys([*tracking.roots_of(call, step.folders), *(() if call.agent else tracker.snapshots)]):
            files = tracker.update(root, writing)
            # Another agent's snapshot may have found this step's change first.
            files += [file for file, (moment, _) in tracker.changed.items() if 0 < since <= moment]
            files = [file for file in dict.fromkeys(files) if places.is_inside(file, root)]
            files = [file for file in files if step.may_write or file not in step.edited]
            found.files.extend(files)
            if files or step.has_subagent:
                found.breaches.extend(tracker.breaches(root, None if step.has_subagent else files))
    return found if call.vault.settings.check_changes else Found([], [])


def hold_commit(call: Call) -> Answer:
    """Refuse a `git commit` once if it would take in a breach of Claude's, or if a call before it was held."""
    arguments = call.sent.get("tool_input")
    line = str(arguments.get("command", "")) if call.text("tool_name") == "Bash" and isinstance(arguments, dict) else ""
    if "commit" not in line or not call.vault.settings.check_changes or not tracking.is_on(call):
        return {}
    from senses.hooks import breach_lines, passes
    from senses.notes.routes import CONSTRAINT
    from senses.recall import shell_effects

    commits = shell_effects.commits(line, call.cwd)
    if not commits:
        return {}
    if held := passes.holding_now(call):
        return call.decide("deny", breach_lines.after_a_hold([ground.note for ground in held]))
    found = []
    with tracking.tracker(call) as tracker:
        found = [each for commit in commits for each in tracker.to_commit(commit.folder, commit.of_working_tree)]
    grounds = {breach: passes.on_file(breach.note, breach.path) for breach in found if breach.type == CONSTRAINT}
    holding = passes.hold(call, grounds.values())
    breaches = [breach for breach, ground in grounds.items() if ground in holding]
    return call.decide("deny", breach_lines.held(call, breaches)) if breaches else {}


def end_turn(call: Call, *, is_busy: bool) -> tuple[Found, dict[str, list[float]]]:
    """All of Claude's breaches if this turn changed anything, and when and by how many lines it changed each file.

    While background tasks are busy, tracking goes on.
    """
    found = Found([], [])
    changed: dict[str, list[float]] = {}
    if not tracking.is_on(call):
        return found, changed
    with tracking.tracker(call) as tracker:
        since = 0.0 if tracker.has_background else tracking.earliest_step(call)
        tracker.has_background &= is_busy
        for root in list(tracker.snapshots) if since != NEVER else ():
            tracker.update(root, Writing(since=since))
        changed, tracker.changed = tracker.changed, {}
        found.files.extend(changed)
        for root in tracker.worked_in() if changed else ():
            found.breaches.extend(tracker.breaches(root))
    if not (is_busy and tracker.snapshots):
        tracking.hand_over(call)
    return found if call.vault.settings.check_changes else Found([], []), changed
