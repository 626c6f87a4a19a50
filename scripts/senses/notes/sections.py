"""Headings, the sections under them, the anchors that point at them, and the length at which a note needs them."""

import re
from collections import Counter
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from senses.errors import NotFound, SensesError
from senses.notes import plugin_blocks, references
from senses.notes.blocks import endless_html, scan
from senses.notes.frontmatter import body_start
from senses.notes.names import fold
from senses.notes.text import listed, match_newlines, one_line, unix_newlines

# The headings, in lower case, under which a page lists the pages that it is related to.
RELATED = ("related", "related pages", "related notes", "see also", "関連", "関連ページ", "関連項目", "関連ノート")

_MAX_LISTED = 30
# `^id` at the end of a line, with a space, a `]` or nothing before it.
_BLOCK_ID = re.compile(r"\^(?<![^\s\]]\^)([A-Za-z0-9-]++)[ \t]*+(?![^\r\n])")
_LINK_DESTINATION = re.compile(r"\]\([^()]*+\)")
# The `id` or `name` attribute of an HTML tag.
_HTML_ID = re.compile(r"""<[a-z][a-z0-9]*+\s[^<>]{0,200}?\b(?:id|name)=["']([^"'<>]++)["']""")
# Obsidian drops these from a heading when it links to it.
_IGNORED_IN_ANCHORS = re.compile(r"""[!"#$%&()*+,.:;<=>?@^`{|}~/\[\]\\]""")
_LIST_ITEM = r"\s*+(?:[-+*]|\d++[.)]) "
_TABLE_ROW = r"\|"
_BLANK_LINE = r"[ \t]*+(?:[\r\n]|\Z)"


class Section(NamedTuple):
    level: int
    title: str
    line: int
    start: int
    body_start: int
    end: int  # After its subsections.


class SizeLevel(NamedTuple):
    name: str
    floor: int  # A note of more lines than this is at the level.
    advice: str


SMALL = SizeLevel("small", -1, "leave it")
LONG = SizeLevel("long", 100, "give it headings, so that one section can be read alone")
OVERSIZED = SizeLevel("oversized", 300, "split it if its themes are mixed, tidy it if it is one theme and often read")


def size_level(lines: int) -> SizeLevel:
    return next(level for level in (OVERSIZED, LONG, SMALL) if lines > level.floor)


def sections(text: str) -> list[Section]:
    """Every section in order. A heading inside a quote or a list starts none: cutting there would break the block."""
    found = []
    next_start = [len(text)] * 7  # By level: where the next heading of that level or a higher one starts.
    for level, title, line, start, end, nested in reversed(scan(text, body_start(text)).headings):
        if not nested:
            found.append(Section(level, title, line, start, end, next_start[level]))
            next_start[level:] = [start] * (7 - level)
    return found[::-1]


def find_section(text: str, title: str) -> Section:
    """The one section of this title. `Parent > Child` picks among several."""
    paths = _with_ancestors(sections(text))
    matches = _matching(paths, [title]) or _matching(paths, title.split(" > "))
    if not matches:
        headings = listed([repr(one_line(path[-1].title, 80)) for path in paths], _MAX_LISTED)
        advice = f"Its headings are: {headings}." if paths else "It has no headings."
        raise NotFound(f"The note has no section {one_line(title, 80)!r}. {advice}")
    if len(matches) > 1:
        places = [_place(path) for path in matches]
        raise SensesError(
            f"{len(matches)} sections are called {one_line(title, 80)!r}: {listed(places, _MAX_LISTED)}. "
            "Name one as 'Parent > Child', or give them different headings."
        )
    return matches[0][-1]


def append(text: str, addition: str, section: str | None = None) -> str:
    """Add a block at the end of the note or of a section. An item added after a list joins that list.

    The note's footnotes and a plugin's block stay last. A heading that repeats the section's is left out.
    """
    text, plugin_block = plugin_blocks.split(text)
    block = _trimmed(addition)
    end = max(references.foot_start(text), body_start(text))
    if section is not None:
        found = find_section(text, section)
        block = _without_own_heading(block, found)
        end = min(end, found.end)
    if not block:
        return text + plugin_block
    return plugin_blocks.joined(_inserted(text, block, end), plugin_block)


def _inserted(text: str, block: str, end: int) -> str:
    """The text with a block after the last content before `end`."""
    position = _end_of_content(text, end)
    before = text[:position]
    last_line = unix_newlines(before).rstrip("\n").rpartition("\n")[2]
    if before and not before.endswith(("\n", "\r")):
        before += match_newlines("\n", text)
    open_fence = scan(text, body_start(text)).open_fence if end == len(text) else ""
    if open_fence:  # Close it, or the addition would be code.
        gap = f"{open_fence}\n\n"
    elif position <= body_start(text) or _continues(last_line, block):
        gap = ""
    else:
        gap = "\n"
    return _joined(before + match_newlines(gap + block, text), text, position)


def replace_section(text: str, title: str, body: str) -> str:
    """Replace what stands under a heading, subsections included. The heading stays, even if `body` repeats it."""
    text, plugin_block = plugin_blocks.split(text)
    section = find_section(text, title)
    block = _without_own_heading(_trimmed(body), section)
    before = text[: section.body_start]
    if block and not before.endswith(("\n", "\r")):
        before += match_newlines("\n", text)
    old = text[section.body_start : section.end]
    line_under_heading = unix_newlines(old).partition("\n")[0]
    gap = "\n" if block and not line_under_heading.strip() else ""
    replaced = _joined(before + match_newlines(gap + block, text), text, _end_of_content(text, section.end))
    replaced = references.completed(replaced, old)  # The whole note's footnotes usually stand under its last heading.
    return plugin_blocks.kept(replaced, plugin_block)


def has_anchor(text: str, anchor: str) -> bool:
    """Whether `Heading`, `Parent#Child`, `a-github-slug` or `^block-id` leads somewhere in the note."""
    anchor = anchor.strip().removeprefix("#")
    positions, names = _anchors(text)
    if anchor.startswith("^"):
        return fold(anchor) in names
    if not anchor or fold(anchor) in names or _heading_key(anchor) in positions:
        return True
    previous = -1
    for part in filter(None, anchor.split("#")):  # Each heading must come after the one before it.
        later = [index for index in positions.get(_heading_key(part), ()) if index > previous]
        if not later:
            return False
        previous = later[0]
    return True


def block_ids(text: str) -> set[str]:
    """The ids written as `^id` at the end of a line, without the caret."""
    prose = scan(text, body_start(text)).prose
    return {found[1] for start, end in prose for found in _BLOCK_ID.finditer(text, start, end)}


def _slug(title: str) -> str:
    """The anchor that GitHub gives a heading."""
    shown = fold(_LINK_DESTINATION.sub("", title))
    return re.sub(r"[^\w\- ]", "", shown).replace(" ", "-")


@lru_cache(maxsize=1)  # A table of contents asks about one note many times.
def _anchors(text: str) -> tuple[dict[str, list[int]], set[str]]:
    """The positions of the headings by key, and every slug, HTML id and `^id`."""
    positions: dict[str, list[int]] = {}
    names = {fold(name) for name in _HTML_ID.findall(text)}
    names.update(f"^{fold(name)}" for name in block_ids(text))
    repeats: Counter[str] = Counter()
    for index, heading in enumerate(scan(text, body_start(text)).headings):
        positions.setdefault(_heading_key(heading.title), []).append(index)
        name = _slug(heading.title)
        names.add(f"{name}-{repeats[name]}" if repeats[name] else name)
        repeats[name] += 1
    return positions, names


def _heading_key(title: str) -> str:
    return " ".join(_IGNORED_IN_ANCHORS.sub(" ", fold(title)).split())


def _title_key(title: str) -> str:
    return " ".join(fold(title).strip().lstrip("#").split())


def _with_ancestors(found: list[Section]) -> list[list[Section]]:
    """For each section, the path of sections from the outermost one down to itself."""
    paths = []
    path: list[Section] = []
    for section in found:
        ancestors = [other for other in path if other.level < section.level]
        path = [*ancestors, section]
        paths.append(path)
    return paths


def _matching(paths: list[list[Section]], titles: list[str]) -> list[list[Section]]:
    """The paths that end in the last title, and pass through the others in order."""
    *parents, last = map(_title_key, titles)
    matches = []
    for path in paths:
        if _title_key(path[-1].title) != last:
            continue
        # Each `in` consumes the iterator up to its match, so the parents must come in order.
        ancestors = (_title_key(section.title) for section in path[:-1])
        if all(parent in ancestors for parent in parents):
            matches.append(path)
    exact = [path for path in matches if _is_written_as(path[-1], titles[-1].strip())]
    return exact or matches


def _is_written_as(section: Section, wanted: str) -> bool:
    """An exact match, which tells `API` from `Api`, and `## Plan` from `# Plan`."""
    marks = "#" * section.level
    return wanted in (section.title, f"{marks} {section.title}")


def _place(path: list[Section]) -> str:
    titles = " > ".join(one_line(section.title, 80) for section in path)
    return f"{titles!r} (line {path[-1].line})"


def _without_own_heading(block: str, section: Section) -> str:
    """The block without its first line, if that repeats the section's heading."""
    found = sections(block)
    if not found:
        return block
    first = found[0]
    # Level and letter case do not count, as a writer who has not read the note guesses them.
    if first.start == 0 and _title_key(first.title) == _title_key(section.title):
        return _trimmed(block[first.body_start :])
    return block


def _trimmed(fragment: str) -> str:
    """Whole lines with no blank line at either end. The first keeps its indent, which may make it code."""
    fragment = unix_newlines(fragment)
    if not fragment.strip():
        return ""
    first_character = len(fragment) - len(fragment.lstrip())
    start = fragment.rfind("\n", 0, first_character) + 1
    end = _end_of_content(fragment, len(fragment))
    block = fragment[start:end].removesuffix("\n") + "\n"
    # Left open, a comment, a script or a code block would swallow every later section.
    block = _with_endless_html_escaped(block)
    fence = scan(block).open_fence
    return f"{block}{fence}\n" if fence else block


def _with_endless_html_escaped(block: str) -> str:
    if "<" not in block:
        return block
    cuts = [0, *endless_html(block), len(block)]
    return "\\".join(block[start:end] for start, end in pairwise(cuts))


def _end_of_content(text: str, end: int) -> int:
    """Where the blank lines before `end` begin."""
    last = len(text[:end].rstrip(" \t\r\n"))
    if last == 0:
        return 0
    line_end = re.compile(r"\r\n?|\n").search(text, last, end)
    return line_end.end() if line_end else end


def _continues(last_line: str, block: str) -> bool:
    """Whether both are items of a list, or rows of a table."""
    return any(re.match(kind, last_line) and re.match(kind, block) for kind in (_LIST_ITEM, _TABLE_ROW))


def _joined(opening: str, text: str, start: int) -> str:
    """The opening, a blank line, and the text from `start` on. Refused if one of that text's headings is lost."""
    rest = text[start:]
    gap = "" if re.match(_BLANK_LINE, rest) else match_newlines("\n", text)
    joined = opening + gap + rest
    if not rest.strip():
        return joined
    # Counted from the end, where a heading stands is the same in both texts.
    later = {len(text) - section.start for section in sections(text) if section.start >= start}
    if not later:
        return joined
    kept = {len(joined) - section.start for section in sections(joined)}
    if not later <= kept:
        raise SensesError("The text would swallow a later heading. Close any `$$` or `%%` that it opens.")
    return joined
