"""The `senses project` commands."""

import textwrap
from typing import Any

import click

from senses.cli.command import argument, command, describe_write, run, write_options
from senses.notes.text import counted, listed
from senses.ops.memory import Written
from senses.projects import code_map, commits, promoting, setup, shared_rules


@click.group(epilog="Example: senses project init")
def project() -> None:
    """Keep documents for the git repository that you are in."""


def _describe_init(result: setup.Initialised) -> str:
    lines = [f"{result.project} keeps its private notes in {result.path}/ of the vault."]
    if result.shared:
        lines.append(f"Its shared notes are in {result.shared}/.")
    lines += [f"Created {path}" for path in result.created]
    if result.found:
        lines += ["", "What the repository already knows, going by names:"]
        lines += [f"  {each.path}  ({each.kind}, {counted(each.files, 'file')})" for each in result.found]
    if result.ledger_line:
        lines += ["", "To let senses search these where they lie, run:", f"  {result.ledger_line}"]
    if result.left_out:
        lines.append(f"These stay out, and `senses ledger explain FILE` says why: {listed(result.left_out)}")
    if result.without_route:
        names = [path.rpartition("/")[2] for path in result.without_route]
        lines += ["", f"No file or command calls up these decisions and constraints yet: {listed(names)}"]
    lines += ["", "In Claude Code, `/memory project` turns the documents and the history into rules with routes."]
    return "\n".join(lines)


@command("senses project init --shared", _describe_init, group=project)
@click.option("--shared", is_flag=True, help="Also start knowledge/ in the repository, for the team.")
def init(**options: Any) -> setup.Initialised:
    """Give the project its folder, and find what the repository already knows."""
    return run(setup.init, **options)


def _describe_map(result: code_map.Mapped) -> str:
    lines = []
    for page in result.pages:
        lines.append(page.path)
        if page.new:
            lines.append(f"  new: {listed(page.new)}")
        if page.gone:
            lines.append(f"  gone: {listed(page.gone)}")
    if any(page.new or page.gone for page in result.pages):
        lines.append("In Claude Code, `/memory project map` writes what each part is for.")
    return "\n".join(lines)


@command("senses project map", _describe_map, name="map", group=project)
@click.option("--words", nargs=2, multiple=True, metavar="PATH TEXT", help="Say what a path is for. Repeatable.")
def map_code(words: tuple[tuple[str, str], ...]) -> code_map.Mapped:
    """Lay out or refresh the code map, keeping its words."""
    return run(code_map.refresh, dict(words))


def _describe_history(result: commits.History) -> str:
    blocks = []
    for commit in [*result.reverts, *result.explained]:
        heading = f"{commit.cite}  {commit.date}  {commit.author}  {listed(commit.files)}"
        blocks.append(f"{heading}\n{textwrap.indent(commit.message, '    ')}")
    return "\n\n".join(blocks) or f"No revert or long message in {counted(result.looked_at, 'commit')}."


@command("senses project history", _describe_history, group=project)
def history() -> commits.History:
    """Show the reverts and long commit messages that give reasons."""
    return run(commits.history)


@command('senses project promote "Invoice rounding" "Tax rates"', describe_write, group=project)
@argument("note", nargs=-1, required=True)
@write_options
def promote(**options: Any) -> Written:
    """Move notes into the repository's knowledge/ bundle."""
    return run(promoting.promote, **options)


def _describe_rules(result: shared_rules.RuleFiles) -> str:
    lines = [*(f"Wrote {path}" for path in result.written), *(f"Removed {path}" for path in result.removed)]
    if not lines:
        return f".claude/rules/ is up to date, with {counted(len(result.files), 'shared rule')}."
    return "\n".join([*lines, "Commit that, and Claude Code tells the rules to teammates who do not have senses."])


@command("senses project rules", _describe_rules, group=project)
def rules() -> shared_rules.RuleFiles:
    """Write the shared rules to .claude/rules/, for teammates without senses."""
    return shared_rules.write_rule_files()


@command("senses project link github.com/acme/old-name", describe_write, group=project)
@argument("old")
def link(**options: Any) -> Written:
    """Take over the notes that this project kept under another id, remote or folder."""
    return run(setup.link, **options)
