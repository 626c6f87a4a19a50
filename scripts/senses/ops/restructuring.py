"""The `split`, `merge` and `supersede` operations."""

import posixpath
from collections.abc import Sequence
from typing import Any

from senses.errors import SensesError, naming
from senses.language import tr
from senses.notes import frontmatter, gist, okf, plugin_blocks, references, routes, sections
from senses.notes.inline import escape
from senses.notes.links import percent_encode
from senses.notes.text import match_newlines
from senses.ops import creating, footnotes, linking, moving, paths, properties, rules, stamping, wiki_style
from senses.ops.draft import Draft
from senses.ops.link_repair import Repair, relocate
from senses.ops.memory import Memory, Written
from senses.vault import citations, described, layout, projects

# The keys that a child note copies from the note that it is split from.
_INHERITED = ("project", "tags", "sources", "decided_by", "decided_at", "decided_before", "status", "stale_after")
# The lists that a merge joins.
_POOLED = ("tags", "sources", "aliases")
_LONGEST_RULE = 400  # A pointer cuts a description here.
# A merged note becomes a `##` section, so its own headings start one level below that.
_TOP_MERGED_LEVEL = 3
_DEEPEST_LEVEL = 6


def split(
    memory: Memory,
    note: str,
    headings: Sequence[str],
    title: str,
    *,
    description: str = "",
    type: str = "",
    folder: str = "",
    expect: str | None = None,
    reason: str = "",
) -> Written:
    """Move sections to a new child note, leaving a link in their place. Links to the moved headings follow."""
    title = creating.required_line("title", title, creating.MAX_TITLE)
    if not headings:
        raise SensesError("No section was named. Give the heading of each one to move.")
    with memory.change("split", reason) as draft:
        memory.require_every_link()
        parent = moving.movable(memory, note, expect)
        child = paths.free_path(memory, folder or posixpath.dirname(parent), title)
        if layout.is_external(child) != layout.is_external(parent):
            raise SensesError("A child note stays on its parent's side, shared or private.")
        names = draft.names_now(child)
        draft.write(child, "")  # It must exist before links can be led to it.
        with naming(parent):
            pointer = f"- {wiki_style.link(draft, parent, child, title)}\n\n"
            rest, moved = _cut(draft.text(parent), headings, pointer)

        def follow(target: str, anchor: str) -> tuple[str, str]:
            if target != parent or not anchor:
                return target, anchor
            if sections.has_anchor(moved, anchor) and not sections.has_anchor(rest, anchor):
                return child, anchor
            return parent, anchor

        repair = Repair(draft, names, follow)
        with stamping.revising(draft, parent):
            stamping.revise(memory, draft, parent, repair.text(rest, was=parent, now=parent))

        parent_meta = stamping.meta_of(draft, parent)
        own: dict[str, Any] = {
            "type": type or okf.text_of(parent_meta, "type") or "note",
            "title": title,
            "description": description
            or tr(
                "{headings}: split from {title}", headings=", ".join(headings), title=stamping.title_of(draft, parent)
            ),
        }
        inherited = {key: parent_meta[key] for key in _INHERITED if key in parent_meta}
        if not projects.project_key(child, inherited) and layout.project_folder_name(parent):
            inherited["project"] = layout.project_folder_name(parent)
        if own["type"].lower() in routes.RULE_TYPES:
            # Nothing tells which of the two now holds the rule, so both are told.
            inherited |= {key: items for key in routes.KEYS if (items := okf.list_of(parent_meta, key))}
        has_own_keys = memory.vault.has_own_keys(parent, parent_meta)
        if has_own_keys:
            own = wiki_style.keys_like_its_pages(memory, posixpath.dirname(child), own)
        # Keys can hold links too, and links are repaired in text.
        head = frontmatter.compose(inherited | own, "")
        head = Repair(draft, draft.named, follow).text(head, was=parent, now=child)
        values = own | frontmatter.parse(head).meta
        values["parent"] = linking.link_to(draft, child, parent)
        if not has_own_keys:
            values |= stamping.generated(draft, {})

        body = repair.text(moved, was=parent, now=child)
        draft.write(child, frontmatter.compose(values, match_newlines(body, "\n")))
        footnotes.update(draft, child)
        stamping.stamp_description(draft, child)
        repair.others(parent, child)
        return stamping.written(draft, child)


def merge(memory: Memory, note: str, into: str, *, expect: str | None = None, reason: str = "") -> Written:
    """Add a note's text to another as a section, lead its links there, and archive it as superseded."""
    with memory.change("merge", reason) as draft:
        memory.require_every_link()
        source = moving.movable(memory, note, expect)
        source, target = linking.pair(memory, source, into, expect=None)
        moving.movable(memory, target, expect=None)  # Refuses the person's instructions.
        source_meta = stamping.meta_of(draft, source)
        target_meta = stamping.meta_of(draft, target)
        if projects.project_key(source, source_meta) not in ("", projects.project_key(target, target_meta)):
            raise SensesError(
                f"{source} belongs to a project that {target} does not. Link them, or set `project` first."
            )
        rules.refuse_narrowing(memory, draft, source, target, target_meta)
        description = _description_of_both(draft, source, target)
        rules.refuse_silencing(draft, source, target)
        if linking.parent_of(draft, target) == source:
            stamping.set_keys(draft, target, {"parent": None})
        title = stamping.title_of(draft, source)
        target_text = draft.text(target)
        section = _as_section(title, frontmatter.parse(draft.text(source)))

        def follow(path: str, anchor: str) -> tuple[str, str]:
            if path != source:
                return path, anchor
            # If the target has a heading of the same name, the link must name the one in the new section.
            is_heading = bool(anchor) and not anchor.startswith("^")
            if is_heading and sections.has_anchor(target_text, anchor):
                nested_anchor = f"{title.replace('#', ' ')}#{anchor}"
                if sections.has_anchor(section, nested_anchor):
                    return target, nested_anchor
            return target, anchor

        repair = Repair(draft, draft.named, follow)
        carried = frontmatter.parse(repair.text(footnotes.without(draft, source), was=source, now=target))
        carried = _relabel_clashes(carried, frontmatter.parse(target_text))
        repair.note(target)
        repair.others(source, target)
        merged = sections.append(draft.text(target), _as_section(title, carried))
        with stamping.revising(draft, target, keeps_meaning=True):
            stamping.revise(memory, draft, target, merged)
            pooled = _pooled(stamping.meta_of(draft, target), carried.meta, title)
            stamping.set_keys(draft, target, pooled | description)
            rules.pass_on_routes(memory, draft, carried, target)
        _deprecate(draft, source, target)
        if not layout.is_external(source) and not layout.is_archived(source):
            relocate(draft, source, moving.vacant(draft, f"archive/{source}"))
        return stamping.written(draft, target)


def supersede(memory: Memory, note: str, by: str, *, expect: str | None = None, reason: str = "") -> Written:
    """Mark a note as replaced by another. It keeps its text and its place, labelled, and ranks below the new one.

    The new one takes over its routes, and its type if that binds more.
    """
    memory.catch_up()
    with memory.change("supersede", reason) as draft:
        old = moving.movable(memory, note, expect)
        old, new = linking.pair(memory, old, by, expect=None)
        if "deprecated" in okf.labels(new, stamping.meta_of(draft, new), draft.change.at):
            raise SensesError(f"{new} is deprecated itself. Name the note that is current.")
        replaced, new_meta = frontmatter.parse(draft.text(old)), stamping.meta_of(draft, new)
        rules.refuse_narrowing(memory, draft, old, new, new_meta)
        _deprecate(draft, old, new)
        with stamping.revising(draft, new, keeps_meaning=True):
            if not linking.links_between(draft, new, old):
                line = tr("Supersedes {note}.", note=linking.link_to(draft, new, old))
                draft.write(new, sections.append(draft.text(new), line))
            if _binds_more(replaced.meta, new_meta):
                type = okf.text_of(replaced.meta, "type")
                stamping.set_keys(draft, new, {okf.spelling_of(new_meta, "type"): type})
                draft.warn(f"{new} is now a {type}, as the note that it replaces was.")
            rules.pass_on_routes(memory, draft, replaced, new)
        return stamping.written(draft, old)


def _binds_more(one: okf.Meta, other: okf.Meta) -> bool:
    """Only a constraint holds a command, and only a rule's type gets a note without a route into the opening."""
    type, other_type = (okf.text_of(meta, "type").lower() for meta in (one, other))
    if type == routes.CONSTRAINT:
        return other_type != routes.CONSTRAINT
    return type in routes.STANDING_TYPES and other_type not in routes.RULE_TYPES


def _description_of_both(draft: Draft, source: str, target: str) -> dict[str, str]:
    """The key to set so that hooks, which give only the target's description, go on telling a merged rule."""
    ours, theirs = (frontmatter.parse(draft.text(path)) for path in (target, source))
    type = okf.text_of(theirs.meta, "type").lower()
    if not rules.is_rule_in_force(draft, source):
        return {}
    if _binds_more(theirs.meta, ours.meta):
        raise SensesError(
            f"{source} is a {type} and {target} is not, so the rule would no longer hold. Nothing was written. "
            "Link them, or merge the other way."
        )
    if described.is_outdated(draft.vault, source, theirs):
        raise SensesError(f"{source} was edited after it was described. `set` its description or `confirm` it first.")
    first, second = (okf.description_of(note.meta) or gist.opening_of(note.body) for note in (ours, theirs))
    if second in first:
        return {}
    both = second if first in second else f"{first} {second}"
    if len(both) > _LONGEST_RULE:
        raise SensesError(
            f"The descriptions of {source} and {target} are too long to be told as one rule. Nothing was written. "
            "Give both notes one description that says it all, then merge."
        )
    return {okf.description_key(ours.meta): both}


def _deprecate(draft: Draft, old: str, new: str) -> None:
    successor = posixpath.relpath(new, posixpath.dirname(old)) if layout.is_external(new) else f"/{new}"
    stamping.set_keys(draft, old, {"status": "deprecated", "superseded_by": percent_encode(successor)})


def _cut(text: str, headings: Sequence[str], pointer: str) -> tuple[str, str]:
    """Cut sections out of the text, leaving `pointer` where the first one was.

    Returns what is left and what was cut. Each gets the footnote and link definitions that it uses.
    """
    text, plugin_block = plugin_blocks.split(text)
    chosen = {sections.find_section(text, heading) for heading in headings}
    rest = ""
    pieces: list[str] = []
    position = 0
    for section in sorted(chosen, key=lambda section: section.start):
        if section.start < position:
            continue  # It lies inside the one before.
        rest += text[position : section.start]
        if not pieces:
            rest += match_newlines(pointer, text)
        pieces.append(text[section.start : section.end].rstrip("\r\n"))
        position = section.end
    rest += text[position:]
    moved = "\n\n".join(pieces) + "\n"
    kept = plugin_blocks.joined(references.completed(rest, moved), plugin_block)
    return kept, references.completed(moved, rest)


def _relabel_clashes(note: frontmatter.Parsed, other: frontmatter.Parsed) -> frontmatter.Parsed:
    """Give new labels to the note's footnotes, link references and sources, where the other note has the same."""
    theirs = citations.entries(other.meta)
    own = [entry for entry in citations.entries(note.meta) if entry not in theirs]
    renamed = references.spare_labels(_labels(note.body, own), _labels(other.body, theirs))
    if not renamed:
        return note
    sources = []
    for entry in own:
        new_label = renamed.get(_label(entry))
        if new_label:
            entry = entry | {"id": new_label[1:]}  # The id is the label without its caret.
        sources.append(entry)
    body = references.relabelled(note.body, renamed)
    return note._replace(meta=note.meta | {"sources": sources}, body=body)


def _labels(body: str, sources: Sequence[citations.Citation]) -> set[str]:
    return references.labels(body) | {_label(entry) for entry in sources if entry.get("id")}


def _label(source: citations.Citation) -> str:
    """The label of the footnote that cites this source."""
    return "^" + okf.text_of(source, "id").casefold()


def _as_section(title: str, note: frontmatter.Parsed) -> str:
    """A note's body under a second-level heading, saying who had decided it."""
    own_text, _ = plugin_blocks.split(note.body)  # A plugin's block stays with the archived note.
    body = "\n" + own_text.strip("\r\n")
    headings = sections.sections(body)
    levels = [each.level for each in headings if each.title != title]
    shift = _TOP_MERGED_LEVEL - min(levels, default=_TOP_MERGED_LEVEL)
    # From the end backwards, so that the earlier offsets stay right.
    for each in reversed(headings):
        before = body[: each.start]
        after = body[each.body_start :]
        if each.title == title and not before.strip():
            body = after  # The opening title gives way to the section's heading.
        elif shift > 0:
            hashes = "#" * min(each.level + shift, _DEEPEST_LEVEL)
            body = f"{before}{hashes} {each.title}\n{after}"
    is_markdown_already = any(each.title == title for each in headings)
    heading = title if is_markdown_already else escape(title)
    return f"## {heading}\n\n" + _decided_by(note.meta) + body.strip("\r\n")


def _decided_by(meta: dict[str, Any]) -> str:
    """A paragraph that names everyone who has decided the note, in order. Empty if nobody has."""
    everyone = [*okf.list_of(meta, "decided_before"), properties.attribution_of(meta)]
    deciders = [who for who in everyone if who]
    if not deciders:
        return ""
    return tr("Decided by {who}.\n\n", who=escape(tr(", then ").join(deciders)))


def _pooled(ours: dict[str, Any], theirs: dict[str, Any], title: str) -> dict[str, Any]:
    """The keys to set on the note that another is merged into: joined lists, and `contested` if the other was.

    The other's title becomes an alias.
    """
    theirs = theirs | {"aliases": [title, *stamping.as_list(theirs.get("aliases"))]}
    values: dict[str, Any] = {"contested": True} if okf.flag_of(theirs, "contested") else {}
    for key in _POOLED:
        have = stamping.as_list(ours.get(key))
        more = [item for item in stamping.as_list(theirs.get(key)) if item not in have]
        if more:
            values[key] = have + more
    return values
