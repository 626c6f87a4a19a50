"""Keeping a note's footnotes in step with its `sources`.

Obsidian neither shows nested keys nor follows a path in one. A footnote gives the person a link, and the source a
backlink.
"""

import os
import re
from collections.abc import Mapping
from typing import Any
from urllib.parse import quote

from senses.notes import frontmatter, okf, references
from senses.notes.inline import escape
from senses.notes.links import markdown_link, percent_encode
from senses.notes.phrases import listed
from senses.notes.text import match_newlines, one_line
from senses.ops.draft import Draft
from senses.ops.reviews import keeping_reviews
from senses.ops.source_footnotes import with_footnotes
from senses.vault import citations, layout

_WEB_ADDRESS = r"(?i)(?:https?|ftp|obsidian|zotero)://\S+"
_UNFIT_FOR_ADDRESS = r"[\x00-\x20<>()\\`$\[\]]"


def update(draft: Draft, path: str, earlier: Mapping[str, Any] | None = None) -> None:
    """Give each source its footnote. `earlier` is the frontmatter as it was, if `sources` has just changed."""
    text = updated(draft, path, earlier)
    if text != draft.text(path):
        draft.write(path, keeping_reviews(draft.text(path), text))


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
