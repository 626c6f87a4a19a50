"""Recognising a prompt that asks outright to recall or to record, by the prefixes in the settings."""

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
