"""Dates and version numbers, each as one term however it was spelled, and finding notes by their days.

A note's days are those in its names and keys, or else the day of its last change.
"""

import re
import time
from collections.abc import Iterator, Sequence

from senses.index.scope import Scope
from senses.notes import okf
from senses.notes.written_dates import HAS_DIGIT, dates, normalised

# This joins the numbers of a term. FTS5 takes it for a letter, and no text has it once it is normalised.
_DOT = "\N{FULLWIDTH FULL STOP}"

_VERSION = r"(?a)(?<![\d.])\d{1,9}(?:\.\d{1,9}){1,4}(?!\.?\d)"

# Kinds of handle. A note with either of the first two is not dated by its file's time, which any copy resets.
_SUBJECT = "day"  # The day that the note is about, as with a daily note or a meeting.
_UPDATED = "updated"
_CREATED = "created"
_KEYS = {
    _SUBJECT: ("date", "日付"),
    _UPDATED: ("updated", "modified", "更新日"),
    _CREATED: ("created", "作成日"),
}
_READ_CHARACTERS = 200
_BETWEEN = "SELECT id FROM handles WHERE kind IN ({kinds}) AND key BETWEEN ? AND ?"


def index_terms(text: str) -> list[str]:
    """The terms of every date and version in the text. Version 2.1.10 is also found as 2.1."""
    if not re.search(HAS_DIGIT, text):
        return []
    text = normalised(text)
    terms = [term for written in dates(text) for term in written.date.terms]
    for version in versions(text):
        numbers = version.split(_DOT)
        terms += [_DOT.join(numbers[:length]) for length in range(2, len(numbers) + 1)]
    return terms


def versions(text: str) -> list[str]:
    """The term of each number with dots in a normalised text."""
    return [version.replace(".", _DOT) for version in re.findall(_VERSION, text)] if "." in text else []


def day_handles(names: Sequence[str], meta: okf.Meta) -> Iterator[tuple[str, str, str]]:
    """The (kind, day, "") rows of a note with these names."""
    written = [(_SUBJECT, name) for name in names]
    written += [(kind, okf.text_of(meta, key)[:_READ_CHARACTERS]) for kind, keys in _KEYS.items() for key in keys]
    for kind, text in written:
        for _, _, (year, month, day) in dates(normalised(text)):
            if year and day:
                yield kind, f"{year:04}-{month:02}-{day:02}", ""


def about_days(scope: Scope, first: str, last: str) -> Scope:
    """The notes that have one of these days, such as "2026-04-03", in a name or as their `date`."""
    return scope.where(f"notes.id IN ({_BETWEEN.format(kinds='?')})", _SUBJECT, first, last)


def within_days(scope: Scope, first: str, last: str) -> Scope:
    """The notes that are about these days, or were made or last changed on one of them, by this machine's clock."""
    stated = f"notes.id IN ({_BETWEEN.format(kinds='?, ?, ?')})"
    # `changed` differs from `mtime` when senses has written the time into the note.
    is_timed = "changed != mtime OR NOT EXISTS (SELECT 1 FROM handles WHERE handles.id = notes.id AND kind IN (?, ?))"
    condition = f"({stated} OR (changed >= ? AND changed < ? AND ({is_timed})))"
    return scope.where(condition, *_KEYS, first, last, _moment(first, 0), _moment(last, 24), _SUBJECT, _UPDATED)


def made_within_days(scope: Scope, first: str, last: str) -> Scope:
    """Less the notes that say they were made on another day. A copy or a later edit does not make them new."""
    states_it = "EXISTS (SELECT 1 FROM handles WHERE handles.id = notes.id AND kind = ?)"
    condition = f"(notes.id IN ({_BETWEEN.format(kinds='?')}) OR NOT {states_it})"
    return scope.where(condition, _CREATED, first, last, _CREATED)


def _moment(day: str, hour: int) -> float:
    year, month, number = map(int, day.split("-"))
    try:
        return time.mktime((year, month, number, hour, 0, 0, 0, 0, -1))
    except OverflowError:  # Some systems cannot count back past 1900.
        return 0.0
