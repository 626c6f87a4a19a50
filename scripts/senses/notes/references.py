"""Footnotes and reference links, whose definitions stand apart from their uses and must travel with them."""

import re
from collections import deque
from collections.abc import Collection, Mapping
from typing import NamedTuple

from senses.language import translatable
from senses.notes import plugin_blocks
from senses.notes.blocks import scan
from senses.notes.text import match_newlines

_FOOTNOTE = re.compile(
    r"(?<![^\r\n]) {0,3}\[(\^[^\[\]\s]++)\]:[^\r\n]*+"  # A line that starts with [^label]:
    r"(?:[\r\n]++(?: {4}|\t)[^\r\n]*+)*+"  # and the indented lines after it.
)
_BRACKETED = re.compile(
    r"`[^`\r\n]*+`|\[\[[^\[\]]*+\]\]"  # A code span and a wikilink are matched only to be passed over.
    r"|(?<!\\)\[(?P<label>[^\[\]]++)\]"
    r"(?:\[\]|(?P<destination>\()|(?=(?P<next_label>\[[^\[\]^])))?"  # [label][], [text](url) or [text][label]
)

# A line that refers to the sources which the text does not cite. Obsidian shows no footnote that nothing refers to.
SOURCES = translatable("Sources:")
SOURCES_PATTERN = f"(?:{SOURCES}|出典:)"  # In every language. A hook has no time to load a catalog.
_SOURCES_LINE = re.compile(rf"(?<![^\r\n]){SOURCES_PATTERN}(?: \[\^[^\[\]\s]++\])++(?![^\r\n])")


class Definition(NamedTuple):
    label: str  # Folded. A footnote's starts with a caret.
    start: int
    end: int


def labels(text: str) -> set[str]:
    """The labels that the text defines."""
    return {each.label for each in definitions(text)}


def used_footnotes(text: str) -> set[str]:
    """The labels of the footnotes that the text refers to, each with its caret."""
    definition_starts = _definition_starts(text)
    used = {_key(found["label"]) for found in _uses(text) if found.start() not in definition_starts}
    return {label for label in used if label.startswith("^")}


def sources_lines(text: str) -> list[re.Match[str]]:
    """Each line outside code that is only `Sources:` and footnotes."""
    if not _SOURCES_LINE.search(text):
        return []
    code = {start for start, _ in scan(text).code}
    return [found for found in _SOURCES_LINE.finditer(text) if found.start() not in code]


def foot_start(text: str) -> int:
    """Where the definitions and the `Sources:` line that end the text begin. New text belongs before them."""
    parts = [(each.start, each.end) for each in definitions(text)]
    parts += [found.span() for found in sources_lines(text)]
    position = len(text)
    for start, end in sorted(parts, reverse=True):
        line_start = max(text.rfind("\n", 0, start), 0)
        is_in_a_container = bool(text[line_start:start].strip())
        if is_in_a_container or text[end:position].strip():
            break
        position = start
    return position


def completed(text: str, source: str) -> str:
    """The text, followed by the definitions in `source` that it uses and lacks."""
    available: dict[str, str] = {}
    for definition in definitions(source):  # Of two with one label, the first counts.
        available.setdefault(definition.label, source[definition.start : definition.end].strip())
    if not available:
        return text
    for label in labels(text):
        available.pop(label, None)
    added = _needed(text, available)
    if not added:
        return text
    own, block = plugin_blocks.split(text)
    fence = scan(own).open_fence  # Left open, it would make the definitions code.
    closing = f"\n{fence}" if fence else ""
    own = own.rstrip("\r\n") + match_newlines(closing + "\n\n" + "\n\n".join(added) + "\n", text)
    return plugin_blocks.joined(own, block)


def spare_labels(wanted: Collection[str], taken: Collection[str]) -> dict[str, str]:
    """A new label for each wanted one that is taken."""
    used = {*wanted, *taken}
    renamed = {}
    for label in sorted(label for label in wanted if label in taken):
        number = 2
        while f"{label}-{number}" in used:
            number += 1
        renamed[label] = f"{label}-{number}"
        used.add(renamed[label])
    return renamed


def relabelled(text: str, renamed: Mapping[str, str]) -> str:
    """The text with these labels changed, where they are used and where they are defined. It reads the same."""
    definition_starts = _definition_starts(text)
    parts, position = [], 0
    for found in _uses(text):
        new = renamed.get(_key(found["label"]))
        if not new:
            continue
        parts.append(text[position : found.start()])
        is_footnote = new.startswith("^")
        follows_link_text = text.endswith("]", 0, found.start())
        if is_footnote or follows_link_text or found.start() in definition_starts:
            parts.append(f"[{new}]")
        else:  # The old label is also what the reader sees, so it stays as the link's text.
            parts.append(f"[{found['label']}][{new}]")
        position = found.end()
    return "".join(parts) + text[position:]


def _needed(text: str, available: Mapping[str, str]) -> list[str]:
    """The available definitions that the text uses, followed by those that they use in their turn."""
    unused = dict(available)
    needed = []
    to_read = deque([text])
    while to_read and unused:
        for found in _uses(to_read.popleft()):
            definition = unused.pop(_key(found["label"]), None)
            if definition is not None:
                needed.append(definition)
                to_read.append(definition)
    return needed


def definitions(text: str) -> list[Definition]:
    if "]:" not in text:
        return []
    blocks = scan(text)
    code = {start for start, _ in blocks.code}
    footnotes = [found for found in _FOOTNOTE.finditer(text) if found.start() not in code]
    return [Definition(_key(found[1]), *found.span()) for found in (*footnotes, *blocks.definitions)]


def _definition_starts(text: str) -> set[int]:
    return {text.index("[", each.start) for each in definitions(text)}


def _uses(text: str) -> list[re.Match[str]]:
    """Each `[label]` outside code, in order, including the one that starts a definition."""
    regions = [*scan(text).prose, *((each.start, each.end) for each in definitions(text))]
    by_start = {}  # A footnote's text is both prose and a definition, so it is searched twice.
    for start, end in regions:
        for found in _BRACKETED.finditer(text, start, end):
            by_start[found.start()] = found
    return [found for _, found in sorted(by_start.items()) if _is_label(found)]


def _is_label(found: re.Match[str]) -> bool:
    if not found["label"]:
        return False
    is_footnote = found["label"].startswith("^")
    is_link_text = found["destination"] or found["next_label"]
    return is_footnote or not is_link_text


def _key(label: str) -> str:
    return " ".join(label.casefold().split())
