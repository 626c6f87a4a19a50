"""What git's own files say about a checkout, and one spelling for all the addresses of its remote.

Neither git nor ssh is started, so hooks can afford it: the `Host` lines of ssh's settings are read instead.
"""

import os
import zlib
from collections.abc import Iterator

from senses.vault import places

_ON_A_BRANCH = "ref: refs/heads/"
_READ_BYTES = 1024 * 1024
_FIRST_LINE_BYTES = 1024

_FORGES = ("github.com", "gitlab.com", "bitbucket.org", "codeberg.org")
# Second names that forges have for SSH over port 443.
_SAME_HOST = {
    "ssh.github.com": "github.com",
    "altssh.gitlab.com": "gitlab.com",
    "altssh.bitbucket.org": "bitbucket.org",
}
_AZURE_SSH = ("ssh.dev.azure.com", "vs-ssh.visualstudio.com")
_OLD_AZURE = ".visualstudio.com"
_MOST_SSH_FILES = 50


def top_of(folder: str) -> str:
    """The top of the worktree around a real path, or nothing. A repository of dotfiles does not count."""
    while not os.path.exists(os.path.join(folder, ".git")):
        if folder == os.path.dirname(folder):
            return ""
        folder = os.path.dirname(folder)
    return "" if folder == places.absolute("~") else folder


def branch_of(root: str) -> str:
    """The branch that this worktree has checked out; nothing on a detached head."""
    head = _text(os.path.join(_git_dir(root), "HEAD")).strip()
    return head.removeprefix(_ON_A_BRANCH) if head.startswith(_ON_A_BRANCH) else ""


def main_checkout(root: str) -> str:
    """The repository's place on this machine: its main checkout, a submodule's own folder, or a bare repository."""
    common = _common_dir(root)
    if os.path.basename(common) == ".git":
        return os.path.dirname(common)
    is_bare = "/.git/modules/" not in common and os.path.isdir(common)
    return common if is_bare else root


def is_linked_worktree(root: str) -> bool:
    """Whether `git worktree add` made this folder. The repository then points back at it."""
    git_dir = _git_dir(root)
    way_back = _text(os.path.join(git_dir, "gitdir")).strip()
    return os.path.realpath(os.path.join(git_dir, way_back)) == os.path.join(root, ".git")


def superproject(root: str) -> str:
    """The top of the repository that lists this one as a submodule, or nothing."""
    outer = top_of(os.path.dirname(root))
    if not outer or outer == root:
        return ""
    # A submodule's git folder lies in its parent's, which a repository that merely sits in another's does not.
    git_dir = _common_dir(root)
    is_absorbed = places.is_inside(git_dir, _common_dir(outer)) and git_dir != _common_dir(outer)
    config = _text(os.path.join(_common_dir(outer), "config"))
    return outer if is_absorbed or f'[submodule "{os.path.relpath(root, outer)}"]' in config else ""


def remote_url(root: str) -> str:
    """The URL of `origin`, or else of the first remote. Empty if there is none."""
    urls: dict[str, str] = {}
    section = ""
    for line in _text(os.path.join(_common_dir(root), "config")).splitlines():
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
    common = _common_dir(root)
    try:
        status = os.stat(os.path.join(common, "description"))
    except OSError:
        return history(root)
    return f"{status.st_ino}-{status.st_mtime_ns}"


def history(root: str) -> str:
    """A checksum of the oldest entry in the reflog (a commit, who and when), which a move to another disk keeps."""
    first_line = _text(os.path.join(_common_dir(root), "logs", "HEAD"), _FIRST_LINE_BYTES).partition("\n")[0]
    return f"{zlib.crc32(first_line.encode()):08x}" if first_line else ""


def is_remote(url: str) -> bool:
    """Whether the address is of another machine, rather than a folder on this one."""
    return ":" in url.removeprefix("file://").partition("/")[0]


def remote_as_written(url: str) -> str:
    """`host/path`, without scheme, credentials or port. The first release took this as the project's id."""
    scheme, separator, rest = url.partition("://")
    if separator:
        authority, _, path = rest.partition("/")
        host = authority.rpartition("@")[2].partition(":")[0]
    else:
        authority, _, path = scheme.partition(":")
        host = authority.rpartition("@")[2]
    path = path.partition("?")[0].strip("/").lower().removesuffix(".git")
    return f"{host.lower()}/{path}"


def normalised_remote(url: str) -> str:
    """`host/path` as the repository's HTTPS address has them."""
    host, _, path = remote_as_written(url).partition("/")
    scheme, separator, _ = url.partition("://")
    if not separator or "ssh" in scheme.lower():
        host = _real_host(host)
    host = _SAME_HOST.get(host, host)
    if host in _AZURE_SSH and path.startswith("v3/"):
        owner, _, repository = path.removeprefix("v3/").rpartition("/")
        return f"dev.azure.com/{owner}/_git/{repository}"
    if host.endswith(_OLD_AZURE):
        return f"dev.azure.com/{host.removesuffix(_OLD_AZURE)}/{path.removeprefix('defaultcollection/')}"
    return f"{host}/{path}"


def _common_dir(root: str) -> str:
    """The git folder that all worktrees of a repository share."""
    git_dir = _git_dir(root)
    way_to_common = _text(os.path.join(git_dir, "commondir")).strip()
    return os.path.realpath(os.path.join(git_dir, way_to_common))


def _text(path: str, limit: int = _READ_BYTES) -> str:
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
        git_dir = os.path.join(root, _text(git_dir).removeprefix("gitdir:").strip())
    return git_dir


def _real_host(alias: str) -> str:
    if alias in _FORGES:
        return alias
    host = _configured_host(alias)
    # A full name that is sent to a bare address, or through a tunnel, is still the name that others use.
    is_address = host == "localhost" or ":" in host or host.replace(".", "").isdecimal()
    if host and not (is_address and "." in alias):
        return host
    # `github.com-work` is the usual name for a second account. No real host is called that.
    for forge in _FORGES:
        if alias.startswith(forge + "-") and "." not in alias.removeprefix(forge):
            return forge
    return alias


def _configured_host(alias: str) -> str:
    """The first `HostName` that applies, as in ssh. `Match` blocks may run commands, and are passed over."""
    waiting = [(_ssh_settings(os.path.expanduser("~/.ssh/config")), True)]
    files_left = _MOST_SSH_FILES
    while waiting:
        settings, applies = waiting.pop()
        for key, values in settings:
            if key in ("host", "match"):
                applies = key == "host" and _host_matches(alias, values)
            elif applies and key == "hostname":
                return values[0].lower().replace("%h", alias)
            elif applies and key == "include":
                included = _included(values)[:files_left]
                files_left -= len(included)
                waiting.append((settings, applies))
                waiting += [(_ssh_settings(file), True) for file in reversed(included)]
                break
    return ""


def _ssh_settings(file: str) -> Iterator[tuple[str, list[str]]]:
    for line in _text(file).splitlines():
        words = [word.strip('"') for word in line.replace("=", " ", 1).split()]
        if len(words) > 1:
            yield words[0].lower(), words[1:]


def _host_matches(alias: str, patterns: list[str]) -> bool:
    fitting = [pattern for pattern in patterns if _fits(alias, pattern.lower().removeprefix("!"))]
    return bool(fitting) and not any(pattern.startswith("!") for pattern in fitting)


def _fits(alias: str, pattern: str) -> bool:
    if "*" not in pattern and "?" not in pattern:
        return alias == pattern
    from fnmatch import fnmatchcase

    return fnmatchcase(alias, pattern)


def _included(patterns: list[str]) -> list[str]:
    from glob import glob

    files = []
    for pattern in patterns:
        files += sorted(glob(os.path.join(os.path.expanduser("~/.ssh"), os.path.expanduser(pattern))))
    return files
