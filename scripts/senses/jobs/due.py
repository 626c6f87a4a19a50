"""When a job is due, what the month has cost, and how fast `maintain` gets through sources within the monthly cap."""

import math
from collections.abc import Sequence
from datetime import date, datetime, time, timedelta

from senses.jobs import definitions
from senses.jobs.definitions import OFF, Job
from senses.notes.times import DAY
from senses.vault import runs
from senses.vault.runs import DONE, IDLE, SKIPPED, Pace, Run
from senses.vault.vault import Vault

HISTORY_SECONDS = 70 * DAY  # Enough for this month and the last.
_PAID_ATTEMPTS = 3  # In one period, a job is given up after this many runs that cost money.
_RETRY_HOURS = (1, 4, 24)  # The wait after the first failure, the second, and each later one.
# Taken off each wait, in seconds. A run starts a little after its hourly tick, so a full hour would just miss the next.
_TICK_SLACK = 1800
_DAYS_BETWEEN_RUNS = {"daily": 1, "weekly": 7, "monthly": 30, OFF: 0}
_MOST_RUNS_A_MONTH = 31


def recent_runs(vault: Vault, now: float) -> list[Run]:
    """Those of every device, as far back as the schedule and the cap look."""
    return runs.known(vault, now - HISTORY_SECONDS)


def next_run(job: Job, history: Sequence[Run], now: float) -> float | None:
    """When the job falls due: `now` or earlier if it is due, None if it is off."""
    if job.schedule == OFF:
        return None
    start, end = _period(job, now)
    # Only this period's runs count, so that a run dated in the future by a wrong clock does not delay the job.
    tried = [run for run in history if run.job == job.name and start <= run.started < end]
    if not tried:
        return start
    has_succeeded = any(run.outcome in (DONE, IDLE) for run in tried)
    paid = [run for run in tried if run.cost_usd > 0]
    if has_succeeded or len(paid) >= _PAID_ATTEMPTS:
        return end
    retry = tried[-1].started + _hours_before_retry(tried) * 3600 - _TICK_SLACK
    return min(retry, end)


def _hours_before_retry(tried: Sequence[Run]) -> int:
    if tried[-1].outcome == SKIPPED or len(tried) > len(_RETRY_HOURS):
        return _RETRY_HOURS[-1]
    return _RETRY_HOURS[len(tried) - 1]


def is_due(job: Job, history: Sequence[Run], now: float) -> bool:
    moment = next_run(job, history, now)
    return moment is not None and moment <= now


def _period(job: Job, now: float) -> tuple[float, float]:
    """The start and end of the job's local day, week or month."""
    day = date.fromtimestamp(now)
    if now < _start_of(day, job.hour):
        day -= timedelta(days=1)
    if job.schedule == "monthly":
        first = day.replace(day=1)
        following = (first + timedelta(days=31)).replace(day=1)
    elif job.schedule == "weekly":
        first = day - timedelta(days=day.weekday())
        following = first + timedelta(days=7)
    else:
        first = day
        following = day + timedelta(days=1)
    return _start_of(first, job.hour), _start_of(following, job.hour)


def _start_of(day: date, hour: int) -> float:
    return datetime.combine(day, time(hour)).timestamp()


def this_month(history: Sequence[Run], now: float) -> list[Run]:
    first = date.fromtimestamp(now).replace(day=1)
    return [run for run in history if date.fromtimestamp(run.started).replace(day=1) == first]


def spent(history: Sequence[Run], now: float) -> float:
    """What the runs of this calendar month have cost, in dollars."""
    return round(sum(run.cost_usd for run in this_month(history, now)), 4)


def publish_pace(vault: Vault, now: float) -> None:
    """If this device runs the jobs, put its pace in the vault. The other devices cannot see its settings."""
    chosen = runs.chosen_host(vault)
    if not chosen or not chosen.is_here:
        return
    job = definitions.load(vault.settings)["maintain"]
    pace = Pace(_DAYS_BETWEEN_RUNS[job.schedule], _affordable_runs(vault, job, now))
    if pace != chosen.pace:
        runs.save_host(vault, chosen._replace(pace=pace))


def _affordable_runs(vault: Vault, job: Job, now: float) -> int | None:
    """How many runs the cap pays for in a month. None if it is no limit, or if no run has shown its cost yet."""
    cap = vault.settings.monthly_cap_usd
    if job.budget_usd > cap:
        return 0
    history = recent_runs(vault, now)
    done = [run for run in history if run.job == job.name and run.outcome == DONE]
    cost = sum(run.cost_usd for run in history if run.job in (job.name, "check"))
    if not done or cap * len(done) >= cost * _MOST_RUNS_A_MONTH:
        return None
    return max(math.floor(cap * len(done) / cost), 1)
