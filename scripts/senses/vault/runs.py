"""What each scheduled run did and cost: a table in the vault for each device and month, and a copy on this machine."""

import math
import os
import re
import socket
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from senses.language import retold, speaking, tr_count, translatable, translatable_all
from senses.notes.inline import escape, unescape
from senses.notes.secrets import mask
from senses.notes.text import one_line
from senses.notes.times import parse_time, timestamp
from senses.vault import files, places, state, tables
from senses.vault.state import device_id
from senses.vault.vault import Vault

DONE = "done"
IDLE = "idle"  # There was nothing to do, so no model was started.
SKIPPED = "skipped"  # The monthly cap left no room for it.
FAILED = "failed"
RUNNING = "running"  # Charged its whole budget until it ends, which a killed run never does.

# What follows this in a message is the client's or the model's own text, which never enters the vault.
SAID = " It said: "

# How the message of a `lint` run ends if it has left nothing for the person.
NO_FINDINGS = translatable("Found nothing wrong.")

FORMAT = 1
_COLUMNS = translatable_all("when", "run", "job", "outcome", "USD", "message")
_MONTH = slice(len("log/runs-"), len("log/runs-2000-01"))  # Where a table's path has its month.
_MESSAGE_CHARS = 400
_HOST_COLUMNS = translatable_all("runs the jobs since", "device", "name")


class Run(NamedTuple):
    id: str
    job: str
    started: float
    outcome: str
    cost_usd: float = 0.0
    message: str = ""


def turn_id(run_id: str, number: int) -> str:
    """A run that takes several projects starts a model for each. The changes of each turn carry its own id."""
    return f"{run_id}.{number}" if number > 1 else run_id


def includes(run_id: str, turn: str) -> bool:
    """Whether `turn` is this run, or one of its turns."""
    return bool(turn) and run_id in (turn, turn.partition(".")[0])


def since(vault: Vault, start: float) -> list[Run]:
    """Every device's runs from `start` on, oldest first, as the vault has them."""
    names = [path for path in tables.names(vault, "runs") if path[_MONTH] >= _month(start)]
    rows = [cells for path in names for cells in tables.read(vault, path, _COLUMNS).rows]
    return _ordered(map(_run, rows), start)


def known(vault: Vault, start: float) -> list[Run]:
    """Every device's runs, with this one's local copy, so that a lost or edited table cannot hide what it spent."""
    return _ordered([*since(vault, start), *own(vault, start)], start)


def own(vault: Vault, start: float) -> list[Run]:
    """This device's runs."""
    copies = [entry.path for entry in os.scandir(_folder(vault)) if entry.name >= _month(start)]
    return _ordered((run for copy in copies for run in _copied(copy)), start)


def save(vault: Vault, run: Run) -> Run:
    """Record a run, in place of any earlier record of it. The caller holds the jobs' lock."""
    run = run._replace(cost_usd=round(run.cost_usd, 4), message=one_line(mask(run.message), _MESSAGE_CHARS))
    month = _month(run.started)
    copy = os.path.join(_folder(vault), f"{month}.jsonl")
    files.append_json(copy, {"v": FORMAT, **run._asdict()})
    with speaking(vault.language):
        rows = [_cells(each) for each in _ordered(_copied(copy), 0)]
    tables.write(vault, f"log/runs-{month}-{device_id()}.md", {}, _COLUMNS, rows)
    return run


class Linted(NamedTuple):
    started: float
    errors: int
    new_warnings: int

    def in_words(self) -> str:
        errors = tr_count("{count} error", "{count} errors", self.errors)
        warnings = tr_count("{count} new warning", "{count} new warnings", self.new_warnings)
        return ", ".join(words for words, count in ((errors, self.errors), (warnings, self.new_warnings)) if count)


def lint_report(history: Iterable[Run]) -> Linted | None:
    """What the latest `lint` run has left for the person. A warning that the run before had too is no news."""
    linted = [run for run in history if run.job == "lint" and run.outcome == DONE]
    if not linted:
        return None
    errors, warnings = lint_findings(linted[-1])
    new_warnings = max(warnings - lint_findings(linted[-2])[1], 0) if len(linted) > 1 else 0
    return Linted(linted[-1].started, errors, new_warnings) if errors or new_warnings else None


def lint_findings(run: Run) -> tuple[int, int]:
    """How many errors and warnings a run of `lint` has left."""
    # In every language, they are the two numbers before the colon.
    found = re.search(r"(\d+)\D+(\d+)\D*: ", run.message.replace(",", ""))
    return (int(found[1]), int(found[2])) if found and run.job == "lint" else (0, 0)


def _ordered(runs: Iterable[Run], start: float) -> list[Run]:
    """The last record of each run from `start` on, oldest first."""
    latest = {run.id: run for run in runs}
    return sorted((run for run in latest.values() if run.started >= start), key=lambda run: run.started)


def _month(moment: float) -> str:
    return timestamp(max(moment, 0))[: len("2000-01")]


def _folder(vault: Vault) -> str:
    return places.private_dir(state.path(state.RUNS, vault))


def _copied(copy: str) -> list[Run]:
    rows = [row for row in files.read_json_lines(copy) if row.get("v") == FORMAT]
    return [Run._make(row[key] for key in Run._fields) for row in rows]


def _cells(run: Run) -> list[str]:
    message = escape(retold(run.message.partition(SAID)[0]))
    return [timestamp(run.started), run.id, run.job, run.outcome, f"{run.cost_usd:.4f}", message]


def _run(cells: list[str]) -> Run:
    when, run_id, job, outcome, written_cost, message = cells
    try:
        cost = float(written_cost)
    except ValueError:
        cost = 0.0
    if not 0 <= cost < math.inf:
        cost = 0
    return Run(run_id, job, parse_time(when) or 0, outcome, cost, unescape(message))


class Pace(NamedTuple):
    """Of the `maintain` job."""

    days_between_runs: int = 1  # One of 1, 7 and 30, or 0 if it is off.
    runs_a_month: int | None = None  # That the monthly cap pays for, if that is a limit.


class Host(NamedTuple):
    """The device that runs a vault's jobs: the latest to claim them.

    The claim is in the vault, as settings are not synced. Each device has its own file, so that claims never conflict.
    It also gives that device's pace, from which any device can tell how long a backlog of sources will take.
    """

    since: float
    device: str
    name: str
    pace: Pace = Pace()

    @property
    def is_here(self) -> bool:
        return self.device == device_id()


def chosen_host(vault: Vault) -> Host | None:
    claims = []
    for path in tables.names(vault, "scheduler"):
        table = tables.read(vault, path, _HOST_COLUMNS)
        for since, device, name in table.rows:
            claims.append(Host(parse_time(since) or 0, device, unescape(name), _pace(table.meta)))
    return max(claims, key=lambda each: (each.since, each.device), default=None)


def claim_host(vault: Vault, now: float) -> Host:
    earlier = chosen_host(vault)
    if earlier and earlier.is_here:
        return earlier
    # Later than the claim that it replaces, even if that device's clock runs ahead.
    since = max(now, earlier.since + 1) if earlier else now
    host = Host(since=since, device=device_id(), name=socket.gethostname())
    save_host(vault, host)
    return host


def save_host(vault: Vault, host: Host) -> None:
    pace = {key: value for key, value in host.pace._asdict().items() if value is not None}
    tables.write(vault, _claim_path(), pace, _HOST_COLUMNS, [[timestamp(host.since), host.device, escape(host.name)]])


def release_host(vault: Vault) -> None:
    files.remove(vault.file(_claim_path()))


def _pace(meta: Mapping[str, Any]) -> Pace:
    days, runs = meta.get("days_between_runs"), meta.get("runs_a_month")
    if not isinstance(days, int) or days not in (0, 1, 7, 30):
        return Pace()
    return Pace(days, runs if isinstance(runs, int) and runs >= 0 else None)


def _claim_path() -> str:
    return f"log/scheduler-{device_id()}.md"
