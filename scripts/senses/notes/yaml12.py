"""Read YAML 1.2 into JSON-safe values, within limits, remembering where each value is written.

Nodes are built here from the parser's events: PyYAML's own composer recurses in C, and deep nesting kills the process.
py-yaml12 0.2 will not do: it reads `00501` as 501 and `3.10` as 3.1, takes a duplicate key, and gives no positions.
"""

import math
import re
from collections.abc import Callable
from typing import Any, NamedTuple

import yaml

from senses.errors import SensesError
from senses.notes.text import line_breaks, unix_newlines

_MAX_CHARACTERS = 256 * 1024
MAX_DEPTH = 32
_MAX_EXPANDED = 4 * _MAX_CHARACTERS

_Loader = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
# The parser follows YAML 1.1, where NEL, LS and PS end a line, and it does not count a BOM in its offsets.
# Noncharacters stand in for them while it runs.
_MISREAD = "\x85\u2028\u2029\ufeff"
_STAND_INS = "\ufdd0\ufdd1\ufdd2\ufdd3"
# So they do for the signs of a file pattern that was left unquoted, as Cursor writes it and as people type it.
_GLOB_SIGNS = "*!{},[]"
_GLOB_STAND_INS = "\ufdd4\ufdd5\ufdd6\ufdd7\ufdd8\ufdd9\ufdda"
_GLOBS = r"(?im)^(?:covers|globs|paths|applyTo):[^\r\n]*+(?:\r?\n[- ][^\r\n]*+)*+"
_GLOB_SIGN = r"\{[^{}\r\n]*+\}|(?<=/)\[[^\[\]\r\n]*+\]|[*!]"
_EXCEPTION = r"(?<!!)!(?=[^\s!]{0,200}?[/*.])"
_WORDS = {
    **dict.fromkeys(("", "~", "null", "Null", "NULL")),
    **dict.fromkeys(("true", "True", "TRUE"), True),
    **dict.fromkeys(("false", "False", "FALSE"), False),
}
# Unlike the core schema, `01234` stays text: it is a postcode or an id, and as a number it would lose its zero.
_INTEGER = re.compile(r"[-+]?(?:0|[1-9][0-9]{0,99})|0o[0-7]{1,99}|0x[0-9a-fA-F]{1,99}")
# Digits with a point, an exponent or both.
_FLOAT = re.compile(r"[-+]?(?=[0-9]*+[.eE])(?:\.[0-9]++|[0-9]++(?:\.[0-9]*+)?)(?:[eE][-+]?[0-9]++)?")
_CONTROL_CHARACTER = "[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x84\x86-\x9f\ud800-\udfff\ufffe\uffff]"
# Common typing mistakes: how the line starts, and what to tell the person.
_SLIPS = {
    r" *\t": "it is indented with a tab; use spaces",
    r"[ -]*(?:[\w-]+:)?[\xa0\u3000]": "it has a no-break or full-width space; use a plain one",
    r"[ -]*[\w-]+：[^:]*$": "it has a full-width colon; use a plain one, followed by a space",
    r"```": "it has a code fence; remove that line",
}
_TYPED_TAGS = {f"tag:yaml.org,2002:{name}" for name in ("int", "float", "bool", "null")}


class YamlError(SensesError):
    def __init__(self, problem: str, line: int = 1) -> None:
        super().__init__(f"Invalid YAML on line {line}: {problem}.")
        self.problem = problem
        self.line = line


class Node(NamedTuple):
    value: Any
    start: int
    end: int
    style: str  # "" (plain), a quote, "|", ">", "flow", "block" or "alias"
    children: tuple["Node", ...] = ()  # In a mapping, keys and values take turns.
    # Both are measured with aliases expanded, to refuse a small document that expands to a huge one.
    size: int = 1
    height: int = 0


class Spelled:
    """A number that prints as it was typed, so that Python 3.10 does not become 3.1."""

    written: str

    def __repr__(self) -> str:
        return self.written


class _Integer(Spelled, int): ...


class _Float(Spelled, float): ...


def load(source: str) -> Any:
    return tree(source).value


def tree(source: str) -> Node:
    if len(source) > _MAX_CHARACTERS:
        raise YamlError(f"it is longer than {_MAX_CHARACTERS:,} characters")
    if "!" in source:  # An unquoted exception is valid YAML, a tag on nothing, and would be lost with no error.
        source = re.sub(_GLOBS, lambda globs: re.sub(_EXCEPTION, _GLOB_STAND_INS[1], globs[0]), source)
    try:
        return _tree(source)
    except YamlError:
        return _tree(re.sub(_GLOBS, _as_plain_text, source))


def _as_plain_text(globs: re.Match[str]) -> str:
    stand_ins = str.maketrans(_GLOB_SIGNS, _GLOB_STAND_INS)
    return re.sub(_GLOB_SIGN, lambda sign: sign[0].translate(stand_ins), globs[0])


def _tree(source: str) -> Node:
    try:
        return _Composer(source).document()
    except yaml.MarkedYAMLError as error:
        # An unclosed quote or bracket is noticed at the end, but the place to look is where it opened.
        mark = error.problem_mark
        if error.context_mark and (mark is None or mark.index >= len(source)):
            mark = error.context_mark
        line = mark.line + 1 if mark else 1
        raise _typing_slip(source, line) or YamlError(error.problem or "it cannot be parsed", line) from None
    except (yaml.YAMLError, UnicodeError):
        found = re.search(_CONTROL_CHARACTER, source)
        line = line_breaks(source, 0, found.start()) + 1 if found else 1
        raise YamlError("it holds a control character", line) from None


def _typing_slip(source: str, line: int) -> YamlError | None:
    """A typing mistake that explains the parser's error on this line, in plainer words than the parser's.

    The parser often fails one line after the mistake, so the previous line with content is checked too.
    """
    with_content = []
    for number, text in enumerate(unix_newlines(source).split("\n")[:line], 1):
        content = text.strip(" ")
        if content and not content.startswith("#"):
            with_content.append((number, text))
    for number, text in reversed(with_content[-2:]):
        for pattern, problem in _SLIPS.items():
            if re.match(pattern, text):
                return YamlError(problem, number)
    return None


def entries(mapping: Node) -> list[tuple[Node, Node]]:
    """The keys of a mapping with their values; nothing for any other node."""
    if not isinstance(mapping.value, dict):
        return []
    return list(zip(mapping.children[::2], mapping.children[1::2], strict=True))


def _plain_value(written: str) -> Any:
    """What an unquoted scalar means."""
    if written in _WORDS:
        return _WORDS[written]
    if written[0] in "0123456789+-.":
        if _INTEGER.fullmatch(written):
            return _as_written(int(written, 0), _Integer, written)
        if _FLOAT.fullmatch(written) and math.isfinite(float(written)):
            return _as_written(float(written), _Float, written)
    return written


def _as_written(number: Any, kind: "type[_Integer | _Float]", written: str) -> Any:
    if repr(number) == written:
        return number
    spelled = kind(number)
    spelled.written = written
    return spelled


class _Composer:
    """Builds nodes from the parser's events."""

    def __init__(self, source: str) -> None:
        self.source = source
        self.has_stand_ins = any(character in source for character in _MISREAD + _GLOB_STAND_INS)
        if self.has_stand_ins:
            source = source.translate(str.maketrans(_MISREAD, _STAND_INS))
        self.next_event: Callable[[], Any] = _Loader(source).get_event
        self.anchors: dict[str, Node] = {}

    def document(self) -> Node:
        self.next_event()  # The stream starts.
        document_start = self.next_event()
        if isinstance(document_start, yaml.StreamEndEvent):
            return Node(None, 0, 0, "")
        root = self.node(self.next_event(), 0)
        self.next_event()  # The document ends.
        after = self.next_event()
        if not isinstance(after, yaml.StreamEndEvent):
            raise self.error("it holds more than one document", after.start_mark.index)
        return root

    def node(self, event: Any, depth: int, is_key: bool = False) -> Node:
        start, end = event.start_mark.index, event.end_mark.index
        if isinstance(event, yaml.ScalarEvent):
            value = self.scalar(event, is_key)
            node = Node(value, start, end, event.style or "", size=len(event.value) + 1)
        elif is_key:
            raise self.error("a key is not text (a template's {{placeholder}} needs quotes)", start)
        elif isinstance(event, yaml.AliasEvent):
            return self.alias(str(event.anchor), start, end)
        else:
            node = self.collection(event, depth + 1)
        if event.anchor:
            self.anchors[event.anchor] = node
        return node

    def alias(self, name: str, start: int, end: int) -> Node:
        if name not in self.anchors:
            raise self.error(f"the alias *{name} is not defined (text starting with * needs quotes)", start)
        return self.anchors[name]._replace(start=start, end=end, style="alias", children=())

    def scalar(self, event: Any, is_key: bool) -> Any:
        written = event.value
        if self.has_stand_ins:
            written = written.translate(str.maketrans(_STAND_INS + _GLOB_STAND_INS, _MISREAD + _GLOB_SIGNS))
        if is_key:
            return written
        # A tag such as `!!int` decides. Without one, quoted and block values are text.
        is_typed = event.tag in _TYPED_TAGS if event.tag else not event.style
        return _plain_value(written) if is_typed else written

    def collection(self, opening: Any, depth: int) -> Node:
        start = opening.start_mark.index
        if depth > MAX_DEPTH:
            raise self.error(f"it is nested more than {MAX_DEPTH} levels deep", start)
        is_mapping = isinstance(opening, yaml.MappingStartEvent)
        children: list[Node] = []
        size = height = 1
        event = self.next_event()
        while not isinstance(event, yaml.CollectionEndEvent):
            is_key = is_mapping and len(children) % 2 == 0
            child = self.node(event, depth, is_key)
            children.append(child)
            size += child.size
            height = max(height, child.height + 1)
            event = self.next_event()
        if size > _MAX_EXPANDED or height > MAX_DEPTH:
            raise self.error("its aliases expand too far", start)
        value = self.mapping(children) if is_mapping else [child.value for child in children]
        if opening.flow_style and event.end_mark:
            return Node(value, start, event.end_mark.index, "flow", tuple(children), size, height)
        return Node(value, start, children[-1].end, "block", tuple(children), size, height)

    def mapping(self, children: list[Node]) -> dict[str, Any]:
        mapping = {}
        for key, value in zip(children[::2], children[1::2], strict=True):
            if key.value in mapping:
                raise self.error(f"the key {key.value!r} appears twice", key.start)
            mapping[key.value] = value.value
        return mapping

    def error(self, problem: str, offset: int) -> YamlError:
        return YamlError(problem, line_breaks(self.source, 0, offset) + 1)
