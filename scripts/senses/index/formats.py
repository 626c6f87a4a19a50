"""Two versions of senses on one machine, as after an upgrade while a conversation's server runs on.

Each format of the index has a file of its own, so neither version throws away the other's work.
"""

import os
import re

from senses.errors import SensesError
from senses.store import files, state
from senses.store.vault import Vault

UPGRADED = (
    "senses has been upgraded since this process started, so it did nothing. Start it again: "
    "in Claude Code, reconnect with /mcp. Meanwhile the `senses` command works."
)
_FILE = r"index\.sqlite(?:\.(\d+))?(?:-wal|-shm)?"  # The first release's file has no number.
# For each state folder, the newest format that it had when this process first looked.
_newest_at_start: dict[str, int] = {}


def location(vault: Vault, number: int) -> str:
    return state.path(state.INDEX, vault, f".{number}")


def remove_older(vault: Vault, own: int) -> None:
    for file, number in _present(vault).items():
        if number < own:
            files.remove(file)


def remove_others(vault: Vault, own: int) -> None:
    """Text that is scrubbed from our index must not live on in another."""
    for file, number in _present(vault).items():
        if number != own:
            files.remove(file)


def is_superseded(vault: Vault, own: int) -> bool:
    """Whether a newer senses has arrived while this process ran. One that came before may have been given up."""
    newest = max([own, *_present(vault).values()])
    return newest > _newest_at_start.setdefault(vault.state, newest)


def stand_down_if_superseded(vault: Vault, own: int) -> None:
    if is_superseded(vault, own):
        raise SensesError(UPGRADED)


def _present(vault: Vault) -> dict[str, int]:
    """Each file of an index, with its format."""
    names = os.listdir(vault.state) if os.path.isdir(vault.state) else []
    matches = (re.fullmatch(_FILE, name) for name in names)
    return {vault.state_file(match[0]): int(match[1] or 0) for match in matches if match}
