"""Keeping a note's footnotes in step with its `sources`.

Obsidian neither shows nested keys nor follows a path in one. A footnote gives the person a link, and the source a
backlink.
"""

import os
import re
from collections.abc import Collection, Mapping
from typing import Any
from urllib.parse import quote

from senses.language import tr
from senses.notes import frontmatter, okf, references, sections
from senses.notes.inline import escape
from senses.notes.links import markdown_link, percent_encode
from senses.notes.splice import apply_edits
from senses.notes.text import listed, match_newlines, one_line
from senses.ops.draft import Draft
from senses.ops.link_repair import write_repaired
from senses.vault import citations, layout

_WEB_ADDRESS = r"(?i)(?:https?|ftp|obsidian|zotero)://\S+"
_UNFIT_FOR_ADDRESS = r"[\x00-\x20<>()\\`$\[\]]"

_BLANK_LINES = re.compile(r"[\r\n]*")
_LABEL = re.compile(r"\[(\^[^\[\]\s]+)\]")


def update(draft: Draft, path: str, earlier: Mapping[str, Any] | None = None) -> None:
    """Give each source its footnote. `earlier` is the frontmatter as it was, if `sources` has just changed."""
    write_repaired(draft, path, updated(draft, path, earlier))


def updated(draft: Draft, path: str, earlier: Mapping[str, Any] | None = None) -> str:
    """The note's text as `update` would leave it."""
    text = draft.text(path)
    parsed = frontmatter.parse(text)
    sources = citations.by_label(parsed.meta)
    retired = {}
    for label, entry in citations.by_label(earlier or {}).items():
        if label not in sources or sources[label].get("resource") != entry.get("resource"):
            retired[label] = _footnote(draft, path, entry)
    if parsed.problem or not (sources or retired) or draft.vault.has_own_keys(path, parsed.meta):
        return text
    wanted = {label: _footnote(draft, path, entry) for label, entry in sources.items()}
    body = with_footnotes(parsed.body, wanted, retired)
    if not parsed.body.strip():
        # The body had no line to take its kind of newline from, and the frontmatter may lack its last one.
        gap = "\n" if body and not parsed.head.endswith(("\n", "\r")) else ""
        body = match_newlines(gap + body, text)
    return parsed.head + body


def without(draft: Draft, path: str) -> str:
    """The note's text less the footnotes that `update` wrote, for a note that will write its own."""
    parsed = frontmatter.parse(draft.text(path))
    written = {label: _footnote(draft, path, entry) for label, entry in citations.by_label(parsed.meta).items()}
    return parsed.head + with_footnotes(parsed.body, wanted={}, retired=written)


def advice(text: str) -> list[str]:
    """A notice for a note that has sources, yet cites a footnote which is none of them."""
    if "[^" not in text:
        return []
    parsed = frontmatter.parse(text)
    sources = [f"[{label}]" for label in citations.by_label(parsed.meta)]
    undefined = references.used_footnotes(parsed.body) - references.labels(parsed.body)
    if not sources or not undefined:
        return []
    named = listed([f"[{label}]" for label in sorted(undefined)])
    return [f"No source goes by {named}. This note's sources are cited as {listed(sources)}."]


def with_footnotes(body: str, wanted: Mapping[str, str], retired: Mapping[str, str]) -> str:
    """The body with a footnote for each wanted label that has none. One that a person wrote is kept.

    Both mappings lead from a label such as `^guide` to a footnote's text. `retired` holds the footnotes of sources
    that have moved or gone, which are taken out.
    """
    text = _without_lines(body, _retired_places(body, retired))
    text = _with_sources_line(text, wanted, known={label.casefold() for label in (*wanted, *retired)})
    text = references.completed(text, "\n\n".join(f"[{label}]: {words}" for label, words in wanted.items()))
    if not references.labels(text) >= {label.casefold() for label in wanted}:
        return body  # It ends inside a comment or a formula, which would swallow them again at every write.
    return text


def _footnote(draft: Draft, note: str, entry: citations.Citation) -> str:
    """A link to the source, or its name alone if there is nothing to open."""
    vault = draft.vault
    resource = one_line(okf.text_of(entry, "resource"))
    title = one_line(okf.text_of(entry, "title")) or resource
    if re.fullmatch(_WEB_ADDRESS, resource):
        address = re.sub(_UNFIT_FOR_ADDRESS, lambda found: quote(found[0]), resource)
        return f"[{escape(title)}]({address})"
    for path, _ in citations.cited_files(vault, note, {"sources": entry}, draft.named):
        if layout.is_external(path) and not layout.is_external(note):
            return f"[{escape(title)}](file://{percent_encode(path)})"
        is_on_the_same_side = layout.is_external(path) == layout.is_external(note)
        if is_on_the_same_side and (draft.exists(path) or os.path.lexists(vault.file(path))):
            return markdown_link(note, path, title)
    return escape(title)


def _retired_places(body: str, retired: Mapping[str, str]) -> list[tuple[int, int]]:
    titles = {label.casefold(): _link_label(words) for label, words in retired.items()}
    places = []
    for definition in references.definitions(body):
        words = body[definition.start : definition.end].partition("]:")[2].strip()
        if titles.get(definition.label) == _link_label(words):
            places.append((definition.start, definition.end))
    return places


def _link_label(words: str) -> str:
    """A lone link's label. Its address is no mark of who wrote it, as it changes with each move."""
    link = re.fullmatch(r"\[((?:[^\[\]\\]|\\.)*+)\]\([^\s()]*+\)", words)
    return link[1] if link else words


def _with_sources_line(text: str, wanted: Collection[str], known: set[str]) -> str:
    """The text with one `Sources:` line, for the wanted labels that no sentence cites."""
    lines = [line for line in references.sources_lines(text) if set(_LABEL.findall(line[0].casefold())) <= known]
    bare = _without_lines(text, [line.span() for line in lines])
    cited = references.used_footnotes(bare)
    uncited = [f"[{label}]" for label in wanted if label.casefold() not in cited]
    if not uncited:
        return bare
    new_line = " ".join([tr(references.SOURCES), *uncited])
    if [line[0] for line in lines] == [new_line]:
        return text
    return sections.append(bare, new_line)


def _without_lines(text: str, places: list[tuple[int, int]]) -> str:
    """The text less these lines and the blank lines after them."""
    if not places:
        return text
    edits = []
    for start, end in places:
        blank_lines = _BLANK_LINES.match(text, end)
        edits.append((start, blank_lines.end() if blank_lines else end, ""))
    return re.sub(r"(?<![\r\n])(\r\n|\r|\n)[\r\n]*+\Z", r"\1", apply_edits(text, edits))
