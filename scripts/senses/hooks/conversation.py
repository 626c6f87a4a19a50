"""What the hooks remember of one conversation between their calls. It is disposable."""

import os
import time
import zlib

from senses.hooks.call import Call
from senses.notes.times import DAY
from senses.store import files, places
from senses.store.vault import Vault

FORMAT = 1
KEPT_DAYS = 30


class Conversation:
    def __init__(self, call: Call) -> None:
        self.began_at = time.time()
        self.source = ""  # SessionStart's last, other than `compact`.
        self.briefed_at = 0.0
        self.notices = ""
        self.pointed: list[str] = []

        self.turn_start = 0.0
        self.turn_open = False  # A prompt has come, and Stop has not yet settled what it changed.
        self.writers_running = False  # A background task may still be changing files.
        self.offsets: dict[str, int] = {}  # How far each transcript has been read.
        self.unrecorded: dict[str, float] = {}  # When each file changed.
        self.reminders = 0  # Since the last record.
        self.reminded_at = 0.0

        stored = files.read_json(_file(call.vault, call.session))
        if stored.get("format") == FORMAT:
            vars(self).update(
                {key: stored[key] for key, new in vars(self).items() if type(stored.get(key)) is type(new)}
            )


def save(call: Call, conversation: Conversation) -> None:
    if not call.rehearsal:
        files.write_json(_file(call.vault, call.session), {"format": FORMAT, **vars(conversation)})


def last_active(vault: Vault, session: str) -> float:
    try:
        return os.stat(_file(vault, session)).st_mtime
    except FileNotFoundError:
        return 0.0


def prune(vault: Vault) -> None:
    """At most once a day."""
    marker = os.path.join(_folder(vault), "pruned")
    if os.path.exists(marker) and files.age(marker) < DAY:
        return
    files.replace(marker, b"")
    oldest = time.time() - KEPT_DAYS * DAY
    for entry in os.scandir(_folder(vault)):
        try:
            if entry.stat().st_mtime < oldest:
                os.unlink(entry.path)
        except FileNotFoundError:
            continue  # Another conversation is starting too.


def _folder(vault: Vault) -> str:
    return places.private_dir(vault.state_file("conversations"))


def _file(vault: Vault, session: str) -> str:
    """The id comes from outside, so only its plain characters reach the name."""
    plain = "".join(letter for letter in session[:36] if letter.isascii() and letter.isalnum())
    return os.path.join(_folder(vault), f"{plain}-{zlib.crc32(session.encode(errors='replace')):08x}.json")
