"""Cutting a note into passages of about a paragraph, each under its heading."""

import re
from collections.abc import Iterator

from senses.notes.sections import sections

# In bytes of UTF-8, which measure English and Japanese about equally well.
PASSAGE_SIZE = 600
PART_SIZE = 6000
_LONGEST_HEADING = 200
# Where a text may be cut, the best place first.
_BREAKS = (
    r"\n[ \t\r]*\n",  # Between paragraphs.
    r"\n",  # Between lines.
    r"[.!?][ \t]|[。！？]",  # Between sentences.
    r"[ \t、]",  # Between words.
)
# A line like `[label]: other-note.md "Title"`. Editors append these by the dozen, and no reader sees them.
_LINK_DEFINITION = r"(?m)^\[[^^\[\]\n][^\[\]\n]*\]: (?!https?:)\S+\.md\b.*\n?"
# The bytes of an image or a font, as Web Clipper and converters put them in a `data:` address.
_INLINE_DATA = r"(?<=;base64,)[A-Za-z0-9+/=%]+(?:\r?\n[A-Za-z0-9+/=]{60,})*"

Passage = tuple[str, str]  # (heading, text)


def split(text: str, body_start: int) -> Iterator[Passage]:
    heading, start = "", body_start
    for section in sections(text):
        if text[start : section.start].strip() or heading:
            yield from _under(heading, text[start : section.start])
        heading, start = section.title, section.body_start
    yield from _under(heading, text[start:])


def in_parts(passages: list[Passage]) -> list[list[Passage]]:
    """Neighbouring passages in groups, so that judging a match in a long note costs no more than in a short one."""
    groups: list[list[Passage]] = [[]]
    size = 0
    for passage in passages:
        if size > PART_SIZE:
            groups.append([])
            size = 0
        groups[-1].append(passage)
        size += _size(passage[0]) + _size(passage[1])
    return groups


def _under(heading: str, text: str) -> Iterator[Passage]:
    if ";base64," in text:
        text = re.sub(_INLINE_DATA, "", text)
    if "]: " in text:
        text = re.sub(_LINK_DEFINITION, "", text)
    for piece in _cut(text.strip()):
        yield heading[:_LONGEST_HEADING], piece.strip()


def _cut(text: str, level: int = 0) -> Iterator[str]:
    """Pieces that add up to the text, cut at the widest kind of break that makes them small enough."""
    if _size(text) <= PASSAGE_SIZE:
        yield text
    elif level == len(_BREAKS):
        length = PASSAGE_SIZE // 3  # No break is left. A Japanese character takes three bytes.
        for at in range(0, len(text), length):
            yield text[at : at + length]
    else:
        longest = PASSAGE_SIZE * len(text) // _size(text)  # The same limit, in characters of this text.
        ends = [found.end() for found in re.finditer(_BREAKS[level], text)]
        start = previous = 0
        for end in [*ends, len(text)]:
            if end - start > longest and previous > start:
                yield from _cut(text[start:previous], level + 1)
                start = previous
            previous = end
        if start < len(text):
            yield from _cut(text[start:], level + 1)


def _size(text: str) -> int:
    return len(text) if text.isascii() else len(text.encode(errors="replace"))
