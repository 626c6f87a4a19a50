"""A code map as text: which paths get a line on which page, and keeping the words that were written on them."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from itertools import pairwise
from typing import NamedTuple

from senses.notes.text import unix_newlines
from senses.sources import ledger

SMALL_FOLDER = 8  # Up to this many files are listed on the page of the folder above.
MOST_PAGES = 40
MOST_LINES = 60  # Of one page's files, and of its folders.
NEW, GONE = "(new)", "(gone)"
_ENTRY = re.compile(r"[-*] +\[?`([^`\n]+)`(?:\]\([^\n]*?\.md>?\))? *(?:[:：–—]|-(?!\S))? *(\(new\)|\(gone\))? *(.*)")


class Contents(NamedTuple):
    opening: str  # Whatever stands before the first line of the list.
    words: dict[str, str]  # For each path, all that follows it up to the next one.
    gone: set[str]  # The paths that are flagged so.


class Tree:
    """The tracked files, with the folders that they imply. A folder's path ends with a slash; the top is empty."""

    def __init__(self, files: Iterable[str]) -> None:
        self._children: dict[str, dict[str, None]] = {"": {}}
        self._sizes: Counter[str] = Counter()
        for file in files:
            steps = ["", *(file[: found.end()] for found in re.finditer("/", file)), file]
            for parent, child in pairwise(steps):
                self._children.setdefault(parent, {})[child] = None
                self._sizes[child] += 1

    def __contains__(self, path: str) -> bool:
        return path in self._sizes or path + "/" in self._sizes

    def pages(self, kept: Collection[str]) -> list[str]:
        """The folders that have a page: those that had one, then the largest, from the top down."""
        pages = ["", *(folder for folder in kept if folder)]
        level = [""]
        while level:
            below = [part for folder in level for part in self._parts(folder) if self._is_large(part)]
            new = sorted(set(below) - set(pages), key=lambda folder: (-self._sizes[folder], folder))
            pages += new[: max(MOST_PAGES - len(pages), 0)]
            level = [folder for folder in below if folder in pages]
        return pages

    def lines(self, page: str) -> tuple[list[str], int]:
        """The paths that a page lists, and how many it leaves out."""
        parts = self._parts(page)
        folders = [part for part in parts if part.endswith("/")]
        files = [part for part in parts if not part.endswith("/")]
        shown = folders[:MOST_LINES] + files[:MOST_LINES]
        small = [folder for folder in folders[:MOST_LINES] if self._sizes[folder] <= SMALL_FOLDER and _is_own(folder)]
        return shown + [file for folder in small for file in self._files(folder)], len(parts) - len(shown)

    def _parts(self, folder: str) -> list[str]:
        """A folder's files and folders, where `src/main/java/` stands for a chain of folders with nothing else."""
        parts = []
        for part in self._children.get(folder, ()):
            while _is_own(part) and len(inner := self._children.get(part, {})) == 1 and min(inner).endswith("/"):
                part = min(inner)
            parts.append(part)
        return sorted(parts)

    def _files(self, path: str) -> list[str]:
        return [file for child in self._children[path] for file in self._files(child)] if path.endswith("/") else [path]

    def _is_large(self, path: str) -> bool:
        return self._sizes[path] > SMALL_FOLDER and _is_own(path)


def parse(text: str) -> Contents:
    opening: list[str] = []
    lines: dict[str, list[str]] = {}
    gone: set[str] = set()
    current, outer, depth = opening, "", 0
    for line in unix_newlines(text).split("\n"):
        entry, indent = _ENTRY.fullmatch(line.lstrip(" ")), len(line) - len(line.lstrip(" "))
        if entry and (not outer or indent <= depth):
            outer, depth = entry[1], indent
        # A bullet under a path is part of its words, unless it is a path in that folder.
        if entry and (indent == depth or (outer.endswith("/") and entry[1].startswith(outer))):
            current = lines.setdefault(entry[1], [])
            current.append(entry[3])
            if entry[2] == GONE:
                gone.add(entry[1])
        elif not re.fullmatch(r"<!-- \d+ more, not listed -->", line):
            current.append(line)
    words = {path: "\n".join(said).rstrip() for path, said in lines.items()}
    return Contents("\n".join(opening).strip(), words, gone)


def render(opening: str, words: Mapping[str, str], tree: Tree, urls: Mapping[str, str], left_out: int) -> str:
    """The list for a page. `urls` lead to the pages of folders."""
    lines = [opening, ""] if opening else []
    for path in sorted(words, key=_folders_first):
        name = f"[`{path}`]({urls[path]})" if path in urls else f"`{path}`"
        flag = GONE if path not in tree else "" if words[path] else NEW
        lines.append(f"- {name}: " + " ".join(filter(None, [flag, words[path]])))
    return "\n".join([*lines, "", f"<!-- {left_out} more, not listed -->"] if left_out else lines)


def _folders_first(path: str) -> list[tuple[bool, str]]:
    *folders, file = path.split("/")
    return [(False, folder) for folder in folders] + ([(True, file)] if file else [])


def _is_own(folder: str) -> bool:
    return folder.rstrip("/").rpartition("/")[2].lower() not in ledger.DEPENDENCY_FOLDERS
