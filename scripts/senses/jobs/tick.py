"""`senses job due`, `run`, `backlog` and `list`, and the notices about failed jobs.

A tick is cron's hourly call of `senses job due`, which runs whichever jobs are due.
"""

import math
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass

from senses.errors import Busy, NotFound, SensesError
from senses.jobs import check, client, definitions, due, hourly, runner
from senses.jobs.definitions import OFF, Job
from senses.jobs.kinds import KINDS
from senses.language import tr, translatable
from senses.notes.times import DAY, local_day
from senses.ops import checks, questions
from senses.ops.memory import Memory
from senses.sources import scanning
from senses.sync import copies
from senses.upkeep.running import regenerate
from senses.vault import callers, errorlog, events, files, journal, notices, runs
from senses.vault.runs import Run
from senses.vault.vault import Vault, open_vault

Clock = Callable[[], float]

_PLUGIN_GONE = translatable(
    "The senses plugin was uninstalled, so the schedule starts no model. Install it again or run `senses install`; "
    "`senses cron remove` ends the schedule."
)
_PLUGIN_DISABLED = translatable(
    "The senses plugin is disabled, so the schedule starts no model. Run `claude plugin enable senses`; `senses cron "
    "remove` ends the schedule."
)


@dataclass(frozen=True)
class Ran:
    runs: list[Run]
    message: str = ""


@dataclass(frozen=True)
class Listed:
    name: str
    schedule: str
    model: str
    budget_usd: float
    last: Run | None
    next: float | None
    month_usd: float


@dataclass(frozen=True)
class Listing:
    jobs: list[Listed]
    spent_usd: float
    cap_usd: float
    device: str  # The name of the one that runs the jobs; empty if none does.
    here: bool
    installed: bool


@dataclass(frozen=True)
class CaughtUp:
    runs: list[Run]
    spent_usd: float
    waiting: int  # The sources that are left.
    stopped: str  # Why any are: `budget`, `cap` or `failure`.


def _now() -> float:
    """The default clock. `time.time` itself would be bound at import, and ignore a clock that is set later."""
    return time.time()


def run_now(name: str, clock: Clock = _now) -> Ran:
    """Run one job, whatever the schedule or the device. The cap still holds."""
    vault = open_vault()
    jobs = definitions.load(vault.settings)
    job = _named(jobs, name)
    with runner.exclusive(vault, clock()):
        made = _run_with_follower(vault, jobs, job, clock)
        _publish(vault, jobs, clock(), {})
    return Ran(made)


def preview(name: str) -> client.Invocation | None:
    vault = open_vault()
    return runner.preview(vault, _named(definitions.load(vault.settings), name), time.time())


def tick(clock: Clock = _now) -> Ran:
    """Run whatever is due. Nobody reads cron's output, so an error is also left where the person will see it."""
    vault = None
    try:
        vault = open_vault()
        if hourly.is_installed(vault):
            notices.update(vault, heartbeat=clock())
        return _tick(vault, clock)
    except Busy as error:
        return Ran([], str(error))
    except Exception as error:
        errorlog.log("job due", error)
        if vault:
            cause = str(error) if isinstance(error, SensesError | OSError) else tr("`senses doctor` shows the error.")
            notices.update(vault, notices={"scheduler": f"{tr('No scheduled job can run.')} {cause}"})
        raise


def work_off(budget_usd: float, report: Callable[[Run], None] = lambda run: None) -> CaughtUp:
    """Run `maintain` and `check` again and again, until nothing waits or the money is spent.

    Each run is reported as it ends, and stands by itself: a later failure takes back no earlier run.
    """
    vault = open_vault()
    jobs = definitions.load(vault.settings)
    least = _most_a_round_costs(jobs)
    if not least <= budget_usd < math.inf:
        raise SensesError(
            f"Give a budget of at least ${least:.2f}, which is what one batch of sources may cost. "
            "`budget_usd` of the jobs maintain and check sets that."
        )
    made: list[Run] = []
    stopped = ""
    with runner.exclusive(vault, time.time()):
        while not stopped and (job := _next_in_backlog(vault, jobs)):
            # A run that is cut off by its budget is undone, so none starts unless all of its budget is there.
            if round(_cost(made) + least, 4) > budget_usd:
                stopped = "budget"
                break
            latest = _run_with_follower(vault, jobs, job, time.time)
            for run in latest:
                report(run)
            made += latest
            stopped = _reason_to_stop(latest)
        _publish(vault, jobs, time.time(), {})
    return CaughtUp(runs=made, spent_usd=_cost(made), waiting=len(scanning.for_the_job(vault)), stopped=stopped)


def _next_in_backlog(vault: Vault, jobs: Mapping[str, Job]) -> Job | None:
    """`check` has the dearer model, so it falls behind unless it catches up before more is written."""
    if jobs["check"].schedule != OFF and runner.operate(vault, "", check.prepare):
        return jobs["check"]
    return jobs["maintain"] if scanning.for_the_job(vault) else None


def listing(clock: Clock = _now) -> Listing:
    vault = open_vault()
    now = clock()
    history = due.recent_runs(vault, now)
    listed = []
    for job in definitions.load(vault.settings).values():
        own = [run for run in history if run.job == job.name]
        listed.append(
            Listed(
                name=job.name,
                schedule=job.schedule,
                model=job.model,
                budget_usd=job.budget_usd,
                last=_latest(own, now).get(job.name),
                next=due.next_run(job, own, now),
                month_usd=due.spent(own, now),
            )
        )
    chosen = runs.chosen_host(vault)
    return Listing(
        jobs=listed,
        spent_usd=due.spent(history, now),
        cap_usd=vault.settings.monthly_cap_usd,
        device=chosen.name if chosen else "",
        here=bool(chosen and chosen.is_here),
        installed=hourly.is_installed(vault),
    )


def _tick(vault: Vault, clock: Clock) -> Ran:
    events.prune(vault)
    with suppress(Busy):  # On every device: only its own journal knows what it wrote.
        runner.operate(vault, "", copies.tend)
    chosen = runs.chosen_host(vault) or runs.claim_host(vault, clock())
    if not chosen.is_here:
        return _stand_by(vault, chosen, clock())
    jobs = definitions.load(vault.settings)
    made: list[Run] = []
    with runner.exclusive(vault, clock()):
        trouble = runner.operate(vault, runner.new_id("answers", clock()), _file_answers)
        history = due.recent_runs(vault, clock())
        if hourly.has_lost_its_plugin():
            trouble["plugin"] = _PLUGIN_GONE
        elif callers.is_plugin_disabled():
            trouble["plugin"] = _PLUGIN_DISABLED
        for job in jobs.values():
            may_start = not job.model or "plugin" not in trouble
            if may_start and due.is_due(job, [*history, *made], clock()):
                made += _run_with_follower(vault, jobs, job, clock)
        _publish(vault, jobs, clock(), trouble)
    return Ran(made, trouble.get("plugin") or ("" if made else "Nothing is due."))


def _stand_by(vault: Vault, chosen: runs.Host, now: float) -> Ran:
    """Leave the jobs to the chosen device. Post a notice if that device seems to have stopped running them."""
    message = f"Jobs run on {chosen.name} (device {chosen.device}). `senses cron install` moves them here."
    last = max([chosen.since, *(run.started for run in due.recent_runs(vault, now))])
    is_quiet = now - last > notices.QUIET_HOURS * 3600
    silence = f"No job has run since {local_day(last)}. {message}"
    notices.update(vault, notices={"scheduler": silence} if is_quiet else {})
    return Ran([], message)


def _run_with_follower(vault: Vault, jobs: Mapping[str, Job], job: Job, clock: Clock) -> list[Run]:
    """Run a job and, if it succeeds, the job that follows it."""
    first = runner.run(vault, job, clock())
    follower = KINDS[job.name].followed_by
    if follower and first.outcome == runs.DONE and jobs[follower].schedule != OFF:
        return [first, runner.run(vault, jobs[follower], clock())]
    return [first]


def _file_answers(memory: Memory) -> dict[str, str]:
    """Take answers typed in an editor into the wiki. Gives a notice, by path, for each that was refused."""
    vault = memory.vault
    trouble = {}
    for path in questions.answered_in_editor(memory):
        is_being_typed = files.age(vault.file(path)) < checks.SETTLING_MINUTES * 60
        # What a job wrote under the heading is not the person's word.
        if is_being_typed or journal.left_by_a_job(vault, path, memory.view.data(path) or b""):
            continue
        try:
            questions.answer(memory, path, "", reason=tr("typed into the question"))
        except SensesError as error:
            trouble[path] = tr("The answer in {path} was not filed.", path=path) + f" {error}"
    return trouble


def _publish(vault: Vault, jobs: Mapping[str, Job], now: float, trouble: Mapping[str, str]) -> None:
    """Bring the notices and Home.md up to date. A job's notice lasts until its next run."""
    history = due.recent_runs(vault, now)
    latest = [run for name, run in _latest(history, now).items() if name in jobs and jobs[name].schedule != OFF]
    lines = {}
    spent = due.spent(history, now)
    cap = vault.settings.monthly_cap_usd
    if spent > cap or any(run.outcome == runs.SKIPPED for run in due.this_month(latest, now)):
        lines["cap"] = tr(
            "Scheduled jobs are held back by the monthly cap: ${spent} of ${cap} is spent.",
            spent=f"{spent:.2f}",
            cap=f"{cap:.2f}",
        )
    lines |= _failure_notices(latest)
    notices.update(vault, notices={**lines, **trouble})
    due.publish_pace(vault, now)
    runner.operate(vault, "", regenerate)


def _failure_notices(latest: list[Run]) -> dict[str, str]:
    """One notice for each cause of failure, keyed by the names of the jobs that failed of it."""
    by_cause: dict[str, list[Run]] = {}
    for run in latest:
        if run.outcome == runs.FAILED:
            # Every project is told this, and the model's own words may be about any one of them.
            cause, _, said = run.message.partition(runs.SAID)
            if said:
                cause += " " + tr("`senses job list` shows what it said.")
            by_cause.setdefault(cause, []).append(run)
    lines = {}
    for cause, failed in by_cause.items():
        names = ", ".join(run.job for run in failed)
        lines[names] = (
            tr("A scheduled job failed ({jobs}, {day}).", jobs=names, day=local_day(failed[-1].started)) + f" {cause}"
        )
    return lines


def _named(jobs: Mapping[str, Job], name: str) -> Job:
    if name.lower() not in jobs:
        raise NotFound(f"There is no job {name!r}. The jobs are: {', '.join(jobs)}.")
    return jobs[name.lower()]


def _latest(history: list[Run], now: float) -> dict[str, Run]:
    """Each job's latest run. One dated over a day ahead was made under a wrong clock, and is ignored."""
    return {run.job: run for run in history if run.started < now + DAY}


def _most_a_round_costs(jobs: Mapping[str, Job]) -> float:
    checking = 0 if jobs["check"].schedule == OFF else jobs["check"].budget_usd
    return round(jobs["maintain"].budget_usd + checking, 4)


def _reason_to_stop(latest: list[Run]) -> str:
    outcomes = {run.outcome for run in latest}
    if runs.FAILED in outcomes:
        return "failure"
    if runs.SKIPPED in outcomes:
        return "cap"
    return ""


def _cost(made: list[Run]) -> float:
    return round(sum(run.cost_usd for run in made), 4)
