"""How well a note answers a query, and the snippet that shows it.

The score is BM25 over the note and over its best passage, with a bonus for phrases.
"""

import re
import sqlite3
from itertools import pairwise
from typing import NamedTuple

from senses.index import full_text, literals, tokens
from senses.index.full_text import Part
from senses.index.queries import Entry
from senses.index.terms import RARE, TALK, Term
from senses.notes.text import one_line
from senses.recall.question import Question

_MOST_TERMS = 64  # The weightiest terms are scored,
_SEARCHED_TERMS = 24  # and this many of them are used to find candidates.
_SEARCHED_ROWS = 2500  # A query that would select more parts is narrowed first.
_COMMON_TOGETHER = 4  # In a narrowed query, a part with no rare term must have this many common ones.
_PHRASE_TERMS = 200  # Phrases are taken from this many terms at the start of the query.
SHORT_QUERY = 4  # Up to this many terms, one that no note has is taken for the start of a word.
_MOST_COMPLETIONS = 8
_COMPLETION = 0.6  # What such a completed word counts for, where a typed one counts 1.
_DEFAULT_PART_SIZE = 1000.0

# A term in a name, or in the description, tags or `read_if`, counts as this many occurrences in the body.
_NAME_WEIGHT = 3.0
_ABOUT_WEIGHT = 2.0
_EVERYDAY = 0.85  # The factor for a word that is common in the language.
_SATURATION = 0.9  # BM25's k1.
_LENGTH_EFFECT = 0.75  # BM25's b.
_PASSAGE_SATURATION = 0.4  # k1 within one passage.
# What is added to the BM25 of the whole part: its best passage, the phrases in that, and a name spelled in full.
_PASSAGE_WEIGHT = 1.0
_PHRASE_WEIGHT = 0.3
_WHOLE_NAME_WEIGHT = 1.0

SNIPPET_LENGTH = 240  # Characters.
# A sentence or a line of up to 160 characters. A longer one is cut at a space, or failing that, anywhere.
_SENTENCE = r"(?s).{1,160}?(?:[.!?]\s+|[。！？\n]|$)|.{1,160}\s|.{1,160}"


class Query(NamedTuple):
    weights: dict[str, float]  # By term, with a space on each side.
    phrases: dict[str, float]  # By pair of neighbouring terms, likewise.
    match: str  # What to ask FTS5.
    asked: dict[str, float]  # How much of the question each term is, whether or not the vault has it.
    narrow_match: str  # What to ask first, if `match` would select thousands of parts.


class Score(NamedTuple):
    value: float
    part: int
    passage: int
    coverage: float  # The share of the question that the part has.


def prepare(db: sqlite3.Connection, question: Question) -> Query:
    sequence = tokens.sequence(question.text)
    terms = question.terms()
    if all(term.minor for term in terms.values()):
        terms = dict.fromkeys(sequence, Term(1.0, TALK))
    counts = full_text.count(db, terms)
    if len(sequence) <= SHORT_QUERY:
        terms = _with_completions(db, terms, counts)
        counts = full_text.count(db, terms)

    weights = _best_weights(terms, counts)
    major = [key for key in weights if not terms[key].minor]
    searched = major if len(major) > 2 else list(weights)
    searched = searched[:_SEARCHED_TERMS]
    return Query(
        weights={f" {key} ": weight for key, weight in weights.items()},
        phrases=_phrases(sequence, weights),
        match=full_text.expression(searched),
        asked={f" {key} ": counts.rarity(key) * term.share for key, term in terms.items() if not term.minor},
        narrow_match=_narrowed(searched, counts),
    )


def among_own(db: sqlite3.Connection, wanted: Query) -> Query:
    """The query with each term weighed by its rarity in the vault's own notes, whatever a manual makes common."""
    everything, own = full_text.count_with_own(db, map(str.strip, wanted.weights))
    weights = {}
    for term, weight in wanted.weights.items():
        weights[term] = weight * own.rarity(term.strip()) / everything.rarity(term.strip())
    phrases = {phrase: min(weights[f" {term} "] for term in phrase.split()) for phrase in wanted.phrases}
    return wanted._replace(weights=weights, phrases=phrases)


def _with_completions(db: sqlite3.Connection, terms: dict[str, Term], counts: full_text.Counts) -> dict[str, Term]:
    """The terms, and for each that no note has, the indexed terms that start with it."""
    unknown = [key for key, term in terms.items() if key not in counts.parts and not term.minor]
    for prefix in unknown:
        completions = full_text.completions(db, prefix, _MOST_COMPLETIONS)
        terms = dict.fromkeys(completions, Term(_COMPLETION, RARE)) | terms
    return terms


def _best_weights(terms: dict[str, Term], counts: full_text.Counts) -> dict[str, float]:
    """The weights of the weightiest terms that occur in any note, the greatest first."""
    weights = {}
    for key in counts.parts:
        weights[key] = counts.rarity(key) * terms[key].share
        if terms[key].everyday != RARE:
            weights[key] *= _EVERYDAY
    kept = sorted(weights, key=weights.__getitem__, reverse=True)[:_MOST_TERMS]
    return {key: weights[key] for key in kept}


def _phrases(sequence: list[str], weights: dict[str, float]) -> dict[str, float]:
    """Each pair of neighbouring terms, with the weight of the lighter one."""
    phrases = {}
    for first, second in pairwise(sequence[:_PHRASE_TERMS]):
        if first in weights and second in weights:
            phrases[f" {first} {second} "] = min(weights[first], weights[second])
    return phrases


def _narrowed(terms: list[str], counts: full_text.Counts) -> str:
    """An FTS5 query for only the parts that have a rare term, or several common ones. Empty if none is needed."""
    rare = counts.rarest(terms, _SEARCHED_TERMS, _SEARCHED_ROWS)
    common = [term for term in terms if term not in rare]
    if not common or len(terms) < 2 or counts.total <= _SEARCHED_ROWS:
        return ""
    if not rare:
        return full_text.expression(common, "AND")
    required = full_text.expression(rare)
    if len(common) > 1:
        together = full_text.expression(common[:_COMMON_TOGETHER], "AND")
        required += f" OR ({together})"
    # The second half selects nothing more, but has FTS5 rank by all the terms.
    return f"({required}) AND ({full_text.expression(terms)})"


def typical_size(parts: list[Part]) -> float:
    if not parts:
        return _DEFAULT_PART_SIZE
    return sum(part.size for part in parts) / len(parts)


def score_notes(wanted: Query, parts: list[Part], typical: float) -> dict[str, Score]:
    """Each note is as good as its best part."""
    best: dict[str, Score] = {}
    for part in parts:
        score = _score(wanted, part, typical)
        if part.path not in best or score.value > best[part.path].value:
            best[part.path] = score
    return best


def _score(wanted: Query, part: Part, typical: float) -> Score:
    damping = _SATURATION * (1 - _LENGTH_EFFECT + _LENGTH_EFFECT * part.size / typical)
    whole = 0.0
    present = []
    for term, weight in wanted.weights.items():
        in_labels = 0.0
        if term in part.names:
            in_labels += _NAME_WEIGHT
        if term in part.about:
            in_labels += _ABOUT_WEIGHT
        frequency = in_labels + part.body.count(term)
        if frequency:
            whole += weight * frequency * (_SATURATION + 1) / (frequency + damping)
            present.append((term, weight, 1 if in_labels else 0))

    passages = _passage_scores(wanted, part, present)
    best = max(passages)
    total = whole + _PASSAGE_WEIGHT * best + _WHOLE_NAME_WEIGHT * _whole_name(wanted, part)
    answered = sum(wanted.asked.get(term, 0) for term, _, _ in present)
    coverage = answered / (sum(wanted.asked.values()) or 1)
    return Score(total, part.rowid, passages.index(best), coverage)


def _passage_scores(wanted: Query, part: Part, present: list[tuple[str, float, int]]) -> list[float]:
    """A score for each passage of the part.

    `present` has (term, weight, head start) for each term in the part. The head start is 1 for a term in the note's
    names or description, which count as belonging to every passage.
    """
    heading = part.names + part.about
    phrases = []
    for phrase, weight in wanted.phrases.items():
        if phrase in part.body or phrase in heading:
            phrases.append((phrase, weight))
    scores = []
    for passage in part.body.split("\n"):
        value = _PHRASE_WEIGHT * sum(weight for phrase, weight in phrases if phrase in passage or phrase in heading)
        for term, weight, head_start in present:
            frequency = head_start + passage.count(term)
            if frequency:
                value += weight * frequency * (_PASSAGE_SATURATION + 1) / (frequency + _PASSAGE_SATURATION)
        scores.append(value)
    return scores


def _whole_name(wanted: Query, part: Part) -> float:
    """The weight of the best name that the query spells out in full: the note is about it, others only mention it."""
    best = 0.0
    for name in part.names.split("\n"):
        weights = [wanted.weights.get(f" {term} ", 0.0) for term in name.split()]
        if all(weights):
            best = max(best, sum(weights))
    return best


def snippet(db: sqlite3.Connection, wanted: Query, match: Score, entry: Entry) -> tuple[str, str]:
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
        if len(text) - sentence.start() <= SNIPPET_LENGTH:
            start = min(start, sentence.start())
            break
    return heading, one_line(text[start:], SNIPPET_LENGTH)


def _weight_in(wanted: Query, sentence: str) -> float:
    held = f" {tokens.index_terms(sentence)} {' '.join(literals.index_terms(sentence))} "
    return sum(weight for term, weight in wanted.weights.items() if term in held)


def _summary(entry: Entry, passages: list[tuple[str, str]]) -> tuple[str, str]:
    """The heading and snippet when no sentence matches: the description, or else the first passage with any text."""
    if entry.description:
        return "", one_line(entry.gist, SNIPPET_LENGTH)
    for heading, text in passages:
        if text:
            return heading, one_line(text, SNIPPET_LENGTH)
    return "", ""
