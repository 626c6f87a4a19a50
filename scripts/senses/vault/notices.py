"""What the scheduled jobs have to tell the person, shown by SessionStart and `senses doctor`."""

import time
from typing import Any

from senses.language import tr
from senses.notes.times import local_day
from senses.vault import layout, state, visibility
from senses.vault.vault import Vault

QUIET_HOURS = 48


def read(vault: Vault) -> dict[str, Any]:
    """`notices` (key -> one line) and `heartbeat` (when the scheduler last ran; None if it is not installed).

    A notice about a note has that note's path as its key.
    """
    stored = state.load(state.NOTICES, vault)
    if not isinstance(stored.get("notices"), dict):
        return {"notices": {}, "heartbeat": None}
    return {"notices": stored["notices"], "heartbeat": stored.get("heartbeat")}


def update(vault: Vault, **values: Any) -> None:
    """Replace `notices`, `heartbeat` or both."""
    state.save(state.NOTICES, {**read(vault), **values}, vault)


def lines(vault: Vault) -> list[str]:
    """What to tell now, which is nothing about a note that has since been hidden or removed."""
    stored = read(vault)
    found = [
        str(line)
        for key, line in stored["notices"].items()
        if not layout.is_note(key) or visibility.is_visible(vault, key)
    ]
    heartbeat = stored["heartbeat"]
    if isinstance(heartbeat, int | float) and time.time() - heartbeat > QUIET_HOURS * 3600:
        found.append(
            tr(
                "The scheduler has gone quiet: it last ran on {day}. Run `senses cron install`.",
                day=local_day(heartbeat),
            )
        )
    return found
