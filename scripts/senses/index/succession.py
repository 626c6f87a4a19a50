"""Following `superseded_by` from a note to the one that has replaced it."""

import json
import sqlite3

from senses.index import database, queries
from senses.index.queries import Entry
from senses.notes import okf
from senses.vault.vault import Vault

_LONGEST_CHAIN = 20


def successor(db: sqlite3.Connection, note: Entry) -> str | None:
    """The value may be a path, a link of any style, or the number of a decision record in the same folder."""
    target = okf.text_of(note.meta, "superseded_by")
    if not target:
        return None
    from senses.notes import decision_record
    from senses.notes.links import find_links

    links = find_links(f"---\nsuperseded_by: {json.dumps(target, ensure_ascii=False)}\n---\n")
    linked = queries.target_of(db, note.path, links[0].kind, links[0].target) if links else None
    if linked:
        return linked
    folder = note.path.rpartition("/")[0]
    neighbours = database.files_under(db, folder) if folder else []
    return decision_record.numbered(target, (path for path in neighbours if path != note.path))


def in_force(vault: Vault, db: sqlite3.Connection, path: str) -> Entry | None:
    """The note if a hook may name it, or else the current note at the end of its line of successors."""
    for _ in range(_LONGEST_CHAIN):
        note = queries.nameable(vault, db, path)
        if note is None or {"archived", "deprecated"}.isdisjoint(okf.labels(path, note.meta, now=0)):
            return note
        following = successor(db, note)
        if following is None:
            break
        path = following
    return None
