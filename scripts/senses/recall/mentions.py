"""The files and commands that a prompt names, and the files given to another server's tool.

Every prompt comes here, so the shell parser is loaded only for one that needs it.
"""

import os
import re
import unicodedata
from collections.abc import Iterator
from itertools import islice
from typing import TYPE_CHECKING

from senses.notes.routes import paths_in

if TYPE_CHECKING:
    from senses.notes.command_words import Run

READ_CHARS = 4000  # Of a prompt, half from each end. What lies between is probably pasted.
_MOST_FILES = 20
_MOST_WORDS = 12  # Of a command in a sentence.
_PATH_ARGUMENT = r"(?i)path|file|dir|folder|uri|^(?:source|destination|target)$"
_DEEPEST_ARGUMENT = 4
_ATTACHED = r"""(?<![A-Za-z0-9])@(?:"([^"\n]+)"|([^\s#]+))"""
_WITH_A_SLASH = r"(?<![A-Za-z0-9_./-])[A-Za-z0-9_.~-]*/[\w./\[\]-]+|(?<![\w./-])[\w.-]+/"
_QUOTED_WITH_A_SLASH = r"""[`"'「]([^\s`"'「」/][^\n`"'「」/]*/[^\n`"'「」]+)(?=[`"'」])"""  # It may have spaces.
_CODE = r"(?s)```[^\n]*\n(.*?)```|`([^`\n]+)`"
_JOINING_WORDS = frozenset({"and", "then", "but", "so", "to", "for", "if", "when"})
_RUN_VERBS = ("run", "Run", "execute", "Execute")


def names(text: str) -> list[str]:
    """What may be the path of a file or a folder."""
    found = [quoted or bare for quoted, bare in re.findall(_ATTACHED, text)] if "@" in text else []
    if "/" in text:
        found += re.findall(_WITH_A_SLASH, text) + re.findall(_QUOTED_WITH_A_SLASH, text)
    if any(part[:1].isascii() and part[:1].isalpha() for part in text.split(".")[1:]):
        found += [path.lstrip("@") for path in paths_in(text)]
    found += [_without_japanese_after(name) for name in found if not name.isascii()]
    return list(dict.fromkeys(filter(None, (name.rstrip(".,:;!?)") for name in found))))[:_MOST_FILES]


def _without_japanese_after(name: str) -> str:
    """No space follows the path in `請求/税.pyを直して`."""
    path = re.match(r"(?a).*?\.\w+|[\w./-]+", name)
    return path[0] if path else ""


def files(name: str, folders: list[str]) -> list[str]:
    """What a name means in the first folder that has it. A new file counts if its folder exists."""
    from senses.recall import shell, shell_files

    paths = [shell.join(folder, name) for folder in folders if shell.is_a_name(name)]
    for path in paths:
        if os.path.exists(path):
            return shell_files.at(path)
    is_a_new_file = "/" in name and "." in os.path.basename(name)
    return [path for path in paths if is_a_new_file and os.path.isdir(os.path.dirname(path))][:1]


def in_arguments(arguments: dict[str, object], cwd: str) -> list[str]:
    """The files that another server's tool was given, by absolute path."""
    given = islice(_paths_in_value(arguments, "", 0), _MOST_FILES)
    return [file for name in given for file in files(name.removeprefix("file://"), [cwd])]


def _paths_in_value(value: object, key: str, depth: int) -> Iterator[str]:
    if isinstance(value, str) and re.search(_PATH_ARGUMENT, key):
        yield value
    elif isinstance(value, dict | list) and depth < _DEEPEST_ARGUMENT:
        for name, item in value.items() if isinstance(value, dict) else ((key, item) for item in value):
            yield from _paths_in_value(item, name, depth + 1)


def commands(text: str, cwd: str) -> list["Run"]:
    """What stands in backticks is read as a shell line. In a sentence, a command may start at any word."""
    from senses.notes.command_words import Run, is_assignment

    found = []
    if "`" in text:
        from senses.recall import shell

        for block, span in re.findall(_CODE, text):
            line = (block or span).removeprefix("$ ").replace("\n$ ", "\n")
            found += shell.every_run(shell.parse(line), cwd)
        text = re.sub(_CODE, "\n", text)
    for words in _clauses(text):
        variables = tuple(filter(is_assignment, words))
        for place, word in enumerate(words):
            # `find` by itself is only a word, unless the sentence says to run it.
            is_to_be_run = (place and words[place - 1] in _RUN_VERBS) or f"{word}を実行" in text
            found.append(Run(words[place : place + _MOST_WORDS], variables, cwd, is_prose=not is_to_be_run))
    return found


def _clauses(text: str) -> Iterator[list[str]]:
    """A sentence's marks, and any Japanese, end a command that stands in it."""
    text = unicodedata.normalize("NFKC", text).encode("ascii", "replace").decode()
    for mark in (*',;!?()"', ". ", ": "):
        text = f"{text} ".replace(mark, "\n")
    for line in text.splitlines():
        words: list[str] = []
        for word in line.split():
            if word in _JOINING_WORDS:
                yield words
                words = []
            elif word.strip("'"):
                words.append(word.strip("'").removesuffix(".") or word)
        yield words
