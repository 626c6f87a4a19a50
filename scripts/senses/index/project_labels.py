"""Notes whose `project` is a label, such as `api` or `Apollo`, rather than an id.

A label that is some project's short name keeps the note to that project. Any other is the person's own property, and
hides nothing. Which it is can change with no change to the note, so it is settled after every update of the index.
"""

import sqlite3

from senses.notes.names import fold
from senses.vault import checkouts, layout, plain_folders, project_folders, projects
from senses.vault.vault import Vault


def settle(vault: Vault, db: sqlite3.Connection) -> None:
    labelled = db.execute("SELECT id, path, label, project FROM notes WHERE label != ''").fetchall()
    if not labelled:
        return
    names = _short_names(vault, db)
    changes = []
    for number, path, label, stored in labelled:
        project = label if label in names else fold(layout.project_folder_name(path))
        if project != stored:
            changes.append((project, number))
    if changes:
        with db:
            db.execute("BEGIN IMMEDIATE")
            db.executemany("UPDATE notes SET project = ? WHERE id = ?", changes)


def _short_names(vault: Vault, db: sqlite3.Connection) -> set[str]:
    """Of each project that has a folder or a note in the vault, or has been worked in on this machine."""
    ids = [key for (key,) in db.execute("SELECT DISTINCT project FROM notes") if "/" in key]
    ids += [each for checkout in checkouts.load(vault).values() for each in checkout.ids]
    ids += plain_folders.known(vault)
    return {*project_folders.names(vault), *(fold(projects.name_of(each)) for each in ids)}
