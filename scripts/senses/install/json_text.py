"""Adding a value to JSON text and taking it out again, without touching any other character.

Gemini's settings hold comments. Of the libraries that keep them, jsonc-edit needs Node, and json-five has no edits:
the commas and spaces would still be ours to place.
"""

import json
import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from senses.errors import SensesError

Keys = Sequence[str | int]  # The way to a value: keys of objects, and positions in lists.

_STRING = r'"(?:[^"\\\n]|\\.)*+"'
_STRING_OR_COMMENT = re.compile(_STRING + r"|//[^\r\n]*|/\*[\s\S]*?(?:\*/|\Z)")
_SPACE = re.compile(r"\s*")
_DECODER = json.JSONDecoder()


class _Member(NamedTuple):
    key: str | int
    start: int  # Of its key, if it has one.
    value: int
    end: int


def parse(text: str, *, comments: bool = True) -> dict[str, Any]:
    try:
        document = json.loads(_without_comments(text) if comments else text, object_pairs_hook=_refuse_repeats)
    except json.JSONDecodeError as error:
        hint = "" if comments else "; comments count too"
        raise SensesError(f"line {error.lineno} is not plain JSON ({error.msg}){hint}") from error
    except RecursionError as error:
        raise SensesError("it is nested too deeply") from error
    if not isinstance(document, dict):
        raise SensesError("it should be of the form {...}")
    return document


def append(text: str, container: Keys, key: str | None, value: object) -> str:
    """Put a value last in an object, or with no key, in a list. `remove` undoes exactly this."""
    plain = _without_comments(text)
    opening = _find(plain, container)
    members = _members(plain, opening)
    label = "" if key is None else json.dumps(key, ensure_ascii=False) + ": "
    member = _line_start(text, len(container) + 1) + label + _written(text, value, len(container) + 1)
    if members:
        return _spliced(text, members[-1].end, members[-1].end, "," + member)
    return _spliced(text, opening + 1, opening + 1, member + _line_start(text, len(container)))


def replace(text: str, keys: Keys, value: object) -> str:
    plain = _without_comments(text)
    start = _find(plain, keys)
    _, end = _DECODER.raw_decode(plain, start)
    return _spliced(text, start, end, _written(text, value, len(keys)))


def remove(text: str, keys: Keys) -> str:
    """Take out a value with its key, its comma and the space before it. Comments around it stay."""
    plain = _without_comments(text)
    members = _members(plain, _find(plain, keys[:-1]))
    position = [member.key for member in members].index(keys[-1])
    member = members[position]
    start = len(text[: member.start].rstrip())
    if plain[start - 1] == " ":
        start = member.start  # A comment comes before it, and needs its line ending.
    if position + 1 < len(members):
        comma = plain.index(",", member.end)
        return text[:start] + text[member.end : comma] + text[comma + 1 :]
    if position > 0:
        comma = plain.index(",", members[position - 1].end)
        return text[:comma] + text[comma + 1 : start] + text[member.end :]
    return text[:start] + text[member.end :].removeprefix(_line_start(text, len(keys) - 1))


def _without_comments(text: str) -> str:
    """The text with spaces in place of its comments, so that every position stays the same."""

    def blanked(found: re.Match[str]) -> str:
        return found[0] if found[0].startswith('"') else re.sub(r"[^\n]", " ", found[0])

    return _STRING_OR_COMMENT.sub(blanked, text)


def _refuse_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(dict(pairs)) < len(pairs):
        raise SensesError("a key appears twice, so it is not clear which one counts")
    return dict(pairs)


def _find(plain: str, keys: Keys) -> int:
    position = _after_space(plain, 0)
    for key in keys:
        position = next(member.value for member in _members(plain, position) if member.key == key)
    return position


def _members(plain: str, opening: int) -> list[_Member]:
    """The members of the object or list whose bracket is at `opening`. The text is known to be valid."""
    members: list[_Member] = []
    position = _after_space(plain, opening + 1)
    while plain[position] not in "]}":
        start = position
        key: str | int = len(members)
        if plain[opening] == "{":
            key, position = _DECODER.raw_decode(plain, position)
            position = _after_space(plain, plain.index(":", position) + 1)
        _, end = _DECODER.raw_decode(plain, position)
        members.append(_Member(key, start, position, end))
        position = _after_space(plain, end)
        if plain[position] == ",":
            position = _after_space(plain, position + 1)
    return members


def _after_space(plain: str, position: int) -> int:
    space = _SPACE.match(plain, position)
    return space.end() if space else position


def _written(text: str, value: object, depth: int) -> str:
    return json.dumps(value, indent=_indent(text), ensure_ascii=False).replace("\n", _line_start(text, depth))


def _line_start(text: str, depth: int) -> str:
    newline = "\r\n" if "\r\n" in text else "\n"
    return newline + _indent(text) * depth


def _indent(text: str) -> str:
    """The space before the first key, if that begins a line. What `append` adds never changes the answer."""
    found = re.match(r'\s*\{\s*\n([ \t]+)"', _without_comments(text))
    return found[1] if found else "  "


def _spliced(text: str, start: int, end: int, new: str) -> str:
    return text[:start] + new + text[end:]
