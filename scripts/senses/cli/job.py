"""`senses job run`, `due`, `backlog` and `list`."""

import shlex
import time

import click

from senses.cli.columns import aligned
from senses.cli.command import argument, command
from senses.jobs import catching_up, tick
from senses.jobs.catching_up import CaughtUp
from senses.jobs.client import Invocation
from senses.jobs.tick import Listed, Listing, Ran
from senses.notes.phrases import counted
from senses.store import runs


@click.group(epilog="Example: senses job list")
def job() -> None:
    """Run and list the scheduled jobs."""


def _describe(result: Ran | Invocation) -> str:
    if isinstance(result, Invocation):
        return _describe_invocation(result)
    return _describe_runs(result)


def _describe_invocation(call: Invocation) -> str:
    parts = {
        "Command": shlex.join(call.command),
        "Server (mcp.json)": shlex.join(call.server),
        "System prompt (job.md)": call.system,
        "Prompt (stdin)": call.prompt or "There is nothing to do, so no model would start.",
    }
    return "\n\n".join(f"=== {name} ===\n{text}" for name, text in parts.items())


def _describe_runs(result: Ran) -> str:
    """A line for each run that went well. Those that went wrong are printed to stderr at once."""
    lines = []
    for run in result.runs:
        if _went_wrong(run):
            click.echo(_describe_run(run), err=True)
        else:
            lines.append(_describe_run(run))
    return "\n".join([*lines, result.message]).strip()


def _describe_run(run: runs.Run) -> str:
    if _went_wrong(run):
        return f"senses: {run.job} {run.outcome} (${run.cost_usd:.2f}). {run.message}"
    if run.outcome == runs.DONE:
        return f"{run.job}: {run.message} (${run.cost_usd:.2f}, run {run.id})"
    return f"{run.job}: {run.message}"


def _went_wrong(run: runs.Run) -> bool:
    return run.outcome in (runs.FAILED, runs.SKIPPED)


def _failed(result: Ran | Invocation) -> bool:
    return isinstance(result, Ran) and any(map(_went_wrong, result.runs))


@command("senses job run maintain --dry-run", _describe, group=job, failed=_failed)
@argument("name")
@click.option("--dry-run", is_flag=True, help="Show the command and the prompt, and start nothing.")
def run(name: str, dry_run: bool) -> Ran | Invocation:
    """Run one job now, whatever the schedule or device.

    The monthly cap still holds. `senses undo RUN` takes back all that a run changed.
    """
    if dry_run:
        return tick.preview(name) or Ran([], f"{name} needs no model, so it has no command or prompt.")
    return tick.run_now(name)


@command("senses job due", _describe, group=job, failed=_failed)
def due() -> Ran:
    """Run the jobs that are due, as cron does every hour."""
    return tick.tick()


_WHY_STOPPED = {
    "budget": "Too little of the budget is left for another batch.",
    "cap": "The monthly cap allows no more.",
    "failure": "A run failed. The same command goes on from here.",
}


def _describe_catching_up(result: CaughtUp) -> str:
    left = f"{counted(result.waiting, 'source')} left." if result.waiting else "No source waits."
    return f"Spent ${result.spent_usd:.2f}. {left} {_WHY_STOPPED.get(result.stopped, '')}".strip()


def _was_cut_short(result: CaughtUp) -> bool:
    return any(map(_went_wrong, result.runs))


@command("senses job backlog --budget 5", _describe_catching_up, group=job, failed=_was_cut_short)
@click.option("--budget", type=float, required=True, metavar="USD", help="The most to spend, in dollars.")
def backlog(budget: float) -> CaughtUp:
    """Take in the waiting sources now, batch by batch, within a budget.

    The monthly cap still holds. Ctrl-C takes back only the batch in hand.
    """
    return catching_up.work_off(budget, lambda run: click.echo(_describe_run(run), err=True))


def _describe_listing(listing: Listing) -> str:
    header = ["job", "schedule", "model", "last run", "result", "cost", "month", "next run"]
    rows = [_row(each) for each in listing.jobs]
    lines = aligned([header, *rows], gap="  ")
    lines += ["", f"${listing.spent_usd:.2f} of the monthly cap of ${listing.cap_usd:.2f} is spent."]
    if listing.device and not listing.here:
        lines.append(f"Jobs run on another device, {listing.device}. `senses cron install` moves them here.")
    elif listing.installed:
        lines.append(f"Jobs run on this device, {listing.device}.")
    else:
        lines.append("Nothing is scheduled until you run `senses cron install`.")
    for each in listing.jobs:
        if each.last and (_went_wrong(each.last) or runs.lint_report([each.last])):
            lines.append(f"{each.name}: {each.last.message}")
    return "\n".join(lines)


def _row(each: Listed) -> list[str]:
    if each.last:
        last = [_when(each.last.started), each.last.outcome, f"${each.last.cost_usd:.2f}"]
    else:
        last = ["never", "-", "-"]
    return [each.name, each.schedule, each.model or "-", *last, f"${each.month_usd:.2f}", _next_run(each.next)]


def _next_run(moment: float | None) -> str:
    if moment is None:
        return "-"
    if moment <= time.time():
        return "due"
    return _when(moment)


def _when(moment: float) -> str:
    return time.strftime("%b %d %H:%M", time.localtime(moment))


@command("senses job list", _describe_listing, name="list", group=job)
def list_jobs() -> Listing:
    """Show each job's last run, result, cost and next run."""
    return tick.listing()
