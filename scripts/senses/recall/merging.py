"""One ranking from the hits of several queries."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from senses.recall.ranking import Hit

_WEAK_QUERY = 0.5  # Each query's best hit scores about 1, even if it only shares a stray word.
_AGREEMENT = 0.25  # What a note gains from its scores for the other queries.


class Ranking(NamedTuple):
    hits: list[Hit]
    is_weak: bool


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
