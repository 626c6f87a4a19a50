"""`senses question add`, `list`, `answer` and `dismiss`."""

from typing import Any

import click

from senses.change.results import Written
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
from senses.ops import questions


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
def add(text: str, **options: Any) -> Written:
    """File a question, to be asked when a conversation starts."""
    return run(questions.add, text, **options)


def _describe(found: questions.Questions) -> str:
    lines = [
        f"{each.text}{of_project(each.project)}\n  {each.path} ({each.state}, importance {each.importance:g})"
        for each in found.questions
    ]
    return "\n".join(lines) or "No open questions."


@command("senses question list --all", _describe, name="list", group=question)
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
def dismiss(note: str, **options: Any) -> Written:
    """Close a question unanswered, for good."""
    return run(questions.dismiss, note, **options)
