"""Which files a turn changed, told from names, git's metadata and inode times. No file is opened.

A file counts if its inode changed after the turn began. That leaves out what was dirty beforehand at no cost to the
prompt hook, and unlike an mtime it cannot be carried over by `mv` or `cp -p`.
"""

import os
import re
from collections import deque
from collections.abc import Iterator

from senses.errors import SensesError
from senses.hooks.call import Call
from senses.vault import external, git, places, projects
from senses.vault.git_files import top_of

MAX_FILES = 200
_MAX_ROOTS = 4
_GIT_SECONDS = 2
_MAX_WALKED = 5000
_NOT_WALKED = frozenset({"node_modules", "venv", "__pycache__", "site-packages", "target", "build", "dist"})
_MAX_COMMITS = 50
_NOT_CHANGED = -1.0  # Earlier than the start of any turn.
# A word in a shell command that suggests that it removed a file.
REMOVES = r"\b(?:rm|mv|unlink|remove|delete|rename|rmtree)\b"


def find(call: Call, written: list[str], commands: list[str] | None, start: float) -> dict[str, float]:
    """When each file changed, by its name in the project. With `commands` None, no shell ran."""
    expanded = [os.path.expanduser(file) for file in written if "\0" not in file]
    files = {places.absolute(os.path.join(call.cwd, file)) for file in expanded}
    removing = any(re.search(REMOVES, command) for command in commands or ())
    found: dict[str, float] = {}
    for root in _roots(call, files):
        candidates = _candidates(root, files, start, shell=commands is not None)
        # Files that a tool wrote come first, in case there are too many.
        for file in sorted(set(candidates), key=lambda file: (file not in files, file)):
            moment = _changed_at(file, start, removing)
            if moment >= start and len(found) < MAX_FILES and _is_work(call, file):
                found[_name(call, root, file)] = moment
    return found


def _roots(call: Call, files: set[str]) -> list[str]:
    """Where the work is, and other repositories that the conversation began in, went into or wrote in."""
    roots = [top_of(call.folder) or call.folder]
    written_folders = sorted({os.path.dirname(file) for file in files})
    for folder in (call.start, call.cwd, *written_folders):
        top = top_of(folder)
        if top and top not in roots:
            roots.append(top)
    return [root for root in roots if _is_work(call, root)][:_MAX_ROOTS]


def _is_work(call: Call, path: str) -> bool:
    """Whether a change here is worth recording: outside the vault, our state, Claude Code's and private folders."""
    ours = (call.vault.root, places.claude_dir(), places.state_home())
    inside = any(places.is_inside(path, places.absolute(folder)) for folder in ours)
    return not inside and not external.is_private(call.vault, path)


def _candidates(root: str, files: set[str], start: float, *, shell: bool) -> list[str]:
    """The files under `root` that may have changed: those that a tool wrote, and if a shell ran, any others."""
    written = [file for file in files if places.is_inside(file, root)]
    if not (written or shell):
        return []
    if top_of(root) != root:
        # The root is no repository. A file in a repository below it is judged with that repository.
        plain = [file for file in written if os.path.exists(file) and not top_of(os.path.dirname(file))]
        holds_home = places.is_inside(places.absolute("~"), root)
        if shell and not holds_home:
            plain += _walk(root)
        return plain
    try:
        listed = [os.path.normpath(os.path.join(root, name)) for name in _dirty_or_committed(root, start)]
    except SensesError:
        return written  # There is no git, or it is too slow or distrusts the folder.
    return listed if shell else [file for file in listed if file in files]


def _dirty_or_committed(root: str, start: float) -> list[str]:
    everything = ("--porcelain", "--untracked-files=all", "--no-renames", "--ignore-submodules")
    rows = git.names(root, "status", *everything, seconds=_GIT_SECONDS)
    names = [row[3:] for row in rows]  # A row is two status letters, a space and the name.
    reflog = os.path.join(root, ".git", "logs", "HEAD")
    if os.path.exists(reflog) and os.stat(reflog).st_ctime < start:
        return names  # HEAD has not moved.
    recent = (f"--max-count={_MAX_COMMITS}", f"--since=@{int(start)} +0000", "--no-show-signature", "--no-renames")
    try:
        return names + git.names(root, "log", *recent, "--name-only", "--format=", seconds=_GIT_SECONDS)
    except SensesError:
        return names  # There is no commit yet.


def _walk(root: str) -> Iterator[str]:
    """The first few thousand files under a folder, the shallowest first. Repositories are skipped."""
    waiting = deque([root])
    left = _MAX_WALKED
    while waiting:
        try:
            for entry in os.scandir(waiting.popleft()):
                left -= 1
                if left < 0:
                    return
                if entry.name.startswith(".") or entry.name in _NOT_WALKED:
                    continue
                if not entry.is_dir(follow_symlinks=False):
                    yield entry.path
                elif not os.path.exists(os.path.join(entry.path, ".git")):
                    waiting.append(entry.path)
        except OSError:
            continue


def _changed_at(file: str, start: float, removing: bool) -> float:
    """When a file last changed or was removed. `removing` says that a command of this turn may have removed files."""
    try:
        if os.path.lexists(file):
            return os.lstat(file).st_ctime
        # A removed file leaves only its folder's time, which a new neighbour would have moved as well.
        folder = os.path.dirname(file)
        while not os.path.isdir(folder):
            folder = os.path.dirname(folder)
        moment = os.stat(folder).st_ctime
        if moment < start or removing:
            return moment
        return _NOT_CHANGED if _has_news(folder, start) else moment
    except OSError:
        return _NOT_CHANGED


def _has_news(folder: str, start: float) -> bool:
    """Whether anything that is still in the folder has changed since `start`."""
    entries = (entry for entry in os.scandir(folder) if entry.name != ".git")
    return any(entry.stat(follow_symlinks=False).st_ctime >= start for entry in entries)


def _name(call: Call, root: str, file: str) -> str:
    """Relative for this folder and every worktree of this project, so that `covers` can match it."""
    is_here = places.is_inside(call.folder, root) or projects.id_of(call.vault, root) == call.project_id
    return os.path.relpath(file, root) if is_here else places.shortened(file)
