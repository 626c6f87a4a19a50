"""How a wiki's own pages link to each other, so that the links and sections which senses adds look the same."""

from collections import Counter
from typing import NamedTuple

from senses.errors import SensesError
from senses.index import database, queries
from senses.index.scope import Scope
from senses.notes import relink, sections
from senses.notes.links import find_links, markdown_link
from senses.ops.draft import Draft
from senses.vault import layout

_PAGES_COMPARED = 40


class Style(NamedTuple):
    has_wikilinks: bool
    related: str  # The heading of the list of related pages. Empty if no page has one.


def link(draft: Draft, source: str, target: str, label: str) -> str:
    """A shared note always gets a Markdown link, since a team reads it outside Obsidian."""
    if not layout.is_external(source) and of_the_wiki(draft).has_wikilinks:
        return relink.wikilink(source, target, label, draft.named)
    return markdown_link(source, target, label)


def related_heading_in(text: str) -> str:
    titles = (section.title for section in sections.sections(text))
    return next((title for title in titles if title.lower() in sections.RELATED), "")


def of_the_wiki(draft: Draft) -> Style:
    """As most of the newest pages that senses did not write have it."""
    vault = draft.vault
    scope = Scope().in_vault().listed().adopted_and_described().without_those_aside(vault).without_sources(vault)
    pages = queries.first(vault, draft.db, scope, queries.NEWEST_FIRST, _PAGES_COMPARED)
    stamp = [(page.path, page.mtime) for page in pages]
    return Style(*database.cached(draft.db, "style", stamp, lambda: _vote(draft, [page.path for page in pages])))


def _vote(draft: Draft, paths: list[str]) -> Style:
    kinds = Counter[str]()
    headings = Counter[str]()
    for path in paths:
        try:
            text = draft.text(path)
        except (SensesError, OSError):
            continue
        kinds.update({each.kind for each in find_links(text) if each.target and not each.embed})
        if heading := related_heading_in(text):
            headings[heading] += 1
    return Style(kinds["wiki"] > kinds["markdown"], max(headings, key=headings.__getitem__, default=""))
