"""Adding and removing folders in the ledger's text, keeping the user's comments and layout."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from senses.errors import SensesError
from senses.notes.text import encode, match_newlines, unix_newlines
from senses.notes.yaml12 import Node
from senses.notes.yaml_writer import inline
from senses.vault import files, ledger_file, places


def add(entry: Mapping[str, Any]) -> None:
    text = _editable_text()
    listed = _listed(text)
    if listed:
        _, last = listed[-1]
        indent = _line_before(text, _dash(text, last))
    else:
        last = ledger_file.top_keys(text)["folders"]
        indent = "  "
    lines = f"\n{indent}  ".join(f"{name}: {inline(value)}" for name, value in entry.items())
    end = _line_end(text, last.end)
    expected = [path for path, _ in listed] + [places.absolute(entry["path"])]
    _save(f"{text[:end]}{indent}- {lines}\n{text[end:]}", expected)


def remove(folder: str) -> None:
    text = _editable_text()
    listed = _listed(text)
    for path, item in reversed(listed):
        if path == folder:
            start = text.rfind("\n", 0, _dash(text, item)) + 1
            end = _line_end(text, item.end)
            comments = re.findall(r"(?m)^ *#.*\n", text[start:end])
            text = text[:start] + "".join(comments) + text[end:]
    _save(text, [path for path, _ in listed if path != folder])


def set_category(folder: str, category: str) -> None:
    text = _editable_text()
    listed = _listed(text)
    for path, item in reversed(listed):
        if path == folder:
            old = ledger_file.folder_keys(item).get("category")
            if old is None or old.value is None:
                raise _by_hand(f"give {places.shortened(folder)} the key `category: {category}`")
            text = text[: old.start] + inline(category) + text[old.end :]
    _save(text, [path for path, _ in listed])


def extend(folder: str, key: str, more: Sequence[str]) -> None:
    """Add patterns to a listed folder's `include` or `exclude`."""
    text = _editable_text()
    listed = _listed(text)
    item = next(item for path, item in listed if path == folder)
    old = ledger_file.folder_keys(item).get(key)
    known = [each.value for each in ledger_file.items(old)]
    new = [pattern for pattern in more if pattern not in known]
    if old and old.style == "block":
        # A list with a dash on each line gets more lines.
        lead = _line_before(text, _dash(text, old.children[-1]))
        end = _line_end(text, old.end)
        text = text[:end] + "".join(f"{lead}- {inline(pattern)}\n" for pattern in new) + text[end:]
    elif old and known and "#" not in text[old.start : old.end]:
        # A list in brackets, or a single value, is written anew, unless that would lose a comment.
        text = text[: old.start] + inline([*known, *new]) + text[old.end :]
    elif old is None and item.style == "block":
        indent = " " * len(_line_before(text, item.start))
        end = _line_end(text, item.end)
        text = f"{text[:end]}{indent}{key}: {inline(new)}\n{text[end:]}"
    else:
        raise _by_hand(f"add {', '.join(new)} to the `{key}` of {places.shortened(folder)}")
    _save(text, [path for path, _ in listed])


def _editable_text() -> str:
    """The ledger with its folders as lines that start with a dash, which can be added and removed one by one."""
    text = unix_newlines(ledger_file.read()[0]).removesuffix("\n") + "\n"
    ledger_file.parse(text)
    node = ledger_file.top_keys(text).get("folders")
    if node is None:
        return text + "folders:\n"
    if isinstance(node.value, list) and node.style == "block":
        return text
    if "\n" in text[node.start : node.end]:
        raise _by_hand("its `folders` are not a list of lines that start with a dash")
    lines = "".join(f"  - {text[item.start : item.end]}\n" for item in ledger_file.items(node))
    end = _line_end(text, node.end)
    return text[: node.start].rstrip(" ") + text[node.end : end] + lines + text[end:]


def _listed(text: str) -> list[tuple[str, Node]]:
    paths = [places.absolute(path) for path, *_ in ledger_file.parse(text)["folders"]]
    return list(zip(paths, ledger_file.items(ledger_file.top_keys(text).get("folders")), strict=True))


def _save(text: str, expected: list[str]) -> None:
    """Write the new text, provided that it is valid and lists exactly the `expected` folders."""
    try:
        is_as_meant = [path for path, _ in _listed(text)] == expected
    except SensesError as error:
        raise SensesError(f"The ledger was not changed, as it would become invalid: {error.__cause__}") from error
    if not is_as_meant:
        raise _by_hand("it is laid out in a way that senses cannot change safely")
    original, encoding = ledger_file.read()
    files.replace(places.ledger_file(), encode(match_newlines(text, original), encoding))


def _by_hand(why: str) -> SensesError:
    return SensesError(f"Make this change in {places.ledger_file()} with an editor: {why}.")


def _dash(text: str, item: Node) -> int:
    return text.rfind("-", 0, item.start)


def _line_before(text: str, offset: int) -> str:
    """What stands before the offset on its line."""
    return text[:offset].rpartition("\n")[2]


def _line_end(text: str, offset: int) -> int:
    return text.index("\n", offset - 1) + 1
