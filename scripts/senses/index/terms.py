"""The terms of a query or a prompt, each with its weight and how everyday a word it is."""

import os
import re
from collections.abc import Iterable
from functools import cache, lru_cache
from typing import NamedTuple

from senses.index import tokens
from senses.index.tokens import HAN, HIRAGANA, KATAKANA, UNSPACED, WORD

# How common a word is in the language at large, whatever it is in this vault. The lists are in words/.
RARE, COMMON, TALK, STOP = range(4)
_LISTS = {COMMON: "common.txt", TALK: "talk.txt", STOP: "stop.txt"}

# Put back on a stem, to find its word in the lists.
_ENDINGS = ("", "e", "er", "ate", "ion", "ation", "ment", "ly")
_LETTERS_PER_WORD = {HAN: 2.0, KATAKANA: 4.0, UNSPACED: 2.5}
_LONGEST_LISTED = 10  # Characters of an unspaced word in the lists.
_LONGEST_COMMON_NUMBER = 4  # Digits. A longer number is taken for an identifier.
_ONE_SCRIPT = f"{HAN}+|{HIRAGANA}+|{KATAKANA}+|{UNSPACED}+"
# 何 with its counter, as in 何年 (what year) or 何人 (how many people). The answer has a number in its place.
_ASKING = "(?<!幾)何.?"

# The `share` of each kind of term, where an ordinary word has 1.
_COINED = 1.25  # A word with a capital inside is a name or an identifier, never small talk.
_INNER_WORD = 0.3  # "header" in parseHeader.
_LONE_KANJI = 0.7  # A word of one character.
_LOOSE_KANJI = 0.3  # One character of a longer word.
_INFLECTED_KANJI = 0.15  # The pair across a change of script, such as a kanji and its ending.
_HIRAGANA_PAIR = 0.05
_SEVERAL_WORDS = 1.65  # More than a word of three kanji, and less than a word and a lone kanji.


class Term(NamedTuple):
    share: float  # How much of a word it is: a Japanese word is spread over several pairs of characters.
    everyday: int  # RARE, COMMON or TALK.
    minor: bool = False  # Helps to order results, but is no evidence that a note is meant.


def terms_of(text: str, *, minor: bool = True) -> dict[str, Term]:
    """The terms of the text, less its stop words."""
    found: dict[str, Term] = {}
    for run, scripts in tokens.runs(text):
        terms = _word_terms(run) if scripts[0] == WORD else _unspaced_terms(run, scripts)
        for key, term in terms:
            if term.minor and not minor:
                continue
            if key not in found or term.share > found[key].share:
                found[key] = term
    return found


def major_terms_of(text: str) -> dict[str, Term]:
    return terms_of(text, minor=False)


def are_several_words(terms: Iterable[Term]) -> bool:
    return sum(term.share for term in terms) >= _SEVERAL_WORDS


@lru_cache(maxsize=4096)
def _word_terms(word: str) -> list[tuple[str, Term]]:
    stem = tokens.stem(word)
    if word.lower() in word_list(STOP):
        is_acronym = word.isupper() and len(word) > 1
        return [(stem, Term(1.0, TALK))] if is_acronym else []
    if len(word) < 2 or (word.isdigit() and len(word) <= _LONGEST_COMMON_NUMBER):
        return [(stem, Term(1.0, TALK if len(word) < 3 else COMMON))]
    inner = [(part, Term(_INNER_WORD, COMMON, minor=True)) for part in tokens.inner_words(word)]
    tier = _tier(word.lower())
    if tier == RARE:
        tier = _tier(word.lower().removesuffix("s"), *[stem + ending for ending in _ENDINGS])
    is_coined = tier == RARE and word[1:] != word[1:].lower()
    return [(stem, Term(_COINED if is_coined else 1.0, tier)), *inner]


def _tier(*spellings: str) -> int:
    """The most everyday of the lists that has any of these spellings, or RARE if none has."""
    if not word_list(TALK).isdisjoint(spellings):
        return TALK
    return RARE if word_list(COMMON).isdisjoint(spellings) else COMMON


def _unspaced_terms(run: str, scripts: str) -> list[tuple[str, Term]]:
    """The terms of text without spaces, such as Japanese. Each change of script is taken for the end of a word."""
    terms = []
    for found in re.finditer(_ONE_SCRIPT, scripts):
        start, end = found.span()
        word, script = run[start:end], scripts[start]
        if script == HIRAGANA:
            terms += [(pair, Term(_HIRAGANA_PAIR, TALK, minor=True)) for pair in tokens.pairs(word) if len(pair) > 1]
        elif word not in word_list(STOP):
            for piece in re.split(_ASKING, word):
                terms += _compound_terms(piece, script) if piece else []
        if end < len(run):
            terms.append((run[end - 1 : end + 1], Term(_INFLECTED_KANJI, TALK, minor=True)))
    return terms


def _compound_terms(word: str, script: str) -> list[tuple[str, Term]]:
    tiers = _character_tiers(word)
    if len(word) == 1:
        return [(word, Term(_LONE_KANJI, tiers[0]))]
    words = max(len(word) / _LETTERS_PER_WORD[script], 1.0)
    pairs = tokens.pairs(word)
    share = words / len(pairs)
    terms = [(pair, Term(share, min(tiers[at], tiers[at + 1]))) for at, pair in enumerate(pairs)]
    if script == HAN:
        terms += [(kanji, Term(_LOOSE_KANJI, COMMON, minor=True)) for kanji in word]
    return terms


def _character_tiers(word: str) -> list[int]:
    """For each character of a compound, the tier of the listed word that it belongs to, or else RARE."""
    tiers: list[int] = []
    while len(tiers) < len(word):
        rest = word[len(tiers) : len(tiers) + _LONGEST_LISTED]
        listed = _listed_prefix(rest)
        follows_rare = bool(tiers) and tiers[-1] == RARE
        if listed:
            tiers += [_tier(listed)] * len(listed)
        elif len(rest) > 1 or follows_rare:
            # A single character is looked up only when it is the last, and stands alone or after a listed word.
            tiers.append(RARE)
        elif rest == "ー" and tiers:  # This only lengthens the vowel of the word before it.
            tiers.append(tiers[-1])
        else:
            tiers.append(_tier(rest))
    return tiers


def _listed_prefix(text: str) -> str:
    """The longest listed word of two or more characters that the text starts with. Empty if there is none."""
    for length in range(len(text), 1, -1):
        if _tier(text[:length]) != RARE:
            return text[:length]
    return ""


@cache
def word_list(tier: int) -> frozenset[str]:
    with open(os.path.join(os.path.dirname(__file__), "words", _LISTS[tier]), encoding="utf-8") as file:
        return frozenset(" ".join(line for line in file if line[0] != "#").split())
