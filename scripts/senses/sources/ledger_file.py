"""Reading and checking `ledger.yaml`. Whatever is in doubt is an error, since a misread line could expose a file."""

import difflib
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import yaml

from senses import bundle
from senses.errors import SensesError
from senses.notes import yaml12
from senses.notes.names import fold
from senses.notes.text import UTF8, Encoding, decode
from senses.sources.ledger import Folder
from senses.store import config, files, patterns, places
from senses.store.patterns import Rules

FORMAT = 1
DEFAULT_CATEGORY = "general"
_EXTENSIONS = ("md", "markdown", "mdx", "txt")
_KEYS = ("version", "folders", "exclude", "extensions", "never_read")
_FOLDER_KEYS = ("path", "category", "include", "exclude")

Node = Any  # A PyYAML node, which knows its line.


def read() -> tuple[str, Encoding]:
    """The ledger's text, or the starter's if there is none yet."""
    try:
        data = files.read_bytes(places.ledger_file())
        return decode(data) if data else (bundle.text("ledger.yaml"), UTF8)
    except (OSError, SensesError) as error:
        raise SensesError(f"{places.ledger_file()} cannot be read: {error}") from error


def parse(text: str) -> dict[str, Any]:
    """The ledger as plain data, with its patterns compiled."""
    keys = top_keys(text)
    if "version" in keys:
        with _at(keys["version"]):
            if config.like(0.0, _word(keys["version"])) > FORMAT:
                raise SensesError("written by a newer senses; upgrade it")
    never_read = {"private", *(fold(_word(node)) for node in items(keys.get("never_read")))}
    exclude = _rules(keys.get("exclude"))
    extensions = [_word(node).lower().lstrip("*.") for node in items(keys.get("extensions"))]
    return {
        "folders": [_folder(node, exclude, never_read) for node in items(keys.get("folders"))],
        "extensions": ["." + name for name in (extensions if "extensions" in keys else _EXTENSIONS)],
    }


def top_keys(text: str) -> dict[str, Node]:
    try:
        yaml12.load(text)  # For its limits and its wording; the nodes below are for their lines.
    except yaml12.YamlError as error:
        raise _invalid(error.line, error.problem) from error
    try:
        top = yaml.compose(text, yaml.SafeLoader)
    except yaml.MarkedYAMLError as error:
        raise _invalid(error.problem_mark.line + 1 if error.problem_mark else 1, str(error.problem)) from error
    return {} if _is_empty(top) else _keys(top, _KEYS)


def items(node: Node) -> list[Node]:
    """The items of a list, where one item may stand for the list."""
    listed = node.value if isinstance(node, yaml.SequenceNode) else [node]
    return [item for item in listed if not _is_empty(item)]


def _folder(node: Node, exclude: Rules, never_read: set[str]) -> Folder:
    keys = {"path": node} if isinstance(node, yaml.ScalarNode) else _keys(node, _FOLDER_KEYS)
    with _at(keys.get("path", node)):
        path = "" if _is_empty(keys.get("path")) else _word(keys["path"])
        if not os.path.isabs(os.path.expanduser(path)) or "\0" in path:
            raise SensesError("each folder needs a `path` that starts with / or ~/")
    category = DEFAULT_CATEGORY if _is_empty(keys.get("category")) else _word(keys["category"])
    include = _rules(keys.get("include"))
    if "include" in keys and not include:
        raise _invalid(keys["include"].start_mark.line + 1, "`include` lists nothing; add a pattern or remove the key")
    return Folder(path, category, fold(category) in never_read, include, [*exclude, *_rules(keys.get("exclude"))])


def _keys(node: Node, known: Sequence[str]) -> dict[str, Node]:
    if not isinstance(node, yaml.MappingNode):
        raise _invalid(node.start_mark.line + 1, f"expected keys such as `{known[1]}: ...`")
    found = {}
    for key, value in node.value:
        name = _word(key).lower().replace("-", "_")
        with _at(key):
            if name in found:
                raise SensesError(f"`{name}` is set twice")
            if name not in known:
                choices = difflib.get_close_matches(name, known, n=1) or known
                raise SensesError(f"`{name}` is not a key here; did you mean {', '.join(choices)}?")
        found[name] = value
    return found


def _rules(node: Node) -> Rules:
    rules: list[Sequence[Any]] = []
    for item in items(node):
        pattern = _word(item)
        with _at(item):
            # Each of these is a valid pattern that matches nothing, so the file that it meant would be read.
            if pattern.startswith(("~/", "../", os.path.expanduser("~/"))):
                raise SensesError(f"write {pattern!r} relative to the listed folder")
            if item is node and ("," in pattern or "、" in pattern):
                raise SensesError("write several patterns as a list: [one, two]")
            rules += patterns.compile_rules([pattern])
    return rules


def _word(node: Node) -> str:
    if not isinstance(node, yaml.ScalarNode) or node.tag.startswith("!"):
        raise _invalid(node.start_mark.line + 1, "expected text; put it in quotes")
    return str(node.value).strip()


def _is_empty(node: Node) -> bool:
    return node is None or (node.tag.endswith(":null") and node.value != "~")


@contextmanager
def _at(node: Node) -> Iterator[None]:
    try:
        yield
    except _Invalid:
        raise
    except SensesError as error:
        raise _invalid(node.start_mark.line + 1, str(error)) from error


class _Invalid(SensesError):
    """A problem that already names its line."""


def _invalid(line: int, problem: str) -> _Invalid:
    ending = "" if problem.endswith((".", "?")) else "."
    return _Invalid(
        f"{places.ledger_file()}, line {line}: {problem}{ending} Nothing outside the vault is read until it is mended."
    )
