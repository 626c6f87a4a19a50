"""The `link` and `unlink` operations, and finding or adding the links between two notes."""

import re

from senses.errors import SensesError, naming
from senses.language import tr
from senses.notes import plugin_blocks, references, sections
from senses.notes.links import Link, find_links, lead_in, line_around
from senses.notes.resolve import resolve
from senses.ops import paths, stamping, wiki_style
from senses.ops.draft import Draft
from senses.ops.memory import Memory, Written
from senses.vault import layout

# A "Related" heading at the end of a note with nothing left under it, and the blank line before it.
_EMPTY_RELATED_SECTION = re.compile(rf"(?mi)(?:^\r?\n)?^## (?:{'|'.join(sections.RELATED)})\s*\Z")


def link(
    memory: Memory,
    note: str,
    other: str,
    *,
    parent: bool = False,
    section: str | None = None,
    expect: str | None = None,
    reason: str = "",
) -> Written:
    """Link each note to the other. With `parent`, the other's link back is its `parent` key."""
    memory.catch_up()
    with memory.change("link", reason) as draft:
        first, second = pair(memory, note, other, expect)
        add_link(draft, first, second, section)
        if parent:
            stamping.set_keys(draft, second, {"parent": link_to(draft, second, first)})
        else:
            add_link(draft, second, first)
        if not (links_between(draft, first, second) and links_between(draft, second, first)):
            raise SensesError(
                f"The link would not work: {first} or {second} ends inside a code block. Close that first."
            )
        return stamping.written(draft, first)


def unlink(memory: Memory, note: str, other: str, *, expect: str | None = None, reason: str = "") -> Written:
    """Remove the links between two notes. A link in a sentence leaves its words behind."""
    memory.catch_up()
    with memory.change("unlink", reason) as draft:
        first, second = pair(memory, note, other, expect)
        for source, target in ((first, second), (second, first)):
            _remove_links(draft, source, target)
            if links_between(draft, source, target):
                raise SensesError(f"A key or a link definition in {source} names {target}. Change that first.")
        return stamping.written(draft, first)


def pair(memory: Memory, note: str, other: str, expect: str | None) -> tuple[str, str]:
    """Two different writable notes that may link to each other."""
    first = paths.find_writable(memory, note, expect)
    second = paths.find_writable(memory, other)
    if first == second:
        raise SensesError(f"Both names mean {first}. Give two different notes.")
    if layout.is_external(first) != layout.is_external(second):
        raise SensesError("A shared note cannot be tied to a private one, which teammates do not have.")
    return first, second


def link_to(draft: Draft, source: str, target: str) -> str:
    return wiki_style.link(draft, source, target, stamping.title_of(draft, target))


def links_between(draft: Draft, source: str, target: str) -> list[Link]:
    """The links in `source` that lead to `target`."""
    found = []
    for link in find_links(draft.text(source)):
        if link.target and resolve(source, link.kind, link.target, draft.named) == target:
            found.append(link)
    return found


def parent_of(draft: Draft, path: str) -> str | None:
    """The note that this one's `parent` key links to."""
    for link in find_links(draft.text(path)):
        if (link.key or "").lower() == "parent":
            return resolve(path, link.kind, link.target, draft.named)
    return None


def add_link(draft: Draft, source: str, target: str, section: str | None = None) -> None:
    """List the target in a section of the source, unless the source links to it already."""
    if links_between(draft, source, target):
        return
    text = draft.text(source)
    item = f"- {link_to(draft, source, target)}"
    section = section or wiki_style.related_heading_in(text) or None
    if section is None:
        item = f"## {wiki_style.of_the_wiki(draft).related or tr('Related')}\n\n{item}"
    with naming(source):
        draft.write(source, sections.append(text, item, section))


def _remove_links(draft: Draft, source: str, target: str) -> None:
    if parent_of(draft, source) == target:
        parent_keys = [key for key in stamping.meta_of(draft, source) if key.lower() == "parent"]
        stamping.set_keys(draft, source, dict.fromkeys(parent_keys, None))
    text = draft.text(source)
    for link in reversed(links_between(draft, source, target)):
        if link.key is not None:
            continue  # It is in the frontmatter.
        is_alone_on_its_line = lead_in(text, link) is not None
        if is_alone_on_its_line:
            start, end = line_around(text, link)
            text = text[:start] + text[end:]
        else:
            text = text[: link.start] + (link.label or link.target) + text[link.end :]
    if text != draft.text(source):
        draft.write(source, _without_empty_related_section(text))


def _without_empty_related_section(text: str) -> str:
    own, plugin_block = plugin_blocks.split(text)
    foot_start = references.foot_start(own)
    before = _EMPTY_RELATED_SECTION.sub("", own[:foot_start])
    if before == own[:foot_start]:
        return text
    return plugin_blocks.joined(before, own[foot_start:] + plugin_block)
