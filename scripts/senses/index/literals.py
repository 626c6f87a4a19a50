"""Dates and version numbers in a text. Each becomes one term, which is the same however it was spelled."""

import re
import unicodedata
from collections.abc import Iterator
from typing import NamedTuple

# These join the numbers of a term. FTS5 takes them for letters, and no text has them once it is normalised.
_DOT = "\N{FULLWIDTH FULL STOP}"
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
_VERSION = r"(?a)(?<![\d.])\d{1,9}(?:\.\d{1,9}){1,4}(?!\.?\d)"
_HAS_DIGIT = "[0-9０-９]"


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


def index_terms(text: str) -> list[str]:
    """The terms of every date and version in the text. Version 2.1.10 is also found as 2.1."""
    if not re.search(_HAS_DIGIT, text):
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


def dates(text: str) -> list[Written]:
    """The dates in a normalised text, in order."""
    if not re.search(_HAS_DIGIT, text):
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
