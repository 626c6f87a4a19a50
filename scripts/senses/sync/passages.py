"""Merging two texts that grew from one, line by line and without git."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from senses.notes.diffs import LineMatcher

_LIST_ITEM = re.compile(r"(?:[-*+]|\d+[.)]) ")
_AFTER_A_SECTION = re.compile(r"#{1,6} |\[[^\]]+\]:|%%")  # A heading, a footnote or reference, or a plugin's block.
_FENCES = ("```", "~~~")


class Hunk(NamedTuple):
    """The lines that one side has in place of the base's lines from `start` up to `end`."""

    start: int
    end: int
    lines: tuple[str, ...]


def merge(first: str, base: str, second: str) -> str | None:
    """The base with the changes of both sides, or None if they changed one passage in different ways.

    Two additions to the end of the text or of a section do not overlap: that of `first` comes first. At any other
    place, one may well be a rewording of the other.
    """
    old = lines_of(base)
    # The sort is stable, so at one place the hunk of `first` stays ahead.
    changes = sorted([*hunks(old, lines_of(first)), *hunks(old, lines_of(second))], key=lambda hunk: hunk[:2])
    merged: list[str] = []
    previous = Hunk(0, 0, ())
    for hunk in changes:
        if hunk == previous:
            continue
        are_additions_at_one_place = bool(previous.lines) and previous.start == hunk.end
        if hunk.start < previous.end or (are_additions_at_one_place and not _ends_a_section(old, hunk.end)):
            return None
        merged += old[previous.end : hunk.start]
        if hunk.start == hunk.end == previous.end:
            merged += _not_yet_in(previous.lines, hunk.lines)
        else:
            merged += hunk.lines
        previous = hunk
    return "".join([*merged, *old[previous.end :]])


def hunks(old: Sequence[str], new: Sequence[str]) -> Iterator[Hunk]:
    for action, start, end, new_start, new_end in LineMatcher(old, new).get_opcodes():
        if action != "equal":
            yield Hunk(start, end, tuple(new[new_start:new_end]))


def lines_of(text: str) -> list[str]:
    """Each line with a line break at its end, the last one too."""
    if not text:
        return []
    return [line + "\n" for line in text.removesuffix("\n").split("\n")]


def _ends_a_section(lines: Sequence[str], place: int) -> bool:
    following = (lines[number] for number in range(place, len(lines)) if lines[number].strip())
    next_line = next(following, None)
    return next_line is None or bool(_AFTER_A_SECTION.match(next_line))


def _not_yet_in(added: Sequence[str], lines: Sequence[str]) -> Iterator[str]:
    """The blocks of `lines` that were not added already, as they were if both sides got them from a third version."""
    present = Counter(block.strip() for block in _blocks(added))
    for block in _blocks(lines):
        if present[block.strip()]:
            present[block.strip()] -= 1
        else:
            yield block


def _blocks(lines: Sequence[str]) -> list[str]:
    """Paragraphs, list items and code blocks, each with the blank lines that set it apart."""
    # Text added at the end of a note begins with a blank line, and text added between paragraphs ends with one.
    has_blanks_after = bool(lines) and bool(lines[0].strip()) and not lines[-1].strip()
    blocks = [[line] for line in lines[:1]]
    in_code = False
    for earlier, line in pairwise(lines):
        if earlier.lstrip().startswith(_FENCES):
            in_code = not in_code
        if has_blanks_after:
            is_boundary = not earlier.strip() and bool(line.strip())
        else:
            is_boundary = bool(earlier.strip()) and not line.strip()
        is_next_item = bool(earlier.strip()) and bool(_LIST_ITEM.match(line))
        if not in_code and (is_boundary or is_next_item):
            blocks.append([line])
        else:
            blocks[-1].append(line)
    return ["".join(block) for block in blocks]
