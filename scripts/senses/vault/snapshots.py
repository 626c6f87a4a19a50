"""A snapshot of a checkout: its HEAD, and a stamp of each uncommitted file. Taking one opens no file."""

import os
import time
from collections import deque
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from senses.vault import git
from senses.vault.git_files import reflogs, top_of

ALL, TRACKED, NONE = "all", "tracked", "none"
_MOST_FILES = 5000
_MOST_FILES_READ = 500
_MOST_BYTES_READ = 3_000_000
_NOT_WALKED = frozenset({"node_modules", "venv", "__pycache__", "site-packages", "target", "build", "dist"})
_STATUS = ("--porcelain=v2", "--branch", "--no-ahead-behind", "-uall", "--no-renames", "--ignore-submodules")
_FIELDS_BEFORE_NAME = {"1": 8, "u": 10}  # For the rows of a changed file and of a conflict.
_TICK = 0.02  # Files are dated by a coarser clock, which can be this far behind.


class Snapshot(NamedTuple):
    at: float
    head: str  # Empty before the first commit, and outside git.
    stamps: dict[str, Any]  # Of each uncommitted file, or outside git, of each file. One that is gone has an empty one.
    # Which of the files that it leaves out are as HEAD has them: all, or with too many to list, the tracked or none.
    sure_of: str = ALL
    head_log: Sequence[float] = ()  # The stamps of the reflogs. HEAD alone does not show that it left and came back.
    stash_log: Sequence[float] = ()

    def is_like(self, other: "Snapshot") -> bool:
        return self._replace(at=other.at) == other


class Writing(NamedTuple):
    """What Claude may have done between two snapshots. It is stored, so it has no text of a command."""

    edited: list[str]  # By a tool that names its file. Absolute paths.
    is_anywhere: bool  # Whether any other file may have been written too.
    git_commands: list[list[str]]  # As `head_moves.bringing` gives them.


def take(root: str) -> Snapshot:
    at = time.time() - _TICK
    is_git = top_of(root) == root
    logs = [stamp(root, file) for file in reflogs(root)] if is_git else [[], []]
    head, tracked, others = _status(root) if is_git else ("", [], list(_walk(root)))
    names = tracked + others
    stamps = {name: stamp(root, name) for name in names[:_MOST_FILES]}
    sure_of = ALL if len(names) <= _MOST_FILES else TRACKED if len(tracked) <= _MOST_FILES else NONE
    return Snapshot(at, head, stamps, sure_of, *logs)


def stamp(root: str, name: str) -> list[float]:
    """Unlike an mtime, a ctime cannot be carried over by `mv` or `cp -p`."""
    try:
        status = os.lstat(os.path.join(root, name))
    except OSError:
        return []
    return [status.st_ctime, status.st_size, status.st_ino]


def latest(stamps: dict[str, Any]) -> list[str]:
    """As many of these files as a hook has time to read: those that are gone, and then the newest."""
    names = []
    room = _MOST_BYTES_READ
    for name in sorted(stamps, key=lambda name: stamps[name] or [float("inf")], reverse=True)[:_MOST_FILES_READ]:
        size = int(stamps[name][1]) if stamps[name] else 0
        if size <= min(room, _MOST_BYTES_READ // 2):
            names.append(name)
            room -= size
    return names


def _status(root: str) -> tuple[str, list[str], list[str]]:
    """HEAD, the tracked files that differ from it, and the untracked ones."""
    head, tracked, others = "", [], []
    for row in git.names(root, "status", *_STATUS):
        if row.startswith("# branch.oid "):
            head = row.split()[2].replace("(initial)", "")
        elif row[0] in _FIELDS_BEFORE_NAME:
            tracked.append(row.split(" ", _FIELDS_BEFORE_NAME[row[0]])[-1])
        elif row[0] == "?" and not row.endswith("/"):  # A folder is another repository.
            others.append(row[2:])
    return head, tracked, others


def _walk(root: str) -> Iterator[str]:
    """The files under a folder, the shallowest first, until there are too many. Repositories are skipped."""
    waiting = deque([root])
    found = 0
    while waiting and found <= _MOST_FILES:
        try:
            entries = list(os.scandir(waiting.popleft()))
        except OSError:
            continue
        for entry in entries:
            if entry.name.startswith(".") or entry.name in _NOT_WALKED:
                continue
            if not entry.is_dir(follow_symlinks=False):
                found += 1
                yield entry.path[len(root) :].lstrip("/")
            elif not os.path.exists(os.path.join(entry.path, ".git")):
                waiting.append(entry.path)
