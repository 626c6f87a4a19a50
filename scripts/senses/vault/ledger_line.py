"""Wording the `senses ledger add` line that lets in parts of a repository. Only the person may run it."""

import os
import re
import shlex
from collections.abc import Sequence

from senses.vault import git_files, ledger, places, projects
from senses.vault.ledger import Ledger


def for_parts(current: Ledger, root: str, parts: Sequence[str], *, but: Sequence[str] = (), from_now: bool) -> str:
    """`parts` are files, and folders with a closing slash, from the top of the repository. `but` are files in them."""
    # A new entry inside a listed folder would override that folder's patterns, so the listed one is amended.
    listed = ledger.folder_for(current, root)
    folder = listed.path if listed else root
    way = root[len(folder.rstrip("/")) :] + "/"
    paths = [way + part for part in parts]
    hidden = [path for path in paths if hidden_start(path)]
    if listed and not listed.include:
        includes = []
        excludes = _opening_only(hidden)
    else:
        includes = [_literal(path) for path in paths]
        # An `include` alone does not reach into a dot-folder.
        excludes = ["!" + _literal(start) for start in dict.fromkeys(map(hidden_start, hidden))]
    excludes += [_literal(way + file) for file in but]
    words = []
    for option, patterns in (("--include", includes), ("--exclude", excludes)):
        for pattern in patterns:
            words += [option, pattern]
    if from_now:
        words.append("--from-now")
    return f"senses ledger add {_for_a_shell(folder)} {shlex.join(words)}".rstrip()


def for_bundle(root: str) -> str:
    """An approval of the main checkout holds in every worktree, and outlives them."""
    main = git_files.main_checkout(root)
    if os.path.isfile(f"{main}/{projects.BUNDLE}/index.md"):
        root = main
    return for_parts(ledger.load(), root, [f"{projects.BUNDLE}/"], from_now=False)


def hidden_start(path: str) -> str:
    """The path up to the end of its first dot-folder or dot-file. Empty if it has none."""
    found = re.search(r"(?:^|/)\.[^/]*/?", path)
    return path[: found.end()] if found else ""


def _opening_only(hidden: Sequence[str]) -> list[str]:
    """Where no `include` narrows a folder: open each folder on the way to these paths, and shut all else in it."""
    on_the_way: set[str] = set()
    for path in hidden:
        folders = [path[: slash.end()] for slash in re.finditer("/", path.rstrip("/"))]
        on_the_way.update(filter(hidden_start, folders))
    patterns = []
    for folder in sorted(on_the_way):
        patterns += [f"!{_literal(folder)}", f"{_literal(folder)}*"]
    return patterns + [f"!{_literal(path)}" for path in hidden]


def _literal(path: str) -> str:
    """A pattern for this path. The ledger takes a backslash in a name for a Windows slip, so `?` stands for one."""
    pieces = [re.sub(r"[*?\[\]]", r"\\\g<0>", piece) for piece in path.split("\\")]
    return "?".join(pieces)


def _for_a_shell(folder: str) -> str:
    short = places.shortened(folder)
    if short.startswith("~/"):
        return "~/" + shlex.quote(short.removeprefix("~/"))  # A quoted ~ would not be expanded.
    return shlex.quote(folder)
