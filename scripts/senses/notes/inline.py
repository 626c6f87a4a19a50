"""Put any text into Markdown, escaped or fenced, so that nothing in it is read as syntax.

Hooks import this module, so it must stay quick to load.
"""

import re

ENTITY_START = r"&(?=#?[A-Za-z0-9]{1,32};)"

_SYNTAX = (
    r"[\\\[\]`*<>$|~^]"  # These are always syntax.
    r"|(?<![^\W_])_|_(?![^\W_])"  # An underscore at either end of a word is emphasis.
    r"|(?<!\S)#"  # Obsidian's #tag,
    r"|%(?=%)|=(?==)"  # its %%comment%% and its ==highlight==.
    rf"|{ENTITY_START}"
)
# What a backslash cannot protect: control characters, line separators, and a space at either end.
_UNWRITABLE = "[\x00-\x1f\x7f-\x9f\u2028\u2029]|\\A\\s|\\s\\Z"
_ESCAPED = (
    r"\\(?P<punctuation>[!-/:-@\[-`{-~])"
    r"|&#(?P<code>[0-9]{1,4}|12288);"  # Every number that `escape` writes. 12288 is the full-width space.
    r"|&#?[A-Za-z0-9]{1,32};"
)


def escape(text: str) -> str:
    """Text that Markdown shows as it is, on one line. `unescape` gives back exactly what went in."""
    with_backslashes = re.sub(_SYNTAX, r"\\\g<0>", text)
    return re.sub(_UNWRITABLE, lambda found: f"&#{ord(found[0])};", with_backslashes)


def unescape(written: str) -> str:
    """Undo backslash escapes and character references."""
    if "\\" not in written and "&" not in written:
        return written
    return re.sub(_ESCAPED, _character, written)


def _character(found: re.Match[str]) -> str:
    if found["punctuation"]:
        return found["punctuation"]
    if found["code"]:  # `html.unescape` would drop or swap the control characters.
        return chr(int(found["code"]))
    import html

    return html.unescape(found[0])


def fence_for(text: str) -> str:
    """Three backticks, or more if the text holds a run of as many."""
    longest_run = max(map(len, re.findall("`+", text)), default=0)
    return "`" * max(3, longest_run + 1)


def fenced(text: str) -> str:
    fence = fence_for(text)
    return f"{fence}\n{text}\n{fence}"
