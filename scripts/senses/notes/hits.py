"""The lines that patterns match in two versions of a file: which are the same line, and which came or went."""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from senses.notes.source_code import Source

MOST_WRAPPED_LINES = 40
_MOST_COMPARISONS = 10_000


class Hit(NamedTuple):
    """A line that a pattern matches."""

    number: int  # From 0.
    pattern: str
    times: int
    key: str  # Its text, less what a formatter changes.
    waiver: str

    @property
    def identity(self) -> tuple[str, bool]:
        """What stays the same when the line only moves."""
        return self.key, bool(self.waiver)


def differing(
    before: Source, old: list[Hit], after: Source, new: list[Hit], *, removed: bool
) -> tuple[list[Hit], list[Hit]]:
    """One hit a line, less those that both texts have. `removed` says that the patterns are of `when_removed`."""
    old, new = _one_a_line(old), _one_a_line(new)
    if removed:
        old, new = [_as_signature(before, hit) for hit in old], [_as_signature(after, hit) for hit in new]
    # First by their neighbours too, so that of two equal lines the right one is left.
    old, new = _unpaired(old, new, _in_place(before), _in_place(after))
    old, new = _unpaired(old, new, _identity, _identity)
    if removed:
        old, new = _unpaired(old, new, _text, _text)
        old, new = _unpaired(old, new, _unwrapped(before), _unwrapped(after))
    return old, new


def _one_a_line(hits: list[Hit]) -> list[Hit]:
    """A line goes by the first pattern that matches it."""
    by_line: dict[int, Hit] = {}
    for hit in hits:
        first = by_line.get(hit.number)
        by_line[hit.number] = first._replace(times=first.times + hit.times) if first else hit
    return sorted(by_line.values())


def rise(gone: list[Hit], new: list[Hit]) -> Iterator[Hit]:
    """The new lines that are not an old one rewritten. A waived line makes no room for one that is not."""
    for is_waived in (False, True):
        old = [hit for hit in gone if bool(hit.waiver) == is_waived]
        now = [hit for hit in new if bool(hit.waiver) == is_waived]
        if not _is_rewrapped(old, now):
            rewritten = set(successors(old, now).values())
            yield from (hit for hit in now if hit not in rewritten)


def _is_rewrapped(old: list[Hit], new: list[Hit]) -> bool:
    """A formatter that spreads a line's matches over several lines adds no match, and no word."""
    if sum(hit.times for hit in new) > sum(hit.times for hit in old):
        return False
    had = "".join(hit.key for hit in old)
    return all(word in had for hit in new for word in _words(hit))


def _words(hit: Hit) -> set[str]:
    return set(re.findall(r"\w+", hit.key))


def successors(gone: list[Hit], new: list[Hit]) -> dict[Hit, Hit]:
    """For as many old lines as there are new ones, the new line that is most like it."""
    if len(gone) * len(new) > _MOST_COMPARISONS:
        return dict(zip(gone, new, strict=False))
    words = {hit: _words(hit) for hit in (*gone, *new)}
    pairs = [(len(words[old] ^ words[now]), abs(old.number - now.number), old, now) for old in gone for now in new]
    found: dict[Hit, Hit] = {}
    taken = set()
    for *_, old, now in sorted(pairs):
        if old not in found and now not in taken:
            found[old] = now
            taken.add(now)
    return found


_Key = Callable[[Hit], object]


def _unpaired(old: list[Hit], new: list[Hit], old_key: _Key, new_key: _Key) -> tuple[list[Hit], list[Hit]]:
    """Each list without the lines that have a partner in the other."""
    olds, news = Counter(map(old_key, old)), Counter(map(new_key, new))
    return [hit for hit in old if not take(news, old_key(hit))], [hit for hit in new if not take(olds, new_key(hit))]


def take(counts: Counter[Any], key: object) -> bool:
    counts[key] -= 1
    return counts[key] >= 0


def _text(hit: Hit) -> str:
    return hit.key


def _identity(hit: Hit) -> tuple[str, bool]:
    return hit.identity


def _in_place(source: Source) -> _Key:
    return lambda hit: (hit.identity, *source.whole[max(hit.number - 1, 0) : hit.number + 2])


def _unwrapped(source: Source) -> Callable[[Hit], str]:
    """A line joined with those that close its brackets, which is the same however a formatter wraps it."""

    def key(hit: Hit) -> str:
        joined = hit.key
        for line in source.code[hit.number + 1 : hit.number + MOST_WRAPPED_LINES]:
            if joined.count("(") + joined.count("[") <= joined.count(")") + joined.count("]"):
                break
            joined += squeezed(line)
        return joined.replace(",)", ")").replace(",]", "]").replace("'", '"').rstrip(",;")

    return key


def _as_signature(source: Source, hit: Hit) -> Hit:
    """A signature that is wrapped over several lines counts as one line, so that a changed parameter shows."""
    joined = _unwrapped(source)(hit)
    is_closed = joined.count("(") == joined.count(")")
    return hit._replace(key=joined) if is_closed and joined.endswith((":", "{")) else hit


def squeezed(line: str) -> str:
    return "".join(line.split())
