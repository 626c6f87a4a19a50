"""The commands that write and reorganise notes, and show or undo their history."""

from typing import Any

import click

from senses.cli.command import (
    all_projects_option,
    argument,
    command,
    describe_write,
    of_project,
    reason_option,
    run,
    stdin_text,
    write_options,
)
from senses.errors import SensesError
from senses.notes import routes, yaml12
from senses.notes.text import listed
from senses.ops import (
    creating,
    editing,
    history,
    linking,
    moving,
    properties,
    purging,
    questions,
    restructuring,
    verifying,
)
from senses.ops.memory import Written

_sources = click.option("--source", "sources", metavar="PATH|URL", multiple=True, help="Cite a source. Repeatable.")
_keys = click.option("--set", "pairs", metavar="KEY=VALUE", multiple=True, help="Set another key. Repeatable.")


def _parse_pairs(pairs: tuple[str, ...]) -> dict[str, Any]:
    values = {}
    for pair in pairs:
        key, equals, source = pair.partition("=")
        if not (key.strip() and equals):
            raise click.UsageError("Give each key as KEY=VALUE. KEY= alone removes it.")
        values[key] = _parse_value(key, source)
    return values


def _parse_value(key: str, source: str) -> Any:
    """The value as YAML reads it, unless YAML would take plain words or a wikilink for its own syntax."""
    text = source.strip()
    is_wikilink = text.startswith("[[") and text.endswith("]]") and "]" not in text[:-2]
    is_meant_as_yaml = text.startswith(("[", "{", '"', "'"))
    has_yaml_syntax = any(sign in text for sign in ("#", ": ", "\n", "*", "&", "!", "`"))
    if is_wikilink or (has_yaml_syntax and not is_meant_as_yaml):
        return text
    try:
        return yaml12.load(source)
    except yaml12.YamlError as error:
        raise SensesError(f"The value of {key} is not valid YAML ({error.problem}). Put it in quotes.") from error


@command(
    'echo "Round half to even." | senses create "Invoice rounding" --type decision --description "How totals round"',
    describe_write,
)
@click.argument("title")
@click.option("--type", required=True, help="Such as constraint, decision, concept, how-to, preference or qa.")
@click.option("--description", required=True, help="One sentence, for the catalog.")
@click.option("--folder", default="", help="Where it goes, if not where its type suggests.")
@click.option("--general", is_flag=True, help="It holds for every project, not just the current one.")
@click.option("--covers", metavar="GLOB", multiple=True, help="Files that it is about. Repeatable, as are the next.")
@click.option("--command", "commands", metavar="START", multiple=True, help="How a command that it restricts starts.")
@click.option("--when-added", metavar="TEXT|/REGEX/", multiple=True, help="Code that must not be added.")
@click.option("--when-removed", metavar="TEXT|/REGEX/", multiple=True, help="Code that must not be removed or changed.")
@_keys
@_sources
@reason_option
def create(title: str, pairs: tuple[str, ...], **options: Any) -> Written:
    """Write a new note, with its body from stdin."""
    keys = _parse_pairs(pairs)
    for key in routes.KEYS:
        if items := options.pop(key):
            if key in keys:
                raise click.UsageError(f"`{key}` is given both by its option and by --set. Use one.")
            keys[key] = list(items)
    return run(creating.create, title, body=stdin_text(), keys=keys, **options)


@command('echo "- Credit notes too." | senses append "Invoice rounding"', describe_write)
@argument("note")
@click.option("--section", metavar="HEADING", help="Add at the end of this section.")
@_sources
@write_options
def append(note: str, **options: Any) -> Written:
    """Add the text on stdin to a note."""
    return run(editing.append, note, stdin_text(), **options)


@command('senses edit "Invoice rounding" --old "half up" --new "half to even"', describe_write)
@argument("note")
@click.option("--old", metavar="TEXT", help="The passage to replace, which must occur once.")
@click.option("--new", metavar="TEXT", help="The new text, if not on stdin.")
@click.option("--section", metavar="HEADING", help="The section to replace, or to look for the passage in.")
@_sources
@write_options
def edit(note: str, new: str | None, **options: Any) -> Written:
    """Replace a passage, a section or the whole body.

    A section or the body needs --expect, with the version that `read` gave.
    """
    if new is None:
        new = stdin_text().removesuffix("\n")
        if not new and options["old"] is not None:
            raise SensesError("There is no new text. Give it with --new or on stdin; --new '' removes the passage.")
    return run(editing.edit, note, new, **options)


@command('senses set "Invoice rounding" pinned=true "tags=[billing, audit]"', describe_write, name="set")
@argument("note")
@click.argument("pairs", metavar="KEY=VALUE...", nargs=-1, required=True)
@write_options
def set_properties(note: str, pairs: tuple[str, ...], **options: Any) -> Written:
    """Set frontmatter keys, leaving every other byte alone.

    Values are read as YAML. KEY= removes a key.
    """
    return run(properties.set_properties, note, _parse_pairs(pairs), **options)


@command(
    'senses record --title "Retry queue" --what "Failed mail is retried" --why "Outages lost it" \\\n'
    '    --where mail/queue.py --overcame "Duplicates, by an idempotency key"',
    describe_write,
)
@click.option("--title", required=True, help="The words that you would search for later.")
@click.option("--what", required=True, help="What was done or decided.")
@click.option("--why", required=True, help="Why, and what was rejected.")
@click.option("--where", required=True, help="The files, services or commits.")
@click.option("--overcame", required=True, help="What was hard, and what solved it.")
@click.option("--next", default="", help="What is left to do. Conversations are told until it is closed.")
@click.option(
    "--closes", metavar="NOTE", multiple=True, help="An earlier record whose next step is now done. Repeatable."
)
@_keys
@reason_option
def record(pairs: tuple[str, ...], **options: Any) -> Written:
    """Keep a record of work done in this project."""
    return run(creating.record, keys=_parse_pairs(pairs), **options)


@click.group(epilog="Example: senses question list")
def question() -> None:
    """File, list, answer and dismiss open questions."""


@command('senses question add "Who signs off a release?" --importance 0.8', describe_write, group=question)
@click.argument("text")
@click.option("--context", default="", help="Why it matters, and what is known.")
@click.option(
    "--importance", type=click.FloatRange(0, 1), default=0.5, show_default=True, help="Higher is asked sooner."
)
@click.option("--general", is_flag=True, help="Ask it in any project, not just the current one.")
@reason_option
def add(**options: Any) -> Written:
    """File a question, to be asked when a conversation starts."""
    return run(questions.add, **options)


def _describe_questions(found: questions.Questions) -> str:
    lines = [
        f"{each.text}{of_project(each.project)}\n  {each.path} ({each.state}, importance {each.importance:g})"
        for each in found.questions
    ]
    return "\n".join(lines) or "No open questions."


@command("senses question list --all", _describe_questions, name="list", group=question)
@click.option("--all", "everything", is_flag=True, help="Answered and dismissed ones too.")
@all_projects_option
def list_questions(**options: Any) -> questions.Questions:
    """List the open questions, the most valuable first."""
    return run(questions.listing, **options)


@command('senses question answer "Who signs off a release" "Whoever is on call."', describe_write, group=question)
@argument("note")
@click.argument("text", required=False)
@click.option("--by", default="", help="Who said it, if not you.")
@click.option("--into", metavar="NOTE", default="", help="Add the answer to this note instead of a new one.")
@write_options
def answer(note: str, text: str | None, **options: Any) -> Written:
    """Close a question, and keep its answer in the wiki.

    The answer is TEXT, else stdin, else what is typed under the note's Answer heading.
    """
    return run(questions.answer, note, text or stdin_text(), **options)


@command('senses question dismiss "Who signs off a release"', describe_write, group=question)
@argument("note")
@write_options
def dismiss(**options: Any) -> Written:
    """Close a question unanswered, for good."""
    return run(questions.dismiss, **options)


@command('senses link Billing "Invoice rounding" --parent', describe_write)
@argument("note", metavar="A")
@argument("other", metavar="B")
@click.option("--parent", is_flag=True, help="Make A the parent of B.")
@click.option("--section", metavar="HEADING", help="Where in A the link goes, if not under Related.")
@write_options
def link(**options: Any) -> Written:
    """Link two notes to each other."""
    return run(linking.link, **options)


@command('senses unlink Billing "Invoice rounding"', describe_write)
@argument("note", metavar="A")
@argument("other", metavar="B")
@write_options
def unlink(**options: Any) -> Written:
    """Remove the links between two notes."""
    return run(linking.unlink, **options)


@command('senses move "Invoice rounding" wiki/billing/Rounding.md', describe_write)
@argument("note")
@click.argument("to", metavar="PATH")
@write_options
def move(**options: Any) -> Written:
    """Move or rename a note, and repair every link to it."""
    return run(moving.move, **options)


@command('senses split Billing --section Refunds --title "Refund rules"', describe_write)
@argument("note")
@click.option(
    "--section", "headings", metavar="HEADING", multiple=True, required=True, help="What to move. Repeatable."
)
@click.option("--title", required=True, help="The new note's title.")
@click.option("--description", default="", help="One sentence, for the catalog.")
@click.option("--folder", default="", help="Where it goes, if not beside its parent.")
@write_options
def split(**options: Any) -> Written:
    """Move sections to a new child note."""
    return run(restructuring.split, **options)


@command('senses merge "Rounding of totals" "Invoice rounding"', describe_write)
@argument("note")
@argument("into")
@write_options
def merge(**options: Any) -> Written:
    """Add NOTE's text to INTO, and archive NOTE."""
    return run(restructuring.merge, **options)


@command('senses supersede "Cache in Redis" "Cache in process"', describe_write)
@argument("note", metavar="OLD")
@argument("by", metavar="NEW")
@write_options
def supersede(**options: Any) -> Written:
    """Mark OLD as replaced by NEW."""
    return run(restructuring.supersede, **options)


@command('senses archive "Launch plan" --summary "Launched in March, on time."', describe_write)
@argument("note")
@click.option("--summary", default="", help="Let this stand for the note, with the full original beside it.")
@write_options
def archive(**options: Any) -> Written:
    """Move a note to the archive, where it ranks below live ones."""
    return run(moving.archive, **options)


@command('senses restore "Launch plan"', describe_write)
@argument("note")
@write_options
def restore(**options: Any) -> Written:
    """Bring a note back from the archive."""
    return run(moving.restore, **options)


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
@all_projects_option
def log(**options: Any) -> history.Log:
    """Show who changed what, and why."""
    return run(history.log, **options)


def _describe_undo(done: history.Undone) -> str:
    if not done.change:
        return f"Undid {listed(done.undid)}. No note changed."
    return f"Undid {listed(done.undid)} (change {done.change}): {listed(done.changed)}"


@command("senses undo c3f09a1b27e", _describe_undo)
@click.argument("change", required=False)
@reason_option
def undo(**options: Any) -> history.Undone:
    """Take back a change, or all of a job's run.

    Without CHANGE, the latest that still stands, so repeating it goes further back.
    """
    return run(history.undo, **options)


@command('senses confirm "Invoice rounding"', describe_write)
@argument("note")
@write_options
def confirm(**options: Any) -> Written:
    """Note a model's check that a note still holds."""
    return run(verifying.confirm, **options)


@command('senses verify "Invoice rounding"', describe_write)
@argument("note")
@write_options
def verify(**options: Any) -> Written:
    """Note your own review of a note, which its next edit voids."""
    return run(verifying.verify, **options)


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
