"""The pages that stand for an adopted wiki in the opening: the most linked of each folder, then the most linked."""

import posixpath
import sqlite3

from senses.index import database, queries
from senses.index.queries import Entry
from senses.index.scope import Scope
from senses.vault.vault import Vault

_MOST_HUBS = 150
_MOST_FOLDERS = 12
_FOLDER_DEPTH = 2  # Many wikis have all their folders under wiki/.


def of_wiki(vault: Vault, db: sqlite3.Connection, scope: Scope) -> tuple[list[Entry], list[Entry]]:
    """The leading page of each folder, and the other linked pages. Notes that senses wrote are not among them."""
    # Counting links takes a large vault some time. So it is done once a day, and when the vault has doubled.
    stamp = (database.count_notes(db).bit_length(), database.is_built(db))
    key = ("most linked", scope)  # A project is offered other pages than the vault itself is.
    leading, others = database.cached(
        db, key, stamp, lambda: _choose(queries.link_counts(db, scope.adopted_and_described()))
    )
    notes = {note.path: note for note in queries.select(vault, db, scope.among([*leading, *others]))}
    return [notes[path] for path in leading if path in notes], [notes[path] for path in others if path in notes]


def _choose(links: dict[str, int]) -> tuple[list[str], list[str]]:
    linked = sorted((path for path in links if links[path]), key=lambda path: (-links[path], path))
    best_of_folder: dict[str, str] = {}
    for path in linked:
        folder = "/".join(posixpath.dirname(path).split("/")[:_FOLDER_DEPTH])
        best_of_folder.setdefault(folder, path)
    leading = list(best_of_folder.values())[:_MOST_FOLDERS]
    return leading, [path for path in linked[:_MOST_HUBS] if path not in leading]
