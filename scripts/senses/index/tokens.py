"""Tokenising and stemming: words become stems, and text written without spaces becomes pairs of characters."""

import re
import unicodedata
from collections.abc import Callable, Iterator
from itertools import repeat
from operator import add
from typing import Any

# A letter for each script. A text is translated into these letters, so that a short pattern can find its runs.
HAN = "k"
HIRAGANA = "h"
KATAKANA = "t"
UNSPACED = "u"  # Any other script that is not split at spaces.
WORD = "w"  # A letter or digit of a script that has spaces.
_RUN = f"{WORD}+|[{HAN}{HIRAGANA}{KATAKANA}{UNSPACED}]+"
_SCRIPTS = (
    (0x0E00, 0x0EFF, UNSPACED),  # Thai, Lao
    (0x3005, 0x3007, HAN),
    (0x3041, 0x309F, HIRAGANA),
    (0x30A1, 0x30FF, KATAKANA),
    (0x3400, 0x9FFF, HAN),
    (0xAC00, 0xD7AF, UNSPACED),  # Hangul joins its particles to the word.
    (0xF900, 0xFAFF, HAN),
    (0x20000, 0x3FFFF, HAN),
)
_LONGEST_WORD = 40
_MEMO_SIZE = 100_000
_VARIATION_SELECTORS = range(0xFE00, 0xFE10)  # They only style an emoji.
# A word inside a camelCase name: "parse" or "Header", or an acronym such as "HTTP".
_INNER_WORD = "[A-Z]?[a-z]{2,}|[A-Z]{2,}(?![a-z])"
# Names that would lose their meaning with their punctuation: (a quick sign of one, its pattern, how it is spelled out).
_PUNCTUATED = (
    ("#", r"(?a)#(?<=\b[CcFfJQ]#)(?![A-Za-z#])", "sharp "),
    ("++", r"(?a)\+\+(?<=\b[CcGg]\+\+)", "pp "),
    (".N", r"(?a)\.NET\b|\.Net\b(?<!\w\.Net)", " dotnet"),
    (".net", r"(?a)\.net\b(?:(?<![\w*.]\.net)|(?<=\basp\.net))", " dotnet"),
)
# Between commas, a base form and then its irregular forms.
_IRREGULAR = """
    begin began begun, break broke broken, bring brought, build built, buy bought, catch caught, child children,
    choose chose chosen, come came, draw drew drawn, drive drove driven, eat ate eaten, feel felt, find found, fly flew,
    forget forgot forgotten, freeze froze frozen, get got gotten, give gave given, go goes went gone, grow grew grown,
    hear heard, hide hid hidden, hold held, index indices, keep kept, know knew known, lead led, lose lost, make made,
    mean meant, meet met, pay paid, run ran, say said, see seen, sell sold, send sent, show shown, speak spoke spoken,
    spend spent, take took taken, teach taught, tell told, think thought, throw threw thrown, write wrote written"""
_BASE_FORMS = {form: forms[0] for forms in map(str.split, _IRREGULAR.split(",")) for form in forms}
_VOWELS = frozenset("aeiouy")
# A root of one syllable that ends in a vowel and a consonant. It keeps or regains its e, or "note" would be "not".
_SHORT_ROOT = re.compile("[^aeiou]*[aeiouy][^aeiouwxy]").fullmatch
# (suffix, replacement, the fewest letters that must come before it); of each group the first that fits is applied.
_PLURALS = (("ies", "y", 2), ("ss", "ss", 0), ("us", "us", 0), ("sis", "sis", 0), ("s", "", 3))
_TENSES = (("ied", "y", 2), ("eed", "eed", 0), ("ed", "", 2), ("ing", "", 2), ("ly", "", 5))
_DERIVATIONS = (
    ("ization", "iz", 3),
    ("isation", "iz", 3),
    ("ification", "ify", 3),
    ("ation", "", 5),
    ("ate", "", 5),
    ("at", "", 5),
    ("tion", "t", 4),
    ("ssion", "ss", 4),
    ("ment", "", 5),
    ("er", "", 5),
    ("e", "", 3),
)
_SUFFIXES = tuple(rule[0] for rule in (*_PLURALS, *_TENSES, *_DERIVATIONS))


class _Memo(dict[Any, str]):
    """A cache that `map` and `str.translate` can consult without running any Python."""

    def __init__(self, compute: Callable[[Any], str]) -> None:
        self.compute = compute

    def __missing__(self, key: Any) -> str:
        if len(self) > _MEMO_SIZE:
            self.clear()
        value = self[key] = self.compute(key)
        return value


def index_terms(text: str) -> str:
    """Every term by which the text can be found, in order, separated by spaces."""
    if text.isascii():
        return " ".join(map(_WORD_TERMS.__getitem__, _spelled_out(text).translate(_WORDS_ONLY).split()))
    terms = []
    for run, scripts in runs(text):
        if scripts[0] == WORD:
            terms.append(_WORD_TERMS[run])
        else:
            terms += pairs(run)
            if len(run) > 1:
                terms += run.translate(_HAN_ONLY)  # Each kanji is also a term by itself.
    return " ".join(terms)


def sequence(text: str) -> list[str]:
    """The terms that spell the text, without the extra ones that `index_terms` adds. For matching phrases."""
    terms = []
    for run, scripts in runs(text):
        terms += [stem(run)] if scripts[0] == WORD else pairs(run)
    return terms


def runs(text: str) -> Iterator[tuple[str, str]]:
    """Each word or stretch of unspaced text, with WORD or else the script of each of its characters."""
    if text.isascii():
        yield from zip(_spelled_out(text).translate(_WORDS_ONLY).split(), repeat(WORD))
        return
    text = _spelled_out(unicodedata.normalize("NFKC", text))
    # A pattern that named the scripts' ranges itself would take milliseconds to compile, in every hook.
    for found in re.finditer(_RUN, text.translate(_SCRIPT_OF)):
        yield text[found.start() : found.end()], found[0]


def _spelled_out(text: str) -> str:
    """The text with C# as "Csharp", C++ as "Cpp" and .NET as "dotnet", which is also how people type them."""
    for sign, pattern, spelling in _PUNCTUATED:
        if sign in text:
            text = re.sub(pattern, spelling, text)
    return text


def is_unspaced(term: str) -> bool:
    """Whether a term comes from a script that is written without spaces."""
    return _SCRIPT_OF[ord(term[0])] != WORD


def pairs(run: str) -> list[str]:
    """Each two neighbouring characters. A single character stands for itself."""
    return list(map(add, run, run[1:])) or [run]


def stem(word: str) -> str:
    return _STEMS[word]


def inner_words(word: str) -> list[str]:
    """The stems inside a name like `parseHTTPHeader`; none for an ordinary word."""
    if word[1:].islower() or word.isupper() or not word.isalpha() or len(word) > _LONGEST_WORD:
        return []
    inner = re.findall(_INNER_WORD, word)
    return [stem(part) for part in inner] if len(inner) > 1 and word.isascii() else []


def _stem(word: str) -> str:
    """Gentler than Porter's: a stem stays a word, or nearly, so that it can be looked up in the word lists."""
    word = word[:_LONGEST_WORD].casefold()
    if not word.isascii():
        word = _without_accents(word) or word
    word = _BASE_FORMS.get(word, word)
    if not word.endswith(_SUFFIXES):
        return word
    singular = _strip(word, _PLURALS)
    plain = _strip(singular, _TENSES)
    if plain != singular:
        if _SHORT_ROOT(plain):
            plain += "e"  # "noted" becomes "note".
        elif len(plain) > 3 and plain[-1] == plain[-2] and plain[-1] not in "lsfz":
            plain = plain[:-1]  # "stopped" becomes "stop", but "called" keeps both its l's.
    if plain[-1:] == "e" and _SHORT_ROOT(plain[:-1]):
        return plain
    return _strip(plain, _DERIVATIONS)


def _without_accents(word: str) -> str:
    decomposed = unicodedata.normalize("NFD", word)
    return "".join(c for c in decomposed if not "\u0300" <= c <= "\u036f")  # The block of combining accents.


def _strip(word: str, rules: tuple[tuple[str, str, int], ...]) -> str:
    """Apply the first rule that fits. Except before a plural "s", what remains must have a vowel."""
    for suffix, replacement, shortest in rules:
        if word[-1] == suffix[-1] and word.endswith(suffix):
            if suffix == replacement:  # Such a rule only shields its words: "need" is no past tense.
                return word
            root = word[: -len(suffix)]
            if len(root) >= shortest and (suffix == "s" or not _VOWELS.isdisjoint(root)):
                return root + replacement
    return word


def _script(code: int) -> str:
    """The letter for a character's script, or a space if it is no part of a word."""
    is_in_words = unicodedata.category(chr(code))[0] in "LNM"  # A letter, a number or a mark.
    if not is_in_words or code in _VARIATION_SELECTORS:
        return " "
    for first, last, script in _SCRIPTS:
        if first <= code <= last:
            return script
    return WORD


_STEMS = _Memo(_stem)
_WORD_TERMS = _Memo(lambda word: " ".join([_stem(word), *inner_words(word)]))
_SCRIPT_OF = _Memo(_script)
_WORDS_ONLY = _Memo(lambda code: chr(code) if _SCRIPT_OF[code] == WORD else " ")
_HAN_ONLY = _Memo(lambda code: chr(code) if _SCRIPT_OF[code] == HAN else "")
