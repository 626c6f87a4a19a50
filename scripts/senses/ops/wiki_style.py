"""What senses adds to an adopted wiki looks like the wiki's own pages: in its frontmatter, links and sections."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from senses.errors import SensesError
from senses.index import database, queries
from senses.index.scope import Scope
from senses.notes import okf, relink, sections
from senses.notes.links import find_links, markdown_link
from senses.notes.resolve import name_key
from senses.notes.times import parse_time
from senses.notes.yaml_writer import Day
from senses.ops.draft import Draft
from senses.ops.memory import Memory
from senses.vault import layout
from senses.vault.vault import Vault

_PAGES_COMPARED = 40
# Recall, and the vault's own upkeep, depend on the keys that senses gives these.
_TYPES_OF_OURS = ("decision", "constraint", "preference", "artifact", "question", "review")


def is_a_page_of_the_wiki(vault: Vault, path: str, type: str, *, folder_given: bool) -> bool:
    """Whether a new note is a page of the wiki. Any other is an ordinary memory, which happens to lie beside them."""
    is_placed = type.lower() in vault.settings.folders or (folder_given and type.lower() not in _TYPES_OF_OURS)
    return is_placed and vault.has_own_keys(path, {})


def keys_like_its_pages(memory: Memory, folder: str, ours: Mapping[str, str]) -> dict[str, Any]:
    """The type, title and description, under the keys that most pages of the folder use, and in their order."""
    meanings = {"type": ours["type"]}
    meanings |= dict.fromkeys(okf.TITLE_KEYS, ours["title"])
    meanings |= dict.fromkeys(okf.DESCRIPTION_KEYS, ours["description"])
    pages = _pages_like_it(memory, folder)
    used = Counter(key for page in pages for key in page.meta if key.lower() in meanings)
    values = {key: meanings[key.lower()] for key, count in used.items() if 2 * count > len(pages)}
    is_rule = ours["type"].lower() in _TYPES_OF_OURS
    if is_rule and not okf.text_of(values, "type"):
        values["type"] = ours["type"]
    has_index = bool(own_file(memory, layout.OWN_INDEXES))
    if not okf.description_of(values) and (is_rule or not has_index):
        values["description"] = ours["description"]
    return values


def as_people_write(value: Any) -> Any:
    """A date loses the quotes that senses would give it, since a wiki's own scripts and queries expect none."""
    is_day = isinstance(value, str) and re.fullmatch(r"[0-9]{4}-[0-9]{2}-[0-9]{2}", value) and parse_time(value)
    return Day(value) if is_day else value


def reminder(memory: Memory) -> str:
    kept = [own_file(memory, layout.OWN_INDEXES), own_file(memory, layout.OWN_LOGS)]
    writable = " and ".join(path for path in kept if path and memory.vault.is_writable(path))
    follow = f"This wiki is kept as {memory.vault.schema} says"
    return f"{follow}, which goes for {writable} too: senses adds no line there." if writable else f"{follow}."


def refuse_our_citations(vault: Vault, path: str, sources: Sequence[str]) -> None:
    if sources:
        raise SensesError(
            f"{path} is in a wiki that cites in its own way. Nothing was written. Leave `sources` out, and name the "
            f"source in `keys` or in the text, as {vault.schema or 'its other entries'} would have it."
        )


def own_file(memory: Memory, places: Sequence[str]) -> str:
    """The wiki's own index or log, from the places where one can be. Empty if there is only our generated one."""
    for place in places:
        for path in queries.files_named(memory.db, name_key(place)):
            if path.lower() == place and queries.entry(memory.vault, memory.db, path):
                return path
    return ""


def _pages_like_it(memory: Memory, folder: str) -> list[queries.Entry]:
    """The newest of the wiki's pages in the folder or, if it has none yet, in the folders of the other types."""
    vault = memory.vault
    for each in (folder, *vault.settings.folders.values()):
        scope = Scope().under(each).without_those_aside(vault)
        newest = queries.first(vault, memory.db, scope, queries.NEWEST_FIRST, _PAGES_COMPARED)
        if pages := [page for page in newest if not page.problem and vault.has_own_keys(page.path, page.meta)]:
            return pages
    return []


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
