"""Finding the current notes that a new one seems to duplicate, contradict or replace.

For a conflict only the descriptions are compared, as each states its note's fact in a sentence. Words cannot settle
what contradicts what, so this errs towards silence and the writer decides.
"""

import re
import sqlite3
import unicodedata
from collections.abc import Sequence
from typing import NamedTuple

from senses.index import full_text, gate, queries
from senses.index.scope import Scope, scope_of
from senses.index.terms import Term, are_several_words, major_terms_of
from senses.notes import okf, routes
from senses.vault import layout
from senses.vault.vault import Vault

_SEARCHED_TERMS = 12
_SEARCHED_ROWS = 1500
_CANDIDATES = 20

# Finding duplicates.
_ALIKE = 0.6  # The likeness from which a note is reported.
_ALIKE_CHARACTERS = 1000
_ALIKE_EVERYDAY = 0.5  # The weight of an everyday word, where a rare one has 1.
_ALIKE_DOUBT = 0.25  # Added to the total weight, so that sharing one slight word is not a perfect likeness.

# How much of the shorter statement the other must have too.
_SAME_STATEMENT = 0.7
_SAME_SUBJECT = 0.5  # Enough if the notes share a route, or the new one speaks of a change.
_ONE_VALUE = 2.0  # The most words that a value such as a product's name is taken to have.

_NEGATION = (
    r"(?ai)\b(?:no|not|never|cannot|avoid|forbidden|banned|prohibited)\b|n['’]t\b"
    "|ない|ません|禁止|不可|不要|せず"
)
_CHANGE = (
    r"(?ai)\b(?:instead of|no longer|any ?more|replac\w+|supersed\w+|(?:switch|mov|migrat|chang)ed|dropped)\b"
    "|やめ|代わりに|ではなく|廃止|移行|変更した|切り替え"
)
_SPELLED_NUMBERS = {
    "two": "2",
    "three": "3",
    "four": "4",
    "five": "5",
    "six": "6",
    "seven": "7",
    "eight": "8",
    "nine": "9",
    "ten": "10",
    "twelve": "12",
    "twenty": "20",
    "thirty": "30",
    "fifty": "50",
    "sixty": "60",
}
_NUMBER = rf"(?ai)\d+(?:[.,:]\d+)*|\b(?:{'|'.join(_SPELLED_NUMBERS)})\b"


class Conflict(NamedTuple):
    path: str
    says: str  # Its description.


class _Statement(NamedTuple):
    terms: dict[str, Term]  # In their order, without the numbers and the words of negation or change.
    numbers: set[str]
    is_negated: bool
    is_change: bool


def duplicates(vault: Vault, db: sqlite3.Connection, title: str, description: str, limit: int = 3) -> list[str]:
    """Notes whose name or description says much the same: likely duplicates of one about to be created."""
    title_terms = major_terms_of(title[:_ALIKE_CHARACTERS])
    all_terms = major_terms_of(f"{title}\n{description}"[:_ALIKE_CHARACTERS])
    counts = full_text.count(db, all_terms)
    searched = counts.rarest(all_terms, _SEARCHED_TERMS, _SEARCHED_ROWS)
    scope = gate.within(vault, Scope().current().listed().outside(["dreams"]))
    parts = full_text.candidates(db, full_text.in_names_or_about(searched), scope, _CANDIDATES)
    likeness = {entry.path: 1.0 for entry in queries.named(vault, db, title)}
    for part in parts:
        by_title = _likeness(title_terms, part.names)
        by_description = _likeness(all_terms, part.names + part.about)
        likeness[part.path] = max(likeness.get(part.path, 0), by_title, by_description)
    alike = [path for path in likeness if likeness[path] >= _ALIKE and gate.shows(vault, db, path)]
    return sorted(alike, key=lambda path: -likeness[path])[:limit]


def _likeness(terms: dict[str, Term], held: str) -> float:
    """The share of the terms, by weight, that a part's field holds."""
    weights = {key: term.share * (_ALIKE_EVERYDAY if term.everyday else 1) for key, term in terms.items()}
    shared = sum(weight for key, weight in weights.items() if f" {key} " in held)
    return shared / (sum(weights.values()) + _ALIKE_DOUBT)


def conflict(vault: Vault, db: sqlite3.Connection, meta: okf.Meta, projects: Sequence[str]) -> Conflict | None:
    """The likeliest conflict for a note with this frontmatter, among the notes of these projects or of none."""
    if okf.text_of(meta, "type").lower() == routes.RECORD:  # A record tells what happened, and that stays true.
        return None
    new = _statement(okf.description_of(meta))
    searched = full_text.count(db, new.terms).rarest(new.terms, _SEARCHED_TERMS, _SEARCHED_ROWS)
    scope = scope_of(projects=("", *projects)).own().listed().current()
    scope = scope.outside(layout.BOOKKEEPING_FOLDERS).without_unpinned_records().without_those_aside(vault)
    parts = full_text.candidates(db, full_text.in_names_or_about(searched), scope, _CANDIDATES)
    for path in dict.fromkeys(part.path for part in parts):
        note = queries.entry(vault, db, path)
        if note and _disagree(_statement(note.gist), new, share_route=bool(_routes(meta) & _routes(note.meta))):
            return Conflict(path, note.gist)
    return None


def _routes(meta: okf.Meta) -> set[str]:
    return {item for items in routes.declared(meta).values() for item in items}


def _statement(text: str) -> _Statement:
    text = unicodedata.normalize("NFKC", text)
    numbers = {_SPELLED_NUMBERS.get(number.lower(), number.replace(",", "")) for number in re.findall(_NUMBER, text)}
    words = text
    for pattern in (_CHANGE, _NEGATION, _NUMBER):
        words = re.sub(pattern, " ", words)
    return _Statement(major_terms_of(words), numbers, bool(re.search(_NEGATION, text)), bool(re.search(_CHANGE, text)))


def _disagree(old: _Statement, new: _Statement, *, share_route: bool) -> bool:
    shared = {key: term for key, term in new.terms.items() if key in old.terms}
    if not are_several_words(shared.values()):
        return False
    overlap = _words(shared) / min(_words(old.terms), _words(new.terms))
    if new.is_change and not old.is_change:
        return overlap >= _SAME_SUBJECT
    if not _have_one_subject(old, new):
        return False
    is_same_statement = overlap >= (_SAME_SUBJECT if share_route else _SAME_STATEMENT)
    has_other_number = bool(old.numbers - new.numbers and new.numbers - old.numbers)
    if is_same_statement and (has_other_number or old.is_negated != new.is_negated):
        return True
    # Two bans that differ in one word both hold.
    return not (old.is_negated or new.is_negated) and _differ_in_one_value(old, new)


def _have_one_subject(old: _Statement, new: _Statement) -> bool:
    """In English and in Japanese the subject comes first. It tells the staging port from the production port."""
    return next(iter(old.terms)) in new.terms and next(iter(new.terms)) in old.terms


def _differ_in_one_value(old: _Statement, new: _Statement) -> bool:
    """Whether the two are one sentence with another value in one place, as in "Mail goes through X" and "... Y"."""
    only_old = {key: term for key, term in old.terms.items() if key not in new.terms}
    only_new = {key: term for key, term in new.terms.items() if key not in old.terms}
    if not only_old or not only_new:
        return False
    fewer, more = sorted([_words(only_old), _words(only_new)])
    shared = _words(old.terms) - _words(only_old)
    return more <= _ONE_VALUE and fewer <= 1 and shared >= more


def _words(terms: dict[str, Term]) -> float:
    return sum(term.share for term in terms.values())
