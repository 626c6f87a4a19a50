"""What git's own files say about a checkout. No git is started, so hooks can afford it."""

import os
import zlib

from senses.vault import places

_ON_A_BRANCH = "ref: refs/heads/"
_READ_BYTES = 1024 * 1024
_FIRST_LINE_BYTES = 1024


def top_of(folder: str) -> str:
    """The top of the worktree around a real path, or nothing. A repository of dotfiles does not count."""
    while not os.path.exists(os.path.join(folder, ".git")):
        if folder == os.path.dirname(folder):
            return ""
        folder = os.path.dirname(folder)
    return "" if folder == places.absolute("~") else folder


def branch_of(root: str) -> str:
    """The branch that this worktree has checked out; nothing on a detached head."""
    head = text(os.path.join(_git_dir(root), "HEAD")).strip()
    return head.removeprefix(_ON_A_BRANCH) if head.startswith(_ON_A_BRANCH) else ""


def common_dir(root: str) -> str:
    """The git folder that all worktrees of a repository share."""
    git_dir = _git_dir(root)
    way_to_common = text(os.path.join(git_dir, "commondir")).strip()
    return os.path.realpath(os.path.join(git_dir, way_to_common))


def main_checkout(root: str) -> str:
    """The repository's place on this machine: its main checkout, a submodule's own folder, or a bare repository."""
    common = common_dir(root)
    if os.path.basename(common) == ".git":
        return os.path.dirname(common)
    is_bare = "/.git/modules/" not in common and os.path.isdir(common)
    return common if is_bare else root


def is_linked_worktree(root: str) -> bool:
    """Whether `git worktree add` made this folder. The repository then points back at it."""
    git_dir = _git_dir(root)
    way_back = text(os.path.join(git_dir, "gitdir")).strip()
    return os.path.realpath(os.path.join(git_dir, way_back)) == os.path.join(root, ".git")


def superproject(root: str) -> str:
    """The top of the repository that lists this one as a submodule, or nothing."""
    outer = top_of(os.path.dirname(root))
    if not outer or outer == root:
        return ""
    # A submodule's git folder lies in its parent's, which a repository that merely sits in another's does not.
    git_dir = common_dir(root)
    is_absorbed = places.is_inside(git_dir, common_dir(outer)) and git_dir != common_dir(outer)
    config = text(os.path.join(common_dir(outer), "config"))
    return outer if is_absorbed or f'[submodule "{os.path.relpath(root, outer)}"]' in config else ""


def remote_url(root: str) -> str:
    """The URL of `origin`, or else of the first remote. Empty if there is none."""
    urls: dict[str, str] = {}
    section = ""
    for line in text(os.path.join(common_dir(root), "config")).splitlines():
        key, _, value = line.strip().partition("=")
        if key.startswith("["):
            section = key.lower()
        elif section.startswith("[remote ") and key.strip().lower() == "url":
            urls.setdefault(section, value.strip().strip('"'))
    return urls.get('[remote "origin"]') or next(iter(urls.values()), "")


def fingerprint(root: str) -> str:
    """What tells this checkout from a copy or a new clone, wherever it is moved on its disk. It may be empty.

    git writes `description` once. Its inode alone would not do, as a deleted file's number is soon used again.
    """
    common = common_dir(root)
    try:
        status = os.stat(os.path.join(common, "description"))
    except OSError:
        return history(root)
    return f"{status.st_ino}-{status.st_mtime_ns}"


def history(root: str) -> str:
    """A checksum of the oldest entry in the reflog (a commit, who and when), which a move to another disk keeps."""
    first_line = text(os.path.join(common_dir(root), "logs", "HEAD"), _FIRST_LINE_BYTES).partition("\n")[0]
    return f"{zlib.crc32(first_line.encode()):08x}" if first_line else ""


def text(path: str, limit: int = _READ_BYTES) -> str:
    """The start of a settings file. One that cannot be read says nothing, and a pipe is not waited for."""
    try:
        with open(path, "rb", opener=lambda name, flags: os.open(name, flags | os.O_NONBLOCK)) as file:
            data = file.read(limit) or b""
    except (OSError, ValueError):
        return ""
    return data.decode(errors="replace").removeprefix("\ufeff").replace("\0", "")


def _git_dir(root: str) -> str:
    git_dir = os.path.join(root, ".git")
    if not os.path.isdir(git_dir):
        # In a worktree or a submodule, `.git` is a file that says where the folder is.
        git_dir = os.path.join(root, text(git_dir).removeprefix("gitdir:").strip())
    return git_dir
