"""Recognising a prompt that asks to recall or to record (by the prefixes in the settings), or announces a decision."""

import re
import unicodedata
from collections.abc import Sequence
from typing import NamedTuple

from senses.vault.settings import Settings

_READ_CHARS = 20_000
_INVISIBLE = "\ufeff\u200b"
_REMEMBER_THAT = [
    lead + phrase
    for lead in ("", "please ", "also ", "also, ", "and ", "ok, ")
    for phrase in ("remember that ", "remember this:", "remember, ")
]
_SENTENCE_ENDS = " 。.!?~〜"

_END_CHARS = 600  # Read from each end, for a decision. What lies between is probably pasted.
_SENTENCE_BREAKS = (". ", "! ", "? ", "。")
_SIGNS = (
    *("decided:", "decision:", "new rule:", "from now on", "from here on", "going forward"),
    *("moving forward", "from this point on", "from today on", "henceforth", "never ever", "never again"),
    *("for future reference", "for next time", "keep in mind", "bear in mind", "make a note", "note to self"),
    *("as a rule", "our rule is", "our policy is", "our convention is", "the rule is", "the policy is"),
    *("we always", "we never", "you must never", "you must always", "you should never", "you should always"),
    *("次回から", "次からは", "以後は", "以降は", "今後、", "今後一切", "二度と", "ルール:", "方針:", "忘れないで"),
    *("we decided", "we've decided", "we have decided", "i decided", "i've decided", "i have decided"),
    *("we agreed", "we've agreed", "it's decided", "it is decided"),
    *(
        "に決めた",
        "に決めました",
        "と決めた",
        "と決めました",
        "に決定",
        "で決定",
        "決定:",
        "に決まった",
        "に決まりました",
    ),
    *("ことにした", "ことにしました", "ことにする", "ことにします", "今後は", "これからは"),
)
# These are signs only as a sentence's first words. "Always" and "never" begin a rule, or a complaint: "never works".
_OPENINGS = (
    r"(?:(?:please|and|also|oh|ok|okay|btw|just|so|but|no|hey),? )*"
    r"(?:(?:\w+ )?(?:rule|policy|convention|reminder):|remember\b|(?:don't|do not) (?:ever|forget)|in (?:the )?future"
    r"|next time|i (?:always |never )?prefer|(?:always|never) (?!mind|\w+ed\b|\w+[^s]s\b|been|seen))"
    r"|.*(?:絶対に?.*(?:ないで|しない|禁止|な[!。]?$)|(?:必ず|常に).*こと[!。]?$|は禁止)"
)
# Each of those has one of these words. Few prompts do, and the rest are spared compiling the pattern.
_IN_OPENINGS = (
    *("rule:", "policy:", "convention:", "reminder:", "remember", "ever", "forget", "future", "next time", "prefer"),
    *("always", "絶対", "必ず", "常に", "は禁止"),
)
# Before the sign, these words speak of an earlier decision, or of one that has not been made.
_NOT_ANNOUNCING = frozenset({"what", "why", "how", "when", "where", "which", "whether", "if", "as", "like", "until"})
# After the sign, these make it part of a longer clause: 決めた理由 is "the reason why it was decided".
_CLAUSE_GOES_ON = ("理由", "の", "っけ", "か", "ん", "とき", "時", "通り", "とおり", "経緯", "ら", "され")
_BECAUSE = ("ので", "から")


class Route(NamedTuple):
    mode: str  # A mode of the skill.
    request: str  # The prompt without its prefix.


def route(prompt: str, settings: Settings) -> Route | None:
    text = unicodedata.normalize("NFKC", prompt.lstrip().lstrip(_INVISIBLE)[:_READ_CHARS]).strip()
    modes = (("query", _words(settings.recall_prefixes)), ("record", _words(settings.record_prefixes)))
    for mode, words in modes:
        for word in words:
            if _starts_with(text, word):
                return Route(mode, text[len(word) :].lstrip(":、,。 \t\r\n"))
    if "remember:" in settings.record_prefixes and (request := _after_remember_that(text)):
        return Route("record", request)
    if "\n" in text or len(prompt) > _READ_CHARS:
        return None
    # Japanese puts the verb last, so a prompt of one line may end with the word instead.
    sentence = text.rstrip(_SENTENCE_ENDS)
    for mode, words in modes:
        for word in words:
            if _is_japanese_verb(word) and sentence.casefold().endswith(word):
                return Route(mode, sentence[: -len(word)].rstrip(" 、,"))
    return None


def _after_remember_that(text: str) -> str:
    """The fact in "Remember that we drop Windows". A question, such as "Remember that bug?", has none."""
    if "?" in text:
        return ""
    for opening in _REMEMBER_THAT:
        if text[: len(opening)].casefold() == opening:
            return text[len(opening) :].strip()
    return ""


def _words(prefixes: Sequence[str]) -> list[str]:
    folded = (unicodedata.normalize("NFKC", prefix).casefold().strip() for prefix in prefixes)
    return [word for word in folded if word]


def _starts_with(text: str, word: str) -> bool:
    """A word with no colon of its own needs a break after it: 記録してある値は is no request to record."""
    if text[: len(word)].casefold() != word or text.startswith("//", len(word)):  # vault://secret is an address.
        return False
    following = text[len(word) : len(word) + 1] or " "
    return not word[-1].isalnum() or following.isspace() or unicodedata.category(following).startswith("P")


def _is_japanese_verb(word: str) -> bool:
    """Whether the word ends in hiragana, as a verb does."""
    return "ぁ" <= word[-1] <= "ゖ"


def announces_a_decision(prompt: str) -> bool:
    """This earns one line of context, so a rare mistake costs little."""
    if len(prompt) > 2 * _END_CHARS:
        prompt = f"{prompt[:_END_CHARS]}\n{prompt[-_END_CHARS:]}"
    text = unicodedata.normalize("NFKC", prompt).casefold().replace("’", "'")
    outside_code = "\n".join(text.split("```")[::2])
    for end in _SENTENCE_BREAKS:
        outside_code = outside_code.replace(end, end[0] + "\n")
    return any(_announces(sentence.strip()) for sentence in outside_code.splitlines())


def _announces(sentence: str) -> bool:
    if sentence.endswith(("?", "か。")) or sentence.startswith(">"):
        return False
    if any(word in sentence for word in _IN_OPENINGS) and re.match(_OPENINGS, sentence):
        return True
    for sign in _SIGNS:
        before, found, after = sentence.partition(sign)
        is_inside_a_word = sign.isascii() and before[-1:].isalnum()
        goes_on = after.startswith(_CLAUSE_GOES_ON) and not after.startswith(_BECAUSE)
        if found and not is_inside_a_word and not goes_on and _NOT_ANNOUNCING.isdisjoint(before.split()):
            return True
    return False
