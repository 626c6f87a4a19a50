"""`senses job backlog`: running `maintain` again and again, until no source waits or the money is spent."""

import math
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass

from senses.errors import SensesError
from senses.jobs import definitions, runner, tick
from senses.jobs.definitions import OFF, Job
from senses.sources import scanning
from senses.vault import runs
from senses.vault.runs import Run
from senses.vault.vault import Vault, open_vault


@dataclass(frozen=True)
class CaughtUp:
    runs: list[Run]
    spent_usd: float
    waiting: int  # The sources that are left.
    stopped: str  # Why any are: `budget`, `cap` or `failure`.


def work_off(budget_usd: float, report: Callable[[Run], None] = lambda run: None) -> CaughtUp:
    """Each run is reported as it ends, and stands by itself: a later failure takes back no earlier run."""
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
        while _waiting(vault) and not stopped:
            # A run that is cut off by its budget is undone, so none starts unless all of its budget is there.
            if round(_cost(made) + least, 4) > budget_usd:
                stopped = "budget"
                break
            latest = tick.run_with_follower(vault, jobs, jobs["maintain"], time.time)
            for run in latest:
                report(run)
            made += latest
            stopped = _reason_to_stop(latest)
        tick.publish(vault, jobs, time.time(), {})
    return CaughtUp(runs=made, spent_usd=_cost(made), waiting=_waiting(vault), stopped=stopped)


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


def _waiting(vault: Vault) -> int:
    return len(scanning.for_the_job(vault))


def _cost(made: list[Run]) -> float:
    return round(sum(run.cost_usd for run in made), 4)
