"""Merging two devices' versions of one text: the frontmatter key by key, and the body by lines.

`merge_lines` has git do it, and keeps both sides of a clash. `merge_if_certain` is for conflict copies: it needs no
git, and gives up at a clash.
"""

import os
import re
import tempfile
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

from senses.errors import SensesError
from senses.notes import descriptions, frontmatter, okf, splice
from senses.notes.diffs import LineMatcher
from senses.notes.frontmatter import Parsed
from senses.sync.repository import Repository
from senses.vault import drift

STAMPS = ("generated", drift.KEY, descriptions.KEY)  # Keys that every write renews. Of two values, the later one wins.
_ABSENT: Any = object()  # Stands for a key that one side does not have.
_MOST_CONFLICTS = 127  # `git merge-file` exits with the number of conflicts, up to this.
_LIST_ITEM = re.compile(r"(?:[-*+]|\d+[.)]) ")
_AFTER_A_SECTION = re.compile(r"#{1,6} |\[[^\]]+\]:|%%")  # A heading, a footnote or reference, or a plugin's block.
_FENCES = ("```", "~~~")


class Clash(NamedTuple):
    """A passage or a key that the two sides changed in different ways."""

    ours: str
    base: str
    theirs: str
    key: str = ""


class Merged(NamedTuple):
    text: str
    clashes: list[Clash]


class _Hunk(NamedTuple):
    """The lines that one side has in place of the base's lines from `start` up to `end`."""

    start: int
    end: int
    lines: tuple[str, ...]


def merge_lines(repository: Repository, ours: str, base: str, theirs: str) -> Merged:
    """git's merge, with both passages one after the other wherever it would leave markers."""
    merged = []
    clashes = []
    for piece in _pieces(repository, ours, base, theirs):
        if isinstance(piece, str):
            merged.append(piece)
            continue
        shorter, longer = sorted((piece.ours, piece.theirs), key=len)
        # One side may have all the other's lines and more, as after a sync that was cut short.
        is_contained = f"\n{shorter}" in f"\n{longer}"
        is_deletion = not shorter.strip() and bool(piece.base.strip())
        if is_contained and not is_deletion:
            merged.append(longer)
        else:
            merged.append(piece.theirs + piece.ours)
            clashes.append(piece)
    return Merged("".join(merged), clashes)


def merge_note(repository: Repository, ours: str, base: str, theirs: str) -> Merged:
    """Merge the body by lines and the frontmatter by keys.

    Merging the frontmatter by lines would conflict on every `generated` stamp, and double a key that both sides added.
    """
    mine, old, other = map(frontmatter.parse, (ours, base, theirs))
    if mine.problem or other.problem:
        raise SensesError("Broken frontmatter cannot be merged.")
    body = merge_lines(repository, mine.body, old.body, other.body)
    # Merged as lines first, so that both sides' comments stay.
    pieces = _pieces(repository, mine.head, old.head, other.head)
    head = "".join(piece if isinstance(piece, str) else piece.ours for piece in pieces)
    merged = with_merged_keys(head, body.text, mine, old, other)
    return Merged(merged.text, merged.clashes + body.clashes)


def with_merged_keys(head: str, body: str, mine: Parsed, old: Parsed, other: Parsed) -> Merged:
    """A note of this body, whose keys are merged one by one. `head` gives their layout and comments, if it is sound."""
    meta, clashes = _merge_keys(mine.meta, old.meta, other.meta)
    parsed = frontmatter.parse(head)
    if parsed.problem or parsed.body:
        head = mine.head
        parsed = mine
    text = head + body
    gone = [key for key in parsed.meta if key not in meta]
    if gone:
        text = splice.remove_keys(text, gone)
    changed = {key: value for key, value in meta.items() if parsed.meta.get(key, _ABSENT) != value}
    if changed:
        text = splice.set_keys(text, changed)
    return Merged(text, clashes)


def changed_while_retired(ours: str, base: str, theirs: str) -> bool:
    """Whether one side added to the body of a note that the other had merged or superseded."""
    old, *sides = map(frontmatter.parse, (base, ours, theirs))
    live = [side for side in sides if not okf.text_of(side.meta, "superseded_by")]
    return len(live) == 1 and not okf.text_of(old.meta, "superseded_by") and live[0].body != old.body


def _pieces(repository: Repository, ours: str, base: str, theirs: str) -> list[str | Clash]:
    """Run `git merge-file`, and cut its output into the passages that merged and the clashes between them."""
    texts = [text if text.endswith("\n") or not text else text + "\n" for text in (ours, base, theirs)]
    # The conflict markers are made longer than any run of such signs in the texts, so that none is taken for one.
    longest_run = max(map(len, re.findall("[<|=>]+", "".join(texts))), default=0)
    size = longest_run + 8
    with tempfile.TemporaryDirectory(dir=repository.vault.state) as folder:
        names = [os.path.join(folder, side) for side in ("ours", "base", "theirs")]
        for name, text in zip(names, texts, strict=True):
            with open(name, "wb") as file:
                file.write(text.encode())
        # With no base, the lines that both begin and end with stand in for one.
        style = "--diff3" if base else "--zdiff3"
        command = ("merge-file", "--stdout", style, f"--marker-size={size}", *names)
        merged = repository.run(*command, highest=_MOST_CONFLICTS).stdout
    # Split at the marker lines, each conflict gives four parts: ours, the base, theirs, and the merged text after it.
    parts = re.split(rf"(?m)^[<|=>]{{{size}}}.*\n", merged.decode(errors="replace"))
    pieces: list[str | Clash] = [parts[0]]
    for start in range(1, len(parts), 4):
        pieces += [Clash(*parts[start : start + 3]), parts[start + 3]]
    return pieces


def _merge_keys(
    ours: dict[str, Any], base: dict[str, Any], theirs: dict[str, Any]
) -> tuple[dict[str, Any], list[Clash]]:
    merged = {}
    clashes = []
    later = max(ours, theirs, key=lambda meta: okf.changed_at(meta) or 0)
    for key in ours | theirs:
        mine, old, other = (meta.get(key, _ABSENT) for meta in (ours, base, theirs))
        if mine == old:
            value = other
        elif other in (old, mine):
            value = mine
        elif key in STAMPS:
            value = later.get(key, _ABSENT)
        elif isinstance(mine, list) and isinstance(other, list):
            value = _merge_lists(mine, old if isinstance(old, list) else [], other)
        else:
            value = mine if other is _ABSENT else other
            clashes.append(Clash(ours=_shown(key, mine), base="", theirs=_shown(key, other), key=key))
        if value is not _ABSENT:
            merged[key] = value
    return merged, clashes


def _merge_lists(ours: list[Any], base: list[Any], theirs: list[Any]) -> list[Any]:
    """Keep what either side added, and drop what either side removed."""
    kept = [item for item in theirs if item in ours or item not in base]
    return kept + [item for item in ours if item not in base and item not in theirs]


def _shown(key: str, value: Any) -> str:
    """The key and its value as YAML."""
    if value is _ABSENT:
        return ""
    return frontmatter.compose({key: value}, "").removeprefix("---\n").removesuffix("---\n")


def merge_if_certain(first: str, base: str, second: str) -> str | None:
    """The base with the changes of both sides, or None if they changed one passage in different ways.

    Two additions to the end of the text or of a section do not overlap: that of `first` comes first. At any other
    place, one may well be a rewording of the other.
    """
    old = _lines_of(base)
    # The sort is stable, so at one place the hunk of `first` stays ahead.
    changes = sorted([*_hunks(old, _lines_of(first)), *_hunks(old, _lines_of(second))], key=lambda hunk: hunk[:2])
    merged: list[str] = []
    previous = _Hunk(0, 0, ())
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


def differing_lines(text: str, other: str) -> list[int]:
    """The number of the line in `text` at which each difference starts."""
    return [hunk.start + 1 for hunk in _hunks(_lines_of(text), _lines_of(other))]


def _hunks(old: Sequence[str], new: Sequence[str]) -> Iterator[_Hunk]:
    for action, start, end, new_start, new_end in LineMatcher(old, new).get_opcodes():
        if action != "equal":
            yield _Hunk(start, end, tuple(new[new_start:new_end]))


def _lines_of(text: str) -> list[str]:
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
