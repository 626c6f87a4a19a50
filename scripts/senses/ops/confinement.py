"""Keeping a scheduled job in one project: it reads that project's notes and the general ones, and writes only its own.

Nobody watches a job, so here an exact path opens no more than a search shows, and no setting widens it.
"""

import sqlite3
from collections.abc import Sequence

from senses.errors import SensesError
from senses.index import gate, queries
from senses.notes import frontmatter
from senses.notes.names import fold
from senses.notes.text import decode
from senses.vault import external, layout, projects
from senses.vault.journal import Edit
from senses.vault.projects import Project
from senses.vault.vault import Vault

VARIABLE = "SENSES_RUN_PROJECT"  # Gives a job's server the project. Empty for the general notes.
_GENERAL = Project(id="", name="", root="", keys=("",))


def to(vault: Vault, key: str) -> Project:
    """The project that a note's key means. A job has no checkout, so it has no root."""
    return projects.named(vault, key) if key else _GENERAL


def seen_in(vault: Vault, project: Project) -> Vault:
    return vault.reaching(tuple(dict.fromkeys(("", *project.keys))))


def owner(vault: Vault, db: sqlite3.Connection, path: str) -> str:
    """The key of the project that a note or a source belongs to; empty for a general one."""
    if layout.is_external(path):
        return external.project_key_of(vault, path)
    entry = queries.entry(vault, db, path)
    return entry.project if entry else fold(layout.project_folder_name(path))


def may_read(vault: Vault, db: sqlite3.Connection, project: Project, path: str) -> bool:
    if layout.top_folder(path) == "log":
        return False  # Its tables name the notes and sources of every project.
    return owner(vault, db, path) in ("", *project.keys) and gate.reaches(seen_in(vault, project), db, path)


def check_edits(vault: Vault, db: sqlite3.Connection, project: Project, edits: Sequence[Edit]) -> None:
    """Refuse a change to a note that is not the project's, or would not be afterwards."""
    for edit in edits:
        if layout.is_external(edit.path):
            is_kept = owner(vault, db, edit.path) in project.keys
        elif edit.before is None:
            is_kept = _key_in(edit.path, edit.after) in project.keys
        else:
            stays = _key_in(edit.path, edit.after) in (_key_in(edit.path, edit.before), *project.keys)
            is_kept = stays and owner(vault, db, edit.path) in project.keys
        if not is_kept:
            allowed = f"the notes of {project.id}" if project.id else "general notes"
            raise SensesError(
                f"This run writes only {allowed}, and {edit.path} would not be one. Nothing was written. "
                "`create` a page with no `project` key and no other project's folder, and link from that one."
            )


def _key_in(path: str, data: bytes | None) -> str:
    return projects.project_key(path, frontmatter.parse(decode(data or b"")[0]).meta)
