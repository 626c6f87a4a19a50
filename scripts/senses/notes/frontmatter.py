"""Find and read a note's frontmatter, and compose a new note."""

import re
from collections.abc import Mapping
from typing import Any, NamedTuple

from senses.errors import SensesError
from senses.notes import yaml12
from senses.notes.yaml_writer import block_lines

_OPENING = re.compile(r"\ufeff?---[ \t]*(?:\r\n?|\n)")
_CLOSING = re.compile(r"---(?<=[\r\n]---)[ \t]*(?:\r\n?|\n|\Z)")
_FIRST_CONTENT = re.compile(r"(?:\s++|#[^\r\n]*+)*+")
_KEY = re.compile(r"""(?:"(?:[^"\\\r\n]|\\.)*+"|'[^'\r\n]*+'|[^\r\n:]++(?::(?!\s)[^\r\n:]*+)*+)[ \t]*:(?!\S)""")
_KEY_ON_ANY_LINE = re.compile(r"(?<![^\r\n])[\w-]++:(?!//)")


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
    """Where the frontmatter is, valid or not. Prose between two leading rules is none."""
    opening = _OPENING.match(text)
    closing = opening and _CLOSING.search(text, opening.end())
    if not opening or not closing or not _is_meant_as_yaml(text[opening.end() : closing.start()]):
        return None
    return Block(opening.end(), closing.start(), closing.end())


def body_start(text: str) -> int:
    block = find_block(text)
    return block.body_start if block else 0


def parse(text: str) -> Parsed:
    """Split a note. Frontmatter that cannot be read gives no keys and a problem, never an error."""
    block = find_block(text)
    if block is None:
        opening = _OPENING.match(text)
        if opening and _starts_with_key(text[opening.end() :]):
            return Parsed({}, "", text, "the frontmatter has no closing --- line", 1)
        return Parsed({}, "", text)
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
    # Only writers pay for loading these.
    import frontmatter
    from frontmatter.default_handlers import YAMLHandler

    class Handler(YAMLHandler):
        def format(self, post: frontmatter.Post, **kwargs: object) -> str:
            # The stock format strips the body, which turns leading indented code into prose.
            return "\n".join(["---", *block_lines(post.metadata), "---", post.content])

    post = frontmatter.Post(body)
    # Passed as arguments, keys named `content` or `handler` would collide with Post's own.
    post.metadata.update({key: value for key, value in meta.items() if value is not None})
    text: str = frontmatter.dumps(post, Handler())
    if problem := parse(text).problem:
        raise SensesError(f"The note cannot be written, because {problem}. Shorten or simplify its properties.")
    return text


def _first_content(source: str) -> int:
    skipped = _FIRST_CONTENT.match(source)
    return skipped.end() if skipped else 0


def _starts_with_key(source: str) -> bool:
    return _KEY.match(source, _first_content(source)) is not None


def _is_meant_as_yaml(source: str) -> bool:
    if not source.strip() or _starts_with_key(source):
        return True
    if source[0] in "\r\n":  # A rule is followed by a blank line, and frontmatter seldom is.
        return False
    content = source[_first_content(source) :]
    return not content or content.startswith(("{", "- ", "? ", "<%")) or _KEY_ON_ANY_LINE.search(content) is not None
