"""Drift: whether the code that a note `covers` has changed since the note was written ("possibly outdated").

`covers` are gitignore-style patterns, read from the top of the project.
"""

import os
import re
import stat
import time
import zlib
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from functools import cached_property, partial
from typing import Any

from senses.errors import SensesError
from senses.notes import okf, routes
from senses.notes.names import fold
from senses.notes.text import version
from senses.vault import files, git, git_files, layout, patterns, places, projects, state
from senses.vault.patterns import Rules, selected
from senses.vault.projects import Project
from senses.vault.vault import Vault

KEY = "covers_digest"  # Its value is "<tag of the project>-<digest of the covered files>".
# A match can take time exponential in the stars of one name, and no deadline interrupts `re`.
_TOO_MANY_STARS = r"(?:\*[^*/,]++){6}"
_MOST_VERDICTS = 2000
_MOST_FILES = 500  # Under one folder. git looks at more in less time.
_SETTLED_SECONDS = 2  # Within one tick of a coarse clock, a second edit could leave a file's times as they are.


def spelled_out(glob: str) -> str:
    """A star that stands for a whole name reaches any depth, as it does for `git log` and for whoever wrote it.

    So `billing/*` takes in the folders under billing, and `*/models.py` is in any folder.
    """
    if glob.startswith("!"):
        return "!" + spelled_out(glob.lstrip("!"))
    *folders, name = fold(glob).removeprefix("./").split("/")
    if "*" in folders and "**" not in folders:
        # Only one is widened: each `**` multiplies the time that a failing match takes.
        folders.insert(folders.index("*") + 1, "**")
    folded = "/".join([*folders, name])
    return folded + "*" if folded.endswith("/*") else folded


def is_everything(glob: str) -> bool:
    return not glob.strip("*./ ")


def rules(globs: Iterable[str]) -> Rules:
    """A pattern that is not valid matches nothing."""
    compiled: list[Sequence[Any]] = []
    for glob in globs:
        if re.search(_TOO_MANY_STARS, glob):
            continue
        try:
            compiled += patterns.compile_rules([glob])
        except SensesError:
            continue
    return compiled


def matching(globs: Iterable[str], folded: Mapping[str, str]) -> list[str]:
    """The files that the patterns, as written, select. `folded` has each file's folded name."""
    fitting = selected(rules(globs), folded.values()) if folded else ()  # Compiling loads a large library.
    return [file for file, name in folded.items() if name in fitting] if fitting else []


def covered(meta: Mapping[str, Any], files: Iterable[str]) -> list[str]:
    """Those of a project's files that the note's `covers` match."""
    return matching(_globs(meta), {file: fold(file) for file in files})


def stamp(project: Project | None, meta: Mapping[str, Any]) -> dict[str, Any]:
    """The keys to set when a private note is written or confirmed. Git's history does this for a shared one."""
    if project is None or not _globs(meta):
        return {}
    try:
        digest = _Worktree(project.root).digest(_globs(meta))
        return {KEY: f"{_tag(project.keys[0])}-{digest}"}
    except SensesError:
        return {}


def outdated(vault: Vault, project: Project | None, notes: Iterable[tuple[str, dict[str, Any], float]]) -> set[str]:
    """Of this project's (path, frontmatter, mtime), the paths whose covered code has changed since."""
    if project is None:
        return set()
    worktree, memo = _Worktree(project.root), _Verdicts(vault, project.root)
    found = set()
    for path, meta, mtime in notes:
        if not routes.can_be_outdated(meta) or not is_about(project, path, meta):
            continue
        # A stamp is compared with the files alone. Without one, it also matters what has been committed.
        stamped = "" if layout.is_external(path) else okf.text_of(meta, KEY)
        circumstances = stamped or (path, mtime, git_files.index_stamp(project.root))
        try:
            if memo.verdict(routes.covers(meta), circumstances, partial(worktree.has_moved_on, path, meta, mtime)):
                found.add(path)
        except (SensesError, OSError, ValueError):
            break  # Without git, or before the first commit, nothing can be told.
    memo.save()
    return found


def is_about(project: Project, path: str, meta: Mapping[str, Any]) -> bool:
    """Whether the `covers` of this note mean files of this project."""
    if layout.is_external(path):
        return places.is_inside(path, project.root)
    if key := projects.project_key(path, meta):
        return key in project.keys
    # A note of no project is about the code in which it was stamped.
    stamped_tag = okf.text_of(meta, KEY).partition("-")[0]
    return not stamped_tag or stamped_tag in map(_tag, project.keys)


def _globs(meta: Mapping[str, Any]) -> list[str]:
    return [spelled_out(glob) for glob in routes.covers(meta)]


def _tag(project_key: str) -> str:
    return f"{zlib.crc32(os.fsencode(project_key)):08x}"


class _Worktree:
    """Asks git each question once, however many notes there are, and only when a note needs it."""

    def __init__(self, root: str) -> None:
        self._root = root
        self._differences: dict[str, list[str]] = {}

    def has_moved_on(self, path: str, meta: Mapping[str, Any], mtime: float) -> bool:
        if layout.is_external(path):
            if commit := self._last_commit(os.path.relpath(path, self._root)):
                return bool(covered(meta, self._changed_since(commit)))
        elif stamped := okf.text_of(meta, KEY):
            # In a stamp from the first release, `billing/*` left out the folders under billing.
            readings = dict.fromkeys([tuple(_globs(meta)), tuple(map(fold, routes.covers(meta)))])
            return all(stamped.partition("-")[2] != self.digest(globs) for globs in readings)
        return self._changed_after(meta, mtime)

    def digest(self, globs: Sequence[str]) -> str:
        """Made of content ids, so that a commit, a rebase or another clone of the same code leaves it as it was."""
        files = [file for file in matching(globs, self._folded) if not self._is_removed(file)]
        changed = [file for file in files if file in self._unstaged and self._is_plain(file)]
        ids = git.future_ids(self._root, changed)
        lines = (f"{ids.get(file) or self._staged.get(file)} {file}\n" for file in sorted(files))
        return version(os.fsencode("".join(lines)))

    def _changed_after(self, meta: Mapping[str, Any], moment: float) -> bool:
        """For a note without a stamp: compare with the commit that was checked out when it was saved."""
        if not self._checkouts:
            return False
        commit = self._checked_out_at(moment)
        files = [os.path.join(self._root, file) for file in covered(meta, self._changed_since(commit))]
        return any(_touched_at(file) > moment for file in files)

    def _checked_out_at(self, moment: float) -> str:
        """The commit that was checked out then, or the oldest that git remembers."""
        for at, commit in self._checkouts:
            if at < int(moment):
                return commit
        _, oldest = self._checkouts[-1]
        return oldest

    def _last_commit(self, file: str) -> str:
        """The commit that gave a shared note its present text; none while it has uncommitted changes."""
        if file not in self._staged or file in self._changed_since("HEAD"):
            return ""
        return git.run(self._root, "rev-list", "-1", "HEAD", "--", file).strip()

    def _changed_since(self, commit: str) -> list[str]:
        if commit not in self._differences:
            changed = git.names(self._root, "diff", "--name-only", "--no-renames", commit, "--")
            self._differences[commit] = [file for file in changed if commit == "HEAD" or _is_code(file)]
        return self._differences[commit]

    def _is_removed(self, file: str) -> bool:
        return file in self._unstaged and not os.path.lexists(os.path.join(self._root, file))

    def _is_plain(self, file: str) -> bool:
        """Whether it is a regular file, with a name that can be given to git on a line of its own, unquoted."""
        place = os.path.join(self._root, file)
        return os.path.isfile(place) and not os.path.islink(place) and file.isprintable() and file[0] != '"'

    @cached_property
    def _staged(self) -> dict[str, str]:
        return git.staged_ids(self._root)

    @cached_property
    def _unstaged(self) -> set[str]:
        return set(git.unstaged(self._root))

    @cached_property
    def _folded(self) -> dict[str, str]:
        return {file: fold(file) for file in (*self._staged, *self._unstaged) if _is_code(file)}

    @cached_property
    def _checkouts(self) -> list[tuple[int, str]]:
        return git.checkouts(self._root)


def _is_code(file: str) -> bool:
    """The bundle describes the code; a change to it outdates nothing."""
    return not file.startswith(projects.BUNDLE + "/")


def _touched_at(file: str) -> float:
    """When a file was last written, or for a removed one, when its nearest folder was."""
    while not os.path.lexists(file):
        file = os.path.dirname(file)
    return os.lstat(file).st_mtime


class _Verdicts:
    """Whether each note was outdated, so that git is asked again only once its covered files have been touched.

    A verdict is kept under a hash of all that it depends on, which holds no name.
    """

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
        place = routes.fixed_part(glob)
        if not place or routes.starts_anywhere(glob) or ".." in place:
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
