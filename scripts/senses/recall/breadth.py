"""Which `covers` take in most of a repository. Such a pattern would speak at every file, so it is no route."""

import json
import sqlite3
from collections import defaultdict

from senses.errors import SensesError
from senses.index import database, routes
from senses.index.scope import Scope
from senses.notes.names import fold
from senses.vault import patterns

# In a repository of fewer files, any folder may be most of it.
_FEW_FILES = 20
_SAMPLE = 60
_GIT_SECONDS = 1.0


def too_wide(db: sqlite3.Connection, scope: Scope, root: str) -> list[str]:
    """The patterns that match over half of the tracked files. git is asked once a day, or when routes change."""
    if not routes.has_covers(db, scope):
        return []
    key = ("wide covers", root)
    return list(database.cached(db, key, routes.edition(db), lambda: _measure(db, scope, _sample(root))))


def fits(route: routes.Route, folded: str) -> bool:
    return not route.rules or patterns.matches(json.loads(route.rules), folded)


def _sample(root: str) -> list[str]:
    """Some tracked files, evenly spread."""
    from senses.vault import git

    try:
        tracked = git.names(root, "ls-files", seconds=_GIT_SECONDS)
    except SensesError:
        return []
    if len(tracked) < _FEW_FILES:
        return []
    count = min(_SAMPLE, len(tracked))
    return [fold(tracked[place * len(tracked) // count]) for place in range(count)]


def _measure(db: sqlite3.Connection, scope: Scope, sample: list[str]) -> list[str]:
    candidates = defaultdict(list)
    for file in sample:
        for route in routes.covering(db, scope, file):
            candidates[route.written].append((route, file))
    half = len(sample) / 2
    wide = []
    for written, pairs in candidates.items():
        if len(pairs) > half and len({file for route, file in pairs if fits(route, file)}) > half:
            wide.append(written)
    return sorted(wide)
