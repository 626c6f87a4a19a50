"""Numbers and lists as they stand in a message.

Hooks import this module, so it must stay quick to load.
"""

from collections.abc import Sequence


def counted(number: int, noun: str) -> str:
    ending = "" if number == 1 else "s"
    return f"{number:,} {noun}{ending}"


def listed(items: Sequence[str], most: int = 10) -> str:
    shown = ", ".join(items[:most])
    if len(items) <= most:
        return shown
    return f"{shown} and {len(items) - most} more"
