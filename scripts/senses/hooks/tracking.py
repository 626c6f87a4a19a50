"""When and where the changes of a conversation are tracked. Every step asks here, so it loads little.

What differs between a snapshot before a call and one after it is Claude's. Where no rule has patterns, only a turn's
first call that may write gets one before it. hooks/hook.sh knows which by two empty files in the conversation's folder.
"""

import os
from collections.abc import Iterable

from senses.hooks import conversation
from senses.hooks.call import Call
from senses.vault import external, files, places, state
from senses.vault.git_files import top_of

_NEW_TURN = "new-turn"  # It is there until the turn's first snapshot.
_HAS_RULES = "has-rules"


def is_on(call: Call) -> bool:
    settings = call.vault.settings
    return (settings.check_changes or settings.stop_hook) and conversation.can_leave_signs(call)


def hand_over(call: Call) -> None:
    """The files are the person's now, until Claude's next call that may write."""
    _leave_sign(call, _NEW_TURN)


def take_over(call: Call) -> float:
    """When the files were handed over, or zero if they were not."""
    if not is_handed_over(call):
        return 0.0
    moment = os.stat(os.path.join(folder(call), _NEW_TURN)).st_ctime
    files.remove(os.path.join(folder(call), _NEW_TURN))
    return moment


def ask_for_every_call(call: Call) -> None:
    _leave_sign(call, _HAS_RULES)


def is_handed_over(call: Call) -> bool:
    return os.path.exists(os.path.join(folder(call), _NEW_TURN))


def has_background(call: Call) -> bool:
    """Asked at every step, so it takes no lock."""
    return bool(state.load(state.SNAPSHOTS, call.vault, call.session).get("has_background"))


def folder(call: Call) -> str:
    return state.path(state.TRACKING, call.vault, call.session)


def _leave_sign(call: Call, name: str) -> None:
    sign = os.path.join(places.private_dir(folder(call)), name)
    os.close(os.open(sign, os.O_CREAT | os.O_WRONLY | os.O_TRUNC, 0o600))


def roots_of(call: Call, folders: Iterable[str]) -> list[str]:
    """Where the work is, and the repositories of these folders. The home folder is too large to track."""
    tops = [top_of(call.folder) or call.folder, *(top_of(os.path.realpath(each)) for each in dict.fromkeys(folders))]
    home = places.absolute("~")
    return [top for top in dict.fromkeys(tops) if top and not places.is_inside(home, top) and is_work(call, top)]


def is_work(call: Call, path: str) -> bool:
    """Whether a change here matters: outside the vault, our state, Claude Code's and private folders."""
    ours = (call.vault.root, places.claude_dir(), places.state_home())
    inside = any(places.is_inside(path, places.absolute(folder)) for folder in ours)
    return not inside and not external.is_private(path)
