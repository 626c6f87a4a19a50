"""Write values as YAML that 1.1 and 1.2 readers both read back unchanged, and that people can still read.

PyYAML's emitter leaves `1e3` and `0o7` unquoted, folds long lines and escapes emoji.
"""

import math
import re
from collections.abc import Mapping
from typing import Any

from senses.errors import SensesError
from senses.notes.yaml12 import MAX_DEPTH

_KEYWORDS = {"y", "n", "yes", "no", "on", "off", "true", "false", "null"}
_NUMBER_OR_DATE = re.compile(r"[0-9][0-9a-fA-FoxTtZ_:.+\- ]*|\.(?:(?:[0-9_]|\.\.).*|\.|inf|Inf|INF|nan|NaN|NAN)?")
_SYNTAX = re.compile(r"""\A[-+?:,\[\]{}#&*!|>'"%@`<=~ ]|: | #|[: ]\Z""")
_FLOW_SYNTAX = re.compile(r"[,\[\]{}:?]")
_NEEDS_ESCAPE = re.compile('["\\\\\x00-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff\ufdd0-\ufdef\ufeff\ufffe\uffff]')
_ESCAPES = {'"': '\\"', "\\": "\\\\", "\n": "\\n", "\r": "\\r", "\t": "\\t"}


def block_lines(value: Any, depth: int = 0) -> list[str]:
    """A mapping or list in block style, a line an item; nothing for a value that is written inline."""
    _check_depth(depth)
    lines = []
    if isinstance(value, Mapping):
        for key, item in value.items():
            nested = block_lines(item, depth + 1)
            lines.append(f"{inline(str(key))}:" if nested else f"{inline(str(key))}: {inline(item)}")
            lines += [f"  {line}" for line in nested]
    elif isinstance(value, list | tuple):
        for item in value:
            first, *rest = block_lines(item, depth + 1) or [inline(item)]
            lines += [f"- {first}", *(f"  {line}" for line in rest)]
    return lines


def inline(value: Any, depth: int = 0) -> str:
    """A value on one line. A depth above zero means that it stands inside brackets."""
    _check_depth(depth)
    if isinstance(value, str):
        return value if _can_be_plain(value, in_flow=depth > 0) else double_quoted(value)
    if isinstance(value, Mapping):
        pairs = (f"{inline(str(key), 1)}: {inline(item, depth + 1)}" for key, item in value.items())
        return "{" + ", ".join(pairs) + "}"
    if isinstance(value, list | tuple):
        return "[" + ", ".join(inline(item, depth + 1) for item in value) + "]"
    if value is None:
        return "null"
    if isinstance(value, int):
        return str(value).lower() if isinstance(value, bool) else repr(value)
    if isinstance(value, float) and math.isfinite(value):
        # YAML 1.1 needs a point in every float.
        return repr(value) if "." in repr(value) or type(value) is not float else repr(value).replace("e", ".0e")
    raise SensesError(f"{value!r} cannot be stored in frontmatter. Give text, a number, true, false, a list or a map.")


def in_style(text: str, style: str) -> str:
    """Text with the quotes that its place had before, where they can hold it."""
    if style == "'" and text.isprintable():
        return "'" + text.replace("'", "''") + "'"
    return text if not style and _can_be_plain(text, in_flow=True) else double_quoted(text)


def double_quoted(text: str) -> str:
    return '"' + _NEEDS_ESCAPE.sub(lambda found: _ESCAPES.get(found[0], f"\\u{ord(found[0]):04x}"), text) + '"'


def _can_be_plain(text: str, in_flow: bool) -> bool:
    if not text or not text.replace("\u3000", "").isprintable() or text.lower() in _KEYWORDS:
        return False
    return not (_SYNTAX.search(text) or _NUMBER_OR_DATE.fullmatch(text) or (in_flow and _FLOW_SYNTAX.search(text)))


def _check_depth(depth: int) -> None:
    if depth > MAX_DEPTH:
        raise SensesError(f"The value is nested more than {MAX_DEPTH} levels deep. Flatten it.")
