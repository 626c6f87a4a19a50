"""Giving each of a note's sources a footnote in its body, where a person can see it and click it."""

import re
from collections.abc import Collection, Mapping

from senses.notes import references, sections
from senses.notes.splice import apply_edits

_BLANK_LINES = re.compile(r"[\r\n]*")
_LABEL = re.compile(r"\[(\^[^\[\]\s]+)\]")


def with_footnotes(body: str, wanted: Mapping[str, str], retired: Mapping[str, str]) -> str:
    """The body with a footnote for each wanted label that has none. One that a person wrote is kept.

    Both mappings lead from a label such as `^guide` to a footnote's text. `retired` holds the footnotes of sources
    that have moved or gone, which are taken out.
    """
    text = _without(body, _retired_places(body, retired))
    text = _with_sources_line(text, wanted, known={label.casefold() for label in (*wanted, *retired)})
    text = references.completed(text, "\n\n".join(f"[{label}]: {words}" for label, words in wanted.items()))
    if not references.labels(text) >= {label.casefold() for label in wanted}:
        return body  # It ends inside a comment or a formula, which would swallow them again at every write.
    return text


def _retired_places(body: str, retired: Mapping[str, str]) -> list[tuple[int, int]]:
    titles = {label.casefold(): _shown(words) for label, words in retired.items()}
    places = []
    for definition in references.definitions(body):
        words = body[definition.start : definition.end].partition("]:")[2].strip()
        if titles.get(definition.label) == _shown(words):
            places.append((definition.start, definition.end))
    return places


def _shown(words: str) -> str:
    """A lone link's label. Its address is no mark of who wrote it, as it changes with each move."""
    link = re.fullmatch(r"\[((?:[^\[\]\\]|\\.)*+)\]\([^\s()]*+\)", words)
    return link[1] if link else words


def _with_sources_line(text: str, wanted: Collection[str], known: set[str]) -> str:
    """The text with one `Sources:` line, for the wanted labels that no sentence cites."""
    lines = [line for line in references.sources_lines(text) if set(_LABEL.findall(line[0].casefold())) <= known]
    bare = _without(text, [line.span() for line in lines])
    cited = references.used_footnotes(bare)
    uncited = [f"[{label}]" for label in wanted if label.casefold() not in cited]
    if not uncited:
        return bare
    new_line = " ".join([references.SOURCES, *uncited])
    if [line[0] for line in lines] == [new_line]:
        return text
    return sections.append(bare, new_line)


def _without(text: str, places: list[tuple[int, int]]) -> str:
    """The text less these lines and the blank lines after them."""
    if not places:
        return text
    edits = []
    for start, end in places:
        blank_lines = _BLANK_LINES.match(text, end)
        edits.append((start, blank_lines.end() if blank_lines else end, ""))
    return re.sub(r"(?<![\r\n])(\r\n|\r|\n)[\r\n]*+\Z", r"\1", apply_edits(text, edits))
