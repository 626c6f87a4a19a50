"""`senses read`, `links`, `catalog` and `why`, apart from the commands that write so that they start quickly."""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import click

from senses.cli.command import all_projects_option, argument, command, echo, has_vault, labelled, of_project, run
from senses.errors import SensesError
from senses.ops import catalog as cataloguing
from senses.ops import reading
from senses.ops import why as reasons
from senses.ops.memory import Memory
from senses.vault import external, files, ledger_line, places
from senses.vault.git_files import top_of
from senses.vault.projects import BUNDLE


def _describe_note(note: reading.Note) -> str:
    # Nearly every note is "unverified", and the word reads as a warning.
    trust = "" if note.trust == "unverified" else f", {note.trust}"
    header = f"{click.style(note.path, bold=True)}{labelled(note.labels)} (version {note.version}{trust})"
    keys = []
    for key, value in note.frontmatter.items():
        text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
        keys.append(click.style(f"{key}: {text}", dim=True))
    return "\n".join([header, *keys, "", note.body.strip("\r\n")])


@command('senses read "Invoice rounding" --section Why', _describe_note)
@argument("note")
@click.option("--section", metavar="HEADING", help="Only this section.")
@click.option("--offset", type=click.IntRange(0), default=0, help="Start at this character.")
@click.option("--limit", type=click.IntRange(1), help="The most characters to show.")
def read(**options: Any) -> reading.Note:
    """Show a note, by its path, name or alias."""
    return run(reading.read, **options)


def _describe_links(found: reading.Links) -> str:
    groups = {"Links to": found.links, "Linked from": found.backlinks, "Not written yet": found.unresolved}
    lines = []
    for heading, paths in groups.items():
        if paths:
            lines.append(f"{heading}:")
            lines += [f"  {path}" for path in paths]
    return "\n".join(lines) or f"{found.path} has no links, in or out."


@command('senses links "Invoice rounding"', _describe_links)
@argument("note")
@all_projects_option
def links(**options: Any) -> reading.Links:
    """Show what a note links to, and what links to it."""
    return run(reading.links, **options)


def _describe_catalog(found: cataloguing.Catalog) -> str:
    lines = []
    for note in found.notes:
        line = click.style(note.path, bold=True) + of_project(note.project) + labelled(note.labels)
        if note.description:
            line += f" - {note.description}"
        lines.append(line)
    if found.total > len(found.notes):
        lines.append(f"({found.total - len(found.notes):,} more)")
    return "\n".join(lines) or "No notes."


@command("senses catalog --type decision --project .", _describe_catalog)
@click.option("--folder", default="", help="Only notes under this folder.")
@click.option("--type", default="", help="Only notes of this type.")
@click.option("--tag", default="", help="Only notes with this tag.")
@click.option("--project", default="", help="Only notes of this project; `.` is the current one.")
@all_projects_option
@click.option("--limit", type=click.IntRange(1), help="The most notes to list.")
@click.option("--forgotten", is_flag=True, help="List candidates for the archive instead: seldom read and long idle.")
def catalog(forgotten: bool, all_projects: bool, limit: int | None, **filters: Any) -> cataloguing.Catalog:
    """List the notes, with their descriptions."""
    if forgotten and any(filters.values()):
        raise click.UsageError("--forgotten takes no filter.")
    if forgotten:
        return run(cataloguing.forgotten, all_projects=all_projects, limit=limit)
    return run(cataloguing.catalog, all_projects=all_projects, limit=limit, **filters)


def _describe_why(found: reasons.Why) -> str:
    lines = []
    for note in found.notes:
        lines.append(click.style(note.path, bold=True) + click.style(f"  {note.reason}", dim=True))
        lines.append(f"  {note.description}")
    return "\n".join(lines) or "No note bears on that."


@command("senses why --diff main", _describe_why)
@argument("files", metavar="[PATH]...", nargs=-1)
@click.option(
    "--diff",
    metavar="[REF]",
    is_flag=False,
    flag_value="HEAD",
    help="The files changed since this branch left REF. Without REF, those not committed.",
)
@all_projects_option
def why(files: tuple[str, ...], **options: Any) -> reasons.Why:
    """List the notes that bear on files, or on a change."""
    if not has_vault():
        with _bundle_alone():
            return run(reasons.why, files, **options)
    if line := run(_approval_missing):
        echo(f"knowledge/ is left out until you run `{line}`.", err=True)
    return run(reasons.why, files, **options)


@contextmanager
def _bundle_alone() -> Iterator[None]:
    """Within the block, senses has an empty vault and a ledger that lists the working folder's bundle.

    They and the index are in a temporary folder. This sets the process's environment, so it is for commands only.
    """
    import tempfile

    root = top_of(places.absolute("."))
    if not root or not external.bundle_notes(root):
        raise SensesError(f"There is no vault, and no {BUNDLE}/ with notes in a repository here. Run `senses init`.")
    outer = dict(os.environ)
    with tempfile.TemporaryDirectory(prefix="senses-") as scratch:
        os.mkdir(f"{scratch}/vault")
        os.environ.update(SENSES_VAULT=f"{scratch}/vault", XDG_CONFIG_HOME=scratch, XDG_STATE_HOME=f"{scratch}/state")
        ledger = {"version": 1, "folders": [{"path": root, "include": [f"/{BUNDLE}/"]}]}
        try:
            files.replace(places.ledger_file(), json.dumps(ledger, ensure_ascii=False).encode())
            yield
        finally:
            os.environ.clear()
            os.environ.update(outer)


def _approval_missing(memory: Memory) -> str:
    """With a vault the ledger decides. This is the command that would let it read the project's bundle, if one must."""
    index = f"{memory.project.root}/{BUNDLE}/index.md" if memory.project else ""
    if not os.path.isfile(index) or external.allows(memory.vault, index) or external.is_private(index):
        return ""
    return ledger_line.for_bundle(os.path.dirname(os.path.dirname(index)))
