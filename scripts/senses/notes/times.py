"""Times as the values of keys. Every hook imports this module, and few meet a date, so its parser is loaded late."""

import time

DAY = 86400
DATE_LENGTH = len("YYYY-MM-DD")


def parse_time(value: object) -> float | None:
    """Seconds since the epoch, or None if the value is not a time or is ambiguous (`1/2/2026`).

    A time without an offset is read as UTC, so that every device agrees on it.
    """
    if not isinstance(value, str | int) or value == "":  # The usual case, which is spared loading the parser.
        return None
    from senses.notes import written_dates

    return written_dates.moment(str(value))


def timestamp(seconds: float) -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(seconds))


def local_day(seconds: float | None = None) -> str:
    """The date on this machine's calendar; today's, by default."""
    return time.strftime("%Y-%m-%d", time.localtime(seconds))
