"""Change keys in existing frontmatter, and no other byte.

yaml-edit 0.2 could do this, but has no wheel for Python 3.15, where installing senses would then need Rust.
yamltrip 0.6 deletes the comment that follows a list.
"""

import json
import re
from collections.abc import Iterable, Mapping
from typing import Any

from senses.errors import SensesError
from senses.notes import yaml12
from senses.notes.frontmatter import find_block, parse
from senses.notes.text import match_newlines
from senses.notes.yaml12 import Node
from senses.notes.yaml_writer import block_lines, in_style, inline

Edit = tuple[int, int, str]  # start, end, new text

_LINE_END = re.compile(r"\r\n?|\n|\Z")
_BY_HAND = "Edit the frontmatter by hand, then try again."


def set_keys(text: str, values: Mapping[str, Any]) -> str:
    """Set keys, adding a block if there is none. A key written in another case (`Tags`) is the one that is set."""
    if not values:
        return text
    if _has_no_frontmatter(text):
        text = match_newlines("---\n---\n", text) + text
    start, source, root = _editable(text)
    existing = {key.value: (key, value) for key, value in yaml12.entries(root)}
    other_case = {name.casefold(): name for name in existing if name not in values}
    expected = dict(root.value or {})
    edits, added = [], {}
    for wanted, value in values.items():
        name = wanted if wanted in existing else other_case.pop(wanted.casefold(), wanted)
        inline(value)  # Refuses what YAML cannot hold.
        if name not in existing:
            added[name] = value
        elif not _same(expected[name], value):
            key, old = existing[name]
            edits.append(_replacement(source, key, old, value))
        expected[name] = value
    indent = source[_line_start(source, root.start) : root.start] if existing else ""
    new_lines = "".join(f"{indent}{line}\n" for line in block_lines(added))
    edits.append((len(source), len(source), new_lines))
    return _proven(text, start, edits, expected)


def remove_keys(text: str, keys: Iterable[str]) -> str:
    """Remove the lines of these keys, in whatever case they are written. A missing key is no error."""
    if _has_no_frontmatter(text):
        return text
    start, source, root = _editable(text)
    expected = dict(root.value or {})
    names = set(keys)
    # A name that is there in its exact case removes only that key.
    in_any_case = {name.casefold() for name in names - set(expected)}
    edits = []
    for key, value in yaml12.entries(root):
        if key.value in names or key.value.casefold() in in_any_case:
            end = _next_line_start(source, value_end(source, value))
            edits.append((_line_start(source, key.start), end, ""))
            del expected[key.value]
    return _proven(text, start, edits, expected)


def apply_edits(text: str, edits: Iterable[Edit]) -> str:
    """Make edits that do not overlap, all given by their offsets in the original."""
    parts, position = [], 0
    for start, end, new in sorted(edits):
        parts += [text[position:start], new]
        position = end
    return "".join(parts) + text[position:]


def value_end(source: str, value: Node) -> int:
    """Where a value ends, less the blank lines that the parser gives to a `|` or `>` block."""
    return value.start + len(source[value.start : value.end].rstrip(" \t\r\n"))


def _has_no_frontmatter(text: str) -> bool:
    """Not even a block that lacks its closing line."""
    return find_block(text) is None and parse(text).problem is None


def _editable(text: str) -> tuple[int, str, Node]:
    """The offset, source and tree of frontmatter that is safe to edit."""
    parsed, block = parse(text), find_block(text)
    if parsed.problem or block is None:
        raise SensesError(f"Nothing was changed, because {parsed.problem} (line {parsed.problem_line}). {_BY_HAND}")
    source = text[block.start : block.end]
    root = yaml12.tree(source)
    if root.style == "flow":
        raise SensesError("Nothing was changed, because the frontmatter is in {braces}. Write it as one key a line.")
    _refuse_aliases_and_templates(root)
    return block.start, source, root


def _refuse_aliases_and_templates(node: Node) -> None:
    if node.style == "alias":
        raise SensesError(f"Nothing was changed, because the frontmatter uses a YAML alias (*name). {_BY_HAND}")
    if not node.style and isinstance(node.value, str) and node.value.startswith("<%"):
        raise SensesError(f"Nothing was changed, because the frontmatter is a template (<% ... %>). {_BY_HAND}")
    for child in node.children:
        _refuse_aliases_and_templates(child)


def _replacement(source: str, key: Node, old: Node, value: Any) -> Edit:
    """Rewrite what follows a key's colon, keeping the comment on its line and the style of the old value."""
    after_colon = source.find(":", key.end) + 1
    key_line_end = _line_end(source, after_colon)
    old_end = value_end(source, old)
    end = _line_end(source, old_end)
    starts_on_key_line = old.start <= key_line_end
    if not starts_on_key_line:
        comment = source[after_colon:key_line_end]
    elif old.style == "block":
        comment = ""
    else:
        comment = source[old_end:end]

    keeps_brackets = old.style == "flow" and old.children
    lines = [] if keeps_brackets else block_lines(value)
    if lines:
        indent = _item_indent(source, key, old, value)
        return after_colon, end, comment + "".join(f"\n{indent}{line}" for line in lines)

    gap = source[after_colon : old.start] if starts_on_key_line else ""
    keeps_quotes = isinstance(value, str) and old.style in ("'", '"')
    written = in_style(value, old.style) if keeps_quotes else inline(value)
    return after_colon, end, (gap or " ") + written + comment


def _item_indent(source: str, key: Node, old: Node, value: Any) -> str:
    """The old items' indent if a list replaces a list or a map a map, else two spaces more than the key's."""
    is_same_kind = isinstance(old.value, list) == isinstance(value, list | tuple)
    if old.style == "block" and is_same_kind:
        return _indent_at(source, old.children[0].start)
    key_column = key.start - _line_start(source, key.start)
    return " " * (key_column + 2)


def _proven(text: str, offset: int, edits: list[Edit], expected: dict[str, Any]) -> str:
    """Edit the YAML that starts at `offset`, and parse the result to prove that it has just the expected keys."""
    in_text = [(offset + start, offset + end, match_newlines(new, text)) for start, end, new in edits]
    changed = apply_edits(text, in_text)
    after = parse(changed)
    if after.problem or after.body != parse(text).body or not _same(after.meta, expected):
        cause = after.problem or "other parts of the note would read differently"
        raise SensesError(f"Nothing was changed, because after this edit {cause}. {_BY_HAND}")
    return changed


def _same(one: Any, other: Any) -> bool:
    # As JSON, a tuple equals a list, and true differs from 1.
    return json.dumps(one, default=dict) == json.dumps(other, default=dict)


def _line_start(source: str, offset: int) -> int:
    while offset and source[offset - 1] not in "\r\n":
        offset -= 1
    return offset


def _line_end(source: str, offset: int) -> int:
    return next(_LINE_END.finditer(source, offset)).start()


def _next_line_start(source: str, offset: int) -> int:
    return next(_LINE_END.finditer(source, offset)).end()


def _indent_at(source: str, offset: int) -> str:
    line = source[_line_start(source, offset) : offset]
    return line[: len(line) - len(line.lstrip(" "))]
