"""Times as people and programs write them. Light."""

import re
import time
import unicodedata

DAY = 86400

_MONTHS = "january february march april may june july august september october november december"
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?"
_DAY_OF_MONTH = r"(?P<day>\d{1,2})(?:st|nd|rd|th)?"
_DATES = (
    r"(?P<year>\d{4})[-/.](?P<month>\d{1,2})[-/.](?P<day>\d{1,2})",
    r"(?P<year>\d{4}) ?年 ?(?P<month>\d{1,2}) ?月 ?(?P<day>\d{1,2}) ?日(?: ?\(.\))?",
    r"(?P<year>(?:19|20)\d\d)(?P<month>\d\d)(?P<day>\d\d)",
    rf"{_WEEKDAY}{_DAY_OF_MONTH}[ -](?P<month>[a-z]{{3,9}})\.?,?[ -](?P<year>\d{{4}})",
    rf"{_WEEKDAY}(?P<month>[a-z]{{3,9}})\.? {_DAY_OF_MONTH},? (?P<year>\d{{4}})",
    # With the year last, only a day past 12 tells the order.
    r"(?P<day>1[3-9]|[23]\d)[-/.](?P<month>\d{1,2})[-/.](?P<year>\d{4})",
    r"(?P<month>\d{1,2})[-/.](?P<day>1[3-9]|[23]\d)[-/.](?P<year>\d{4})",
)
_CLOCK = (
    r"(?:t|,? )?(?P<hour>\d{1,2})[:時](?P<minute>\d\d?)分?(?::?(?P<second>[0-5]\d|60)(?P<fraction>\.\d+)?秒?)?"
    r" ?(?P<half>am|pm)? ?(?:z|utc|gmt|(?P<jst>jst)|(?P<sign>[-+])(?P<hours>[01]\d|2[0-3])(?::?(?P<minutes>[0-5]\d))?)?"
)


def parse_time(value: object) -> float | None:
    """Seconds since the epoch, or None for what is no time or could be two (`1/2/2026`).

    A time without an offset is read as UTC, so that every device agrees on it.
    """
    if not isinstance(value, str | int) or value == "":  # The usual case, which is spared compiling the patterns.
        return None
    written = " ".join(unicodedata.normalize("NFKC", str(value)).lower().split())
    date = next(filter(None, (re.match(pattern + r"(?!\d)", written) for pattern in _DATES)), None)
    if date is None:
        return None
    midnight, clock = _midnight(date), _seconds_into_day(written[date.end() :])
    return None if midnight is None or clock is None else midnight + clock


def timestamp(seconds: float) -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(seconds))


def local_day(seconds: float | None = None) -> str:
    """The date on this machine's calendar; today's, by default."""
    return time.strftime("%Y-%m-%d", time.localtime(seconds))


def _midnight(date: re.Match[str]) -> float | None:
    from datetime import UTC, datetime

    named = (number for number, name in enumerate(_MONTHS.split(), 1) if name.startswith(date["month"]))
    month = int(date["month"]) if date["month"].isdigit() else next(named, 0)
    try:
        return datetime(int(date["year"]), month, int(date["day"]), tzinfo=UTC).timestamp()
    except ValueError:
        return None


def _seconds_into_day(written: str) -> float | None:
    if not written:
        return 0
    clock = re.fullmatch(_CLOCK, written)
    if not clock or int(clock["hour"]) > 23 or int(clock["minute"]) > 59:
        return None
    hour = int(clock["hour"])
    if clock["half"]:
        hour = hour % 12 + (12 if clock["half"] == "pm" else 0)
    offset = 9 * 60 if clock["jst"] else int(clock["hours"] or 0) * 60 + int(clock["minutes"] or 0)
    minutes = hour * 60 + int(clock["minute"]) + (offset if clock["sign"] == "-" else -offset)
    return minutes * 60 + int(clock["second"] or 0) + float(clock["fraction"] or 0)
