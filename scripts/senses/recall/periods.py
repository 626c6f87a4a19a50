"""The stretch of days that some words mean: "yesterday", "last week", 3日前, "April 3 2026"."""

import re
from collections.abc import Iterator
from datetime import date, timedelta
from typing import NamedTuple

from senses.errors import SensesError
from senses.notes import written_dates
from senses.notes.written_dates import Date

DAY, WEEK, MONTH, YEAR = "day", "week", "month", "year"
_UNITS = {"d": DAY, "w": WEEK, "m": MONTH, "y": YEAR, "日": DAY, "週": WEEK, "月": MONTH, "年": YEAR}
_DAYS_IN = {DAY: 1, WEEK: 7, MONTH: 30, YEAR: 365}
_NUMBERS = ("one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten")
_KANJI_NUMBERS = "一二三四五六七八九十"
_WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_KANJI_WEEKDAYS = "月火水木金土日"
_LEAP_CYCLE = 8  # The most years from one 29 February to the next.

# (words, the unit, how many of it ago). A phrase comes before any shorter one that is part of it.
_NAMED = (
    (r"\b(?:the )?day before yesterday\b|一昨日|おととい", DAY, 2),
    (r"\b(?:yesterday|last night)(?:'s)?\b|昨日|きのう|昨夜|昨晩", DAY, 1),
    (r"\b(?:today|tonight|this (?:morning|afternoon|evening))(?:'s)?\b|今日|(?<!日)本日|今朝|今夜", DAY, 0),
    (r"\b(?:the )?week before last\b|先々週", WEEK, 2),
    (r"(?<!the )\blast week(?:'s)?\b|(?<!優)先週", WEEK, 1),
    (r"\bthis week(?:'s)?\b|今週", WEEK, 0),
    ("先々月", MONTH, 2),
    (r"(?<!the )\blast month(?:'s)?\b|先月", MONTH, 1),
    (r"\bthis month(?:'s)?\b|今月", MONTH, 0),
    (r"(?<!the )\blast year(?:'s)?\b|去年|(?<!一)昨年(?!度)", YEAR, 1),
    (r"\bthis year(?:'s)?\b|今年(?!度)", YEAR, 0),
)
_COUNT = rf"(?<![\d{_KANJI_NUMBERS}])(?P<count>\d{{1,3}}|[{_KANJI_NUMBERS}]|\b(?:a|{'|'.join(_NUMBERS)}))"
_UNIT = "(?P<unit>day|week|month|year)s?"
_KANJI_UNIT = "[かヶヵカケ]?(?P<unit>[日週月年])間?"
_AGO = (rf"{_COUNT} {_UNIT} ago\b", rf"{_COUNT}{_KANJI_UNIT}前")
_LATEST = (
    rf"\b(?:the )?(?:last|past) {_COUNT} {_UNIT}\b",
    rf"\b(?:the last|(?:the )?past) {_UNIT}\b",
    rf"(?:過去|直近|ここ|この){_COUNT}{_KANJI_UNIT}",
)
_RECENTLY = r"\b(?:recently|lately)\b|最近"
_RECENT_DAYS = 14
# A weekday by itself is an ordinary word, as in "no Friday deploys".
_WEEKDAY = (
    rf"(?:\b(?P<which>last |this )|(?<=\bon )|(?<=\bsince ))(?P<name>{'|'.join(_WEEKDAYS)})(?:'s)?\b",
    rf"(?:(?P<which>先週|今週)の?)?(?P<name>[{_KANJI_WEEKDAYS}])曜日?(?(which)|(?=に|以降|以来|から))",
)
# Every phrase above has one of these. Most queries have none, and are spared compiling the patterns.
_SIGNS = (
    *("day", "night", "this ", "week", "month", "year", "recently", "lately"),
    *("日", "週", "月", "年", "曜", "今", "昨", "最近", "おととい", "きのう"),
)
_SINCE_IN_JAPANESE = "以降|以来|から"


class Period(NamedTuple):
    first: date
    last: date

    @property
    def days(self) -> tuple[str, str]:
        return self.first.isoformat(), self.last.isoformat()

    @property
    def terms(self) -> list[str]:
        """The terms of a text that mentions a day of it. None for anything longer than a month."""
        length = (self.last - self.first).days + 1
        if length > _DAYS_IN[MONTH] + 1:
            return []
        every_day = [self.first + timedelta(number) for number in range(length)]
        return [Date(day.year, day.month, day.day).term for day in every_day]


class Mention(NamedTuple):
    start: int
    end: int
    period: Period


def mentions(text: str, today: date) -> list[Mention]:
    """The periods that a normalised text speaks of, in order."""
    found = []
    taken: set[int] = set()
    for mention in _candidates(text, today):
        places = range(mention.start, mention.end)
        if taken.isdisjoint(places):
            taken.update(places)
            found.append(_with_since(text, mention, today))
    return sorted(found)


def is_weekday(term: str) -> bool:
    return term in _WEEKDAYS or term.endswith("曜")


def since(written: str, today: date) -> date:
    """The first day of a date, of a phrase such as "last week", or of a span such as `7d`."""
    text = " ".join(written_dates.normalised(written).split())
    if span := re.fullmatch(r"(?a)(\d{1,3}) ?(d|w|m|y|(?:day|week|month|year)s?)", text):
        return today - timedelta(int(span[1]) * _DAYS_IN[_UNITS[span[2][0]]])
    if re.fullmatch(r"(?a)[12]\d{3}", text):
        return date(int(text), 1, 1)
    text = re.sub(r"(?<=\d)[t ]\d\d:\d\d[-+:.\dz]*$", "", text)  # Of a timestamp, the day counts.
    text = f"since {text}" if text.isascii() else f"{text}以降"
    for mention in mentions(text, today):
        if (mention.start, mention.end) == (0, len(text)):
            return mention.period.first
    raise SensesError("`since` takes a day or a span, such as 2026-04-03, April 3, yesterday, last week, 先週 or 7d.")


def _candidates(text: str, today: date) -> Iterator[Mention]:
    for start, end, written in written_dates.dates(text):
        if period := _of_date(written, today):
            yield Mention(start, end, period)
    if not any(sign in text for sign in _SIGNS):
        return
    for found in _found(text, *_WEEKDAY):
        yield Mention(*found.span(), _weekday(found["name"], found["which"], today))
    for found in _found(text, *_AGO):
        yield Mention(*found.span(), _ago(_UNITS[found["unit"][0]], _count(found), today))
    for found in _found(text, *_LATEST):
        length = _count(found) * _DAYS_IN[_UNITS[found["unit"][0]]]
        yield Mention(*found.span(), Period(today - timedelta(length), today))
    for words, unit, count in _NAMED:
        for found in _found(text, words):
            yield Mention(*found.span(), _ago(unit, count, today))
    for found in _found(text, _RECENTLY):
        yield Mention(*found.span(), Period(today - timedelta(_RECENT_DAYS), today))


def _found(text: str, *patterns: str) -> Iterator[re.Match[str]]:
    for pattern in patterns:
        yield from re.finditer(pattern, text, re.ASCII)


def _with_since(text: str, mention: Mention, today: date) -> Mention:
    """With "since" before it, or 以降 after it, a period lasts until today."""
    start, end, period = mention
    if text.endswith("since ", 0, start):
        start -= len("since ")
    elif following := re.compile(_SINCE_IN_JAPANESE).match(text, end):
        end = following.end()
    else:
        return mention
    return Mention(start, end, Period(period.first, max(period.last, today)))


def _count(found: re.Match[str]) -> int:
    written = found.groupdict().get("count", "a")
    if written.isdigit():
        return int(written)
    if written in _NUMBERS:
        return _NUMBERS.index(written) + 1
    return 1 if written == "a" else _KANJI_NUMBERS.index(written) + 1


def _ago(unit: str, count: int, today: date) -> Period:
    """The calendar's day, week, month or year that was so many ago. A week begins on Monday."""
    if unit == DAY:
        day = today - timedelta(count)
        return Period(day, day)
    if unit == WEEK:
        monday = today - timedelta(today.weekday(), weeks=count)
        return Period(monday, monday + timedelta(6))
    if unit == MONTH:
        year, month = divmod(today.year * 12 + today.month - 1 - count, 12)
        return _month(year, month + 1)
    return Period(date(today.year - count, 1, 1), date(today.year - count, 12, 31))


def _month(year: int, month: int) -> Period:
    following = date(year + month // 12, month % 12 + 1, 1)
    return Period(date(year, month, 1), following - timedelta(1))


def _weekday(name: str, which: str | None, today: date) -> Period:
    number = _WEEKDAYS.index(name) if name.isascii() else _KANJI_WEEKDAYS.index(name)
    days_ago = today.weekday() - number
    if which == "先週":
        days_ago += 7
    elif which == "last ":
        days_ago = days_ago % 7 or 7
    elif not which:
        days_ago %= 7
    return _ago(DAY, days_ago, today)


def _of_date(written: Date, today: date) -> Period | None:
    """A day without a year is the latest such day. None if the calendar has no such day."""
    if not written.day:
        return _month(written.year, written.month)
    years = [written.year] if written.year else range(today.year, today.year - _LEAP_CYCLE - 1, -1)
    for year in years:
        try:
            day = date(year, written.month, written.day)
        except ValueError:
            continue
        if written.year or day <= today:
            return Period(day, day)
    return None
