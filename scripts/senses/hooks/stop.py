"""Stop: tell what the turn's changes break, and notice that files changed and nothing was written down."""

import os
import time

from senses.errors import SensesError
from senses.hooks import changes, conversation, tracking
from senses.hooks.call import Answer, Call, is_attended
from senses.hooks.changes import Found
from senses.hooks.conversation import Conversation
from senses.recall import transcript
from senses.vault import events, places, projects, snapshots
from senses.vault.git_files import top_of

MAX_REMINDERS = 2
_NAMED_FILES = 8
_NAMED_NOTES = 5
_NAME_CHARS = 120
_MOST_WRITTEN = 200
_FINISHED = ("completed", "failed", "killed")  # Statuses of a background task.

_FEW_LINES = 2
_GIT_SECONDS = 1
_PROSE = (".md", ".markdown", ".mdx", ".rst", ".adoc", ".txt", "readme", "changelog")
_NOT_PROSE = ("requirements", "constraints", "cmakelists")  # These end in .txt too.


def answer(call: Call) -> Answer:
    if places.is_read_only(call.vault.state):
        return {}  # Nothing could be recorded, and the same reminder would come after every turn.
    state = Conversation(call)
    start = state.turn_start
    activity = transcript.read(call.text("transcript_path"), state.offsets)
    busy = _has_background_tasks(call)

    # Saved before git starts, so that a look which overruns the deadline is not repeated on every later turn.
    state.offsets = activity.offsets
    state.turn_start = time.time()
    conversation.save(call, state)

    found, changed = changes.end_turn(call, is_busy=busy)
    changed = _written_by_tools(call, activity.lines, start) | changed
    if not (changed or state.unrecorded):
        return {}
    reminder = _remind(call, state, changed, busy=busy)
    conversation.save(call, state)
    if not is_attended():
        return {}  # A second reply would replace the answer that a script waits for.
    untold, for_user = _check(call, found)
    context = "\n\n".join(filter(None, [untold, reminder]))
    if context:
        return call.tell(context, user=for_user)
    return {"systemMessage": for_user} if for_user else {}


def _check(call: Call, found: Found) -> tuple[str, str]:
    """What the model has not been told of the change, and the user's line on the breaches that remain."""
    if not found.files:
        return "", ""
    from senses.hooks import breach_lines, step

    for_user = breach_lines.for_the_user(call, "remaining", found.breaches) if found.breaches else ""
    if call.sent.get("stop_hook_active"):
        return "", for_user
    breaches, _ = breach_lines.untold(call, found.breaches)
    return "\n\n".join(filter(None, [breaches, step.constraints_of(call, found.files)])), for_user


def _written_by_tools(call: Call, lines: dict[str, int], start: float) -> dict[str, list[float]]:
    """When and by how many lines Write and Edit changed each file. They need no look, since they name it."""
    by_root: dict[str, dict[str, list[float]]] = {}
    for given, count in list(lines.items())[:_MOST_WRITTEN]:
        file = places.absolute(os.path.join(call.cwd, os.path.expanduser(given.replace("\0", ""))))
        root = top_of(os.path.dirname(file))
        is_in_the_work = root or places.is_inside(file, call.folder)
        if (
            is_in_the_work
            and (found := snapshots.stamp("", file))
            and found[0] >= start
            and tracking.is_work(call, file)
        ):
            by_root.setdefault(root, {})[file] = [found[0], count]
    ignored = {file for root, written in by_root.items() if root for file in _ignored(root, list(written))}
    return {file: change for written in by_root.values() for file, change in written.items() if file not in ignored}


def _ignored(root: str, files: list[str]) -> list[str]:
    from senses.vault import git

    asked = os.fsencode("\0".join(files))
    try:
        done = git.execute(root, ["check-ignore", "-z", "--stdin"], stdin=asked, seconds=_GIT_SECONDS)
    except SensesError:
        return []
    return os.fsdecode(done.stdout).split("\0")


def _remind(call: Call, state: Conversation, changed: dict[str, list[float]], *, busy: bool) -> str:
    is_slight = sum(lines for _, lines in changed.values()) <= _FEW_LINES and all(map(_is_prose, changed))
    moments = {} if is_slight else {_name(call, file): moment for file, (moment, _) in changed.items()}
    _settle(call, state, moments)
    is_news = not moments.keys().isdisjoint(state.unrecorded) or (state.reminder_waits and bool(state.unrecorded))
    state.reminder_waits = is_news and busy
    now = time.time()
    if not is_news or busy or not _may_remind(call, state, now):
        return ""
    state.reminders += 1
    state.reminded_at = now
    call.log("reminder")
    return _reminder(call, state)


def _name(call: Call, file: str) -> str:
    """Relative for this folder and every worktree of this project, so that `covers` can match it."""
    root = top_of(os.path.dirname(file)) or call.folder
    is_here = places.is_inside(call.folder, root) or projects.id_of(call.vault, root) == call.project_id
    return os.path.relpath(file, root) if is_here else places.shortened(file)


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


def _is_prose(name: str) -> bool:
    plain = os.path.basename(name).lower()
    return plain.endswith(_PROSE) and not plain.startswith(_NOT_PROSE)
