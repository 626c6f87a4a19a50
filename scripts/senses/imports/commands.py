"""`senses import`."""

from typing import Any

import click

from senses.cli.command import argument, command, run
from senses.imports import writer
from senses.notes.text import counted, listed

_MOST_PROBLEMS = 50


def _describe(result: writer.Imported) -> str:
    lines = []
    if result.added:
        verb = "Would add" if result.dry_run else "Added"
        lines.append(f"{verb} {counted(len(result.added), 'file')}: {listed(result.added)}")
    if result.updated:
        verb = "Would update" if result.dry_run else "Updated"
        lines.append(f"{verb} {counted(len(result.updated), 'file')}: {listed(result.updated)}")
    if not lines:
        lines.append("Nothing new to import.")
    if result.unchanged:
        lines.append(f"Imported before: {counted(result.unchanged, 'file')}.")
    lines += [f"{problem.file}: {problem.message}" for problem in result.problems[:_MOST_PROBLEMS]]
    if len(result.problems) > _MOST_PROBLEMS:
        lines.append(f"And {len(result.problems) - _MOST_PROBLEMS:,} more, which --json lists.")
    if result.change:
        lines.append(f"The source is untouched. To take this back: senses undo {result.change}")
    return "\n".join(lines)


@command("senses import claude-memory ~/.claude --dry-run", _describe, name="import")
@click.argument("kind", type=click.Choice(["mdmem", "operator", "claude-memory"]))
@argument("folder", metavar="DIR")
@click.option("--project", metavar="DIR", default="", help="For claude-memory: the project that it is the memory of.")
@click.option("--dry-run", is_flag=True, help="Say what would come, and change nothing.")
def import_(**options: Any) -> writer.Imported:
    """Bring in the memory of mdmem, Operator or Claude Code.

    One change, which `undo` takes back. The source is only read, and importing it again adds only what is new.
    """
    return run(writer.import_folder, **options)
