"""The size guide: how long a note is, and what that suggests."""

from typing import NamedTuple


class SizeLevel(NamedTuple):
    name: str
    floor: int  # A note of more lines than this is at the level.
    advice: str


SMALL = SizeLevel("small", -1, "leave it")
LONG = SizeLevel("long", 100, "give it headings, so that one section can be read alone")
OVERSIZED = SizeLevel("oversized", 300, "split it if its themes are mixed, tidy it if it is one theme and often read")


def size_level(lines: int) -> SizeLevel:
    return next(level for level in (OVERSIZED, LONG, SMALL) if lines > level.floor)
