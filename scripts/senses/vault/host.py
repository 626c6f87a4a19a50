"""Which device runs a vault's jobs: the latest to claim them.

The claim is in the vault, as settings are not synced. Each device has its own file, so that claims never conflict.
The claim also gives that device's pace, from which any device can tell how long a backlog of sources will take.
"""

import socket
from collections.abc import Mapping
from typing import Any, NamedTuple

from senses.language import translatable_all
from senses.notes.inline import escape, unescape
from senses.notes.times import parse_time, timestamp
from senses.vault import files, tables
from senses.vault.state import device_id
from senses.vault.vault import Vault

_COLUMNS = translatable_all("runs the jobs since", "device", "name")


class Pace(NamedTuple):
    """Of the `maintain` job."""

    days_between_runs: int = 1  # One of 1, 7 and 30, or 0 if it is off.
    runs_a_month: int | None = None  # That the monthly cap pays for, if that is a limit.


class Host(NamedTuple):
    since: float
    device: str
    name: str
    pace: Pace = Pace()

    @property
    def is_here(self) -> bool:
        return self.device == device_id()


def chosen(vault: Vault) -> Host | None:
    claims = []
    for path in tables.names(vault, "scheduler"):
        table = tables.read(vault, path, _COLUMNS)
        for since, device, name in table.rows:
            claims.append(Host(parse_time(since) or 0, device, unescape(name), _pace(table.meta)))
    return max(claims, key=lambda each: (each.since, each.device), default=None)


def claim(vault: Vault, now: float) -> Host:
    earlier = chosen(vault)
    if earlier and earlier.is_here:
        return earlier
    # Later than the claim that it replaces, even if that device's clock runs ahead.
    since = max(now, earlier.since + 1) if earlier else now
    host = Host(since=since, device=device_id(), name=socket.gethostname())
    save(vault, host)
    return host


def save(vault: Vault, host: Host) -> None:
    pace = {key: value for key, value in host.pace._asdict().items() if value is not None}
    tables.write(vault, _path(), pace, _COLUMNS, [[timestamp(host.since), host.device, escape(host.name)]])


def release(vault: Vault) -> None:
    files.remove(vault.file(_path()))


def _pace(meta: Mapping[str, Any]) -> Pace:
    days, runs = meta.get("days_between_runs"), meta.get("runs_a_month")
    if not isinstance(days, int) or days not in (0, 1, 7, 30):
        return Pace()
    return Pace(days, runs if isinstance(runs, int) and runs >= 0 else None)


def _path() -> str:
    return f"log/scheduler-{device_id()}.md"
