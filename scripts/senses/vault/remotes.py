"""One spelling for all the addresses of a remote repository. No ssh is started: its `Host` lines are read instead."""

import os
from collections.abc import Iterator

from senses.vault import git_files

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


def is_remote(url: str) -> bool:
    """Whether the address is of another machine, rather than a folder on this one."""
    return ":" in url.removeprefix("file://").partition("/")[0]


def as_written(url: str) -> str:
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


def normalise(url: str) -> str:
    """`host/path` as the repository's HTTPS address has them."""
    host, _, path = as_written(url).partition("/")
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
    waiting = [(_settings(os.path.expanduser("~/.ssh/config")), True)]
    files_left = _MOST_SSH_FILES
    while waiting:
        settings, applies = waiting.pop()
        for key, values in settings:
            if key in ("host", "match"):
                applies = key == "host" and _matches(alias, values)
            elif applies and key == "hostname":
                return values[0].lower().replace("%h", alias)
            elif applies and key == "include":
                included = _included(values)[:files_left]
                files_left -= len(included)
                waiting.append((settings, applies))
                waiting += [(_settings(file), True) for file in reversed(included)]
                break
    return ""


def _settings(file: str) -> Iterator[tuple[str, list[str]]]:
    for line in git_files.text(file).splitlines():
        words = [word.strip('"') for word in line.replace("=", " ", 1).split()]
        if len(words) > 1:
            yield words[0].lower(), words[1:]


def _matches(alias: str, patterns: list[str]) -> bool:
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
