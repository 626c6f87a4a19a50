"""`senses dream propose`, `list` and `apply`."""

from itertools import groupby

import click

from senses.change.results import Written
from senses.cli.command import command, run, stdin_text
from senses.errors import SensesError
from senses.notes.phrases import counted
from senses.notes.text import MAX_NOTE_BYTES, decode_surely
from senses.ops.dreaming import dreams, operations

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
    """Write proposals, given as JSON in FILE or on stdin, into a note to tick.

    A step is link, unlink, move, split, merge, supersede, archive or restore, with that command's arguments.
    """
    text = stdin_text() if file == "-" else _file_text(file)
    return run(dreams.propose, operations.read_json(text))


def _file_text(path: str) -> str:
    with open(path, "rb") as file:
        data = file.read(MAX_NOTE_BYTES + 1)
    if len(data) > MAX_NOTE_BYTES:
        raise SensesError(f"{path} is over the limit of {MAX_NOTE_BYTES >> 20} MiB. Give at most ten proposals.")
    return decode_surely(data)[0]


def _describe(proposals: list[dreams.Listed]) -> list[str]:
    lines = []
    for path, group in groupby(proposals, key=lambda each: each.path):
        lines.append(click.style(path, bold=True))
        for each in group:
            lines.append(f"{each.number:3}. {each.state:9} {each.reason}")
            lines += [_DETAIL_INDENT + line for line in (*each.steps, each.detail) if line]
    return lines


@command(
    "senses dream list --all",
    lambda found: "\n".join(_describe(found.proposals)) or "No proposals yet. `senses job run dream` asks for some.",
    name="list",
    group=dream,
)
@click.option("--all", "everything", is_flag=True, help="Those of earlier dreams too.")
def list_proposals(everything: bool) -> dreams.Listing:
    """Show the proposals, and what became of each."""
    return run(dreams.listing, everything=everything)


def _describe_applied(done: dreams.Applied) -> str:
    settled = sorted([*done.applied, *done.declined], key=lambda each: (each.path, each.number))
    lines = _describe(settled)
    if not lines:
        lines.append("Nothing was applied." if done.notices else "Nothing is ticked.")
    if done.open:
        lines.append(f"Still open: {counted(done.open, 'proposal')}. `senses dream list` shows where to tick.")
    return "\n".join(lines)


@command("senses dream apply", _describe_applied, group=dream, failed=lambda done: bool(done.notices))
def apply() -> dreams.Applied:
    """Apply the ticked proposals, each as one undoable change."""
    return run(dreams.apply)
