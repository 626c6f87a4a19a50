"""Stop: notice that files changed and nothing was written down, and say so once."""

import os
import time

from senses.errors import SensesError
from senses.hooks import conversation
from senses.hooks.call import Answer, Call, is_attended
from senses.hooks.conversation import Conversation
from senses.recall import transcript
from senses.recall.transcript import Activity
from senses.vault import events, git, places
from senses.vault.git_files import top_of

MAX_REMINDERS = 2
_NAMED_FILES = 8
_NAMED_NOTES = 5
_NAME_CHARS = 120
_FINISHED = ("completed", "failed", "killed")  # Statuses of a background task.

_FEW_LINES = 2
_GIT_SECONDS = 1
_PROSE = (".md", ".markdown", ".mdx", ".rst", ".adoc", ".txt", "readme", "changelog")
_NOT_PROSE = ("requirements", "constraints", "cmakelists")  # These end in .txt too.


def answer(call: Call) -> Answer:
    if places.is_read_only(call.vault.state):
        return {}  # Nothing could be recorded, and the same reminder would come after every turn.
    state = Conversation(call)
    now = time.time()
    start = state.turn_start
    activity = transcript.read(call.text("transcript_path"), state.offsets)
    shell = bool(activity.commands) or state.writers_running
    wrote = shell or bool(activity.files)
    busy = _has_background_tasks(call)

    # Saved before git starts, so that a look which overruns the deadline is not repeated on every later turn.
    state.offsets = activity.offsets
    state.writers_running = busy and wrote
    state.turn_open = state.writers_running
    if not state.turn_open:
        state.turn_start = now
    conversation.save(call, state)
    if not (wrote or state.unrecorded):
        return {}

    changed = {}
    if wrote:
        from senses.hooks import changes

        # If no hook saw the turn begin, the shell's work cannot be told from what was there before.
        commands = activity.commands if shell and start else None
        changed = changes.find(call, activity.files, commands, start)
        if is_all(call, list(changed), activity, start):
            changed = {}
    _settle(call, state, changed)
    is_news = wrote and any(moment >= start for moment in state.unrecorded.values())
    remind = is_news and not busy and _may_remind(call, state, now)
    if remind:
        state.reminders += 1
        state.reminded_at = now
        call.log("reminder")
    conversation.save(call, state)
    return call.tell(_reminder(call, state)) if remind else {}


def _has_background_tasks(call: Call) -> bool:
    tasks = call.sent.get("background_tasks") or ()
    return not all(isinstance(task, dict) and task.get("status") in _FINISHED for task in tasks)


def _settle(call: Call, state: Conversation, changed: dict[str, float]) -> None:
    """Add this turn's changes, and strike off those that a write to the vault has followed."""
    fresh = {name: moment for name, moment in changed.items() if moment > state.unrecorded.get(name, 0)}
    state.unrecorded.update(fresh)
    if not state.unrecorded:
        return
    written_at = _last_write(call, state, min(state.unrecorded.values()))
    # The retrospective goes by the order of these events.
    _log_changed(call, [name for name, moment in fresh.items() if moment <= written_at])
    if written_at:
        call.log("recorded")
        state.reminders = 0
        state.unrecorded = {name: moment for name, moment in state.unrecorded.items() if moment > written_at}
    _log_changed(call, [name for name in state.unrecorded if written_at or name in fresh])


def _log_changed(call: Call, names: list[str]) -> None:
    if names:
        from senses.notes.secrets import mask

        call.log("changed", project=call.project_id, files=[mask(name) for name in names])


def _last_write(call: Call, state: Conversation, start: float) -> float:
    """When this conversation last wrote to the vault, or zero if it has not since `start`."""
    for event in reversed(events.since(call.vault, start, "write")):
        if event.get("run"):  # A job wrote it.
            continue
        session = event.get("session") or ""
        is_here = (event.get("project") or "") == call.project_id
        if session == call.session or (is_here and _is_unowned(call, state, session)):
            return float(event["at"])
    return 0.0


def _is_unowned(call: Call, state: Conversation, session: str) -> bool:
    """Whether a write under this session id belongs to no other live conversation, and so may be this one's.

    The CLI may have no id, and after /clear or /resume the server keeps that of a conversation that is over.
    """
    if not session:
        return True
    return state.source != "startup" and conversation.last_active(call.vault, session) < state.began_at


def _may_remind(call: Call, state: Conversation, now: float) -> bool:
    rested = now - state.reminded_at >= call.vault.settings.reminder_minutes * 60
    return is_attended() and not call.sent.get("stop_hook_active") and state.reminders < MAX_REMINDERS and rested


def _reminder(call: Call, state: Conversation) -> str:
    from senses.hooks.wording import say

    names = sorted(state.unrecorded, key=lambda name: -state.unrecorded[name])
    text = say("stop", "reminder", files=_listed(names, _NAMED_FILES))
    for piece, paths in _covering(call, names).items():
        if paths:
            text += " " + say("stop", piece, paths=_listed(paths, _NAMED_NOTES))
    return text


def _covering(call: Call, names: list[str]) -> dict[str, list[str]]:
    """The notes that cover these files, by what is to be said of them. Changed code does not outdate a constraint."""
    import sqlite3

    from senses.index import no_wait
    from senses.notes.routes import CONSTRAINT
    from senses.recall import cues

    def covering(db: sqlite3.Connection) -> list[cues.Match]:
        recall = cues.Recall(call.vault, db, call.project, call.folder)
        here = [name for name in names if not name.startswith(("/", "~/"))]
        matches = cues.in_order(match for name in here for match in recall.covering(name))
        return [match for match, _ in recall.notes(matches)]

    matches = no_wait.consult(call.vault, covering) or []
    return {
        "constraints": [match.path for match in matches if match.type == CONSTRAINT],
        "covering": [match.path for match in matches if match.type != CONSTRAINT],
    }


def _listed(names: list[str], limit: int) -> str:
    from senses.notes.text import listed, one_line

    shown = [one_line(name, _NAME_CHARS) for name in names[:limit]]
    only_counted = names[limit:]
    return listed(shown + only_counted, limit)


def is_all(call: Call, names: list[str], activity: Activity, start: float) -> bool:
    """`names` are the files that changed, from the top of the project."""
    if not 0 < len(names) <= _FEW_LINES or not all(map(_is_prose, names)):
        return False
    root = top_of(call.folder) or call.folder
    by_tools: dict[str, int] = {}
    for file, lines in activity.lines.items():
        if "\0" not in file:
            by_tools[places.absolute(os.path.join(call.cwd, os.path.expanduser(file)))] = lines
    total = 0
    for name in names:
        lines = by_tools.get(os.path.join(root, os.path.expanduser(name)), 0)
        if activity.commands:
            lines = max(lines, _lines_by_git(root, name, start))
        if not lines:
            return False  # Nothing tells how much of it changed.
        total += lines
    return total <= _FEW_LINES


def _is_prose(name: str) -> bool:
    plain = os.path.basename(name).lower()
    return plain.endswith(_PROSE) and not plain.startswith(_NOT_PROSE)


def _lines_by_git(root: str, name: str, start: float) -> int:
    """Lines that are not committed, and those committed since `start`. Zero where git cannot tell."""
    recent = ("log", f"--since=@{int(start)} +0000", "--min-parents=1", "--format=", "--no-show-signature")
    total = 0
    for command in (("diff", "HEAD"), recent):
        try:
            rows = git.run(root, *command, "--numstat", "--", name, seconds=_GIT_SECONDS).splitlines()
        except SensesError:
            return 0
        for row in rows:
            added_and_removed = [int(count) for count in row.split()[:2] if count.isdecimal()]
            total += max(added_and_removed, default=0)
    return total
