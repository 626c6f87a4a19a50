"""Full-text queries (FTS5): how rare terms are, and which parts of notes hold them. The callers score the parts."""

import math
import sqlite3
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from senses.index import database
from senses.index.scope import Scope, marks

# In a line of terms, those of its dates and versions follow this mark.
END_OF_WORDS = "\t"
_PARTS_PER_NOTE = 3
_FAVOURED = 10  # How many notes of the favoured projects may come on top of those asked for.
_TERMS_PER_QUERY = 500
_LAST_CHARACTER = "\U0010ffff"


class Part(NamedTuple):
    """Each field holds terms between spaces. Line breaks separate the names, and the passages of the body."""

    rowid: int
    path: str
    names: str
    about: str  # The description, the tags, then each `read_if`.
    body: str

    @property
    def size(self) -> int:
        """Body length for BM25, without date terms, which repeat words already counted."""
        if END_OF_WORDS not in self.body:
            return len(self.body)
        passages = self.body.split("\n")
        return sum(len(passage.partition(END_OF_WORDS)[0]) for passage in passages) + len(passages) - 1


class Counts(NamedTuple):
    total: int  # How many parts the index has.
    passages: int  # How many passages it has.
    parts: Mapping[str, int]  # How many parts hold each term. Terms that occur nowhere are left out.

    def rarity(self, term: str) -> float:
        """BM25's inverse document frequency."""
        found = self.parts.get(term, 0)
        return math.log(1 + (max(self.total - found, 0) + 0.5) / (found + 0.5))

    def rarest(self, terms: Iterable[str], most: int, rows: int) -> list[str]:
        """The rarest terms that occur, as many as together select no more than `rows` parts."""
        chosen = []
        occurring = [term for term in terms if term in self.parts]
        occurring.sort(key=self.parts.__getitem__)
        for term in occurring[:most]:
            rows -= self.parts[term]
            if rows < 0:
                break
            chosen.append(term)
        return chosen


def count(db: sqlite3.Connection, terms: Iterable[str]) -> Counts:
    return count_with_own(db, terms)[0]


def count_with_own(db: sqlite3.Connection, terms: Iterable[str]) -> tuple[Counts, Counts]:
    """The counts for everything, and for the vault's own notes alone.

    In the second, each note is one part: a word that runs through one long note is still rare.
    """
    wanted = [database.ALL_PARTS, database.ALL_PASSAGES, *terms]
    parts: dict[str, int] = {}
    own: dict[str, int] = {}
    for start in range(0, len(wanted), _TERMS_PER_QUERY):
        some = wanted[start : start + _TERMS_PER_QUERY]
        query = f"SELECT term, parts, own FROM terms WHERE term IN ({marks(some)})"
        for term, in_parts, in_own in db.execute(query, some):
            parts[term] = in_parts
            if in_own:
                own[term] = in_own
    return _counts(parts), _counts(own)


def _counts(found: dict[str, int]) -> Counts:
    total = found.pop(database.ALL_PARTS, 0)
    passages = found.pop(database.ALL_PASSAGES, 0)
    return Counts(total, passages, found)


def completions(db: sqlite3.Connection, prefix: str, most: int) -> list[str]:
    """The commonest terms that begin with `prefix`."""
    query = "SELECT term FROM terms WHERE term > ? AND term < ? ORDER BY parts DESC LIMIT ?"
    return [term for (term,) in db.execute(query, (prefix, prefix + _LAST_CHARACTER, most))]


def expression(terms: Iterable[str], operator: str = "OR") -> str:
    """An FTS5 query for the terms. They hold only letters and digits, so in quotes they are never search syntax."""
    return f" {operator} ".join(f'"{term}"' for term in terms)


def in_names_or_about(terms: Sequence[str]) -> str:
    """An FTS5 query for any of the terms outside the body. Empty if there are no terms."""
    return f"{{names about}}: ({expression(terms)})" if terms else ""


def candidates(
    db: sqlite3.Connection, match: str, scope: Scope, notes: int, *, ranked: bool = True, favoured: Sequence[str] = ()
) -> list[Part]:
    """The best few parts of the best `notes` notes. Ranking costs a few microseconds for each part that matches.

    A few more notes of the `favoured` projects come along, as no boost could help one that is not a candidate.
    """
    if not match:
        return []
    join = f"CROSS JOIN notes ON notes.id = parts.rowid >> {database.PART_BITS}" if scope != Scope() else ""
    order = "ORDER BY bm25(parts, 3.0, 2.0, 1.0)" if ranked else ""  # The weights of names, about and body.
    query = f"SELECT parts.rowid FROM parts {join} WHERE parts MATCH ? AND {scope.sql} {order}"
    chosen: dict[int, list[int]] = {}
    rows = db.execute(query, (match, *scope.values))
    _fill(chosen, rows, notes)
    if favoured and len(chosen) == notes:
        of_projects = f"SELECT id FROM notes WHERE project IN ({marks(favoured)})"
        favoured_notes = {note for (note,) in db.execute(of_projects, favoured)}
        if favoured_notes:
            further_rows = (row for row in rows if row[0] >> database.PART_BITS in favoured_notes)
            _fill(chosen, further_rows, notes + _FAVOURED)
    return load(db, [rowid for rowids in chosen.values() for rowid in rowids[:_PARTS_PER_NOTE]])


def _fill(chosen: dict[int, list[int]], rows: Iterable[tuple[int]], notes: int) -> None:
    """Add the rows' part ids to `chosen`, by note, until it has this many notes."""
    for (rowid,) in rows:
        chosen.setdefault(database.note_of(rowid), []).append(rowid)
        if len(chosen) == notes:
            break


def parts_of(db: sqlite3.Connection, path: str, match: str) -> list[Part]:
    """The first part of a note, and in a long note a few more that match."""
    row = db.execute("SELECT id FROM notes WHERE path = ?", (path,)).fetchone()
    if not row:
        return []
    first, last = database.part_range(row[0])
    parts = load(db, [first])
    if match and db.execute("SELECT 1 FROM parts WHERE rowid = ?", (first + 1,)).fetchone():
        query = "SELECT rowid FROM parts WHERE parts MATCH ? AND rowid BETWEEN ? AND ? LIMIT ?"
        rows = db.execute(query, (match, first + 1, last, _PARTS_PER_NOTE))
        parts += load(db, [rowid for (rowid,) in rows])
    return parts


def load(db: sqlite3.Connection, rowids: Iterable[int]) -> list[Part]:
    query = "SELECT parts.rowid, path, names, about, body FROM parts, notes WHERE parts.rowid = ? AND notes.id = ?"
    parts = []
    for rowid in rowids:
        row = db.execute(query, (rowid, database.note_of(rowid))).fetchone()
        if row:
            parts.append(Part(*row))
    return parts


def passages_of(db: sqlite3.Connection, part: int) -> list[tuple[str, str]]:
    """The heading and the text of each passage of a part. Empty if the part has gone."""
    row = db.execute("SELECT passages FROM parts WHERE rowid = ?", (part,)).fetchone()
    if not row:
        return []
    return [(heading, text) for heading, text in database.from_json(row[0])]
