"""Noting reads and renames as they happen. They wait in the state folder, so reading never writes in the vault."""

import time

from senses.vault import events, files, state
from senses.vault.vault import Vault


def waiting_file(vault: Vault) -> str:
    return state.path(state.USAGE, vault)


def count_read(vault: Vault, path: str, session: str = "") -> None:
    files.append_if_writable(waiting_file(vault), {"v": events.FORMAT, "at": time.time(), "path": path})
    events.log(vault, "read", session=session, path=path)


def follow_rename(vault: Vault, old: str, new: str) -> None:
    """Let a note keep its counts and history under a new name. Telling it twice does no harm."""
    files.append_if_writable(waiting_file(vault), {"v": events.FORMAT, "at": time.time(), "path": new, "was": old})
