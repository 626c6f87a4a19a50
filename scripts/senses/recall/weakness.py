"""Telling results that answer a query from those that only share a word with it."""

import sqlite3
from collections.abc import Sequence

from senses.index import full_text, tokens
from senses.index.scope import Scope
from senses.index.terms import major_terms_of
from senses.recall import bm25, evidence, question

_JUDGED_HITS = 3
_JUDGED_CHARACTERS = 2000
_LOCATING_TERMS = 3  # In a long note, the parts with one of this many rarest words are judged.
_ENOUGH = 0.5  # The share of a query, by weight, that one passage must hold.


def is_weak(db: sqlite3.Connection, query: str, paths: Sequence[str]) -> bool:
    """Whether there are hits, but none of the best has half of the query, a pointer's strength or a fitting cue."""
    asked = question.read(tokens.ends(query, _JUDGED_CHARACTERS))
    if asked.asks_only_when:
        return False
    query = asked.subject
    terms = major_terms_of(query)
    counts = full_text.count(db, terms)
    if len(tokens.sequence(query)) <= bm25.SHORT_QUERY:
        # Search took these for the starts of words and completed them, so they are not missing from the hits.
        completed = [key for key in terms if key not in counts.parts and full_text.completions(db, key, 1)]
        terms = {key: term for key, term in terms.items() if key not in completed}
    if not paths or not terms:
        return False
    line = evidence.Line(terms, evidence.weigh(terms, counts))
    judged = paths[:_JUDGED_HITS]
    # A `read_if` says what a note answers. Its name does not: many a question names a note that cannot answer it.
    if any(found.strength >= 1 for found in evidence.by_cue(db, line, Scope().among(judged))):
        return False
    match = full_text.expression(counts.rarest(terms, _LOCATING_TERMS, _LOCATING_TERMS * counts.total))
    for path in judged:
        for part in full_text.parts_of(db, path, match):
            found = evidence.by_content(part, line, counts)
            if found.share >= _ENOUGH or found.strength >= 1:
                return False
    return True
