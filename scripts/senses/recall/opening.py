"""What a conversation opens with: the notes, in order, and the steps that records have left to do.

This is the route of a note that has no other. An adopted wiki is represented by its most linked pages, or hubs.
"""

import sqlite3
from collections.abc import Sequence
from itertools import zip_longest
from operator import itemgetter
from typing import NamedTuple

from senses.index import database, queries
from senses.index.queries import Entry
from senses.index.scope import Scope
from senses.notes import okf
from senses.notes.routes import RULE_TYPES
from senses.recall.cues import Recall
from senses.vault import layout
from senses.vault.vault import Vault

WITHOUT_ROUTE, IMPORTANT, ORDINARY = range(3)

_IMPORTANT_FROM = 0.7
_RECORDS = 3  # They pile up, so only the last few come unasked.
_MOST_READ = 40
_MOST_HUBS = 150
_MOST_LINKED = 1000  # A folder's leading page is one of these.
_MOST_FOLDERS = 12
_FOLDER_DEPTH = 2  # Many wikis have all their folders under wiki/.


class Listed(NamedTuple):
    note: Entry
    tier: int
    is_ours: bool  # It belongs to this project, rather than to none.
    leads_folder: bool = False  # It is the most linked page in its folder of an adopted wiki.


def choose(recall: Recall, most: int, since: float = 0) -> list[Listed]:
    """Up to `most` of the notes that changed since then: rules with no other route, the important, then the rest."""
    vault, db = recall.vault, recall.db
    scope = listable(recall.scope, since)
    reads = database.cached(db, "most read", "", lambda: _most_read(vault))
    unrouted = queries.first(vault, db, listable(recall.rules_without_route(), since), queries.PINNED_FIRST, most)
    found = {note.path: note for note in unrouted}
    for keys in [recall.project.offered, ("",)] if recall.project else [("",)]:
        best = queries.first_of_projects(vault, db, scope.without_unpinned_records(), keys, most)
        latest = queries.first(vault, db, scope.records_of(keys), queries.NEWEST_FIRST, _RECORDS)
        for note in (*latest, *best):
            found.setdefault(note.path, note)
    for note in queries.select(vault, db, scope.among(list(reads))):
        found.setdefault(note.path, note)
    leaders, linked = ([], []) if since else _hubs(vault, db, scope.of_projects([""]).in_vault())
    for note in (*leaders, *linked):
        found.setdefault(note.path, note)

    without_route = {note.path for note in unrouted}
    ranked = [
        _ranked(note, note.path in without_route, reads.get(note.path, 0))
        for note in found.values()
        if not layout.is_instructions(note.path) and not recall.is_of_another_checkout(note.path)
    ]
    listed = [each for _, each in sorted(ranked, key=itemgetter(0))]
    leading = [each for each in listed if each.tier != ORDINARY]
    ordinary = _with_hubs_first(listed[len(leading) :], leaders, linked, reads)
    return [*leading, *_interleaved(ordinary)][:most]


def listable(scope: Scope, since: float = 0) -> Scope:
    """The vault's and the team's own notes that have changed since then."""
    scope = scope.listed().outside(layout.BOOKKEEPING_FOLDERS)
    return scope.modified_after(since) if since else scope


def open_steps(vault: Vault, db: sqlite3.Connection, keys: Sequence[str], branch: str = "") -> list[Entry]:
    """The records with an open step: this branch's first, then the newest."""
    scope = _records(vault).of_projects(keys).with_open_step()
    records = [*queries.select(vault, db, scope, queries.NEWEST_FIRST), *unmarked_latest(vault, db, keys)]
    return sorted(records, key=lambda record: not branch or okf.text_of(record.meta, "branch") != branch)


def all_open_steps(vault: Vault, db: sqlite3.Connection) -> list[Entry]:
    """By project, then by path, which is the same order on every device."""
    records = list(queries.select(vault, db, _records(vault).with_open_step()))
    for key in ("", *queries.project_keys(db)):
        records += unmarked_latest(vault, db, [key])
    return sorted(records, key=lambda record: (record.project, record.path))


def unmarked_latest(vault: Vault, db: sqlite3.Connection, keys: Sequence[str]) -> list[Entry]:
    """The project's latest record, if its step is open only because it is the latest."""
    latest = queries.first(vault, db, _records(vault).records_of(keys), queries.NEWEST_FIRST, 1)
    return [record for record in latest if okf.has_unmarked_step(record.meta)]


def _with_hubs_first(
    listed: list[Listed], leaders: list[Entry], linked: list[Entry], reads: dict[str, int]
) -> list[Listed]:
    """An adopted wiki's linked pages take turns with the notes that senses has written or served. Its others follow."""
    if not leaders:
        return listed
    rest = {each.note.path: each for each in listed}
    first = [rest.pop(note.path)._replace(leads_folder=True) for note in leaders if note.path in rest]
    used = [rest.pop(path) for path, each in list(rest.items()) if path in reads or "generated" in each.note.meta]
    most_linked = [rest.pop(note.path) for note in linked if note.path in rest]
    in_turns = [each for pair in zip_longest(used, most_linked) for each in pair if each]
    return [*first, *in_turns, *rest.values()]


def _ranked(note: Entry, is_without_route: bool, reads: int) -> tuple[tuple[float, ...], Listed]:
    """The note with its place in the order. Ties stay as they were found, which is the newest first."""
    is_pinned, importance = okf.flag_of(note.meta, "pinned"), okf.importance_of(note.meta)
    tier = WITHOUT_ROUTE if is_without_route else IMPORTANT if is_pinned or importance >= _IMPORTANT_FROM else ORDINARY
    kind = note.type.lower()
    binding = RULE_TYPES.index(kind) if kind in RULE_TYPES else len(RULE_TYPES)
    order = (tier, not is_pinned, -importance, binding if is_without_route else 0, not note.project, -reads)
    return order, Listed(note, tier, bool(note.project))


def _interleaved(listed: list[Listed]) -> list[Listed]:
    """Two of this project's notes for each note of no project, so that neither crowds the other out."""
    ours = [each for each in listed if each.is_ours]
    general = [each for each in listed if not each.is_ours]
    rounds = zip_longest(ours[0::2], ours[1::2], general)
    return [each for one_round in rounds for each in one_round if each]


def _most_read(vault: Vault) -> dict[str, int]:
    """Slow, as every device's table has to be parsed for it."""
    from senses.vault import read_counts

    ranked = sorted(read_counts.counts(vault).items(), key=lambda pair: pair[1], reverse=True)
    return {path: used.reads for path, used in ranked[:_MOST_READ]}


def _hubs(vault: Vault, db: sqlite3.Connection, scope: Scope) -> tuple[list[Entry], list[Entry]]:
    """The leading page of each folder, and the other linked pages. Notes that senses wrote are not among them."""
    leading, others = _leaders_and_others(queries.most_linked(db, scope.adopted_and_described(), _MOST_LINKED))
    notes = {note.path: note for note in queries.select(vault, db, scope.among([*leading, *others]))}
    return [notes[path] for path in leading if path in notes], [notes[path] for path in others if path in notes]


def _leaders_and_others(linked: list[str]) -> tuple[list[str], list[str]]:
    best_of_folder: dict[tuple[str, ...], str] = {}
    for path in linked:
        best_of_folder.setdefault(tuple(path.split("/")[:-1][:_FOLDER_DEPTH]), path)
    leading = list(best_of_folder.values())[:_MOST_FOLDERS]
    return leading, [path for path in linked[:_MOST_HUBS] if path not in leading]


def _records(vault: Vault) -> Scope:
    return Scope().current().in_vault().without_those_aside(vault).without_sources(vault)
