"""What an edit calls up of the notes that have no route: by a name in backticks, or by the edit's words as a query.

The query is a floor beneath routes, and often wrong, so its notes are only said to "may relate".
"""

import math
import posixpath
import sqlite3
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping

from senses.index import full_text, queries, routes, tokens
from senses.index.full_text import Counts, Part
from senses.index.scope import Scope
from senses.index.terms import COMMON, RARE, Term, terms_of
from senses.notes.routes import CONSTRAINT
from senses.notes.text import both_ends
from senses.recall.cues import FILE, MAY_RELATE, Match, Recall
from senses.vault import layout

_TYPES = (CONSTRAINT, "decision")
_READ_CHARACTERS = 3400
_OLD_CHARACTERS = 700
_NAMED_CHARACTERS = 100_000
_QUERY_TERMS = 24
_SEARCHED_ROWS = 2500
_CANDIDATES = 20
# A vault is judged as if it had this many more notes, of which a few have each everyday word.
_PRIOR_NOTES = 30
_PRIOR_WITH_A_COMMON_WORD = 5
# A text counts as at least so many rare words long, or one shared word would be all of it.
_LEAST_IN_AN_EDIT = 12
_LEAST_IN_A_PROMPT = 4
_HEADING_WEIGHT = 3
_SATURATION = 2.0  # BM25's k1.
_LENGTH_EFFECT = 0.75  # BM25's b.
_PROMPTS_SHARE = 0.4
# The best note must stand out by this much from the one in this place, which matches only by chance.
_MARGIN = 0.3
_BY_CHANCE = 6


def by_name(recall: Recall, file: str, old: str, new: str) -> list[Match]:
    """The constraints that quote a name of which the edit adds a line."""
    old, new = old[:_NAMED_CHARACTERS], new[:_NAMED_CHARACTERS]
    quoting = routes.quoting_names(recall.db, recall.undeclared(), new)
    if not quoting:
        return []
    from senses.notes import line_patterns
    from senses.recall import rules

    names = defaultdict(list)
    for route in quoting:
        names[route.path].append(route.written)
    probes = [rules.Rule(path, CONSTRAINT, "", [], line_patterns.usable(each), [], []) for path, each in names.items()]
    added = [each for each in rules.breaches(probes, [rules.FileChange(file, old, new)]) if not each.waiver]
    found = {each.note: Match(each.note, FILE, f"quotes `{each.pattern}`", CONSTRAINT) for each in added}
    return [match for match in found.values() if not _is_routed_by_another(recall, match.path)]


def scores_of_prompt(recall: Recall, prompt: str) -> dict[str, float] | None:
    """None if the prompt has no telling word, as in "go on", and so leaves the task as it was."""
    terms = _telling(both_ends(prompt, _READ_CHARACTERS))
    if not terms:
        return None
    if not queries.has_any(recall.db, recall.undeclared().of_types(_TYPES)):
        return {}
    return _scores(recall.db, recall.scope.of_types(_TYPES), terms, _LEAST_IN_A_PROMPT)


def related(recall: Recall, file: str, old: str, new: str, by_prompt: Mapping[str, float]) -> Match | None:
    """The routeless decision or constraint that stands out most, by the edit and the prompt together."""
    db, routeless = recall.db, recall.undeclared().of_types(_TYPES)
    if not queries.has_any(db, routeless):
        return None
    old = old[:_OLD_CHARACTERS]
    text = "\n".join([file, new[: _READ_CHARACTERS - len(old)], old])
    # Notes with routes are ranked too. Without them, the last few routeless ones would stand out at every edit.
    by_edit = _scores(db, recall.scope.of_types(_TYPES), _telling(text), _LEAST_IN_AN_EDIT)
    scores = {
        path: _PROMPTS_SHARE * by_prompt.get(path, 0) + (1 - _PROMPTS_SHARE) * by_edit.get(path, 0)
        for path in (*by_edit, *by_prompt)
    }
    scores.pop(posixpath.join(recall.root, file), None)  # A record that is being edited.
    ranked = sorted(scores, key=scores.__getitem__, reverse=True)
    by_chance = scores[ranked[_BY_CHANCE - 1]] if len(ranked) >= _BY_CHANCE else 0
    for path in ranked:
        if scores[path] - by_chance < _MARGIN:
            break
        if path in by_edit and queries.is_in(db, path, routeless) and not layout.is_instructions(path):
            return None if _is_routed_by_another(recall, path) else Match(path, FILE, MAY_RELATE)
    return None


def without_route(recall: Recall) -> list[str]:
    """The decisions and constraints that only such a query can find, the project's own first."""
    notes = queries.select(recall.vault, recall.db, recall.undeclared().of_types(_TYPES), "project = '', path")
    paths = (note.path for note in notes if not layout.is_instructions(note.path))
    return [path for path in paths if not _is_routed_by_another(recall, path)]


def _is_routed_by_another(recall: Recall, path: str) -> bool:
    """Whether this is a file of a repository, and a note that cites it holds its routes."""
    if not layout.is_external(path):
        return False
    citing = recall.scope.listed().citing("/".join(posixpath.normpath(path).split("/")[-2:]))
    return queries.has_any(recall.db, routes.declaring(citing))


def _telling(text: str) -> dict[str, tuple[int, Term]]:
    """How often the text has each term, less digits, single characters and small talk."""
    known = terms_of(text)
    return {
        key: (times, term)
        for key, times in Counter(tokens.index_terms(text).split()).items()
        if len(key) > 1 and not key.isdigit() and key in known and (term := _as_a_word(key, known[key]))
    }


def _as_a_word(key: str, term: Term) -> Term | None:
    """In code, the words inside a name such as `parseHeader` say as much as any other."""
    as_a_word = next(iter(terms_of(key).values()), None) if term.minor and key.isascii() else term
    return as_a_word if as_a_word and not as_a_word.minor and as_a_word.everyday in (RARE, COMMON) else None


def _scores(db: sqlite3.Connection, scope: Scope, terms: dict[str, tuple[int, Term]], least: int) -> dict[str, float]:
    """BM25, as a share of the text's own weight. Its unknown words count, so an unrelated vault scores low."""
    counts = full_text.count_with_own(db, terms)[1]
    weights = {}
    for key, (times, term) in terms.items():
        prior = _PRIOR_WITH_A_COMMON_WORD if term.everyday == COMMON else 0
        weights[key] = _rarity(counts, counts.parts.get(key, 0) + prior) * math.sqrt(times)
    heaviest = sorted(weights, key=weights.__getitem__, reverse=True)
    whole = max(sum(weights[key] for key in heaviest[:_QUERY_TERMS]), least * _rarity(counts, 1))
    asked = [key for key in heaviest if key in counts.parts][:_QUERY_TERMS]
    match = full_text.expression(counts.rarest(asked, _QUERY_TERMS, _SEARCHED_ROWS))
    notes = dict(_joined(full_text.candidates(db, match, scope, _CANDIDATES)))
    typical = sum(len(body) for _, body in notes.values()) / (len(notes) or 1)
    scores = {}
    for path, (heading, body) in notes.items():
        damping = _SATURATION * (1 - _LENGTH_EFFECT + _LENGTH_EFFECT * len(body) / (typical or 1))
        frequencies = {key: _HEADING_WEIGHT * (f" {key} " in heading) + body.count(f" {key} ") for key in asked}
        found = (weights[key] * each * (_SATURATION + 1) / (each + damping) for key, each in frequencies.items())
        scores[path] = sum(found) / whole
    return scores


def _rarity(counts: Counts, notes: int) -> float:
    return math.log(1 + (max(counts.total + _PRIOR_NOTES - notes, 0) + 0.5) / (notes + 0.5))


def _joined(parts: list[Part]) -> Iterator[tuple[str, tuple[str, str]]]:
    """For each note, the terms of its names and description, and those of its parts."""
    by_path = defaultdict(list)
    for part in parts:
        by_path[part.path].append(part)
    for path, own in by_path.items():
        yield path, (own[0].names + own[0].about, "".join(part.body for part in own))
