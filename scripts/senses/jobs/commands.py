"""`senses job`, `cron` and `dream`."""

import shlex
import sys
import time
from itertools import groupby
from typing import Any

import click

from senses.cli.command import aligned, all_projects_option, argument, command, run, stdin_text
from senses.errors import SensesError
from senses.jobs import dream_steps, dreams, hourly, tick
from senses.jobs.client import Invocation
from senses.jobs.tick import CaughtUp, Listed, Listing, Ran
from senses.notes.text import MAX_NOTE_BYTES, counted, decode_surely
from senses.ops.memory import Written
from senses.vault import runs


@click.group(epilog="Example: senses job list")
def job() -> None:
    """Run and list the scheduled jobs."""


def _describe_outcome(result: Ran | Invocation) -> str:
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
    for each in result.runs:
        if _went_wrong(each):
            click.echo(_describe_run(each), err=True)
        else:
            lines.append(_describe_run(each))
    return "\n".join([*lines, result.message]).strip()


def _describe_run(run: runs.Run) -> str:
    if _went_wrong(run):
        return f"senses: {run.job} {run.outcome} (${run.cost_usd:.2f}). {run.message}"
    if run.outcome == runs.DONE:
        return f"{run.job}: {run.message} (${run.cost_usd:.2f}, run {run.id})"
    return f"{run.job}: {run.message}"


def _went_wrong(run: runs.Run) -> bool:
    return run.outcome in (runs.FAILED, runs.SKIPPED)


def _failed(result: Ran | CaughtUp | Invocation) -> bool:
    return not isinstance(result, Invocation) and any(map(_went_wrong, result.runs))


@command("senses job run maintain --dry-run", _describe_outcome, name="run", group=job, failed=_failed)
@argument("name")
@click.option("--dry-run", is_flag=True, help="Show the command and the prompt, and start nothing.")
def run_job(name: str, dry_run: bool) -> Ran | Invocation:
    """Run one job now, whatever the schedule or device.

    The monthly cap still holds. `senses undo RUN` takes back all that a run changed.
    """
    if dry_run:
        return tick.preview(name) or Ran([], f"{name} needs no model, so it has no command or prompt.")
    return tick.run_now(name)


@command("senses job due", _describe_outcome, group=job, failed=_failed)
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


@command("senses job backlog --budget 5", _describe_catching_up, group=job, failed=_failed)
@click.option("--budget", type=float, required=True, metavar="USD", help="The most to spend, in dollars.")
def backlog(budget: float) -> CaughtUp:
    """Take in the waiting sources now, batch by batch, within a budget.

    The monthly cap still holds. Ctrl-C takes back only the batch in hand.
    """
    return tick.work_off(budget, lambda run: click.echo(_describe_run(run), err=True))


def _describe_jobs(listing: Listing) -> str:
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
        if each.last and (_went_wrong(each.last) or any(runs.lint_findings(each.last))):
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


@command("senses job list", _describe_jobs, name="list", group=job)
def list_jobs() -> Listing:
    """Show each job's last run, result, cost and next run."""
    return tick.listing()


@click.group(epilog="Example: senses cron install")
def cron() -> None:
    """Have cron or launchd run the jobs, or stop it."""


def _describe_schedule(result: hourly.Installed) -> str:
    no_longer = f", and no longer on {result.taken_from}" if result.taken_from else ""
    place = "crontab" if result.scheduler == "cron" else "list of launchd agents"
    lines = [
        f"Added to your {place}:" if result.changed else f"Your {place} already has:",
        f"  {result.line}",
        f"Jobs run on this device, {result.device}{no_longer}.",
        f"A month can cost at most ${result.monthly_cap_usd:.2f} (`monthly_cap_usd`), plus the one model call that "
        "crosses a job's budget. A job with nothing to do costs nothing.",
    ]
    if result.logged_in:
        lines.append("`claude` has a login that the jobs can use.")
    lines.append("`senses job list` shows the runs and their cost; `senses cron remove` stops them.")
    return "\n".join(lines)


@command("senses cron install", _describe_schedule, group=cron)
@click.option(
    "--token", is_flag=True, help="Read a token of `claude setup-token` from stdin, and keep it for the jobs."
)
@click.option(
    "--with",
    "scheduler",
    type=click.Choice(["cron", "launchd"]),
    help="The scheduler: by default launchd on macOS, and cron elsewhere.",
)
def install(token: bool, scheduler: hourly.Scheduler | None) -> hourly.Installed:
    """Add one hourly crontab line or launchd agent, and run the jobs on this device."""
    if not token:
        return hourly.install(None, scheduler)
    if sys.stdin.isatty():
        return hourly.install(click.prompt("Token", hide_input=True, err=True), scheduler)
    return hourly.install(stdin_text(), scheduler)


def _describe_removal(result: dict[str, bool]) -> str:
    return "The jobs are no longer scheduled." if result["removed"] else "The jobs were not scheduled."


@command("senses cron remove", _describe_removal, group=cron)
def remove() -> dict[str, bool]:
    """Take that line or agent out again, and forget the token."""
    return {"removed": hourly.remove()}


_DETAIL_INDENT = " " * 15  # Lines up with a proposal's reason, after its number and state.


@click.group(epilog="Example: senses dream list")
def dream() -> None:
    """Propose reorganising, and apply what you ticked."""


@command(
    """echo '[{"reason": "Done", "steps": [{"op": "archive", "note": "wiki/a.md"}]}]' | senses dream propose""",
    lambda written: f"{written.path}\nTick the proposals that you want there, then run `senses dream apply`.",
    group=dream,
)
@click.argument("file", type=click.Path(allow_dash=True), default="-")
def propose(file: str) -> Written:
    """Write proposals, given as JSON in FILE or on stdin, into a note to tick."""
    text = stdin_text() if file == "-" else _file_text(file)
    return run(dreams.propose, dream_steps.read_json(text))


*_other_steps, _last_step = dream_steps.OPERATIONS
propose.help = f"{propose.help}\n\nA step is {', '.join(_other_steps)} or {_last_step}, with that command's arguments."


def _file_text(path: str) -> str:
    with open(path, "rb") as file:
        data = file.read(MAX_NOTE_BYTES + 1)
    if len(data) > MAX_NOTE_BYTES:
        raise SensesError(f"{path} is over the limit of {MAX_NOTE_BYTES >> 20} MiB. Give at most ten proposals.")
    return decode_surely(data)[0]


def _proposal_lines(proposals: list[dreams.Listed]) -> list[str]:
    lines = []
    for path, group in groupby(proposals, key=lambda each: each.path):
        lines.append(click.style(path, bold=True))
        for each in group:
            lines.append(f"{each.number:3}. {each.state:9} {each.reason}")
            lines += [_DETAIL_INDENT + line for line in (*each.steps, each.detail) if line]
    return lines


@command(
    "senses dream list --all",
    lambda found: (
        "\n".join(_proposal_lines(found.proposals)) or "No proposals yet. `senses job run dream` asks for some."
    ),
    name="list",
    group=dream,
)
@click.option("--all", "everything", is_flag=True, help="Those of earlier dreams too.")
@all_projects_option
def list_proposals(**options: Any) -> dreams.Listing:
    """Show the proposals, and what became of each."""
    return run(dreams.listing, **options)


def _describe_applied(done: dreams.Applied) -> str:
    settled = sorted([*done.applied, *done.declined], key=lambda each: (each.path, each.number))
    lines = _proposal_lines(settled)
    if not lines:
        lines.append("Nothing was applied." if done.notices else "Nothing is ticked.")
    if done.open:
        lines.append(f"Still open: {counted(done.open, 'proposal')}. `senses dream list` shows where to tick.")
    return "\n".join(lines)


@command("senses dream apply", _describe_applied, group=dream, failed=lambda done: bool(done.notices))
def apply() -> dreams.Applied:
    """Apply the ticked proposals, each as one undoable change."""
    return run(dreams.apply)
