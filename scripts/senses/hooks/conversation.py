"""What the hooks remember of one conversation between their calls. It is disposable."""

import os
import time
from typing import Any

from senses.hooks.call import Call
from senses.notes.text import checksum
from senses.notes.times import DAY
from senses.vault import files, places, state
from senses.vault.vault import Vault

KEPT_DAYS = 30
_UUID_LENGTH = 36
_LONGEST_ID = 100


class Conversation:
    def __init__(self, call: Call) -> None:
        self.began_at = time.time()
        self.source = ""  # The `source` of the last SessionStart that was not a `compact`.
        self.briefed_at = 0.0
        self.notices = ""
        self.before_scan: dict[str, Any] = {}  # What the opening gave, if the index may have been behind.

        self.turn_start = 0.0  # When the last turn ended.
        self.offsets: dict[str, int] = {}  # How far each transcript has been read.
        self.unrecorded: dict[str, float] = {}  # When each file changed.
        self.reminder_waits = False  # For background tasks to end.
        self.reminders = 0  # Since the last record.
        self.reminded_at = 0.0

        stored = state.load(state.CONVERSATIONS, call.vault, file_key(call.session))
        for name, default in vars(self).items():
            if type(stored.get(name)) is type(default):
                setattr(self, name, stored[name])


def save(call: Call, conversation: Conversation) -> None:
    if not call.rehearsal:
        state.save(state.CONVERSATIONS, vars(conversation), call.vault, file_key(call.session))


def last_active(vault: Vault, session: str) -> float:
    try:
        return os.stat(state.path(state.CONVERSATIONS, vault, file_key(session))).st_mtime
    except FileNotFoundError:
        return 0.0


def prune(vault: Vault) -> None:
    """Remove the state of conversations that are long over. It looks at most once a day."""
    marker = os.path.join(_folder(vault), "pruned")
    if places.is_read_only(vault.state) or (os.path.exists(marker) and files.age(marker) < DAY):
        return
    import shutil

    from senses.vault import events

    files.replace(marker, b"")  # This also removes what killed hooks left in the folder.
    oldest = events.trusted_now(vault) - KEPT_DAYS * DAY
    for entry in os.scandir(_folder(vault)):
        try:
            if entry.stat().st_mtime < oldest:
                (shutil.rmtree if entry.is_dir() else os.unlink)(entry.path)
        except FileNotFoundError:
            continue  # Another conversation is starting too.


def _folder(vault: Vault) -> str:
    return places.private_dir(os.path.dirname(state.path(state.CONVERSATIONS, vault)))


def is_plain(session: str) -> bool:
    """Whether the id can name a file as it is, which is how hooks/hook.sh finds a conversation's."""
    return session.isascii() and session.replace("-", "").replace("_", "").isalnum() and len(session) < _LONGEST_ID


def can_leave_signs(call: Call) -> bool:
    """Whether files can be saved for hooks/hook.sh to find."""
    return is_plain(call.session) and not call.rehearsal and not places.is_read_only(call.vault.state)


def file_key(session: str) -> str:
    """The id comes from outside, so only its plain characters reach a file name."""
    plain = "".join(letter for letter in session[:_UUID_LENGTH] if letter.isascii() and letter.isalnum())
    return f"{plain}-{checksum(session)}"
