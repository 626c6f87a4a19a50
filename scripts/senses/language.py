"""Saying things in the vault's language, from the gettext catalogs in `locales/`.

Messages are English except inside `speaking`, so what goes to a model or into JSON stays as it is.
"""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache, partial

ENGLISH = "en"
NAMES = {ENGLISH: "English", "ja": "Japanese"}

_FIELD = r"\{(\w+)\}"
_spoken = ContextVar("language", default=ENGLISH)


@contextmanager
def speaking(language: str) -> Iterator[None]:
    token = _spoken.set(language)
    try:
        yield
    finally:
        _spoken.reset(token)


def tr(message: str, /, **values: object) -> str:
    """The message in the language being spoken, with its `{fields}` filled in."""
    return catalog(_spoken.get()).get(message, message).format(**values)


def tr_count(one: str, several: str, count: int, /, **values: object) -> str:
    """As `tr`, for a message with a `{count}`."""
    return tr(one if count == 1 else several, count=f"{count:,}", **values)


def translatable(message: str) -> str:
    """Marks a message for the catalogs where it is defined. `tr` is called on it later."""
    return message


def translatable_all(*messages: str) -> tuple[str, ...]:
    return messages


def retold(text: str) -> str:
    """A text that was stored in English, such as a run's message, with each message in it translated."""
    messages = catalog(_spoken.get())
    if text in messages:
        return messages[text]
    for message, words in _sentences(_spoken.get()).items():
        if words in text:
            sentence = rf"(?:^|(?<=[.:。] )|(?<=。)){_pattern(message)}(?= |$)"
            text = re.sub(sentence, partial(_translated, messages[message]), text)
    return text.replace("。 ", "。") if messages else text


@cache
def _sentences(language: str) -> dict[str, str]:
    """The messages that are whole sentences, longest first, each with its longest stretch of fixed words."""
    messages = sorted((each for each in catalog(language) if each.endswith((".", ":"))), key=len, reverse=True)
    return {message: max(re.split(_FIELD, message)[::2], key=len) for message in messages}


def _pattern(message: str) -> str:
    """A field stays within its sentence."""
    parts = re.split(_FIELD, message)
    fields = [rf"(?P<{name}>(?:(?!\. )[^。])+?)" for name in parts[1::2]]
    return "".join(re.escape(words) + field for words, field in zip(parts[::2], [*fields, ""], strict=True))


def _translated(translation: str, found: re.Match[str]) -> str:
    """A field may itself be a message of several words, such as "3 errors"."""
    messages = catalog(_spoken.get())
    values = found.groupdict()
    for name, value in values.items():
        count, _, noun = value.partition(" ")
        if message := messages.get(f"{{count}} {noun}") or (noun and messages.get(value)):
            values[name] = message.replace("{count}", count)
    return translation.format(**values)


def in_every_language(message: str) -> list[str]:
    return [catalog(language).get(message, message) for language in NAMES]


def of_locale() -> str:
    """By the variables that gettext reads. `locale.getlocale` knows only the locales that are installed."""
    chosen = next(filter(None, map(os.environ.get, ("LANGUAGE", "LC_ALL", "LC_MESSAGES", "LANG"))), "")
    return chosen[:2] if chosen[:2] in NAMES and not chosen[2:3].isalpha() else ENGLISH


@cache
def catalog(language: str) -> dict[str, str]:
    """From each English message to its translation."""
    if language == ENGLISH:
        return {}
    import polib

    messages: dict[str, str] = {}
    for entry in polib.pofile(os.path.join(os.path.dirname(__file__), "locales", f"{language}.po"), encoding="utf-8"):
        if entry.msgid_plural:
            forms = list(entry.msgstr_plural.values())
            messages |= {entry.msgid: forms[0], entry.msgid_plural: forms[-1]}
        else:
            messages[entry.msgid] = entry.msgstr
    return messages
