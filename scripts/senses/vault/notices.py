"""What the scheduled jobs have to tell the person, shown by SessionStart and `senses doctor`."""

import time
from typing import Any

from senses.notes.times import local_day
from senses.vault import state
from senses.vault.vault import Vault

QUIET_HOURS = 48


def read(vault: Vault) -> dict[str, Any]:
    """`notices` (key -> one line) and `heartbeat` (when the scheduler last ran; None if it is not installed)."""
    stored = state.load(state.NOTICES, vault)
    if not isinstance(stored.get("notices"), dict):
        return {"notices": {}, "heartbeat": None}
    return {"notices": stored["notices"], "heartbeat": stored.get("heartbeat")}


def update(vault: Vault, **values: Any) -> None:
    """Replace `notices`, `heartbeat` or both."""
    state.save(state.NOTICES, {**read(vault), **values}, vault)


def lines(vault: Vault) -> list[str]:
    stored = read(vault)
    found = [str(line) for line in stored["notices"].values()]
    heartbeat = stored["heartbeat"]
    if isinstance(heartbeat, int | float) and time.time() - heartbeat > QUIET_HOURS * 3600:
        found.append(f"The scheduler has gone quiet: it last ran on {local_day(heartbeat)}. Run `senses cron install`.")
    return found
