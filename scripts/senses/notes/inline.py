"""Put any text inside a line of Markdown, a link's label or a table's cell, and get it back. Light."""

import re

ENTITY_START = r"&(?=#?[A-Za-z0-9]{1,32};)"

_SYNTAX = rf"[\\\[\]`*<>$|~^]|(?<![^\W_])_|_(?![^\W_])|(?<!\S)#|%(?=%)|=(?==)|{ENTITY_START}"
_UNWRITABLE = "[\x00-\x1f\x7f-\x9f\u2028\u2029]|\\A\\s|\\s\\Z"
_ESCAPED = r"\\([!-/:-@\[-`{-~])|&#([0-9]{1,4}|12288);|&#?[A-Za-z0-9]{1,32};"


def escape(text: str) -> str:
    """Text that Markdown shows as it is, on one line. `unescape` gives back exactly what went in."""
    return re.sub(_UNWRITABLE, lambda found: f"&#{ord(found[0])};", re.sub(_SYNTAX, r"\\\g<0>", text))


def unescape(written: str) -> str:
    """Undo backslash escapes and character references."""
    return re.sub(_ESCAPED, _character, written) if "\\" in written or "&" in written else written


def _character(found: re.Match[str]) -> str:
    if found[1] or found[2]:  # HTML would drop or swap the control characters that `escape` writes as numbers.
        return found[1] or chr(int(found[2]))
    import html

    return html.unescape(found[0])
