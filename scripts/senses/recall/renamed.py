"""The routes of notes whose covered files git has renamed. Each checkout has its own, and no note is changed."""

import json
import os
import sqlite3
import zlib
from typing import Any, NamedTuple

from senses.errors import SensesError
from senses.index import database, routes
from senses.index.routes import Route
from senses.index.scope import Scope
from senses.vault import git_files
from senses.vault.vault import Vault

_GIT_SECONDS = 1.2


class Followed(NamedTuple):
    covers: list[Route]
    rules: dict[str, str]  # Packed, by note.


def followed(vault: Vault, db: sqlite3.Connection, scope: Scope, root: str) -> Followed:
    """git is asked what is staged when its index has changed, and for history only when that or a route has."""
    stamp = git_files.index_stamp(root) if root else ()
    if not stamp:
        return Followed([], {})
    edition = routes.edition(db)

    def for_this_index() -> Any:
        from senses.index import queries

        covering = routes.declaring(scope, (routes.COVERS, routes.PATTERNS))
        if not queries.has_any(db, covering):
            return [], {}
        from senses.vault import renamed_covers

        try:
            staged = zlib.crc32(os.fsencode(renamed_covers.staged(root, _GIT_SECONDS)))
        except SensesError:
            return [], {}
        return database.cached(db, ("renames", root), (edition, staged), lambda: _found(vault, db, covering, root))

    covers, rules = database.cached(db, ("followed", root), (edition, stamp), for_this_index)
    return Followed([Route(*route) for route in covers], rules)


def _found(vault: Vault, db: sqlite3.Connection, scope: Scope, root: str) -> Followed:
    from senses.index import queries
    from senses.notes import routes as keys
    from senses.vault import drift, renamed_covers
    from senses.vault.rule import packed, rule_of

    notes = [(note, keys.covers(note.meta)) for note in queries.select(vault, db, scope)]
    found = Followed([], {})
    try:
        now = renamed_covers.followed(root, {glob for _, globs in notes for glob in globs}, _GIT_SECONDS)
    except SensesError:
        return found
    for note, written in notes:
        if now.keys().isdisjoint(written):
            continue
        globs = renamed_covers.beside_the_old(written, now)
        if rule := rule_of(note.path, {**note.meta, "covers": globs}):
            found.rules[note.path] = packed(rule)
        for place, glob in enumerate(globs):
            if glob not in written and glob[0] != "!" and (not rule or os.path.isfile(os.path.join(root, glob))):
                exceptions = keys.exceptions_to(globs, place)
                compiled = drift.rules(map(drift.spelled_out, [glob, *exceptions]))
                found.covers.append(Route(note.path, note.type.lower(), note.mtime, glob, json.dumps(compiled)))
    return found
