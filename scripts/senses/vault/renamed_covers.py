"""Where git has renamed the files that a pattern of `covers` spells out, so that the pattern can follow them.

A pattern follows only once its fixed part is gone. A file that leaves a folder which stays has left its rules too.
A `!` pattern follows the files that it exempted, and takes in no others.
"""

import os
import re
import time
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import NamedTuple

from senses.notes import routes
from senses.notes.names import fold
from senses.vault import drift, git

_COMMITS = 2000  # How far back a rename is looked for.
_MOST_RENAMES_IN_A_ROW = 4
_MOST_PATTERNS = 50
_MOST_NEW_PATTERNS = 20
_RENAMES = ("--name-status", "--find-renames", "--diff-filter=DR", "--no-ext-diff", "-z")


class _Change(NamedTuple):
    parent: str  # The commit before it.
    gone: dict[str, str]  # The new name of each file that went. It is empty for one that was deleted.


def staged(root: str, seconds: float) -> str:
    """What is staged of renames, and on which commit. While that stays the same, so does `followed`."""
    changes = git.run(root, "diff", "--cached", *_RENAMES, seconds=seconds)
    return git.commit_id(root, "HEAD") + "\0" + changes


def followed(root: str, patterns: Iterable[str], seconds: float) -> dict[str, list[str]]:
    """The patterns that now stand for each of these that has lost its files to a rename."""
    history = _History(root, seconds)
    now = {glob: [glob] for glob in patterns if routes.fixed_part(glob)}
    for _ in range(_MOST_RENAMES_IN_A_ROW):
        lost = [glob for each in now.values() for glob in each if not history.has(glob)]
        renamed = history.renamed(list(dict.fromkeys(lost))[:_MOST_PATTERNS])
        if not renamed:
            break
        now = {first: [new for glob in each for new in renamed.get(glob, [glob])] for first, each in now.items()}
    kept = {first: [glob for glob in dict.fromkeys(each) if history.has(glob)] for first, each in now.items()}
    return {first: each for first, each in kept.items() if each and each != [first]}


def beside_the_old(written: list[str], now: dict[str, list[str]]) -> list[str]:
    """The old patterns stay beside the new, for a change that was begun before the rename."""
    return [each for glob in written for each in (glob, *now.get(glob, ()))]


class _History:
    def __init__(self, root: str, seconds: float) -> None:
        self._root = root
        self._deadline = time.monotonic() + seconds
        self._has: dict[str, bool] = {}
        self._searched: set[str] = set()

    @property
    def _seconds(self) -> float:
        """What is left for all of git's answers together."""
        return max(self._deadline - time.monotonic(), 0)

    def has(self, glob: str) -> bool:
        """Whether the pattern's fixed part is a tracked file or folder."""
        if glob not in self._has:
            part = f"/{fold(routes.fixed_part(glob))}/"
            at = bisect_left(self._tracked, part)
            is_at_the_top = at < len(self._tracked) and self._tracked[at].startswith(part)
            self._has[glob] = is_at_the_top or (routes.starts_anywhere(glob) and part in self._listing)
        return self._has[glob]

    def renamed(self, lost: list[str]) -> dict[str, list[str]]:
        """Each is judged by the last change that took a file of it away."""
        lost = [glob for glob in lost if glob not in self._searched]
        self._searched.update(lost)
        changes = [self._staged, *self._committed(lost)] if lost else []
        found = {}
        for glob in lost:
            part = re.escape(fold(routes.fixed_part(glob)))
            start = re.compile(("(?:.*?/)??" if routes.starts_anywhere(glob) else "") + part + r"(?=/|\Z)")
            change = next((each for each in changes if any(start.match(fold(old)) for old in each.gone)), None)
            if change and (new := self._rewritten(glob, start, change)):
                found[glob] = new
        return found

    def _rewritten(self, glob: str, start: re.Pattern[str], change: _Change) -> list[str]:
        """A folder that is new takes the old one's place. Files that joined others, or were renamed, are named."""
        sign, plain = ("!", glob.lstrip("!")) if glob.startswith("!") else ("", glob)
        rest = plain.partition(routes.fixed_part(plain))[2]
        moved = {old: new for old, new in change.gone.items() if new}
        folders: dict[str, str] = {}  # By the new name of each file that kept its path below the fixed part.
        files = []
        for old in drift.covered({"covers": [plain]}, moved):
            if place := start.match(fold(old)):
                below = old.split("/")[place[0].count("/") + 1 :]
                names = moved[old].split("/")
                if below and len(names) > len(below) and names[-len(below) :] == below:
                    folders[moved[old]] = "/".join(names[: -len(below)])
                files.append(moved[old])
        most_used = [folder for folder, _ in Counter(folders.values()).most_common(_MOST_NEW_PATTERNS)]
        fresh = [folder for folder in most_used if not self._existed(change.parent, folder)]
        if sign:
            others = [now for old, now in moved.items() if not start.match(fold(old))]
            fresh = [folder for folder in fresh if self._was_carried(routes.fixed_part(plain), folder, others)]
        new = [_literal(folder) + rest for folder in fresh]
        in_those = set(drift.covered({"covers": new}, files))
        new += [_literal(file) for file in files if file not in in_those]
        if sign:  # A bare name would match in any folder, and one with these signs could be read as several.
            new = [] if re.search("[{,;]", "".join(files)) else [each if "/" in each else f"/{each}" for each in new]
        return [sign + each for each in new] if len(new) <= _MOST_NEW_PATTERNS else []

    def _was_carried(self, old: str, new: str, others: list[str]) -> bool:
        """Whether a folder only went along with the one above it, and none of the other moved files joined it."""
        (above, _, name), (now_above, _, now_name) = old.rpartition("/"), new.rpartition("/")
        is_same = bool(above and now_above) and fold(name) == fold(now_name) and not self.has(f"/{above}")
        return is_same and not any(file.startswith(f"{new}/") for file in others)

    def _existed(self, commit: str, folder: str) -> bool:
        return bool(git.run(self._root, "ls-tree", commit, "--", folder, seconds=self._seconds))

    def _committed(self, lost: list[str]) -> Iterator[_Change]:
        """Newest first. git compares whole commits only where they touch one of these paths."""
        paths = []
        for glob in lost:
            start = ":(glob,icase)**/" if routes.starts_anywhere(glob) else ":(glob,icase)"
            paths += [start + routes.fixed_part(glob), f"{start}{routes.fixed_part(glob)}/**"]
        oldest = git.run(self._root, "rev-list", "-1", f"--skip={_COMMITS}", "HEAD", seconds=self._seconds).split()
        arguments = ["log", "--full-diff", "--no-show-signature", "--format=%x01%P", *_RENAMES, "HEAD", "--not"]
        done = git.execute(self._root, [*arguments, *oldest, "--", *paths], seconds=self._seconds)
        return map(_parsed, os.fsdecode(done.stdout).split("\1")[1:])

    @cached_property
    def _staged(self) -> _Change:
        return _parsed(staged(self._root, self._seconds))

    @cached_property
    def _listing(self) -> str:
        return "\0".join(self._tracked)

    @cached_property
    def _tracked(self) -> list[str]:
        return sorted(f"/{fold(file)}/" for file in git.names(self._root, "ls-files", seconds=self._seconds))


def _parsed(text: str) -> _Change:
    """A commit, then a status and one path for each deletion, or two for each rename. A NUL ends each."""
    parent, *rest = text.split("\0")
    fields = iter(rest)
    gone = {}
    for status in fields:
        if old := next(fields, ""):
            gone[old] = next(fields, "") if status.strip().startswith("R") else ""
    return _Change(parent, gone)


def _literal(path: str) -> str:
    return re.sub(r"[*?\\]|^[!#]", r"\\\g<0>", path)
