"""Remembering whether a note was outdated, so that git is asked again only once its covered files have been touched.

A verdict is kept under a hash of all that it depends on, which holds no name.
"""

import os
import stat
import time
import zlib
from collections.abc import Callable, Sequence
from contextlib import suppress

from senses.notes import globs
from senses.vault import files, state
from senses.vault.vault import Vault

_MOST_VERDICTS = 2000
_MOST_FILES = 500  # Under one folder. git looks at more in less time.
_SETTLED_SECONDS = 2  # Within one tick of a coarse clock, a second edit could leave a file's times as they are.


class Memo:
    def __init__(self, vault: Vault, root: str) -> None:
        self._vault = vault
        self._root = root
        self._known: dict[str, bool] = state.load(state.DRIFT, vault).get("verdicts", {})
        self._has_news = False
        self._stamps: dict[str, int | None] = {}

    def verdict(self, covers: Sequence[str], circumstances: object, ask_git: Callable[[], bool]) -> bool:
        """`circumstances` are all that the verdict depends on besides the covered files."""
        stamps = [self._stamp_around(glob) for glob in covers if not glob.startswith("!")]
        if None in stamps:
            return ask_git()
        key = f"{hash((zlib.crc32(ascii((self._root, covers, circumstances)).encode()), *stamps)):x}"
        if key not in self._known:
            self._known[key] = ask_git()
            self._has_news = True
        return self._known[key]

    def save(self) -> None:
        if self._has_news:
            with suppress(OSError):
                state.save(state.DRIFT, {"verdicts": dict(list(self._known.items())[-_MOST_VERDICTS:])}, self._vault)

    def _stamp_around(self, glob: str) -> int | None:
        """One number for the file or folder that holds all that the pattern can match, if there is such a place."""
        place = globs.fixed_part(glob)
        if not place or globs.starts_anywhere(glob) or ".." in place:
            return None
        if place not in self._stamps:
            self._stamps[place] = _stamp_of_tree(os.path.join(self._root, place))
        return self._stamps[place]


def _stamp_of_tree(top: str) -> int | None:
    """None if it is too large, has only just changed, or is not there. It may then be spelled in another case."""
    paths, stamps = [top], []
    try:
        for path in paths:  # The list grows as it is read.
            status = os.lstat(path)
            if len(paths) > _MOST_FILES or abs(time.time() - status.st_ctime) < _SETTLED_SECONDS:
                return None
            stamps.append(files.stamp(status))
            if stat.S_ISDIR(status.st_mode):
                paths += (f"{path}/{name}" for name in os.listdir(path))
    except (OSError, ValueError):
        return None
    return sum(stamps)
