"""The few lines of a note that are shown with a hit."""

import re
import sqlite3

from senses.index import full_text, literals, tokens
from senses.index.queries import Entry
from senses.notes.text import one_line
from senses.recall.bm25 import Query, Score

LENGTH = 240  # Characters.
# A sentence or a line of up to 160 characters. A longer one is cut at a space, or failing that, anywhere.
_SENTENCE = r"(?s).{1,160}?(?:[.!?]\s+|[。！？\n]|$)|.{1,160}\s|.{1,160}"


def of_match(db: sqlite3.Connection, wanted: Query, match: Score, entry: Entry) -> tuple[str, str]:
    """The heading of the best passage, and its text from the best sentence on."""
    passages = full_text.passages_of(db, match.part)[match.passage :]
    heading, text = passages[0] if passages else ("", "")
    sentences = list(re.finditer(_SENTENCE, text))
    values = [_weight_in(wanted, sentence[0]) for sentence in sentences]
    if not any(values):
        return _summary(entry, passages)
    start = sentences[values.index(max(values))].start()
    # Start at an earlier sentence if all the text from there on fits.
    for sentence in sentences:
        if len(text) - sentence.start() <= LENGTH:
            start = min(start, sentence.start())
            break
    return heading, one_line(text[start:], LENGTH)


def _weight_in(wanted: Query, sentence: str) -> float:
    held = f" {tokens.index_terms(sentence)} {' '.join(literals.index_terms(sentence))} "
    return sum(weight for term, weight in wanted.weights.items() if term in held)


def _summary(entry: Entry, passages: list[tuple[str, str]]) -> tuple[str, str]:
    """The heading and snippet when no sentence matches: the description, or else the first passage with any text."""
    if entry.description:
        return "", one_line(entry.gist, LENGTH)
    for heading, text in passages:
        if text:
            return heading, one_line(text, LENGTH)
    return "", ""
