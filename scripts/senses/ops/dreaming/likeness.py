"""Pairs of notes that say much the same, or of which one names the other, found in about linear time."""

import itertools
import math
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence

Terms = Mapping[str, Sequence[str]]  # Each note's terms in order, by path.
Pair = tuple[str, str]

_RAREST = 10
_MOST_SHARERS = 12
_LONGEST_NAME = 12


def alike(notes: Terms) -> dict[Pair, float]:
    """The share of their words, weighted by rarity, that two notes have in common.

    Only notes that share one of their rarest words are compared, which near-duplicates always do.
    """
    words = {path: set(terms) for path, terms in notes.items()}
    holders = Counter(itertools.chain.from_iterable(words.values()))
    weight = {term: math.log(1 + len(words) / count) for term, count in holders.items()}
    total = {path: math.fsum(map(weight.__getitem__, terms)) for path, terms in words.items()}
    sharers = defaultdict(list)
    for path, terms in sorted(words.items()):
        for _, term in sorted((holders[term], term) for term in terms if holders[term] > 1)[:_RAREST]:
            sharers[term].append(path)
    pairs = {pair for paths in sharers.values() for pair in itertools.combinations(paths[:_MOST_SHARERS], 2)}
    scores = {}
    for one, other in sorted(pairs):
        shared = math.fsum(map(weight.__getitem__, words[one] & words[other]))
        scores[one, other] = shared / (total[one] + total[other] - shared)
    return scores


def mentions(notes: Terms, titles: Terms) -> list[Pair]:
    """(note, other) wherever a note's text holds the other's title: long titles first, and none that is everywhere."""
    owners = defaultdict(list)
    lengths = defaultdict(set)
    for path, title in titles.items():
        if 0 < len(title) <= _LONGEST_NAME:
            owners[tuple(title)].append(path)
            lengths[title[0]].add(len(title))
    mentioners = defaultdict(set)
    for path, terms in notes.items():
        for start, term in enumerate(terms):
            for length in lengths.get(term, ()):
                name = tuple(terms[start : start + length])
                if len(owners.get(name, ())) == 1 and owners[name] != [path]:
                    mentioners[name].add(path)
    names = sorted((name for name, paths in mentioners.items() if len(paths) <= _MOST_SHARERS), key=len, reverse=True)
    return [(path, owners[name][0]) for name in names for path in sorted(mentioners[name])]
