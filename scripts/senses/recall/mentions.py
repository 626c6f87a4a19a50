"""The files and commands that a prompt names. They are cues before the model has touched them."""

import os
import re
from collections.abc import Iterator
from itertools import islice

from senses.notes.command_words import Run, is_assignment
from senses.notes.routes import paths_in
from senses.recall import shell, shell_files

_END_CHARS = 2000  # Read from each end. What lies between is probably pasted.
_MOST_FILES = 20
_MOST_WORDS = 12  # Of a command in a sentence.
_PATH_ARGUMENT = r"(?i)path|file|dir|folder|uri|^(?:source|destination|target)$"
_DEEPEST_ARGUMENT = 4
_ATTACHED = r"""(?<![A-Za-z0-9])@(?:"([^"\n]+)"|([^\s#、。]+))"""
_CODE = r"(?s)```[^\n]*\n(.*?)```|`([^`\n]+)`"
# A sentence's marks, and any Japanese, end a command that stands in it.
_CLAUSE_END = r"""[,;!?()"\n]|[.:](?:\s|$)|[^\x00-\x7f]+| (?:and|then|but|so|to|for|if|when) """


def files(prompt: str, cwd: str, top: str) -> list[str]:
    """Absolute paths. A file that is yet to be written counts if its folder is named, and exists."""
    text = _both_ends(prompt)
    attached = [quoted or bare.rstrip(".,:;!?)") for quoted, bare in re.findall(_ATTACHED, text)]
    folders = re.findall(r"(?a)(?<![\w./@-])[\w.-]+/[\w./-]*", text) if "/" in text else []
    paths = [path.lstrip("@") for path in paths_in(text)]
    found = []
    for name in list(dict.fromkeys(filter(shell.is_a_name, [*attached, *paths, *folders])))[:_MOST_FILES]:
        for folder in dict.fromkeys([cwd, top]):
            path = shell.join(folder, name.rstrip("."))
            is_new = "/" in name and name in paths and os.path.isdir(os.path.dirname(path))
            found += shell_files.at(path) or ([path] if is_new else [])
    return list(dict.fromkeys(found))


def in_arguments(arguments: dict[str, object], cwd: str) -> list[str]:
    """The files that another server's tool was given, by absolute path."""
    found = []
    for name in islice(_paths_in_value(arguments, "", 0), _MOST_FILES):
        found += shell_files.at(shell.join(cwd, name.removeprefix("file://")))
    return found


def _paths_in_value(value: object, key: str, depth: int) -> Iterator[str]:
    if isinstance(value, str) and shell.is_a_name(value) and re.search(_PATH_ARGUMENT, key):
        yield value
    elif isinstance(value, dict | list) and depth < _DEEPEST_ARGUMENT:
        for name, item in value.items() if isinstance(value, dict) else ((key, item) for item in value):
            yield from _paths_in_value(item, name, depth + 1)


def commands(prompt: str, cwd: str) -> list[Run]:
    """What stands in backticks is read as a shell line. In a sentence, a command may start at any word."""
    text = _both_ends(prompt)
    found = []
    for block, span in re.findall(_CODE, text) if "`" in text else ():
        line = (block or span).removeprefix("$ ").replace("\n$ ", "\n")
        found += [run for runs in shell.runs(shell.parse(line), cwd) for run in runs]
    for clause in re.split(_CLAUSE_END, re.sub(_CODE, "\n", text) if "`" in text else text):
        words = [word for word in (each.strip("'") for each in clause.split()) if word]
        variables = tuple(filter(is_assignment, words))
        for place in range(len(words)):
            found.append(Run(words[place : place + _MOST_WORDS], variables, cwd, is_prose=True))
    return found


def _both_ends(prompt: str) -> str:
    return f"{prompt[:_END_CHARS]}\n{prompt[-_END_CHARS:]}" if len(prompt) > 2 * _END_CHARS else prompt
