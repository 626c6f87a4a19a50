"""Dates and times as people and programs write them: in running text, and as the value of a key."""

import re
import unicodedata
from collections.abc import Iterator
from datetime import UTC, datetime
from typing import NamedTuple

HAS_DIGIT = "[0-9０-９]"
# This joins the numbers of a search term. FTS5 takes it for a letter, and no text has it once it is normalised.
_DASH = "\N{FULLWIDTH HYPHEN-MINUS}"

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_LONGEST_MONTHS = (31, 29, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31)
_BEFORE_ERA = {"令和": 2018, "平成": 1988, "昭和": 1925}
_MONTH_NAME = (
    r"(?P<month>jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    r"|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)\b\.?"
)
_YEAR = r"(?P<year>[12]\d{3})"
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th)?\b"
_JAPANESE_YEAR = rf"(?:{_YEAR}|(?P<era>令和|平成|昭和)(?P<of_era>\d\d?|元)) ?年 ?の?"
# (a quick sign that a text may have such a date, its spellings). Where two spellings overlap, the first counts.
_SPELLINGS = (
    (
        r"\d{4}",
        (
            rf"(?<![\d.]){_YEAR}(?P<mark>[-/._])(?P<month>\d\d?)(?P=mark)(?P<day>\d\d?)(?!\d)",  # 2026-04-03
            r"\b(?P<year>[3-9]\d{3})[-/](?P<month>\d\d?)[-/](?P<day>\d\d?)\b",  # 9999-12-31, which means never
            r"(?<![\d.])(?P<year>(?:19|20)\d\d)(?P<month>\d\d)(?P<day>\d\d)(?:\d{4}|\d{6})?(?!\d)",  # 20260403
            # With the year last, only a day past 12 tells the order.
            rf"\b(?P<day>1[3-9]|[23]\d)[-/.](?P<month>\d\d?)[-/.]{_YEAR}\b",
            rf"\b(?P<month>\d\d?)[-/.](?P<day>1[3-9]|[23]\d)[-/.]{_YEAR}\b",
            rf"\b{_YEAR}[-/](?P<month>\d\d)\b(?![-/]\d)",  # 2026-04
        ),
    ),
    (
        "月",
        (
            rf"(?<!\d)(?:{_JAPANESE_YEAR})?(?P<month>\d\d?) ?月 ?(?P<day>\d\d?) ?日",  # 2026年4月3日
            rf"(?<!\d){_JAPANESE_YEAR}(?P<month>\d\d?) ?月",
        ),
    ),
    (
        "|".join(_MONTHS),
        (
            rf"\b{_DAY}(?: of |[ -]){_MONTH_NAME},?[ -]{_YEAR}\b",  # 3 April 2026
            rf"\b{_MONTH_NAME} {_DAY}(?:,? {_YEAR}\b)?",  # April 3rd, 2026
            rf"\b{_DAY} (?:of )?{_MONTH_NAME}",
            rf"\b{_MONTH_NAME},? {_YEAR}\b",
        ),
    ),
)
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?"
_OFFSET = r"(?P<sign>[-+])(?P<hours>[01]\d|2[0-3])(?::?(?P<minutes>[0-5]\d))?"  # +09, +0900 or +09:00
_CLOCK = (
    r"(?:t|,? )?"  # What parts it from the date.
    r"(?P<hour>\d{1,2})[:時](?P<minute>\d\d?)分?"
    r"(?::?(?P<second>[0-5]\d|60)(?P<fraction>\.\d+)?秒?)?"
    r" ?(?P<half>am|pm)?"
    rf" ?(?:z|utc|gmt|(?P<jst>jst)|{_OFFSET})?"
)


class Date(NamedTuple):
    year: int  # 0 if it is not given.
    month: int
    day: int  # 0 for a whole month.

    @property
    def term(self) -> str:
        return _DASH.join(f"{number:02}" for number in self if number)

    @property
    def terms(self) -> list[str]:
        """Its own term, and for a full date also those of its month and of that day in any year."""
        if self.year and self.day:
            return [self.term, self._replace(day=0).term, self._replace(year=0).term]
        return [self.term]


class Written(NamedTuple):
    start: int
    end: int
    date: Date


def normalised(text: str) -> str:
    return unicodedata.normalize("NFKC", text).lower()


def dates(text: str) -> list[Written]:
    """The dates in a normalised text, in order."""
    if not re.search(HAS_DIGIT, text):
        return []
    found = []
    taken: set[int] = set()
    for match in _matches(text):
        places = range(*match.span())
        if taken.isdisjoint(places):
            taken.update(places)
            if date := _date_of(match.groupdict()):
                found.append(Written(*match.span(), date))
    return sorted(found)


def _matches(text: str) -> Iterator[re.Match[str]]:
    for sign, spellings in _SPELLINGS:
        if re.search(sign, text):
            for spelling in spellings:
                yield from re.finditer(spelling, text, re.ASCII)


def _date_of(fields: dict[str, str]) -> Date | None:
    year = int(fields.get("year") or 0)
    if era := fields.get("era"):
        year = _BEFORE_ERA[era] + int(fields["of_era"].replace("元", "1"))
    written = fields["month"]
    month = int(written) if written.isdigit() else _MONTHS.index(written[:3]) + 1
    if not 1 <= month <= len(_MONTHS):
        return None
    if "day" not in fields:
        return Date(year, month, 0)
    day = int(fields["day"])
    return Date(year, month, day) if 1 <= day <= _LONGEST_MONTHS[month - 1] else None


def moment(value: str) -> float | None:
    """The body of `times.parse_time`."""
    written = re.sub(r"(?<=\d)t(?=\d)", " ", " ".join(normalised(value).split()))
    if re.match(r"\d{9}", written):  # A date with digits run on, which need not be its time.
        return None
    for start, end, date in dates(written)[:1]:
        clock = _seconds_into_day(re.sub(r"^ ?\(.\)", "", written[end:]))  # 2026年1月31日(土)
        if clock is not None and re.fullmatch(_WEEKDAY, written[:start]):
            try:
                return datetime(*date, tzinfo=UTC).timestamp() + clock
            except ValueError:  # It has no year or no day, or is 29 February of a common year.
                return None
    return None


def _seconds_into_day(written: str) -> float | None:
    if not written:
        return 0
    clock = re.fullmatch(_CLOCK, written)
    if not clock or int(clock["hour"]) > 23 or int(clock["minute"]) > 59:
        return None
    hour = int(clock["hour"])
    if clock["half"]:
        hour %= 12
    if clock["half"] == "pm":
        hour += 12
    minutes = hour * 60 + int(clock["minute"]) - _minutes_ahead_of_utc(clock)
    return minutes * 60 + int(clock["second"] or 0) + float(clock["fraction"] or 0)


def _minutes_ahead_of_utc(clock: re.Match[str]) -> int:
    if clock["jst"]:
        return 9 * 60
    minutes = int(clock["hours"] or 0) * 60 + int(clock["minutes"] or 0)
    return -minutes if clock["sign"] == "-" else minutes
