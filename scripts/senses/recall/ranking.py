"""Ranking search results: keyword scores, then similarity, a lift along links, and boosts for project and importance.

Results that only share a word with the query are weak, and count for less when several queries are merged.
"""

import sqlite3
from collections import defaultdict
from collections.abc import Mapping, Sequence
from datetime import date
from typing import Any, NamedTuple

from senses.index import full_text, gate, literals, queries, tokens
from senses.index.full_text import Part
from senses.index.queries import Entry
from senses.index.scope import Scope, scope_of
from senses.index.terms import major_terms_of
from senses.notes import okf
from senses.notes.text import both_ends, one_line
from senses.recall import bm25, diary, evidence, question
from senses.recall.bm25 import Query, Score
from senses.recall.periods import Period
from senses.vault import layout
from senses.vault.projects import Project
from senses.vault.vault import Vault

_CANDIDATES = 50

# Mixing in search by meaning.
_SIMILARITY_WEIGHT = 0.3  # Its share of a score when the keywords match well. It grows as they match less.
_GOOD_COVERAGE = 0.4  # The keywords match well if one of the best few notes has this share of the question.
_BEST_FEW = 3

# Following links. A well-scored note (a seed) adds a share of its score to the notes that it is linked with.
_SEEDS = 5  # How many of the best notes are the first seeds.
_WEAKEST_SEED = 0.4  # Each needs this share of the best score.
_HOP_WEIGHT = 0.45  # The share for a note that the seed links to.
_BACKLINK_WEIGHT = 0.2  # The share for a note that links to the seed.
_BELOW_SEED = 0.95  # No note is lifted above this share of its seed's score.
_FEW_LINKS = 4  # With more links than this, each gets proportionally less.
_MOST_LINKS = 40

# Factors for what a note is, whatever the query.
_THIS_PROJECT = 1.25
_RETIRED = 0.5  # Archived, deprecated or a template.
_ASIDE = 0.05  # Templates, backups and the like come after every real match.
_REFERENCE = (0.7, 0.4, 0.2)  # For the best piece of reference material, the second best, and the rest.
_IMPORTANCE_WEIGHT = 0.2
_USUAL_IMPORTANCE = 0.5
_SUCCESSOR_LEAD = 1.01  # For each step along `superseded_by`.

# A note of the days that a query speaks of.
_TIMELY = 1.5
_TIMELY_COVERAGE = 0.8  # It needs this share of the best coverage of the question.

# Telling weak results.
_JUDGED_HITS = 3
_JUDGED_CHARACTERS = 2000
_LOCATING_TERMS = 3  # In a long note, the parts with one of this many rarest words are judged.
_ENOUGH = 0.5  # The share of a query, by weight, that one passage must hold.

# Merging the hits of several queries.
_WEAK_QUERY = 0.5  # Each query's best hit scores about 1, even if it only shares a stray word.
_AGREEMENT = 0.25  # What a note gains from its scores for the other queries.


class Hit(NamedTuple):
    path: str
    title: str
    snippet: str
    heading: str
    score: float
    hop: int
    labels: list[str]
    project: str = ""  # Empty for a general note.
    # Only of a hit that is given whole.
    description: str | None = None
    body: str | None = None
    version: str | None = None


class Ranking(NamedTuple):
    hits: list[Hit]
    is_weak: bool


class _Results:
    """The notes found so far, with the best keyword match scoring 1."""

    def __init__(self, vault: Vault, db: sqlite3.Connection, wanted: Query, scope: Scope, parts: list[Part]) -> None:
        self.vault = vault
        self.db = db
        self.wanted = wanted
        self.scope = scope
        self.typical = bm25.typical_size(parts)
        self.matches: dict[str, Score] = bm25.score_notes(wanted, parts, self.typical)
        self.unit = max((match.value for match in self.matches.values()), default=0.0) or 1.0
        self.entries: dict[str, Entry] = {}
        self.scores: dict[str, float] = {}
        self.hops: dict[str, int] = {}
        for path in list(self.matches):
            self.admit(path, 0)

    def admit(self, path: str, hop: int) -> bool:
        """Add a note with its own keyword score, unless it is out of scope or may not be shown."""
        if path in self.entries:
            return True
        entry = next(queries.select(self.vault, self.db, self.scope.at(path)), None)
        if entry and path not in self.matches:
            parts = full_text.parts_of(self.db, path, self.wanted.match)
            self.matches |= bm25.score_notes(self.wanted, parts, self.typical)
        if not entry or path not in self.matches:
            return False
        self.entries[path] = entry
        self.scores[path] = self.matches[path].value / self.unit
        self.hops[path] = hop
        return True

    def best(self, count: int) -> list[str]:
        return sorted(self.scores, key=lambda path: (-self.scores[path], path))[:count]


def search(
    vault: Vault,
    db: sqlite3.Connection,
    query: str,
    *,
    limit: int = 10,
    hops: int = 1,
    project: Project | None = None,
    type: str = "",
    tag: str = "",
    projects: Sequence[str] | None = None,
    since: date | None = None,
    similarity: Mapping[str, float] | None = None,
) -> list[Hit]:
    """The best notes for a query in plain words. `project` is favoured; `projects` and the like filter."""
    asked = question.read(query)
    scope = gate.within(vault, scope_of(type=type, tag=tag, projects=projects))
    if since:
        scope = literals.within_days(scope, since.isoformat(), date.max.isoformat())
    if asked.period:
        scope = diary.narrowed(vault, db, asked, asked.period, scope)
    if asked.period and asked.asks_only_when:
        return _listed(vault, project, diary.notes_of(vault, db, asked, asked.period, scope, project, limit))

    wanted = bm25.prepare(db, asked)
    # Whoever filters by a project is asking about it, so its decision records count as own notes too.
    at_home = [*(project.offered if project else ()), *(projects or ())]
    # Reference material has candidates of its own, or a large manual would take every place. So has a period.
    kinds = [scope]
    has_reference = queries.has_any(db, Scope().reference_in(at_home))
    if has_reference:
        kinds = [scope.own_in(at_home), scope.reference_in(at_home)]
    if asked.period:
        kinds.append(literals.within_days(scope, *asked.period.days))
    size = max(_CANDIDATES, 2 * limit)
    parts = {part.rowid: part for kind in kinds for part in _candidates(db, wanted, kind, size, project)}
    results = _Results(vault, db, wanted, scope, list(parts.values()))
    if has_reference:
        _reorder_own(results, list(parts.values()), at_home)
    if similarity:
        _mix_in(results, similarity)
    _follow_links(results, hops)
    for path, entry in results.entries.items():
        results.scores[path] *= _boost(vault, entry, project)
    if asked.period:
        _favour_period(results, asked.period)
    _put_reference_behind(results, at_home)
    _put_successors_first(results)

    best = [results.entries[path] for path in results.best(max(limit, 0))]
    labels = queries.labels(vault, project, best)
    hits = []
    for entry in best:
        heading, snippet = bm25.snippet(db, wanted, results.matches[entry.path], entry)
        score = round(results.scores[entry.path], 4)
        hop = results.hops[entry.path]
        hits.append(Hit(entry.path, entry.title, snippet, heading, score, hop, labels[entry.path], entry.project))
    return hits


def elsewhere(vault: Vault, db: sqlite3.Connection, query: str, **options: Any) -> set[str]:
    """The paths of other projects' notes that a search of the whole vault gives. They are to be counted, not shown."""
    if vault.reach is None or not queries.has_any(db, gate.beyond(vault, Scope())):
        return set()
    hits = search(vault.whole(), db, query, hops=0, **options)
    return {hit.path for hit in hits if hit.project not in vault.reach}


def is_weak(db: sqlite3.Connection, query: str, paths: Sequence[str]) -> bool:
    """Whether there are hits, but none of the best has half of the query, a pointer's strength or a fitting cue."""
    asked = question.read(both_ends(query, _JUDGED_CHARACTERS))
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
    if any(found.strength >= 1 for found in evidence.by_cue(db, line, Scope().among(judged), counts)):
        return False
    match = full_text.expression(counts.rarest(terms, _LOCATING_TERMS, _LOCATING_TERMS * counts.total))
    for path in judged:
        for part in full_text.parts_of(db, path, match):
            found = evidence.by_content(part, line, counts)
            if found.share >= _ENOUGH or found.strength >= 1:
                return False
    return True


def merged(rankings: Sequence[Ranking], limit: int) -> Ranking:
    """Each note once, with the snippet from the query that it answers best. Weak only if no query did better."""
    if len(rankings) == 1:
        return rankings[0]
    by_path = defaultdict(list)
    for hits, is_weak in rankings:
        factor = _WEAK_QUERY if is_weak else 1.0
        for hit in hits:
            by_path[hit.path].append(hit._replace(score=factor * hit.score))
    found = []
    for hits in by_path.values():
        best, *others = sorted(hits, key=lambda hit: -hit.score)
        score = best.score + _AGREEMENT * sum(hit.score for hit in others)
        found.append(best._replace(score=round(score, 4)))
    found.sort(key=lambda hit: (-hit.score, hit.path))
    is_weak = bool(found) and all(each.is_weak for each in rankings if each.hits)
    return Ranking(found[:limit], is_weak)


def _candidates(db: sqlite3.Connection, wanted: Query, scope: Scope, size: int, project: Project | None) -> list[Part]:
    favoured = project.keys if project else ()
    found = full_text.candidates(db, wanted.narrow_match, scope, size, favoured=favoured)
    if len(found) < size:
        found = full_text.candidates(db, wanted.match, scope, size, favoured=favoured)
    return found


def _listed(vault: Vault, project: Project | None, listed: list[diary.Listed]) -> list[Hit]:
    labels = queries.labels(vault, project, [each.entry for each in listed])
    return [
        Hit(
            entry.path,
            entry.title,
            one_line(text, bm25.SNIPPET_LENGTH),
            heading,
            score,
            0,
            labels[entry.path],
            entry.project,
        )
        for entry, score, heading, text in listed
    ]


def _reorder_own(results: _Results, parts: list[Part], at_home: Sequence[str]) -> None:
    """Score the own notes as if there were nothing else, so that reference material does not change their order.

    The best of them keeps the score that it had, which is comparable with those of the reference material.
    """
    own = queries.those_in(results.db, results.scores, Scope().own_in(at_home))
    if not own:
        return
    parts = [part for part in parts if part.path in own]
    matches = bm25.score_notes(bm25.among_own(results.db, results.wanted), parts, bm25.typical_size(parts))
    scale = max(results.scores[path] for path in own) / (max(match.value for match in matches.values()) or 1.0)
    for path, match in matches.items():
        results.scores[path] = scale * match.value


def _mix_in(results: _Results, similarity: Mapping[str, float]) -> None:
    """Make each score a weighted mean of keywords and similarity. That did better than fusing their ranks."""
    for path in sorted(similarity, key=similarity.__getitem__, reverse=True)[:_CANDIDATES]:
        results.admit(path, 0)
    # In another language or wording, the best keyword match is a stray word, and must not count as a full one.
    coverage = max((results.matches[path].coverage for path in results.best(_BEST_FEW)), default=0.0)
    keywords = (1 - _SIMILARITY_WEIGHT) * min(coverage / _GOOD_COVERAGE, 1) ** 2
    for path, score in results.scores.items():
        results.scores[path] = keywords * score + (1 - keywords) * similarity.get(path, 0.0)


def _follow_links(results: _Results, hops: int) -> None:
    """The best notes lift their neighbours, though never above themselves. A page of many links lifts each little."""
    seeds = results.best(_SEEDS)
    seeds = [path for path in seeds if results.scores[path] >= _WEAKEST_SEED * results.scores[seeds[0]]]
    for hop in range(1, hops + 1):
        lifted: dict[str, float] = {}
        for seed in seeds:
            _lift_neighbours(results, seed, hop, lifted)
        results.scores.update(lifted)
        ranked = results.best(len(results.scores))
        newly_lifted = [path for path in ranked if path in lifted and path not in seeds]
        seeds = newly_lifted[: 2 * _SEEDS]


def _lift_neighbours(results: _Results, seed: str, hop: int, lifted: dict[str, float]) -> None:
    """Put in `lifted` the new score of each note that is linked with the seed, unless it has a higher one there."""
    if layout.is_dream(seed):
        return
    score = results.scores[seed]
    ceiling = _BELOW_SEED * score
    for follow, weight in ((queries.forward, _HOP_WEIGHT), (queries.backlinks, _BACKLINK_WEIGHT)):
        linked = follow(results.vault, results.db, seed, _MOST_LINKS)
        linked = [path for path in linked if not layout.is_dream(path)]
        if not linked:
            continue
        lift = weight * score * min(_FEW_LINKS / len(linked), 1)
        for path in linked:
            if results.admit(path, hop):
                own = results.scores[path]
                raised = min(own + lift, ceiling)
                lifted[path] = max(lifted.get(path, own), raised)


def _boost(vault: Vault, entry: Entry, project: Project | None) -> float:
    """The factor on a note's score for its importance, its project, and being retired."""
    factor = 1 + _IMPORTANCE_WEIGHT * (okf.importance_of(entry.meta) - _USUAL_IMPORTANCE)
    if project and entry.project in project.keys:
        factor *= _THIS_PROJECT
    if vault.aside_as(entry.path):
        return factor * _ASIDE
    return factor * _RETIRED if okf.is_retired(entry.path, entry.meta) else factor


def _favour_period(results: _Results, period: Period) -> None:
    """Lift the notes of the days asked about, but only those that have about as much of the question as any note.

    In "how do we round invoices today?", a note of today that only mentions invoices must stay where it is.
    """
    coverage = {path: results.matches[path].coverage for path in results.scores}
    enough = _TIMELY_COVERAGE * max(coverage.values(), default=0.0)
    fitting = [path for path in coverage if coverage[path] >= enough]
    for path in queries.those_in(results.db, fitting, literals.within_days(Scope(), *period.days)):
        results.scores[path] *= _TIMELY


def _put_reference_behind(results: _Results, at_home: Sequence[str]) -> None:
    """Clippings, files of the ledger and a code map outnumber the vault's own notes, and must not crowd them out."""
    ranked = results.best(len(results.scores))
    own = queries.those_in(results.db, ranked, Scope().own_in(at_home))
    reference = [path for path in ranked if path not in own]
    for place, path in enumerate(reference):
        results.scores[path] *= _REFERENCE[min(place, len(_REFERENCE) - 1)]


def _put_successors_first(results: _Results) -> None:
    """Rank a note's `superseded_by` above it: a query in the words of an old decision needs the new one."""
    for path in results.best(_CANDIDATES):
        chain = [path]
        while successor := queries.successor(results.db, results.entries[chain[-1]]):
            if successor in chain or not results.admit(successor, 1):
                break
            floor = results.scores[path] / _RETIRED * _SUCCESSOR_LEAD ** len(chain)
            results.scores[successor] = max(results.scores[successor], floor)
            chain.append(successor)
