"""Footnotes and reference links, whose definitions stand apart from their uses and must travel with them."""

import re
from collections.abc import Collection, Mapping
from typing import NamedTuple

from senses.notes.blocks import scan
from senses.notes.text import match_newlines

_FOOTNOTE = re.compile(r"(?<![^\r\n]) {0,3}\[(\^[^\[\]\s]++)\]:[^\r\n]*+(?:[\r\n]++(?: {4}|\t)[^\r\n]*+)*+")
# A code span and a wikilink are matched only to be passed over.
_BRACKETED = re.compile(r"`[^`\r\n]*+`|\[\[[^\[\]]*+\]\]|(?<!\\)\[([^\[\]]++)\](\[\]|\(|(?=(\[[^\[\]^])))?")


class _Definition(NamedTuple):
    label: str  # Folded. A footnote's starts with a caret.
    start: int
    end: int


def labels(text: str) -> set[str]:
    """Those that the text defines."""
    return {each.label for each in _definitions(text)}


def completed(text: str, source: str) -> str:
    """The text, followed by the definitions in `source` that it uses and lacks."""
    available = {each.label: source[each.start : each.end].strip() for each in reversed(_definitions(source))}
    for label in labels(text) if available else ():
        available.pop(label, None)
    wanted = [text] if available else []
    for piece in wanted:  # A footnote may use a reference in its turn.
        wanted += [available.pop(key) for found in _uses(piece) if (key := _key(found[1])) in available]
    if len(wanted) < 2:
        return text
    return text.rstrip("\r\n") + match_newlines("\n\n" + "\n\n".join(wanted[1:]) + "\n", text)


def spare_labels(wanted: Collection[str], taken: Collection[str]) -> dict[str, str]:
    """A new label for each wanted one that is taken."""
    used, renamed = {*wanted, *taken}, {}
    for label in sorted(label for label in wanted if label in taken):
        number = 2
        while f"{label}-{number}" in used:
            number += 1
        renamed[label] = f"{label}-{number}"
        used.add(renamed[label])
    return renamed


def relabelled(text: str, renamed: Mapping[str, str]) -> str:
    """The text with these labels changed, where they are used and where they are defined. It reads the same."""
    defining = {text.index("[", each.start) for each in _definitions(text)}
    parts, position = [], 0
    for found in _uses(text):
        if new := renamed.get(_key(found[1])):
            is_label_only = new[0] == "^" or found.start() in defining or text[found.start() - 1 : found.start()] == "]"
            parts += [text[position : found.start()], f"[{new}]" if is_label_only else f"[{found[1]}][{new}]"]
            position = found.end()
    return "".join(parts) + text[position:]


def _definitions(text: str) -> list[_Definition]:
    if "]:" not in text:
        return []
    blocks = scan(text)
    code = {start for start, _ in blocks.code}
    footnotes = [found for found in _FOOTNOTE.finditer(text) if found.start() not in code]
    return [_Definition(_key(found[1]), *found.span()) for found in (*footnotes, *blocks.definitions)]


def _uses(text: str) -> list[re.Match[str]]:
    """Each `[label]` outside code that is not the text of a link. That of a definition is among them."""
    spans = [*scan(text).prose, *((each.start, each.end) for each in _definitions(text))]
    found = {match.start(): match for start, end in spans for match in _BRACKETED.finditer(text, start, end)}
    matches = (match for _, match in sorted(found.items()) if match[1])
    return [match for match in matches if match[1][0] == "^" or not (match[2] == "(" or match[3])]


def _key(label: str) -> str:
    return " ".join(label.casefold().split())
