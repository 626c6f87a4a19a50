"""The check of the change itself, however the files were changed: after a step, before a commit and at a turn's end."""

import os
from contextlib import AbstractContextManager
from typing import TYPE_CHECKING, Any

from senses.hooks import tracking
from senses.hooks.call import TOOL_PREFIX, Answer, Call
from senses.vault import places
from senses.vault.callers import EDITING_TOOLS

if TYPE_CHECKING:
    from senses.hooks.tracker import Tracker
    from senses.recall.rules import Breach

_SUBAGENT_TOOLS = ("Agent", "Task")


class Found:
    def __init__(self) -> None:
        self.files: list[str] = []  # Those that changed, by absolute path.
        self.breaches: list[Breach] = []


class _Step:
    """What the tool calls that a hook was sent may write."""

    def __init__(self, call: Call) -> None:
        self._has_run = call.event != "PreToolUse"  # Then `cwd` is where their `cd`s have led.
        self.edited: list[str] = []
        self.named: list[str] = []  # By a shell line that may write.
        self.folders = [call.cwd]
        self.git_commands: list[list[str]] = []
        self.may_write = False  # Files that it does not name.
        self.has_subagent = False
        self.starts_background = False
        for each in call.tool_calls:
            self._add(call.cwd, each.tool, each.arguments)

    def _add(self, cwd: str, tool: str, arguments: dict[str, Any]) -> None:
        if tool in EDITING_TOOLS:
            file = arguments.get(EDITING_TOOLS[tool])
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
        from senses.recall import shell, shell_effects, shell_files

        if not shell_effects.may_write(line):
            return
        self.may_write = True
        self.starts_background |= is_background
        commands = shell.parse(line)
        start = shell.starting_folder(commands, cwd) if self._has_run else cwd
        self.folders += [each for each in shell.folders(commands, start) if os.path.isdir(each)]
        named = shell_files.named(commands, start)
        self.named += named
        self.folders += map(os.path.dirname, named)
        if "git" in line:
            from senses.vault import head_moves

            runs = shell.every_run(commands, start)
            ran = (head_moves.bringing(*shell_effects.git_subcommand(run.words)) for run in runs)
            self.git_commands += filter(None, ran)


def _tracker(call: Call) -> "AbstractContextManager[Tracker]":
    from senses.hooks import tracker

    return tracker.opened(call)


def before(hook: str, call: Call) -> None:
    """What tracking needs of another hook. It is done even if that hook's own setting is off."""
    if not tracking.is_on(call):
        return
    if hook == "hold":
        _before_call(call)
    elif call.text("source") != "compact" and not call.text("prompt").lstrip().startswith("<task-notification>"):
        tracking.hand_over(call)


def _before_call(call: Call) -> None:
    step = _Step(call)
    if not (step.may_write or step.edited):
        return
    with _tracker(call) as tracker:
        roots = tracking.roots_of(call, step.folders)
        if not tracker.snapshots:
            roots += tracker.worked_in()
        elif not step.may_write and all(map(tracker.is_current, step.edited)):
            roots = []
        for root in dict.fromkeys(roots):
            tracker.update(root)
        tracker.expect(step.edited, step.may_write, step.git_commands)
        tracker.prepare_for(step.edited + step.named)


def after_step(call: Call) -> Found:
    """Edits were checked before they were made, so what they break is left out."""
    found = Found()
    if not tracking.is_on(call):
        return found
    step = _Step(call)
    # Until the turn's first snapshot, there is nothing to compare an edit with.
    may_have_written = step.edited or step.has_subagent or tracking.has_background(call)
    if not step.may_write and (not may_have_written or tracking.is_handed_over(call)):
        return found
    with _tracker(call) as tracker:
        tracker.expect(step.edited, step.may_write, step.git_commands)  # No hook may have come before it.
        tracker.has_background |= step.starts_background
        roots = tracking.roots_of(call, step.folders)
        if not call.agent and (step.has_subagent or tracker.has_background):
            roots += tracker.snapshots
        try:
            for root in dict.fromkeys(roots):
                tracker.update(root)
        finally:
            changed = [file for file in tracker.end_step() if step.may_write or file not in step.edited]
        for root in dict.fromkeys(roots):
            files = [file for file in changed if places.is_inside(file, root)]
            found.files.extend(files)
            if files or step.has_subagent:
                found.breaches.extend(tracker.breaches(root, None if step.has_subagent else files))
    return found if call.vault.settings.check_changes else Found()


def hold_commit(call: Call) -> Answer:
    """Refuse a `git commit` once if it would take in a breach of Claude's, or if a call before it was held."""
    line = call.shell_line()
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
    with _tracker(call) as tracker:
        found = [each for commit in commits for each in tracker.to_commit(commit)]
    # Only a commit of a line that has held one is a retry. Neither is a later breach, nor a line held in an edit.
    found = [each for each in found if each.type == CONSTRAINT]
    grounds = {each: passes.on_file(each.note, each.path, f"commit {each.text}") for each in found}
    holding = passes.hold(call, grounds.values())
    breaches = [breach for breach, ground in grounds.items() if ground in holding]
    return call.decide("deny", breach_lines.held(call, breaches)) if breaches else {}


def end_turn(call: Call, *, is_busy: bool) -> tuple[Found, dict[str, list[float]]]:
    """All of Claude's breaches if this turn changed anything, and when and by how many lines it changed each file.

    While background tasks are busy, tracking goes on.
    """
    found = Found()
    changed: dict[str, list[float]] = {}
    if not tracking.is_on(call):
        return found, changed
    with _tracker(call) as tracker:
        for root in list(tracker.snapshots) if tracker.has_background or tracker.calls else ():
            tracker.update(root)
        tracker.end_step()
        tracker.has_background &= is_busy
        changed, tracker.changed = tracker.changed, {}
        found.files.extend(changed)
        for root in tracker.worked_in() if changed else ():
            found.breaches.extend(tracker.breaches(root))
    if not (is_busy and tracker.snapshots):
        tracking.hand_over(call)
    return found if call.vault.settings.check_changes else Found(), changed
