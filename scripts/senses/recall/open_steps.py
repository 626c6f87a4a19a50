"""The steps that records have left to do, and that nothing has closed."""

import sqlite3
from collections.abc import Sequence

from senses.index import queries
from senses.index.queries import Entry
from senses.index.scope import Scope
from senses.notes import okf, steps
from senses.vault.vault import Vault


def of_project(vault: Vault, db: sqlite3.Connection, keys: Sequence[str], branch: str = "") -> list[Entry]:
    """The records with an open step: this branch's first, then the newest."""
    scope = _records(vault).of_projects(keys).with_open_step()
    records = [*queries.select(vault, db, scope, queries.NEWEST_FIRST), *unmarked_latest(vault, db, keys)]
    return sorted(records, key=lambda record: not branch or okf.text_of(record.meta, "branch") != branch)


def of_all_projects(vault: Vault, db: sqlite3.Connection) -> list[Entry]:
    """By project, then by path, which is the same order on every device."""
    records = list(queries.select(vault, db, _records(vault).with_open_step()))
    for key in ("", *queries.project_keys(db)):
        records += unmarked_latest(vault, db, [key])
    return sorted(records, key=lambda record: (record.project, record.path))


def unmarked_latest(vault: Vault, db: sqlite3.Connection, keys: Sequence[str]) -> list[Entry]:
    """The project's latest record, if its step is open only because it is the latest."""
    latest = queries.first(vault, db, _records(vault).records_of(keys), queries.NEWEST_FIRST, 1)
    return [record for record in latest if steps.is_unmarked(record.meta)]


def _records(vault: Vault) -> Scope:
    return Scope().current().in_vault().without_those_aside(vault).without_sources(vault)
