"""What a query or a prompt asks for: its terms, and how much each of them tells."""

import os
import re
from functools import cache
from typing import NamedTuple

from senses.search import tokens
from senses.search.tokens import HAN, HIRAGANA, KATAKANA, UNSPACED, WORD

_ENDINGS = ("", "e", "er", "ate", "ion", "ation", "ment", "ly")
_INNER_WORD = 0.3
_LOOSE_KANJI = 0.3
_INFLECTED_KANJI = 0.15
_HIRAGANA_PAIR = 0.05


class Term(NamedTuple):
    share: float  # How much of a word it is: a Japanese word is spread over several pairs of characters.
    everyday: bool  # Common in talk or in programming, however rare in this vault.
    minor: bool = False  # Helps to order results, but is no evidence that a note is meant.


def terms_of(text: str) -> dict[str, Term]:
    """The terms of the text, less its stop words."""
    found: dict[str, Term] = {}
    for run, scripts in tokens.runs(text):
        for key, term in _word_terms(run) if scripts[0] == WORD else _unspaced_terms(run, scripts):
            if key not in found or term.share > found[key].share:
                found[key] = term
    return found


def _word_terms(word: str) -> list[tuple[str, Term]]:
    if word.lower() in _words("stop") and not (word.isupper() and len(word) > 2):
        return []
    stem = tokens.stem(word)
    inner = [(part, Term(_INNER_WORD, _is_everyday(part), minor=True)) for part in tokens.inner_words(word)]
    plain = len(word) < 2 or (word.isdigit() and len(word) < 4) or word.lower() in _words("stop")
    return [(stem, Term(1.0, plain or word.lower() in _words("english") or _is_everyday(stem))), *inner]


def _is_everyday(stem: str) -> bool:
    return not _words("english").isdisjoint([stem + ending for ending in _ENDINGS])


def _unspaced_terms(run: str, scripts: str) -> list[tuple[str, Term]]:
    """A change of script stands in for the spaces that Japanese lacks."""
    terms = []
    for found in re.finditer("k+|h+|t+|u+", scripts):
        start, end = found.span()
        word, script = run[start:end], scripts[start]
        if script == HIRAGANA:
            terms += [(pair, Term(_HIRAGANA_PAIR, True, minor=True)) for pair in tokens.pairs(word) if len(pair) > 1]
        elif word not in _words("stop"):
            terms += _compound_terms(word, script)
        if end < len(run) and HIRAGANA in scripts[end - 1 : end + 1]:
            terms.append((run[end - 1 : end + 1], Term(_INFLECTED_KANJI, True, minor=True)))
    return terms


def _compound_terms(word: str, script: str) -> list[tuple[str, Term]]:
    everyday = _everyday_characters(word)
    if len(word) == 1:
        return [(word, Term(0.7, everyday[0]))]
    letters_per_word = {HAN: 2.0, KATAKANA: 4.0, UNSPACED: 2.5}[script]
    share = max(len(word) / letters_per_word, 1.0) / (len(word) - 1)
    terms = [(pair, Term(share, everyday[at] and everyday[at + 1])) for at, pair in enumerate(tokens.pairs(word))]
    return terms + [(kanji, Term(_LOOSE_KANJI, True, minor=True)) for kanji in word if script == HAN]


def _everyday_characters(word: str) -> list[bool]:
    """Which characters of a compound belong to listed words. One kanji counts only when it is all that is left."""
    listed = _words("japanese")
    marks: list[bool] = []
    while len(marks) < len(word):
        rest = word[len(marks) : len(marks) + 12]
        length = next((n for n in range(len(rest), 1, -1) if rest[:n] in listed), 0)
        marks += [True] * length or [len(rest) == 1 and all(marks) and (rest in listed or rest == "ー")]
    return marks


@cache
def _words(name: str) -> frozenset[str]:
    with open(os.path.join(os.path.dirname(__file__), "words", name + ".txt"), encoding="utf-8") as file:
        return frozenset(" ".join(line for line in file if line[0] != "#").split())
