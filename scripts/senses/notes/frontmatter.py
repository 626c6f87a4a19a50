"""Find and read a note's frontmatter, and compose a new note.

Hooks import this module, so the YAML libraries are loaded only by the functions that need them.
"""

import re
from collections.abc import Mapping
from typing import Any, NamedTuple

from senses.errors import SensesError

# The patterns are compiled on first use, so that importing costs a hook nothing.
_OPENING = r"\ufeff?---[ \t]*(?:\r\n?|\n)"
# The dashes come before the test for a line's start, because the engine finds a leading literal much faster.
_CLOSING = r"---(?<=[\r\n]---)[ \t]*(?:\r\n?|\n|\Z)"
_BLANKS_AND_COMMENTS = r"(?:[ \t\r\n]++|#[^\r\n]*+)*+"
_KEY = r"""(?x)
    (?: "(?:[^"\\\r\n]|\\.)*+"                 # in double quotes
      | '[^'\r\n]*+'                           # in single quotes
      | [^\r\n:]++ (?: :(?!\s) [^\r\n:]*+ )*+  # plain, where a colon with no space after it is part of the key
    )
    [ \t]* :(?!\S)
"""
# A word and a colon at the start of any line, unless they begin a URL.
_KEY_ON_ANY_LINE = r"(?<![^\r\n])[\w-]++:(?!//)"
# A mapping in braces, a list, an explicit key, and Templater's code.
_OTHER_YAML_STARTS = ("{", "- ", "? ", "<%")


class Parsed(NamedTuple):
    meta: dict[str, Any]
    head: str
    body: str
    problem: str | None = None
    problem_line: int = 0


class Block(NamedTuple):
    """The YAML lies from `start` to `end`, and the body begins at `body_start`."""

    start: int
    end: int
    body_start: int


def find_block(text: str) -> Block | None:
    """Where the frontmatter is, valid or not. Prose between two leading `---` rules is not frontmatter."""
    opening = re.match(_OPENING, text)
    if not opening:
        return None
    closing = re.compile(_CLOSING).search(text, opening.end())
    if not closing or not _is_meant_as_yaml(text[opening.end() : closing.start()]):
        return None
    return Block(opening.end(), closing.start(), closing.end())


def body_start(text: str) -> int:
    block = find_block(text)
    return block.body_start if block else 0


def split(text: str) -> tuple[str, str]:
    """The head (the frontmatter with both its `---` lines, or "") and the body. No YAML is parsed."""
    start = body_start(text)
    return text[:start], text[start:]


def parse(text: str) -> Parsed:
    """Split a note and read its keys. Frontmatter that cannot be read gives no keys and a problem, never an error."""
    block = find_block(text)
    if not block:
        if _is_left_open(text):
            return Parsed({}, "", text, "the frontmatter has no closing --- line", 1)
        return Parsed({}, "", text)

    from senses.notes import yaml12

    head, body = text[: block.body_start], text[block.body_start :]
    try:
        meta = yaml12.load(text[block.start : block.end])
    except yaml12.YamlError as error:
        return Parsed({}, head, body, f"the frontmatter is not valid YAML: {error.problem}", error.line + 1)
    if meta is not None and not isinstance(meta, dict):
        return Parsed({}, head, body, "the frontmatter is not made of `key: value` lines", 2)
    return Parsed(meta or {}, head, body)


def compose(meta: Mapping[str, Any], body: str) -> str:
    """A new note whose body is exactly `body`. Keys keep their order, and those set to None are left out."""
    kept = {key: value for key, value in meta.items() if value is not None}
    text = _composed_head(kept) + body
    if problem := parse(text).problem:
        raise SensesError(f"The note cannot be written, because {problem}. Shorten or simplify its properties.")
    return text


def _composed_head(meta: Mapping[str, Any]) -> str:
    if not meta:
        return "---\n---\n"  # YAML would write `{}`, to which no key can be added later.

    import frontmatter

    from senses.notes.yaml_writer import Dumper

    # The post gets no body, because python-frontmatter would strip it, and turn leading indented code into prose.
    post = frontmatter.Post("")
    # Passed as arguments, keys named `content` or `handler` would collide with Post's own.
    post.metadata.update(meta)
    # It strips the YAML as well. Document markers shield a full-width space at either end, and are then dropped.
    head: str = frontmatter.dumps(post, Dumper=Dumper, explicit_start=True, explicit_end=True)
    return head.removeprefix("---\n").removesuffix("...\n---") + "---\n"


def _is_left_open(text: str) -> bool:
    """Whether a note that has no frontmatter starts as if it had."""
    opening = re.match(_OPENING, text)
    return opening is not None and _starts_with_key(text[opening.end() :])


def _first_content(source: str) -> int:
    skipped = re.match(_BLANKS_AND_COMMENTS, source)
    return skipped.end() if skipped else 0


def _starts_with_key(source: str) -> bool:
    return re.compile(_KEY).match(source, _first_content(source)) is not None


def _is_meant_as_yaml(source: str) -> bool:
    if not source.strip() or _starts_with_key(source):
        return True
    if source[0] in "\r\n":  # A rule is followed by a blank line, and frontmatter seldom is.
        return False
    content = source[_first_content(source) :]
    if not content or content.startswith(_OTHER_YAML_STARTS):
        return True
    return re.search(_KEY_ON_ANY_LINE, content) is not None
