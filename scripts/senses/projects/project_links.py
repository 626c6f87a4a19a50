"""Joining a project to the notes that it kept under another id, and finding notes that have lost their project."""

import os
import sqlite3

from senses.errors import NotFound, SensesError
from senses.index import queries
from senses.notes import okf
from senses.notes.names import fold
from senses.notes.phrases import listed
from senses.notes.text import one_line
from senses.ops import stamping
from senses.ops.memory import Memory, refreshed, whole_vault
from senses.ops.results import Written
from senses.projects.setup import claim_folder, current
from senses.vault import checkouts, layout, places, projects, remotes
from senses.vault.project_folders import LINKED, Owners
from senses.vault.vault import Vault


@refreshed
@whole_vault
def link(memory: Memory, old: str, *, reason: str = "") -> Written:
    """Make the notes of `old` the current project's too, on every device. None of them is rewritten."""
    project = current(memory)
    old_id = _stored_id(memory, old.strip())
    if old_id == fold(project.id):
        raise SensesError(f"{project.id} is this project's own id. Give the one that its notes were kept under.")
    with memory.change("project-link", reason) as draft:
        folder = claim_folder(memory, draft, project)
        path = f"{folder}/{layout.INSTRUCTIONS}"
        linked = okf.list_of(stamping.meta_of(draft, path), LINKED)
        if old_id not in map(fold, linked):
            stamping.set_keys(draft, path, {LINKED: [*linked, old_id]})
        notices = [f"The notes of {old_id} now belong to {project.id}."]
        owners = Owners(memory.vault)
        for name in map(owners.spelling, owners.folders_of([old_id])):
            if f"projects/{name}" != folder:
                notices.append(f"Only {path} is given to Claude: copy what still holds from projects/{name}/.")
        return stamping.written(draft, path, *notices)


def orphaned(vault: Vault, db: sqlite3.Connection) -> list[str]:
    """The ids that have notes, but whose folder is gone or has another remote, and that no project here has taken."""
    seen = checkouts.load(vault).values()
    ids = queries.project_keys(db)
    folders = {each.place for each in seen} | {each for each in _as_written(vault, db, ids) if checkouts.is_place(each)}
    living = [projects.identify(vault, each) for each in folders if os.path.isdir(os.path.expanduser(each))]
    claimed = {key for project in living if project for key in project.keys}
    # A remote that was never checked out here is most likely another device's project.
    was_here = {fold(each) for checkout in seen for each in checkout.ids}
    return [each for each in ids if each not in claimed and (checkouts.is_place(each) or each in was_here)]


def _as_written(vault: Vault, db: sqlite3.Connection, ids: list[str]) -> list[str]:
    """The index folds ids, and a folder can only be found in its own letter case."""
    of_folders = [each for each in ids if checkouts.is_place(each)]
    return [okf.text_of(note.meta, "project") for note in queries.entries(vault.whole(), db, projects=of_folders)]


def _stored_id(memory: Memory, old: str) -> str:
    """The id that notes carry, from that id, a remote's address, a folder, or a project's short name."""
    stored = queries.project_keys(memory.db)
    spellings = [Owners(memory.vault).of(old), old.rstrip("/")]
    if remotes.is_remote(old):
        spellings += [remotes.as_written(old), remotes.normalise(old)]
    elif old and "\0" not in old:
        folder = places.absolute(os.path.join(memory.caller.folder, os.path.expanduser(old)))
        spellings.append(places.shortened(folder))
    for spelling in map(fold, spellings):
        if spelling in stored:
            return spelling
    known = f" Those with notes are: {listed(sorted(stored))}." if stored else ""
    raise NotFound(f"No note belongs to a project {one_line(old, 200)!r}.{known}")
