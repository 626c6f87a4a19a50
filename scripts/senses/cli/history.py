"""`senses log`, `undo`, `confirm`, `verify` and `purge`."""

from typing import Any

import click

from senses.change.results import Written
from senses.cli.command import argument, command, describe_write, reason_option, run, write_options
from senses.errors import SensesError
from senses.notes.phrases import listed
from senses.ops import history, purging, verifying


def _describe_log(found: history.Log) -> str:
    lines = []
    for change in found.changes:
        paths = [f"{change.moved[path]} -> {path}" if path in change.moved else path for path in change.paths]
        lines.append(f"{click.style(change.id, bold=True)}  {change.at}  {change.actor}  {change.op}  {listed(paths)}")
        if change.reason:
            lines.append(f"  {change.reason}")
        if change.diff:
            lines.append(f"{change.diff}\n")
    return "\n".join(lines) or "No changes yet."


@command('senses log "Invoice rounding" --diff', _describe_log)
@argument("note", metavar="[NOTE|CHANGE]", required=False)
@click.option("--limit", type=click.IntRange(1), default=20, show_default=True, help="The most changes to show.")
@click.option("--diff", is_flag=True, help="Show what changed, where this device's journal has it.")
def log(note: str | None, **options: Any) -> history.Log:
    """Show who changed what, and why."""
    return run(history.log, note, **options)


def _describe_undo(done: history.Undone) -> str:
    if not done.change:
        return f"Undid {listed(done.undid)}. No note changed."
    return f"Undid {listed(done.undid)} (change {done.change}): {listed(done.changed)}"


@command("senses undo c3f09a1b27e", _describe_undo)
@click.argument("change", required=False)
@reason_option
def undo(change: str | None, reason: str) -> history.Undone:
    """Take back a change, or all of a job's run.

    Without CHANGE, the latest that still stands, so repeating it goes further back.
    """
    return run(history.undo, change, reason=reason)


@command('senses confirm "Invoice rounding"', describe_write)
@argument("note")
@write_options
def confirm(note: str, **options: Any) -> Written:
    """Note a model's check that a note still holds."""
    return run(verifying.confirm, note, **options)


@command('senses verify "Invoice rounding"', describe_write)
@argument("note")
@write_options
def verify(note: str, **options: Any) -> Written:
    """Note your own review of a note, which its next edit voids."""
    return run(verifying.verify, note, **options)


def _describe_purge(result: purging.Purged) -> str:
    erased = ", ".join(filter(None, [result.path, result.original, *result.copies]))
    if result.was_gone:
        erased = f"the history of {erased}, whose file had gone already"
    lines = [f"Erased {erased}. Backups, git history and other devices' journals may still hold it."]
    if result.backlinks:
        lines.append(f"Still linked from: {listed(result.backlinks)}")
    if result.dreams:
        lines.append(f"No longer quoted in: {listed(result.dreams)}")
    return "\n".join(lines)


@command("senses purge wiki/Mistake.md", _describe_purge)
@argument("note")
@click.option("--yes", "-y", is_flag=True, help="Do not ask.")
@click.option("--expect", metavar="VERSION", help="Refuse unless the note is at this version.")
def purge(note: str, yes: bool, expect: str | None) -> purging.Purged:
    """Erase a note for good, with its journal and index copies."""
    path = run(purging.purgeable, note, expect)
    try:
        agreed = yes or click.confirm(f"Erase {path} and its history? This cannot be undone.", err=True)
    except click.Abort:
        agreed = False
    if not agreed:
        raise SensesError("Nothing was erased. Answer y, or pass --yes; `senses archive` keeps a note out of the way.")
    return run(purging.purge, path, expect=expect)
