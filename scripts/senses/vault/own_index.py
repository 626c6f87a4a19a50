"""The description that a wiki's own `index.md` gives a page, for pages that have none themselves.

It comes from a list item or a table row that names the page and says what it holds.
"""

import os
import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple
from urllib.parse import unquote

from senses.errors import SensesError
from senses.notes import secrets
from senses.notes.frontmatter import body_start
from senses.notes.names import conflict_marker_line
from senses.notes.resolve import name_key, resolve
from senses.notes.spans import is_url
from senses.notes.text import MAX_NOTE_BYTES, decode, one_line
from senses.vault import files, layout
from senses.vault.vault import Vault

NAMES = ("index.md", "Index.md", "INDEX.md")
_LONGEST_DESCRIPTION = 1000
_FEWEST_LISTED = 3
_LONGEST_LINE = 4000
# This is looser than Markdown, since such indexes often have a bare space in an address.
_LINK = re.compile(
    r"\[\[(?P<name>[^\[\]|\\]++)(?:\\?\|(?P<shown>[^\[\]]*+))?\]\]"
    r"|\[(?P<label>(?:[^\[\]]|\[[^\[\]]*+\])*+)\]\((?P<address>(?:[^()]|\([^()]*+\))*+)\)"
)
_BULLET = re.compile(r"(?:[-*+]|\d{1,9}[.)])[ \t]+")
_FENCE = re.compile(r"`{3,}|~{3,}")
_CELL = re.compile(r"(?:\[\[[^\[\]]*+\]\]|\\.|[^|])*+\|")
# What stands between a link and its description: the end of bold type or of a code span, then a dash or a colon.
_SEPARATOR = re.compile(r"[*_`]*+\s*+(?:[-–—―:：|…→]++\s*+)?")
_DESCRIPTION_HEADER = re.compile(r"(?i)summary|description|abstract|概要|要約|説明|内容")


class Listing(NamedTuple):
    kind: str  # Of the link: "wiki" or "markdown".
    target: str
    description: str


def description(vault: Vault, path: str) -> str:
    """From the index in the page's own folder, or else the nearest one above that lists it."""
    folder = path
    while folder and not layout.is_external(path):
        folder = posixpath.dirname(folder)
        for name in NAMES:
            index = posixpath.join(folder, name)
            for listing in _listings(vault, index).get(name_key(path), ()):
                if index != path and _leads_to(vault, index, listing, path):
                    return one_line(secrets.mask(listing.description), _LONGEST_DESCRIPTION)
    return ""


def is_catalog(vault: Vault, path: str) -> bool:
    """Whether this is a folder's index that lists its pages. In many sites `index.md` is an ordinary page."""
    is_named_so = posixpath.basename(path) in NAMES and not layout.is_external(path)
    return is_named_so and len(_listings(vault, path)) >= _FEWEST_LISTED


def _leads_to(vault: Vault, index: str, listing: Listing, path: str) -> bool:
    """Pages are indexed one by one, so of the page's namesakes only those that the link spells out are known."""
    name = listing.target if layout.is_note(listing.target) else f"{listing.target}.md"
    spelled = [posixpath.normpath(each) for each in (name, posixpath.join(posixpath.dirname(index), name))]
    rivals = [each for each in spelled if vault.path_of(each) == each and os.path.isfile(vault.file(each))]
    return resolve(index, listing.kind, listing.target, lambda key: [path, *rivals]) == path


def _listings(vault: Vault, index: str) -> dict[str, list[Listing]]:
    file = vault.file(index)
    if not os.access(file, os.R_OK):
        return {}
    try:
        status = os.lstat(file)
        if os.path.islink(file) or not os.path.isfile(file) or status.st_size > MAX_NOTE_BYTES:
            return {}
        if vault.is_hidden(index):
            return {}
        return _read(file, files.stamp(status))
    except OSError:
        return {}  # Lint reports an index that is unreadable or broken, as it does any note.


@lru_cache(maxsize=64)
def _read(file: str, stamp: int) -> dict[str, list[Listing]]:
    """By name key. `stamp` is only there to tell the cache that the file has changed."""
    try:
        text, _ = decode(files.read_bytes(file) or b"")
    except SensesError:
        return {}
    if layout.is_generated(text) or conflict_marker_line(text):
        return {}
    by_name = defaultdict(list)
    for listing in listings(text):
        by_name[name_key(listing.target)].append(listing)
    return by_name


def listings(text: str) -> Iterator[Listing]:
    """The pages that an index describes, in order."""
    header: list[str] = []
    for line in _lines_outside_code(text):
        listing = None
        if line.startswith("|"):
            cells = [cell[:-1].strip() for cell in _CELL.findall(line[1:] + " |")]
            header = header or cells
            listing = _of_row(cells, header)
        else:
            header = []
            if bullet := _BULLET.match(line):
                listing = _of_item(line[bullet.end() :])
        if listing and listing.target and listing.description and "\0" not in listing.target:
            yield listing


def _lines_outside_code(text: str) -> Iterator[str]:
    open_fence = ""
    for whole_line in re.split(r"\r\n?|\n", text[body_start(text) :]):
        line = whole_line.strip()[:_LONGEST_LINE]
        fence = _FENCE.match(line)
        if open_fence:
            open_fence = "" if line.startswith(open_fence) else open_fence
        elif fence and "`" not in line[fence.end() :]:
            open_fence = fence[0]
        else:
            yield line


def _of_item(item: str) -> Listing | None:
    link = _leading_link(item)
    if not link:
        return None
    rest = item[link.end() :]
    separator = _SEPARATOR.match(rest)
    description = rest[separator.end() :] if separator else rest
    return _listing(link, description) if _says_something(description) else None


def _of_row(cells: list[str], header: list[str]) -> Listing | None:
    """The description is under a header that says so, or else is the longest cell after the link."""
    for place, cell in enumerate(cells):
        if link := _leading_link(cell):
            columns = list(zip(header, cells, strict=False))[place + 1 :]
            named = [text for name, text in columns if _DESCRIPTION_HEADER.search(name)]
            choices = filter(_says_something, named or cells[place + 1 :])
            return _listing(link, max(choices, key=len, default=""))
    return None


def _leading_link(text: str) -> re.Match[str] | None:
    """A link that only marks or an emoji precede. One within a sentence is a mention."""
    link = _LINK.search(text)
    return link if link and not _has_letters(text[: link.start()]) else None


def _listing(link: re.Match[str], description: str) -> Listing | None:
    target = (link["name"] or link["address"]).strip().strip("<>")
    # A line about one section does not describe the page.
    if "#" in target or (not link["name"] and is_url(target)):
        return None
    words = one_line(_LINK.sub(_label, description).replace("**", "").replace("\\|", "|"))
    if link["name"]:
        return Listing("wiki", target, words)
    return Listing("markdown", unquote(target), words)


def _label(link: re.Match[str]) -> str:
    return link["shown"] or link["name"] or link["label"] or ""


def _says_something(text: str) -> bool:
    """A date, or a row of further links, is no description."""
    return _has_letters(_LINK.sub("", text))


def _has_letters(text: str) -> bool:
    return any(character.isalpha() for character in text)
