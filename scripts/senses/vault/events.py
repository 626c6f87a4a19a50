"""What happened on this machine (pointers, lookups, reminders, reads, writes), for the Stop hook and the jobs.

Reads and renames also wait in a file of their own for `read_counts.publish`, so that reading never writes in the vault.
"""

import os
import time
from typing import Any

from senses.notes.times import DAY
from senses.vault import files, layout, places, state
from senses.vault.vault import Vault

FORMAT = 1
KEPT_DAYS = 400
# Stands for any outside file among a lookup's hits. Its name is not kept, as its folder may be withdrawn.
OUTSIDE = "/"
_DAYS_TO_TRUST_THE_CLOCK = 3


def log(vault: Vault, kind: str, **fields: Any) -> None:
    """Note an event. Any of the user's text in `fields` must be masked already."""
    now = time.time()
    files.append_if_writable(_file(vault, now), {"v": FORMAT, "at": now, "kind": kind, **fields})


def hit_paths(paths: list[str]) -> list[str]:
    """A lookup's hits as they are logged."""
    return sorted({OUTSIDE if layout.is_external(path) else path for path in paths})


def since(vault: Vault, start: float, *kinds: str) -> list[dict[str, Any]]:
    """Events from `start` on, oldest first: of the given kinds, or all."""
    first = _file(vault, start)
    last = _file(vault, time.time() + DAY)  # What is later was logged under a wrong clock.
    found = []
    for path in _files(vault):
        if not first <= path <= last:  # The files are named by date.
            continue
        for event in files.read_json_lines(path):
            if event.get("at", 0) >= start and (not kinds or event.get("kind") in kinds):
                found.append(event)
    return found


def trusted_now(vault: Vault) -> float:
    """The time from which to count what is old enough to delete: the third latest day that has events.

    So a clock that jumps ahead deletes nothing, unless senses goes on being used under it for days.
    """
    now = time.time()
    today = _file(vault, now)
    latest = [path for path in _files(vault) if path <= today][-_DAYS_TO_TRUST_THE_CLOCK:]
    if not latest:
        return now
    from datetime import datetime

    try:
        day = datetime.fromisoformat(os.path.basename(latest[0]).replace(".jsonl", "T23:59:59Z"))
    except ValueError:
        return 0  # A stray file, which proves nothing.
    return min(now, day.timestamp())


def prune(vault: Vault) -> None:
    days = _files(vault)
    if not days or days[0] >= _file(vault, time.time() - KEPT_DAYS * DAY):
        return  # The usual case, and a hook has no time to spare.
    oldest = _file(vault, trusted_now(vault) - KEPT_DAYS * DAY)
    for path in days:
        if path < oldest:
            files.remove(path)


def erase(vault: Vault, paths: set[str]) -> None:
    """Drop every event that names one of these notes."""

    def names_none(event: dict[str, Any]) -> bool:
        return paths.isdisjoint([event.get("path"), *event.get("paths", ())])

    for path in _files(vault):
        files.filter_json_lines(path, names_none)


def reads_file(vault: Vault) -> str:
    return state.path(state.USAGE, vault)


def count_read(vault: Vault, path: str, session: str = "") -> None:
    files.append_if_writable(reads_file(vault), {"v": FORMAT, "at": time.time(), "path": path})
    log(vault, "read", session=session, path=path)


def follow_rename(vault: Vault, old: str, new: str, *, is_logged: bool = False) -> None:
    """Let a note keep its counts and history under a new name. Telling it twice does no harm."""
    event = {"v": FORMAT, "at": time.time(), "path": new, "was": old, "is_logged": is_logged}
    files.append_if_writable(reads_file(vault), event)


def _folder(vault: Vault) -> str:
    return places.private_dir(state.path(state.EVENTS, vault))


def _file(vault: Vault, moment: float) -> str:
    return os.path.join(_folder(vault), time.strftime("%Y-%m-%d.jsonl", time.gmtime(max(moment, 0))))


def _files(vault: Vault) -> list[str]:
    folder = _folder(vault)
    if not os.path.isdir(folder):
        return []
    return sorted(entry.path for entry in os.scandir(folder) if entry.name.endswith(".jsonl"))
