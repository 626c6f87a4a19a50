"""Looking notes up by words of a prompt: their names (title, file name, aliases) and their `read_if` clauses."""

import json
import sqlite3
from collections.abc import Sequence
from typing import NamedTuple

from senses.index.scope import Scope

_MOST_NAMES = 200
_MOST_CUES = 20


class Name(NamedTuple):
    path: str
    written: str  # As the note spells it.
    phrase: str  # Its terms, with a space on each side of each.


def names_in(db: sqlite3.Connection, sequence: Sequence[str], keys: Sequence[str], scope: Scope) -> list[Name]:
    """The names that are filed under one of `keys`, and either equal that key or occur whole in `sequence`."""
    spelled = f" {' '.join(sequence)} "
    # A stored value is "<phrase>|<the name as it is written>".
    query = f"""SELECT path, value, substr(value, 1, instr(value, '|') - 1) AS phrase
        FROM handles CROSS JOIN notes USING (id)
        WHERE handles.kind = 'phrase' AND key IN (SELECT value FROM json_each(?))
            AND (key = trim(phrase) OR instr(?, phrase)) AND {scope.sql}
        LIMIT {_MOST_NAMES}"""
    rows = db.execute(query, (json.dumps(keys), spelled, *scope.values))
    return [Name(path, value.partition("|")[2], phrase) for path, value, phrase in rows]


def cues_sharing(db: sqlite3.Connection, terms: Sequence[str], scope: Scope) -> list[tuple[str, str]]:
    """(path, cue) for the `read_if` clauses and aliases that share the most of these terms for their length."""
    sharing = """SELECT id, value, count(*) AS shared FROM handles
        WHERE kind = 'cue' AND key IN (SELECT value FROM json_each(?)) GROUP BY id, value"""
    query = f"""SELECT path, value FROM ({sharing}) CROSS JOIN notes USING (id) WHERE {scope.sql}
        ORDER BY shared * shared * 1.0 / length(value) DESC LIMIT {_MOST_CUES}"""
    return db.execute(query, (json.dumps(terms), *scope.values)).fetchall()
