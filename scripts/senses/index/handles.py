"""Looking notes up by words of a prompt: their names (title, file name, aliases) and their `read_if` clauses."""

import sqlite3
from collections.abc import Sequence
from typing import NamedTuple

from senses.index.scope import Scope, marks

_MOST_KEYS = 900  # Old builds of SQLite take no more parameters.
_MOST_NAMES = 200
_MOST_CUES = 20


class Name(NamedTuple):
    path: str
    written: str  # As the note spells it.
    phrase: str  # Its terms, with a space on each side of each.


def names_in(db: sqlite3.Connection, sequence: Sequence[str], keys: Sequence[str], scope: Scope) -> list[Name]:
    """The names that are filed under one of `keys`, and either equal that key or occur whole in `sequence`."""
    spelled = f" {' '.join(sequence)} "
    names = []
    for start in range(0, len(keys), _MOST_KEYS):
        some = keys[start : start + _MOST_KEYS]
        # A stored value is "<phrase>|<the name as it is written>".
        query = f"""SELECT path, value, substr(value, 1, instr(value, '|') - 1) AS phrase
            FROM handles CROSS JOIN notes USING (id)
            WHERE handles.kind = 'phrase' AND key IN ({marks(some)})
                AND (key = trim(phrase) OR instr(?, phrase)) AND {scope.sql}
            LIMIT {_MOST_NAMES}"""
        for path, value, phrase in db.execute(query, (*some, spelled, *scope.values)):
            names.append(Name(path, value.partition("|")[2], phrase))
    return names


def cues_sharing(db: sqlite3.Connection, terms: Sequence[str], scope: Scope) -> list[tuple[str, str]]:
    """(path, cue) for the `read_if` clauses and aliases that share the most of these terms for their length."""
    keys = terms[:_MOST_KEYS]
    sharing = f"""SELECT id, value, count(*) AS shared FROM handles
        WHERE kind = 'cue' AND key IN ({marks(keys)}) GROUP BY id, value"""
    query = f"""SELECT path, value FROM ({sharing}) CROSS JOIN notes USING (id) WHERE {scope.sql}
        ORDER BY shared * shared * 1.0 / length(value) DESC LIMIT {_MOST_CUES}"""
    return db.execute(query, (*keys, *scope.values)).fetchall()
