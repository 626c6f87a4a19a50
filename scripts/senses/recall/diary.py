"""Answering a query that only says when, such as "what did we do yesterday", with the notes of those days."""

import sqlite3
from collections.abc import Iterator
from typing import NamedTuple

from senses.index import full_text, literals, queries
from senses.index.queries import NEWEST_FIRST, Entry
from senses.index.scope import Scope
from senses.recall.periods import Period
from senses.recall.question import Question
from senses.vault import layout
from senses.vault.projects import Project
from senses.vault.vault import Vault

# The scores, by what ties a note to the days.
_ABOUT = 1.0  # Its name or its `date`.
_RECORD = 0.9  # It is a record of work, written then.
_CHANGED = 0.7
_MENTIONS = 0.5
_ELSEWHERE = 0.6  # The factor for a note of another project.


class Listed(NamedTuple):
    entry: Entry
    score: float
    heading: str
    text: str


def narrowed(vault: Vault, db: sqlite3.Connection, asked: Question, period: Period, scope: Scope) -> Scope:
    """What was clipped or added in some days is less than what those days touched."""
    if asked.asks_for_sources and queries.has_any(db, scope.only_sources(vault)):
        scope = scope.only_sources(vault)
    elif not asked.asks_for_additions:
        return scope
    return literals.made_within_days(literals.within_days(scope, *period.days), *period.days)


def notes_of(
    vault: Vault,
    db: sqlite3.Connection,
    asked: Question,
    period: Period,
    scope: Scope,
    project: Project | None,
    limit: int,
) -> list[Listed]:
    """The closest tie first, and among equals the newest."""
    limit = max(limit, 0)
    # A note may simply be called "Yesterday".
    named = [each for each in queries.named(vault, db, asked.text) if queries.is_in(db, each.path, scope)]
    found = [Listed(entry, _ABOUT, "", entry.gist) for entry in named]
    scope = scope.without_those_aside(vault).outside(layout.ABOUT_THE_VAULT)
    places = [(scope, 1.0)]
    if project:
        places = [(scope.of_projects(["", *project.offered]), 1.0), (scope, _ELSEWHERE)]
    for place, factor in places:
        # A file outside the vault has the time of its checkout, which says nothing.
        changed = literals.within_days(place.listed().saying_something(), *period.days)
        documents = literals.within_days(place.in_vault().only_sources(vault).saying_something(), *period.days)
        ties = [
            (_ABOUT, literals.about_days(place, *period.days)),
            (_RECORD, changed.of_types(["artifact"])),
            (_CHANGED, changed),
            (_CHANGED, documents),
        ]
        for score, tied in ties:
            entries = queries.first(vault, db, tied, NEWEST_FIRST, limit)
            found += [Listed(entry, round(score * factor, 4), "", entry.gist) for entry in entries]
    dates = [key for key, term in asked.literals.items() if not term.minor]
    found += _mentioning(vault, db, [*dates, *period.terms], scope, limit)

    best: dict[str, Listed] = {}
    for each in sorted(found, key=lambda each: -each.score):
        if not layout.is_instructions(each.entry.path):
            best.setdefault(each.entry.path, each)
    return list(best.values())[:limit]


def _mentioning(vault: Vault, db: sqlite3.Connection, terms: list[str], scope: Scope, limit: int) -> Iterator[Listed]:
    """The notes whose text has one of the dates, each with the passage that does."""
    wanted = set(terms)
    for part in full_text.candidates(db, full_text.expression(terms), scope, max(limit, 1)):
        if entry := queries.entry(vault, db, part.path):
            passages = full_text.passages_of(db, part.rowid)
            dated = (each for each in passages if wanted.intersection(literals.index_terms("\n".join(each))))
            heading, text = next(dated, ("", entry.gist))
            yield Listed(entry, _MENTIONS, heading, text)
