"""Adding a table to TOML text and taking it out again, without touching any other character.

tomlkit only writes the table. As an editor, 0.15 deletes the comment above the next table along with ours.
"""

import re
import tomllib
from typing import Any

from senses.errors import SensesError
from senses.notes.text import match_newlines

# A table's header, and its lines up to the next header. The comments and blank lines at its end belong to that one.
_TABLE = r"""(?mx)
    ^[ \t]*\[\[?[ \t]*["']?{parent}["']?[ \t]*\.[ \t]*["']?{name}["']?[ \t]*[.\]].*\n?
    (?: (?:[ \t]*(?:\#.*)?\r?\n)*+ [ \t]*[^\s\[\#].*\n? )*
"""


def parse(text: str) -> dict[str, Any]:
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        raise SensesError(f"it is not valid TOML: {error}") from error
    except RecursionError as error:
        raise SensesError("it is nested too deeply") from error


def put(text: str, parent: str, name: str, table: dict[str, Any]) -> str:
    """Write [parent.name] at the end, in place of any such table. `remove` undoes exactly this."""
    import tomlkit  # Every command loads this module, and only `install` needs it.

    written = tomlkit.dumps({parent: {name: table}})
    changed = remove(text, parent, name) + match_newlines("\n" + written, text)
    _check(text, changed, parent, name, table)
    return changed


def remove(text: str, parent: str, name: str) -> str:
    """Take out [parent.name] and the tables below it."""
    if name not in parse(text).get(parent, {}):
        return text
    changed = text
    for found in reversed(list(re.finditer(_TABLE.format(parent=parent, name=name), text))):
        before, after = changed[: found.start()], changed[found.end() :]
        shortened = before.removesuffix("\n").removesuffix("\r")
        joins_two_lines = shortened[-1:] not in ("", "\n") and after[:1] not in ("", "\r", "\n")
        changed = (before if joins_two_lines else shortened) + after
    _check(text, changed, parent, name, None)
    return changed


def _check(old: str, new: str, parent: str, name: str, table: dict[str, Any] | None) -> None:
    """TOML has other ways to write a table, so make sure that the edit did what was meant and no more."""
    problem = SensesError(f"`{parent}` should be written as tables, such as [{parent}.{name}]")
    try:
        after = tomllib.loads(new)
    except tomllib.TOMLDecodeError:
        raise problem from None
    before = parse(old)
    before.setdefault(parent, {}).pop(name, None)
    written = after.setdefault(parent, {}).pop(name, None)
    if written != table or before != after:
        raise problem
