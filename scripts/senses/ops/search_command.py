"""`senses search`, alone in its module so that it starts quickly."""

import re
from typing import Any

import click

from senses.cli.command import all_projects_option, command, labelled, of_project, progress_bar, run
from senses.ops import searching
from senses.recall.ranking import Hit

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def _text_of(hit: Hit) -> list[str]:
    if hit.body is None:
        return [f"{hit.heading}: {hit.snippet}" if hit.heading else hit.snippet]
    text = f"{hit.description}\n{hit.body.strip()}".strip()
    # A clipping may hold escape codes, which a terminal would obey.
    return [_CONTROL.sub("", line) for line in text.splitlines()]


def _describe(found: searching.Found) -> str:
    lines = []
    for hit in found.results:
        how = click.style(" (linked)" if hit.hop else "", dim=True)
        lines.append(click.style(hit.path, bold=True) + of_project(hit.project) + labelled(hit.labels) + how)
        lines += [f"  {line}".rstrip() for line in _text_of(hit)]
    lines = lines or ["Nothing found."]
    if isinstance(found, searching.Explained):
        verdict = f"name {', '.join(found.pointers)}" if found.pointers else "stay silent"
        lines += ["", f"On this prompt the hook would {verdict}."]
        lines += [f"  {reason}" for reason in found.reasons]
    return "\n".join(lines)


@command('senses search "how do we round invoices" --limit 5', _describe)
@click.argument("query", nargs=-1, required=True)
@click.option("--also", multiple=True, metavar="QUERY", help="A further query, ranked together. Repeatable.")
@click.option("--limit", type=click.IntRange(1, 1000), default=10, show_default=True, help="The most results to give.")
@click.option("--hops", type=click.IntRange(0, 2), default=1, show_default=True, help="How many links to follow.")
@click.option("--type", default="", help="Only notes of this type.")
@click.option("--tag", default="", help="Only notes with this tag.")
@click.option("--project", default="", help="Only notes of this project; `.` is the current one.")
@all_projects_option
@click.option("--since", default="", metavar="WHEN", help="Only notes from then on: 2026-04-03, last week, 7d.")
@click.option("--explain", is_flag=True, help="Also say why the prompt hook would speak, or not.")
def search(query: tuple[str, ...], **options: Any) -> searching.Found:
    """Find notes by a question or a few words."""
    with progress_bar("Indexing") as progress:
        return run(searching.search, " ".join(query), progress=progress, **options)
