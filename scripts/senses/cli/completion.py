"""Shell completion of note names, job names and paths. It does not refresh the index, and never fails."""

import os
import sqlite3

import click
from click.shell_completion import CompletionItem

from senses.errors import SensesError
from senses.index import database, gate, queries
from senses.vault import projects, settings
from senses.vault.vault import open_vault

_MOST_OFFERED = 200
_INDEX_WAIT_SECONDS = 0.2


def offer(ctx: click.Context, argument: click.Parameter, typed: str) -> list[CompletionItem]:
    if argument.name == "folder":
        return [CompletionItem(typed, type="dir")]
    if argument.name in ("file", "files"):
        return [CompletionItem(typed, type="file")]
    try:
        words = _jobs(typed) if argument.name == "name" else _notes(typed)
    except (SensesError, OSError, sqlite3.Error):
        words = []
    return [CompletionItem(word) for word in words]


def _notes(typed: str) -> list[str]:
    """The paths that start with what was typed. If there are none, the note names that do."""
    vault = open_vault()
    vault = gate.seen_from(vault, projects.identify(vault, os.getcwd()))
    with database.opened(vault, wait=_INDEX_WAIT_SECONDS) as db:
        paths = list(queries.values_of(vault, db, "type"))
    fitting = [path for path in paths if path.startswith(typed)]
    if not fitting:
        names = (path.rpartition("/")[2].removesuffix(".md") for path in paths)
        fitting = [name for name in names if name.startswith(typed)]
    return sorted(fitting)[:_MOST_OFFERED]


def _jobs(typed: str) -> list[str]:
    from senses.jobs import definitions

    return [name for name in definitions.load(settings.load()) if name.startswith(typed)]
