"""What git's own files say about a checkout, and one spelling for all the addresses of its remote.

So that hooks can afford it, the settings of git and ssh are read, and no program is started but for a reftable.
"""

import os
import zlib
from collections.abc import Iterator

from senses.vault import files, places

_ON_A_BRANCH = "ref: refs/heads/"
_IN_A_REFTABLE = "ref: refs/heads/.invalid"  # Only git can read where such a repository keeps its HEAD.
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
_MOST_CONFIG_FILES = 20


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
    if head == _IN_A_REFTABLE:
        from senses.vault import git

        head = "ref: " + git.execute(root, ["symbolic-ref", "--quiet", "HEAD"]).stdout.decode(errors="replace").strip()
    return head.removeprefix(_ON_A_BRANCH) if head.startswith(_ON_A_BRANCH) else ""


def index_stamp(root: str) -> tuple[int, ...]:
    """It changes whenever anything is staged, committed or checked out. Empty where git tracks nothing."""
    try:
        stat = os.stat(os.path.join(_git_dir(root), "index"))
    except OSError:
        return ()
    return stat.st_ino, stat.st_size, stat.st_mtime_ns


def reflogs(root: str) -> tuple[str, str]:
    """The files that log the moves of HEAD, and the stashes. A reftable has neither."""
    return os.path.join(_git_dir(root), "logs/HEAD"), os.path.join(_common_dir(root), "logs/refs/stash")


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
    return bool(way_back) and os.path.realpath(os.path.join(git_dir, way_back)) == os.path.join(root, ".git")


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


def remote_urls(root: str) -> dict[str, str]:
    """The URL of each remote, by its name, `origin` first."""
    urls: dict[str, str] = {}
    for section, name, key, value in _git_settings(os.path.join(_common_dir(root), "config")):
        if (section, key) == ("remote", "url"):
            urls.setdefault(name.lower(), value)
    return dict(sorted(urls.items(), key=lambda remote: remote[0] != "origin"))


def spelled_out(root: str, url: str) -> str:
    """A shorthand such as `gh:acme/api`, as `insteadOf` expands it. A full address stays, even if it has a mirror."""
    if os.path.isabs(url) or (is_remote(url) and "." in remote_as_written(url).partition("/")[0]):
        return url
    config_home = os.environ.get("XDG_CONFIG_HOME") or "~/.config"
    files = ["/etc/gitconfig", f"{config_home}/git/config", os.environ.get("GIT_CONFIG_GLOBAL") or "~/.gitconfig"]
    files = [*map(os.path.expanduser, files), os.path.join(_common_dir(root), "config")]
    bases = {}
    for file in files:  # The list grows as it is read.
        for section, name, key, value in _git_settings(file):
            if (section, key) == ("url", "insteadof") and url.startswith(value):
                bases[value] = name
            elif section in ("include", "includeif") and key == "path" and len(files) < _MOST_CONFIG_FILES:
                files.append(os.path.join(os.path.dirname(file), os.path.expanduser(value)))
    longest = max(bases, key=len, default="")
    return bases.get(longest, "") + url.removeprefix(longest)


def _git_settings(file: str) -> Iterator[tuple[str, str, str, str]]:
    """(section, its name, key, value)"""
    section = name = ""
    for line in map(str.strip, _text(file).splitlines()):
        if line.startswith("["):
            section, _, name = line[1:].rpartition("]")[0].partition(" ")
        else:
            key, _, value = line.partition("=")
            yield section.lower(), name.strip(' "'), key.strip().lower(), value.strip().strip('"')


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


def other_checkouts(root: str) -> list[str]:
    """The tops of the main checkout and the linked worktrees, less `root`. Empty unless `root` is truly one of them."""
    main = main_checkout(root)
    is_bare = not os.path.exists(f"{main}/.git")
    folder = f"{main}/worktrees" if is_bare else f"{main}/.git/worktrees"
    checkouts = [] if is_bare else [main]
    try:
        for name in sorted(os.listdir(folder)):
            way = os.fsdecode(files.read_bytes(f"{folder}/{name}/gitdir") or b"").strip()
            top = os.path.dirname(os.path.realpath(os.path.join(folder, name, way)))
            if is_linked_worktree(top) and main_checkout(top) == main:
                checkouts.append(top)
    except (OSError, ValueError):
        return []
    return [checkout for checkout in checkouts if checkout != root] if root in checkouts else []
