"""Write values as YAML that 1.1 and 1.2 readers both read back unchanged, laid out as Obsidian does."""

import math
import re
import sys
from collections.abc import Mapping
from typing import Any

import yaml

from senses.errors import SensesError
from senses.notes.yaml12 import MAX_DEPTH, Spelled

# PyYAML quotes what it would misread itself. Other readers misread these too, and quoting too much does no harm.
_MISREAD = re.compile(
    r"""[yYnN.]
      | \.?[0-9] [0-9a-fA-FoxTtZ_:.+\- ]*  # 1e3, 0o7, .5, 12:30
      | [-+~<=:?] .*                       # a sign, or what starts like syntax, as Templater's <% code %> does
    """,
    re.VERBOSE,
)
# The quote, the backslash, and characters that YAML forbids or that end a line.
_NEEDS_ESCAPE = re.compile('["\\\\\x00-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff\ufdd0-\ufdef\ufeff\ufffe\uffff]')
_ESCAPES = {'"': '\\"', "\\": "\\\\", "\n": "\\n", "\r": "\\r", "\t": "\\t"}


class Day(str):
    """A date as YYYY-MM-DD that is written without quotes, as people and Obsidian write one."""


class Dumper(yaml.SafeDumper):
    """Keeps the order of keys, folds no line, makes no alias, and uses double quotes."""

    def __init__(self, stream: Any, **options: Any) -> None:
        options.update(width=sys.maxsize, allow_unicode=True)
        super().__init__(stream, **options)

    def represent_data(self, data: Any, depth: int = 0) -> yaml.Node:
        if depth > MAX_DEPTH:
            raise SensesError(f"The value is nested more than {MAX_DEPTH} levels deep. Flatten it.")
        if isinstance(data, Mapping):
            pairs = [(self.represent_data(str(key)), self.represent_data(data[key], depth + 1)) for key in data]
            return yaml.MappingNode(self.DEFAULT_MAPPING_TAG, pairs, flow_style=self.default_flow_style)
        if isinstance(data, list | tuple):
            items = [self.represent_data(item, depth + 1) for item in data]
            return yaml.SequenceNode(self.DEFAULT_SEQUENCE_TAG, items, flow_style=self.default_flow_style)
        if isinstance(data, Day | Spelled):
            # With the tag that PyYAML would give this text, it writes the text bare.
            tag = self.resolve(yaml.ScalarNode, str(data), (True, False))  # type: ignore[no-untyped-call]
            return yaml.ScalarNode(tag, str(data))
        if isinstance(data, str):
            is_visible = data.replace("\u3000", "").isprintable()  # Python does not count the full-width space.
            style = '"' if _MISREAD.fullmatch(data) or not is_visible else self.default_style
            return yaml.ScalarNode(self.DEFAULT_SCALAR_TAG, data, style=style)
        if data is None or isinstance(data, int) or (isinstance(data, float) and math.isfinite(data)):
            return super().represent_data(data)
        raise SensesError(
            f"{data!r} cannot be stored in frontmatter. Give text, a number, true, false, a list or a map."
        )

    def write_double_quoted(self, text: str, split: bool = True) -> None:
        # PyYAML's own would turn emoji and rare kanji into escapes.
        escaped = _NEEDS_ESCAPE.sub(lambda found: _ESCAPES.get(found[0], f"\\u{ord(found[0]):04x}"), text)
        self.write_indicator(f'"{escaped}"', need_whitespace=True)

    write_single_quoted = write_double_quoted

    def check_simple_key(self) -> bool:
        return True  # Otherwise a long key is written on a line of its own, after a question mark.

    def increase_indent(self, flow: bool = False, indentless: bool = False) -> None:
        super().increase_indent(flow, indentless=False)  # Indent a list under its key.


def block_lines(value: Any) -> list[str]:
    """A mapping or list in block style, one item a line. A value that is written inline gives no lines."""
    if not isinstance(value, Mapping | list | tuple) or not value:
        return []
    return yaml.dump(value, Dumper=Dumper).removesuffix("\n").split("\n")


def inline(value: Any) -> str:
    """A value on one line."""
    return yaml.dump(value, Dumper=Dumper, default_flow_style=True).partition("\n")[0]


def in_style(text: str, style: str) -> str:
    """Text with the quotes that its place had before, where they can hold it."""
    if style == "'" and text.isprintable():
        return "'" + text.replace("'", "''") + "'"
    if style:
        return yaml.dump(text, Dumper=Dumper, default_style='"').removesuffix("\n")
    return inline([text])[1:-1]  # The place may be inside brackets, where a comma needs quotes too.
