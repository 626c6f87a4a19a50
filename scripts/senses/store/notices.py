"""What the scheduled jobs have to tell the person, shown by SessionStart and `senses doctor`. Light."""

import time

from senses.light import Any
from senses.notes.times import local_day
from senses.store import files
from senses.store.vault import Vault

FORMAT = 1
QUIET_HOURS = 48


def file(vault: Vault) -> str:
    return vault.state_file("notices.json")


def read(vault: Vault) -> dict[str, Any]:
    """`notices` (key -> one line) and `heartbeat` (when the scheduler last ran; None if it is not installed)."""
    stored = files.read_json(file(vault))
    if stored.get("format") != FORMAT or not isinstance(stored.get("notices"), dict):
        return {"format": FORMAT, "notices": {}, "heartbeat": None}
    return {"heartbeat": None, **stored}


def update(vault: Vault, **values: Any) -> None:
    """Replace `notices`, `heartbeat` or both."""
    files.write_json(file(vault), {**read(vault), **values})


def lines(vault: Vault) -> list[str]:
    stored = read(vault)
    found = [str(line) for line in stored["notices"].values()]
    heartbeat = stored["heartbeat"]
    if isinstance(heartbeat, int | float) and time.time() - heartbeat > QUIET_HOURS * 3600:
        found.append(f"The scheduler has gone quiet: it last ran on {local_day(heartbeat)}. Run `senses cron install`.")
    return found
