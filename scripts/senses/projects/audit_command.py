"""`senses audit`: its text, its GitHub annotations and its exit status."""

import sys
from dataclasses import replace

import click

from senses.cli.command import command, has_vault, run
from senses.errors import SensesError
from senses.notes.secrets import mask
from senses.notes.text import counted, listed, one_line
from senses.ops.memory import Memory
from senses.projects import audit as auditing
from senses.projects.audit import Audit, Finding, Rehearsal

_BROKEN, _NOT_CHECKED = 1, 2


def _describe(result: Audit | Rehearsal) -> str:
    is_github = click.get_current_context().params["format"] == "github"
    if isinstance(result, Rehearsal):
        lines = _rehearsal(result)
    else:
        lines = [*map(_annotation if is_github else _finding, result.breaches + result.waivers), _summary(result)]
    if is_github:
        lines += [f"::error title=senses::{_escaped(reason)}" for reason in result.unchecked]
    else:
        lines += [f"Not checked: {reason}" for reason in result.unchecked]
    return "\n".join(lines)


def _finding(found: Finding) -> str:
    place = click.style(f"{one_line(found.path)}:{found.line}", bold=True)
    if found.reason:
        return f"{place}: waived: {found.reason} ({one_line(found.note)})"
    return f"{place}: {found.description}\n    {click.style(_cause(found), dim=True)}"


def _cause(found: Finding) -> str:
    return one_line(f"{'removes' if found.removed else 'adds'} {found.pattern} ({found.note})")


def _annotation(found: Finding) -> str:
    level, message = ("notice", f"Waived: {found.reason}") if found.reason else ("error", found.description)
    file, title = (_escaped(text).replace(":", "%3A").replace(",", "%2C") for text in (found.path, found.note))
    return f"::{level} file={file},line={found.line},title={title}::{_escaped(f'{message} This {_cause(found)}.')}"


def _escaped(text: str) -> str:
    """As GitHub's workflow commands want it. A secret would not be recognised afterwards."""
    return mask(text).replace("%", "%25").replace("\r", "%0D").replace("\n", "%0A")


def _summary(result: Audit) -> str:
    count = len(result.breaches)
    verdict = {0: "No breach", 1: "1 breach"}.get(count, f"{count:,} breaches")
    waived = f", and {len(result.waivers):,} waived" if result.waivers else ""
    return f"{verdict}{waived}: {counted(result.rules, 'rule')}, {counted(result.files, 'covered file')}."


def _rehearsal(result: Rehearsal) -> list[str]:
    lines = [f"Of the last {counted(result.commits, 'commit')}, each rule would have fired in:"]
    for each in result.notes:
        commits = click.style(listed(each.commits, 3), dim=True) if each.commits else ""
        lines.append(f"{each.fired:6}  {one_line(each.note)}  {commits}".rstrip())
    told = [f"Of the last {counted(result.commits, 'commit')}, `covers` would have called each note up in:"]
    for note in result.covers:
        patterns = ", ".join(f"{glob} {count}" for glob, count in note.patterns.items())
        told.append(f"{note.told:6}  {one_line(note.note)}  {click.style(one_line(patterns), dim=True)}".rstrip())
    return [*(lines if result.notes else []), *(told if result.covers else [])]


def _status(result: Audit | Rehearsal) -> int:
    if isinstance(result, Audit) and result.breaches:
        return _BROKEN
    return _NOT_CHECKED if result.unchecked else 0


@command("senses audit --diff origin/main", _describe, failed=_status)
@click.option("--staged", is_flag=True, help="Check what is staged.")
@click.option("--diff", metavar="REF", help="Check all since this branch left REF, or a range such as main...topic.")
@click.option("--all", "all_files", is_flag=True, help="Check every line of every file.")
@click.option("--history", type=int, metavar="N", help="Count the last N commits in which each rule would have fired.")
@click.option("--format", type=click.Choice(["text", "github"]), default="text", help="github gives annotations.")
def audit(staged: bool, diff: str | None, all_files: bool, history: int | None, format: str) -> Audit | Rehearsal:
    """Check a change against the rules; by default, uncommitted work.

    Exits with 1 on a breach, and with 2 if the check could not be made. It needs no vault for the rules in knowledge/.
    """
    if format == "github" and click.get_current_context().params["as_json"]:
        raise click.UsageError("Give --json or --format, not both.")
    if history is not None and (staged or all_files or diff is not None or format == "github"):
        raise click.UsageError("--history takes none of --staged, --diff, --all and --format.")

    def check(memory: Memory | None) -> Audit | Rehearsal:
        if history is not None:
            return auditing.rehearse(memory, history)
        return auditing.audit(memory, staged=staged, diff=diff, all_files=all_files)

    try:
        result = run(check) if has_vault() else check(None)
    except (SensesError, OSError) as error:
        click.echo(f"senses: {mask(str(error))}", err=True)
        sys.exit(_NOT_CHECKED)
    if format == "github" and isinstance(result, Audit):
        # Printed plainly, a file's name in a notice could be taken for a command to the runner.
        for notice in result.notices:
            click.echo(f"::warning title=senses::{_escaped(notice)}")
        return replace(result, notices=[])
    return result
