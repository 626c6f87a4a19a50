"""Line diffs whose time grows in step with the text. difflib alone is quadratic when many lines have changed."""

import difflib
import itertools
from bisect import bisect_left
from collections import Counter
from collections.abc import Container, Iterable, Iterator, Sequence

_CONTEXT_LINES = 3
# A longer stretch in which no line is unique is shown as replaced whole.
_LONGEST_COMPARED = 100


class LineMatcher(difflib.SequenceMatcher[str]):
    """Pairs the lines that occur once on each side, as patience diff does, and gives difflib only the short gaps."""

    def __init__(self, old: Sequence[str], new: Sequence[str]) -> None:
        super().__init__()
        self._old = old
        self._new = new

    def get_matching_blocks(self) -> list[difflib.Match]:
        blocks: list[difflib.Match] = []
        for old_line, new_line in self._pairs():
            last = blocks[-1] if blocks else None
            if last and (last.a + last.size, last.b + last.size) == (old_line, new_line):
                blocks[-1] = last._replace(size=last.size + 1)
            else:
                blocks.append(difflib.Match(old_line, new_line, 1))
        return [*blocks, difflib.Match(len(self._old), len(self._new), 0)]

    def _pairs(self) -> Iterator[tuple[int, int]]:
        old_start = new_start = 0
        for old_line, new_line in _anchors(self._old, self._new):
            yield from self._pairs_in_gap(range(old_start, old_line), range(new_start, new_line))
            yield old_line, new_line
            old_start, new_start = old_line + 1, new_line + 1
        yield from self._pairs_in_gap(range(old_start, len(self._old)), range(new_start, len(self._new)))

    def _pairs_in_gap(self, old: range, new: range) -> Iterator[tuple[int, int]]:
        while old and new and self._old[old[0]] == self._new[new[0]]:
            yield old[0], new[0]
            old, new = old[1:], new[1:]
        ending = []
        while old and new and self._old[old[-1]] == self._new[new[-1]]:
            ending.append((old[-1], new[-1]))
            old, new = old[:-1], new[:-1]
        if old and new and max(len(old), len(new)) <= _LONGEST_COMPARED:
            matcher = difflib.SequenceMatcher(None, self._old[old.start : old.stop], self._new[new.start : new.stop])
            for block in matcher.get_matching_blocks():
                yield from zip(old[block.a : block.a + block.size], new[block.b :], strict=False)
        yield from reversed(ending)


def unified(old: Sequence[str], new: Sequence[str]) -> Iterator[str]:
    """The hunks of a unified diff, without the two lines that name the files."""
    for hunk in LineMatcher(old, new).get_grouped_opcodes(_CONTEXT_LINES):
        (_, old_start, _, new_start, _), (_, _, old_end, _, new_end) = hunk[0], hunk[-1]
        yield f"@@ -{_span(old_start, old_end)} +{_span(new_start, new_end)} @@"
        for action, old_from, old_to, new_from, new_to in hunk:
            if action == "equal":
                yield from (f" {line}" for line in old[old_from:old_to])
            else:
                yield from (f"-{line}" for line in old[old_from:old_to])
                yield from (f"+{line}" for line in new[new_from:new_to])


def only(kept: Container[str], hunks: Iterable[str]) -> Iterator[str]:
    """The hunks, with a count in place of each run of lines whose text is not in `kept`."""

    def sign_if_gone(line: str) -> str:
        return "" if line.startswith("@@") or line[1:] in kept else line[0]

    for sign, run in itertools.groupby(hunks, sign_if_gone):
        if sign:
            yield f"{sign}(lines that are not in the note now: {len(list(run))})"
        else:
            yield from run


def _span(start: int, end: int) -> str:
    """Lines count from 1. An empty span is given by the line before it."""
    if end - start == 1:
        return str(end)
    return f"{start + 1 if end > start else start},{end - start}"


def _anchors(old: Sequence[str], new: Sequence[str]) -> list[tuple[int, int]]:
    """The most lines, of those that occur once on each side, that stand in the same order on both."""
    in_old, in_new = Counter(old), Counter(new)
    place_in_new = {line: place for place, line in enumerate(new) if in_new[line] == 1}
    pairs = [(place, place_in_new[line]) for place, line in enumerate(old) if in_old[line] == 1 == in_new[line]]

    # The longest rising run of places in `new`. `ends[n]` is the lowest place at which a run of n + 1 can end.
    ends: list[int] = []
    lengths = []
    for _, place in pairs:
        length = bisect_left(ends, place)
        ends[length : length + 1] = [place]
        lengths.append(length)
    anchors: list[tuple[int, int]] = []
    for pair, length in zip(reversed(pairs), reversed(lengths), strict=True):
        if length == len(ends) - 1 - len(anchors):
            anchors.append(pair)
    return anchors[::-1]
