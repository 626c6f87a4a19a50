"""How fast `maintain` gets through sources, from its schedule, the monthly cap and what its runs have cost."""

import math

from senses.jobs import definitions, due
from senses.jobs.definitions import OFF
from senses.vault import host, runs
from senses.vault.host import Pace
from senses.vault.vault import Vault

_DAYS_BETWEEN_RUNS = {"daily": 1, "weekly": 7, "monthly": 30, OFF: 0}
_MOST_RUNS_A_MONTH = 31


def publish(vault: Vault, now: float) -> None:
    """If this device runs the jobs, put its pace in the vault. The other devices cannot see its settings."""
    chosen = host.chosen(vault)
    if not chosen or not chosen.is_here:
        return
    job = definitions.load(vault.settings)["maintain"]
    pace = Pace(_DAYS_BETWEEN_RUNS[job.schedule], _affordable_runs(vault, job, now))
    if pace != chosen.pace:
        host.save(vault, chosen._replace(pace=pace))


def _affordable_runs(vault: Vault, job: definitions.Job, now: float) -> int | None:
    """How many runs the cap pays for in a month. None if it is no limit, or if no run has shown its cost yet."""
    cap = vault.settings.monthly_cap_usd
    if job.budget_usd > cap:
        return 0
    history = runs.known(vault, now - due.HISTORY_SECONDS)
    done = [run for run in history if run.job == job.name and run.outcome == runs.DONE]
    cost = sum(run.cost_usd for run in history if run.job in (job.name, "check"))
    if not done or cap * len(done) >= cost * _MOST_RUNS_A_MONTH:
        return None
    return max(math.floor(cap * len(done) / cost), 1)
