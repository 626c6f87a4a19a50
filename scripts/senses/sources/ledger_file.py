"""Reading and checking `ledger.yaml`. Whatever is in doubt is an error, since a misread line could expose a file."""

import difflib
import os
import re
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from senses import bundle
from senses.errors import SensesError
from senses.notes import yaml12
from senses.notes.names import fold
from senses.notes.text import UTF8, Encoding, decode_surely, line_breaks
from senses.notes.yaml12 import Node
from senses.sources.ledger_folder import Folder
from senses.store import config, files, patterns, places
from senses.store.patterns import Rules

FORMAT = 1
DEFAULT_CATEGORY = "general"
_ALWAYS_PRIVATE = ("private", "非公開", "プライベート")
EXTENSIONS = ("md", "markdown", "mdx", "txt")
_KEYS = ("version", "folders", "exclude", "extensions", "never_read")
_FOLDER_KEYS = ("path", "category", "include", "exclude")
_MISSPELLING_LIKENESS = 0.8  # For difflib, where 1 is the same word.


class _Flaw(SensesError):
    def __init__(self, node: Node, problem: str) -> None:
        super().__init__(problem)
        self.offset = node.start


def read() -> tuple[str, Encoding]:
    """The ledger's text, or the starter's if there is none yet."""
    try:
        data = files.read_bytes(places.ledger_file())
        return decode_surely(data) if data else (bundle.text("ledger.yaml"), UTF8)
    except (OSError, SensesError) as error:
        raise SensesError(f"{places.ledger_file()} cannot be read: {error}") from error


def parse(text: str) -> dict[str, Any]:
    """The ledger as plain data, with its patterns compiled."""
    try:
        keys = top_keys(text)
        never_read = set(_ALWAYS_PRIVATE)
        never_read.update(fold(word).strip() for word, _ in _words(keys.get("never_read")))
        exclude = _rules(keys.get("exclude"))
        extensions = list(EXTENSIONS)
        if "extensions" in keys:
            extensions = [word.lower().lstrip("*.") for word, _ in _words(keys["extensions"])]
        return {
            "folders": [_folder(node, exclude, never_read) for node in items(keys.get("folders"))],
            "extensions": ["." + name for name in extensions],
            "exclude": exclude,
        }
    except yaml12.YamlError as error:
        raise _invalid(error.line, error.problem) from error
    except _Flaw as flaw:
        raise _invalid(line_breaks(text, 0, flaw.offset) + 1, str(flaw)) from flaw


def top_keys(text: str) -> dict[str, Node]:
    top = yaml12.tree(text)
    return {} if top.value is None else _keys(top, _KEYS)


def folder_keys(node: Node) -> dict[str, Node]:
    return {"path": node} if isinstance(node.value, str) else _keys(node, _FOLDER_KEYS)


def items(node: Node | None) -> list[Node]:
    """The items of a list, where one item may stand for the list."""
    if node is None:
        return []
    if node.style == "alias":
        raise _Flaw(node, "write the value out in place of the alias")
    children = node.children if isinstance(node.value, list) else [node]
    return [item for item in children if item.value is not None]


def _check_category(category: str, never_read: Collection[str]) -> None:
    """Refuse a category that looks like a misspelt private one, since its folder would be read."""
    name = fold(category).strip()
    near = difflib.get_close_matches(name, never_read, n=1, cutoff=_MISSPELLING_LIKENESS)
    if not near:
        near = [private for private in never_read if private in name]
    if near and name not in never_read:
        raise SensesError(f"A folder of the category {category!r} would be read; did you mean {near[0]}?")


def _folder(node: Node, exclude: Rules, never_read: set[str]) -> Folder:
    # A key with no value counts as absent, except `include`: ignoring that would read the whole folder.
    keys = {key: value for key, value in folder_keys(node).items() if value.value is not None or key == "include"}
    path = _word(keys["path"]) if "path" in keys else ""
    if "\0" in path or not os.path.isabs(os.path.expanduser(path)):
        raise _Flaw(keys.get("path", node), "each folder needs a `path` that starts with / or ~/")
    if "*" in path and not os.path.exists(os.path.expanduser(path)):
        raise _Flaw(keys["path"], "a `path` is one folder; put patterns under `include` or `exclude`")
    category = _word(keys["category"]).strip() if "category" in keys else DEFAULT_CATEGORY
    with _at(keys.get("category", node)):
        _check_category(category, never_read)
    include = _rules(keys.get("include"))
    if "include" in keys and not include:
        raise _Flaw(keys["include"], "`include` lists nothing; add a pattern or remove the key")
    private = fold(category) in never_read
    if private and not os.path.exists(os.path.expanduser(path)):
        path = path.strip()  # YAML keeps a full-width space that an input method left at the end.
    return Folder(path, category, private, include, [*exclude, *_rules(keys.get("exclude"))])


def _keys(node: Node, known: Sequence[str]) -> dict[str, Node]:
    if not isinstance(node.value, dict) or node.style == "alias":
        raise _Flaw(node, f"expected keys such as `{known[1]}: ...`")
    found = {}
    for key, value in yaml12.entries(node):
        name = key.value.strip().lower().replace("-", "_")
        if name in found:
            raise _Flaw(key, f"`{name}` is set twice")
        if name not in known:
            choices = difflib.get_close_matches(name, known, n=1) or known
            raise _Flaw(key, f"`{name}` is not a key here; did you mean {', '.join(choices)}?")
        with _at(key):
            if name == "version" and config.like(0.0, value.value) > FORMAT:
                raise SensesError("written by a newer senses; upgrade it")
        found[name] = value
    return found


def _rules(node: Node | None) -> Rules:
    rules: list[Sequence[Any]] = []
    for pattern, item in _words(node):
        with _at(item):
            patterns.refuse_unmatchable(pattern, "the listed folder")
            rules += patterns.compile_rules([pattern.strip()])
    return rules


def _words(node: Node | None) -> list[tuple[str, Node]]:
    if node and isinstance(node.value, str) and re.search("[,、，\n]", node.value):
        raise _Flaw(node, "write several values as a list: [one, two]")
    return [(_word(item), item) for item in items(node)]


def _word(node: Node) -> str:
    # An unquoted !pattern is a YAML tag with no text, and 1.10 is a number that has lost its zero.
    if type(node.value) not in (str, int) or node.value == "":
        raise _Flaw(node, "expected text; put it in quotes")
    return str(node.value)


@contextmanager
def _at(node: Node) -> Iterator[None]:
    """Report any error in the block at this node's line."""
    try:
        yield
    except SensesError as error:
        raise _Flaw(node, str(error)) from error


def _invalid(line: int, problem: str) -> SensesError:
    ending = "" if problem.endswith((".", "?")) else "."
    return SensesError(
        f"{places.ledger_file()}, line {line}: {problem}{ending} Nothing outside the vault is read until it is mended."
    )
