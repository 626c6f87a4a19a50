"""The pages of a code map: which paths each lists, and parsing and rendering a page with its descriptions."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from itertools import pairwise
from typing import NamedTuple

from senses.language import tr, translatable
from senses.notes.text import unix_newlines
from senses.vault import ledger

SMALL_FOLDER = 8  # Up to this many files are listed on the page of the folder above.
MOST_PAGES = 40
MOST_LINES = 60  # Of one page's files, and of its folders.
NEW = translatable("(new)")
GONE = translatable("(gone)")
# One line of the list, such as "- `src/app.py`: (new) What it does".
_ENTRY = re.compile(
    r"[-*] +"
    r"\[?`(?P<path>[^`\n]+)`(?:\]\([^\n]*?\.md>?\))?"  # The path in backticks, perhaps as a link to its page.
    r" *(?:[:：–—]|-(?!\S))?"  # A colon or a dash.
    r" *(?:\((?:new|未記入|(?P<gone>gone|削除済み))\))?"  # In every language. A hook has no time to load a catalog.
    r" *(?P<words>.*)"
)
_LEFT_OUT = r"<!-- \d+ more, not listed -->"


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
            folders = [file[: slash.end()] for slash in re.finditer("/", file)]
            for parent, child in pairwise(["", *folders, file]):
                self._children.setdefault(parent, {})[child] = None
                self._sizes[child] += 1

    def __contains__(self, path: str) -> bool:
        return path in self._sizes or path + "/" in self._sizes

    def is_folder(self, path: str) -> bool:
        return path in self._children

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
        left_out = len(parts) - len(shown)
        for folder in folders[:MOST_LINES]:
            if self._sizes[folder] <= SMALL_FOLDER and _is_own(folder):
                shown += self._files(folder)
        return shown, left_out

    def _parts(self, folder: str) -> list[str]:
        """A folder's files and folders, where `src/main/java/` stands for a chain of folders with nothing else."""
        return sorted(self._end_of_chain(part) for part in self._children.get(folder, ()))

    def _end_of_chain(self, path: str) -> str:
        """Go down from a folder for as long as it holds nothing but one other folder."""
        while _is_own(path):
            children = list(self._children.get(path, ()))
            if len(children) != 1 or not children[0].endswith("/"):
                break
            path = children[0]
        return path

    def _files(self, path: str) -> list[str]:
        if not path.endswith("/"):
            return [path]
        return [file for child in self._children[path] for file in self._files(child)]

    def _is_large(self, path: str) -> bool:
        return self._sizes[path] > SMALL_FOLDER and _is_own(path)


def parse(text: str) -> Contents:
    opening: list[str] = []
    lines: dict[str, list[str]] = {}
    gone: set[str] = set()
    current = opening  # Where a line goes that starts no entry.
    outer = ""  # The path of the last outermost bullet,
    depth = 0  # and its indent.
    for line in unix_newlines(text).split("\n"):
        unindented = line.lstrip(" ")
        indent = len(line) - len(unindented)
        entry = _ENTRY.fullmatch(unindented)
        if entry and (not outer or indent <= depth):
            outer = entry["path"]
            depth = indent
        # A bullet under a path is part of its words, unless it is a path in that folder.
        if entry and (indent == depth or _is_in_folder(entry["path"], outer)):
            current = lines.setdefault(entry["path"], [])
            current.append(entry["words"])
            if entry["gone"]:
                gone.add(entry["path"])
        elif not re.fullmatch(_LEFT_OUT, line):
            current.append(line)
    words = {path: "\n".join(said).rstrip() for path, said in lines.items()}
    return Contents("\n".join(opening).strip(), words, gone)


def render(opening: str, words: Mapping[str, str], tree: Tree, urls: Mapping[str, str], left_out: int) -> str:
    """The list for a page. `urls` lead to the pages of folders."""
    lines = [opening, ""] if opening else []
    for path in sorted(words, key=_folders_first):
        name = f"[`{path}`]({urls[path]})" if path in urls else f"`{path}`"
        if path in tree:
            said = words[path] or tr(NEW)
        elif words[path]:
            said = f"{tr(GONE)} {words[path]}"
        else:
            said = tr(GONE)
        lines.append(f"- {name}: {said}")
    if left_out:
        lines += ["", f"<!-- {left_out} more, not listed -->"]
    return "\n".join(lines)


def _is_in_folder(path: str, folder: str) -> bool:
    return folder.endswith("/") and path.startswith(folder)


def _folders_first(path: str) -> list[tuple[bool, str]]:
    """A sort key that puts folders before files at every level: (is a file, name) for each step of the path."""
    *folders, file = path.split("/")
    key = [(False, folder) for folder in folders]
    if file:
        key.append((True, file))
    return key


def _is_own(folder: str) -> bool:
    """Whether a folder holds the project's own code, and not its dependencies."""
    return folder.rstrip("/").rpartition("/")[2].lower() not in ledger.DEPENDENCY_FOLDERS
