"""Adding and removing folders in the ledger's text, keeping the user's comments and layout."""

import re
from collections.abc import Mapping
from typing import Any

import yaml

from senses.errors import SensesError
from senses.notes.text import encode, match_newlines, unix_newlines
from senses.notes.yaml_writer import inline
from senses.sources import ledger_file
from senses.sources.ledger_file import Node
from senses.store import files, places


def add(entry: Mapping[str, Any]) -> None:
    original = ledger_file.read()[0]
    text = _as_block_list(unix_newlines(original))
    key, items = _folders(text)
    indent = text[: _dash(text, items[0])].rpartition("\n")[2] if items else "  "
    lines = f"\n{indent}  ".join(f"{name}: {inline(value)}" for name, value in entry.items())
    position = _line_end(text, _end(items[-1]) if items else key.start_mark.index)
    _save(f"{text[:position]}{indent}- {lines}\n{text[position:]}", [*_paths(original), places.absolute(entry["path"])])


def remove(folder: str) -> None:
    original = ledger_file.read()[0]
    text = _as_block_list(unix_newlines(original))
    for path, item in reversed(list(zip(_paths(text), _folders(text)[1], strict=True))):
        if path == folder:
            start, end = _line_start(text, _dash(text, item)), _line_end(text, _end(item))
            comments = re.findall(r"(?m)^ *#.*\n", text[start:end])
            text = text[:start] + "".join(comments) + text[end:]
    _save(text, [path for path in _paths(original) if path != folder])


def set_category(folder: str, category: str) -> None:
    text = unix_newlines(ledger_file.read()[0])
    paths = _paths(text)
    for path, item in reversed(list(zip(paths, _folders(text)[1], strict=True))):
        if path == folder:
            pairs = item.value if isinstance(item, yaml.MappingNode) else []
            old = next((value for key, value in pairs if key.value.lower() == "category" and value.value), None)
            if old is None:
                raise _by_hand(f"give the folder on line {item.start_mark.line + 1} its `category`")
            text = text[: old.start_mark.index] + inline(category) + text[old.end_mark.index :]
    _save(text, paths)


def _as_block_list(text: str) -> str:
    """The ledger with its folders as lines that start with a dash, which can be added and removed one by one."""
    text = text if text.endswith("\n") else text + "\n"
    node = ledger_file.top_keys(text).get("folders")
    if node is None:
        return text + "folders:\n"
    start, end = node.start_mark.index, node.end_mark.index
    if isinstance(node, yaml.SequenceNode) and not node.flow_style:
        return text
    if "\n" in text[start:end]:
        raise _by_hand("its `folders` are not a list of lines that start with a dash")
    lines = "".join(f"  - {text[item.start_mark.index : item.end_mark.index]}\n" for item in ledger_file.items(node))
    line_end = _line_end(text, end)
    return text[:start].rstrip(" ") + text[end:line_end] + lines + text[line_end:]


def _folders(text: str) -> tuple[Node, list[Node]]:
    node = ledger_file.top_keys(text)["folders"]
    return node, ledger_file.items(node)


def _paths(text: str) -> list[str]:
    return [places.absolute(folder.path) for folder in ledger_file.parse(text)["folders"]]


def _save(text: str, expected: list[str]) -> None:
    try:
        is_as_meant = _paths(text) == expected
    except SensesError:
        is_as_meant = False
    if not is_as_meant:
        raise _by_hand("it is laid out in a way that senses cannot change safely")
    original, encoding = ledger_file.read()
    files.replace(places.ledger_file(), encode(match_newlines(text, original), encoding))


def _by_hand(why: str) -> SensesError:
    return SensesError(f"Make this change in {places.ledger_file()} with an editor: {why}.")


def _dash(text: str, item: Node) -> int:
    return text.rfind("-", 0, item.start_mark.index)


def _end(node: Node) -> int:
    """Where a node's own text ends. PyYAML counts the comments that follow a block as part of it."""
    if isinstance(node, yaml.ScalarNode) or node.flow_style:
        return int(node.end_mark.index)
    last = node.value[-1]
    return _end(last[1] if isinstance(node, yaml.MappingNode) else last)


def _line_start(text: str, offset: int) -> int:
    return text.rfind("\n", 0, offset) + 1


def _line_end(text: str, offset: int) -> int:
    return text.index("\n", offset - 1) + 1
