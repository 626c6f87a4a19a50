"""The files that a shell line names: by their paths, by a folder, or by a glob. Only names are looked at."""

import os
import re
from collections import deque
from collections.abc import Iterator
from itertools import islice, pairwise

from senses.notes.command_words import program_of
from senses.recall import shell
from senses.recall.shell import Command

_MOST_COMMANDS = 400
_MOST_NAMES = 400
_MOST_SEARCHES = 20  # Of folders and globs.
_MOST_FOUND = 100
_MOST_WALKED = 2000
# To name a folder of so few files is to name each. A larger one calls up only the notes on the whole of it.
_FEW_FILES = 30
_NOT_WALKED = frozenset({"node_modules", "__pycache__", "venv"})
# What these name may be gone.
_REMOVERS = frozenset({"rm", "mv", "git"})
# These do nothing with what is in a folder.
_LISTERS = frozenset({"ls", "tree", "du", "mkdir", "echo", "test", "[", "stat"})
# A path inside a longer word, as in `--file=a.py`, `a.py::test`, `HEAD:a.py` or a script's `open("a.py")`.
_NOT_IN_A_PATH = r"""[\s=:,;'"`()<>{}|]+"""


def named(commands: list[Command], start: str) -> list[str]:
    """Absolute paths, judged after the line has run. `start` is the folder that it began in."""
    commands = commands[:_MOST_COMMANDS]
    found: dict[str, None] = {}
    room, searches = _MOST_NAMES, _MOST_SEARCHES
    for command, folder in zip(commands, shell.folders(commands, start), strict=True):
        if shell.cd_target(command) is not None:
            continue
        program = program_of(command.words[0]) if command.words else ""
        names = _names(command)[:room]
        room -= len(names)
        for name in names:
            # The second folder is for a `cd` that failed.
            for path in dict.fromkeys([shell.join(folder, name), shell.join(start, name)]):
                if os.path.isfile(path):
                    files = [path]
                elif searches and (_is_a_glob(name) or os.path.isdir(path)):
                    searches -= 1
                    files = _in_folder(path, command) if os.path.isdir(path) else _globbed(path)
                else:
                    files = [path] if program in _REMOVERS and _may_have_been_a_file(path) else []
                if files:
                    found.update(dict.fromkeys(files))
                    break
    return list(found)


def at(path: str) -> list[str]:
    """A file, or what stands for a folder. The top of a repository stands for nothing: all work names it."""
    if not os.path.isdir(path):
        return [path] if os.path.isfile(path) else []
    if os.path.exists(os.path.join(path, ".git")):
        return []
    files = list(islice(_walk(path), _FEW_FILES + 1))
    return files if 0 < len(files) <= _FEW_FILES else [path]


def _in_folder(folder: str, command: Command) -> list[str]:
    words = command.words or [""]
    program = program_of(words[0])
    if program == "find":
        if not command.is_piped and not any(word.startswith(("-exec", "-delete")) for word in words):
            return []
        globs = [glob for option, glob in pairwise(words) if option == "-name"]
        if globs and "-not" not in words and "!" not in words and "-prune" not in words:
            return [file for glob in globs[:3] for file in _globbed(os.path.join(folder, "**", glob))]
    return [] if program in _LISTERS else at(folder)


def _names(command: Command) -> list[str]:
    """Each argument, and each piece of one that looks like a path. The program counts if it is given by its path."""
    words = command.words if "/" in "".join(command.words[:1]) else command.words[1:]
    names: list[str] = []
    for word in (*words, *command.operands):
        pieces = re.split(_NOT_IN_A_PATH, word)
        names += islice(_without_braces(word), _MOST_FOUND) if shell.is_a_name(word) else ()
        if "{" not in word or " " in word:
            names += [piece for piece in pieces if ("/" in piece or "." in piece) and piece.strip("./*")]
    return list(dict.fromkeys(filter(shell.is_a_name, names)))


def _without_braces(word: str) -> Iterator[str]:
    """`a/{b,c}.py` as the shell expands it."""
    braces = re.search(r"\{([^{},]*,[^{}]*)\}", word) if "{" in word else None
    if not braces:
        yield word
        return
    for choice in braces[1].split(","):
        yield from _without_braces(word[: braces.start()] + choice + word[braces.end() :])


def _is_a_glob(name: str) -> bool:
    return " " not in os.path.basename(name) and any(mark in name for mark in "*?[")


def _may_have_been_a_file(path: str) -> bool:
    folder, name = os.path.split(path)
    return "." in name and " " not in name and os.path.isdir(folder)


def _globbed(pattern: str) -> list[str]:
    """The standard `glob` cannot be told when to give up."""
    from fnmatch import fnmatchcase

    base = os.path.dirname(pattern)
    while not os.path.isdir(base):
        if not _is_a_glob(os.path.basename(base)):
            return []
        base = os.path.dirname(base)
    rest = os.path.relpath(pattern, base)
    depth = None if "**" in rest else rest.count("/")
    rest = rest.replace("**/", "*")
    files = (file for file in _walk(base, depth) if fnmatchcase(file[len(base) :].lstrip("/"), rest))
    return list(islice(files, _MOST_FOUND))


def _walk(top: str, depth: int | None = None) -> Iterator[str]:
    """The first files under a folder, the shallowest first. Hidden folders and installed packages are skipped."""
    waiting = deque([(top, 0)])
    left = _MOST_WALKED
    while waiting and left:
        folder, level = waiting.popleft()
        try:
            with os.scandir(folder) as listing:
                entries = sorted(islice(listing, left), key=lambda entry: entry.name)
        except OSError:
            continue
        left -= len(entries)
        for entry in entries:
            if not entry.is_dir(follow_symlinks=False):
                yield entry.path
            elif level != depth and not entry.name.startswith(".") and entry.name not in _NOT_WALKED:
                waiting.append((entry.path, level + 1))
