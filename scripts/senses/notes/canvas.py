"""Reading the cards of an Obsidian canvas (JSON Canvas 1.0), and changing them without touching another byte."""

import json
import re
from collections.abc import Iterator
from typing import NamedTuple

from senses.errors import SensesError
from senses.notes.splice import Edit

_STRING = r'"(?:[^"\\]|\\.)*+"'
_TOKEN = re.compile(rf"(?P<key>{_STRING})(?:\s*+:\s*+(?P<value>{_STRING}))?|[{{}}]")
_CARD_DEPTH = 2  # A card is an object in a list in the outermost object.


class Field(NamedTuple):
    value: str
    start: int  # The span includes the quotes.
    end: int

    def set_to(self, value: str) -> list[Edit]:
        if value == self.value:
            return []
        return [(self.start, self.end, json.dumps(value, ensure_ascii=False))]


Card = dict[str, Field]  # Its text fields: `file` and `subpath` if it shows a file, `text` if it holds Markdown.


def cards(text: str) -> list[Card]:
    if not text.strip():
        return []  # A canvas that was never drawn on.
    try:
        json.loads(text)
    except json.JSONDecodeError as error:
        raise SensesError(f"It is not valid JSON (line {error.lineno}).") from error
    except (RecursionError, ValueError) as error:
        raise SensesError("It is not JSON that senses can read.") from error
    return [card for card in _objects(text) if "type" in card]


def _objects(text: str) -> Iterator[Card]:
    """The json module gives no offsets, so the text, now known to be valid, is scanned for them."""
    open_objects: list[Card] = []
    for token in _TOKEN.finditer(text):
        if token[0] == "{":
            open_objects.append({})
        elif token[0] == "}":
            if len(open_objects) == _CARD_DEPTH:
                yield open_objects[-1]
            open_objects.pop()
        elif token["value"]:
            open_objects[-1][json.loads(token["key"])] = Field(json.loads(token["value"]), *token.span("value"))
