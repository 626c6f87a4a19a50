"""Pairs of notes that say much the same, or of which one names the other, found in about linear time."""

import itertools
import math
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence

Terms = Mapping[str, Sequence[str]]  # Each note's terms in order, by path.
Pair = tuple[str, str]

_RAREST = 10  # How many of a note's words are used to find others to compare it with.
_MOST_SHARERS = 12  # The most notes that are paired through one word or one title.
_LONGEST_NAME = 12  # In terms. A longer title is not looked for.


def alike(notes: Terms) -> dict[Pair, float]:
    """The share of their words, weighted by rarity, that two notes have in common.

    Only notes that share one of their rarest words are compared, which near-duplicates always do.
    """
    words = {path: set(terms) for path, terms in notes.items()}
    holders = Counter(itertools.chain.from_iterable(words.values()))
    weight = {term: math.log(1 + len(words) / count) for term, count in holders.items()}
    total = {path: math.fsum(map(weight.__getitem__, terms)) for path, terms in words.items()}
    scores = {}
    for one, other in sorted(_pairs_sharing_a_rare_word(words, holders)):
        shared = math.fsum(map(weight.__getitem__, words[one] & words[other]))
        scores[one, other] = shared / (total[one] + total[other] - shared)
    return scores


def _pairs_sharing_a_rare_word(words: Mapping[str, set[str]], holders: Counter[str]) -> set[Pair]:
    """`holders` counts the notes that have each word."""
    sharers = defaultdict(list)
    for path, terms in sorted(words.items()):
        rarest_first = sorted((holders[term], term) for term in terms if holders[term] > 1)
        for _, term in rarest_first[:_RAREST]:
            sharers[term].append(path)
    pairs: set[Pair] = set()
    for paths in sharers.values():
        pairs.update(itertools.combinations(paths[:_MOST_SHARERS], 2))
    return pairs


def mentions(notes: Terms, titles: Terms) -> list[Pair]:
    """The pairs (note, other) where the note's text holds the other's title, longest titles first.

    A title is ignored if two notes have it, or if very many mention it.
    """
    owners = defaultdict(list)  # From a title to the notes that have it.
    lengths = defaultdict(set)  # From a term to the lengths of the titles that start with it.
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
    names = [name for name, paths in mentioners.items() if len(paths) <= _MOST_SHARERS]
    names.sort(key=len, reverse=True)
    return [(path, owners[name][0]) for name in names for path in sorted(mentioners[name])]
