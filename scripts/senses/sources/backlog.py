"""The backlog: how many sources wait to be taken in, and how long the `maintain` job will need for them."""

import math
import sqlite3
from contextlib import suppress
from typing import NamedTuple

from senses.errors import SensesError
from senses.index import database
from senses.language import ENGLISH, speaking, tr, tr_count, translatable
from senses.ops.memory import Memory
from senses.sources import changes, cited, scanning
from senses.vault import runs
from senses.vault.runs import Pace
from senses.vault.vault import Vault

BATCH = 5  # Sources in one turn of `maintain`. A run takes at least one turn.
_DAYS_IN_A_MONTH = 30
_MOST_DAYS_SPELT_OUT = 90
_RATES = {
    1: translatable("at {count} a day"),
    7: translatable("at {count} a week"),
    30: translatable("at {count} a month"),
}


class Backlog(NamedTuple):
    sources: int
    pace: Pace
    is_scheduled: bool

    @property
    def days(self) -> int | None:
        """Until the last source is done. None if the job never gets to run."""
        if not self.pace.days_between_runs or self.pace.runs_a_month == 0:
            return None
        runs = math.ceil(self.sources / BATCH)
        by_schedule = runs * self.pace.days_between_runs
        if self.pace.runs_a_month is None or runs <= self.pace.runs_a_month:
            return by_schedule
        return max(by_schedule, math.ceil(runs / self.pace.runs_a_month * _DAYS_IN_A_MONTH))

    def in_words(self) -> str:
        waiting = tr_count("{count} source to take in", "{count} sources to take in", self.sources)
        if not self.pace.days_between_runs:
            return tr("{sources}, and the maintain job is off", sources=waiting)
        if self.days is None:
            return tr("{sources}, and the monthly cap leaves no room for a run", sources=waiting)
        if self.days > math.ceil(self.sources / BATCH) * self.pace.days_between_runs:
            rate = tr("under the monthly cap")
        else:
            rate = tr(_RATES[self.pace.days_between_runs], count=BATCH)
        words = tr("{sources}: about {time} {rate}", sources=waiting, time=_duration(self.days), rate=rate)
        return words if self.is_scheduled else words + tr(", once jobs are scheduled")


def of(vault: Vault, sources: int) -> Backlog:
    chosen = runs.chosen_host(vault)
    return Backlog(sources, chosen.pace if chosen else Pace(), is_scheduled=chosen is not None)


def in_vault(memory: Memory) -> int:
    """How many sources wait in raw/ and the clippings. Every device counts the same, and nothing gets marked."""
    return len(scanning.queue_of(memory.vault, _differences(memory)))


def unreadable(memory: Memory) -> list[scanning.Problem]:
    """The sources in raw/ and the clippings that wait for the person, because no job can read them."""
    causes = ((each.path, scanning.obstacle(memory.vault, each)) for each in _differences(memory))
    return [scanning.Problem(path, cause) for path, cause in causes if cause]


def _differences(memory: Memory) -> list[changes.Difference]:
    vault = memory.vault
    stamps = changes.inbox_stamps(vault)

    def not_taken_in() -> list[changes.Difference]:
        differences = changes.in_inboxes(vault, stamps)
        taken_in = cited.taken_in_by_the_wiki(memory, differences) if differences else {}
        return [each for each in differences if each.path not in taken_in]

    rows = database.cached(memory.db, "waiting", changes.fingerprint_of(vault, stamps), not_taken_in)
    return [changes.Difference(*row) for row in rows]


def leave_for_the_opening(memory: Memory) -> None:
    """Save the line that the next conversation starts with, so that its hook need look at no source.

    Listed folders may be large, so they count as the last scan found them.
    """
    vault = memory.vault
    # `senses scan` or `doctor` says what is in the way.
    with suppress(SensesError, OSError, sqlite3.Error), speaking(ENGLISH):
        outside = scanning.queue_of(vault, changes.left_outside(vault))
        sources = in_vault(memory) + len(outside)
        # What one run takes in is no backlog, and not worth a line in every conversation.
        database.set_fact(memory.db, "backlog", of(vault, sources).in_words() if sources > BATCH else "")


def _duration(days: int) -> str:
    if days <= _MOST_DAYS_SPELT_OUT:
        return tr_count("{count} day", "{count} days", days)
    return tr_count("{count} month", "{count} months", round(days / _DAYS_IN_A_MONTH))
