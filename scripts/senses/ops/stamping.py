"""The frontmatter that a write keeps up to date, and the write's result.

That is `generated`, `sources`, the code stamp, and `description_digest`, by which hooks know whether a description
can be told without its body.
"""

import math
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

from senses.errors import SensesError, naming
from senses.index.terms import major_terms_of
from senses.notes import descriptions, frontmatter, gist, okf, splice
from senses.notes.frontmatter import Parsed
from senses.notes.sections import size_level
from senses.notes.times import parse_time, timestamp
from senses.ops import footnotes, wiki_style
from senses.ops.draft import Draft
from senses.ops.memory import Memory, Written
from senses.vault import citations, described, drift, journal, layout, projects

_OPS_WITH_SIZE_ADVICE = ("create", "record", "append", "edit", "merge")
_OPS_THAT_CITE = ("create", "append", "edit")


def meta_of(draft: Draft, path: str) -> dict[str, Any]:
    return frontmatter.parse(draft.text(path)).meta


def title_of(draft: Draft, path: str) -> str:
    parsed = frontmatter.parse(draft.text(path))
    return okf.title_of(path, parsed.meta, parsed.body)


def set_keys(draft: Draft, path: str, values: Mapping[str, Any]) -> None:
    """Set frontmatter keys, and remove those whose value is None. The footnotes follow a change of `sources`."""
    text = earlier = draft.text(path)
    to_set = {key: value for key, value in values.items() if value is not None}
    to_remove = [key for key, value in values.items() if value is None]
    with naming(path):
        if to_set:
            text = splice.set_keys(text, to_set)
        if to_remove:
            text = splice.remove_keys(text, to_remove)
    draft.write(path, text)
    if any(key.lower() == "sources" for key in values):
        footnotes.update(draft, path, frontmatter.parse(earlier).meta)


def reviews(meta: Mapping[str, Any]) -> list[dict[str, Any]]:
    return [review for review in as_list(meta.get("verified")) if isinstance(review, dict)]


def as_list(value: Any) -> list[Any]:
    if isinstance(value, list):
        return value
    if value in (None, ""):
        return []
    return [value]


def generated(draft: Draft, meta: Mapping[str, Any]) -> dict[str, Any]:
    """The `generated` key, which says who last changed a note's meaning, and when.

    Its time is later than every review, even one made in the same second, so the reviews no longer count.
    """
    review_times = [parse_time(review.get("at")) or 0 for review in reviews(meta)]
    last_review = max(review_times, default=0)
    at = max(draft.change.at, math.floor(last_review) + 1)
    return {"generated": {"by": draft.change.actor, "at": timestamp(at)}}


def code_stamp(memory: Memory, path: str, meta: dict[str, Any]) -> dict[str, Any]:
    """The state of the code that the note covers, if that code is the current project's."""
    project = memory.project
    if project is None or layout.is_external(path):
        return {}
    if projects.project_key(path, meta) not in ("", *project.keys):
        return {}
    return drift.stamp(project, meta)


def cited(memory: Memory, path: str, meta: Mapping[str, Any], resources: Sequence[str]) -> dict[str, Any]:
    """The note's `sources` with these added. One that it cites already is brought up to date, and keeps its id."""
    entries = citations.entries(meta)
    for resource in resources:
        citation = citations.cite(memory.vault, memory.nearby(resource), path)
        _add_citation(entries, citation)
    return {"sources": entries} if resources else {}


def _add_citation(entries: list[citations.Citation], new: citations.Citation) -> None:
    for position, entry in enumerate(entries):
        if entry.get("resource") == new["resource"]:
            kept_id = entry.get("id", new["id"])
            entries[position] = entry | new | {"id": kept_id}
            return
    if any(entry.get("id") == new["id"] for entry in entries):
        new["id"] += f"-{len(entries) + 1}"
    entries.append(new)


def revise(memory: Memory, draft: Draft, path: str, text: str, sources: Sequence[str] = ()) -> None:
    """Give a note a new body, and update its stamps.

    One of the person's own notes gets `generated` only if it already has that key or `verified`.
    """
    old = frontmatter.parse(draft.text(path))
    new = frontmatter.parse(text)
    if new.head.rstrip() != old.head.rstrip():
        raise SensesError(
            f"That text would become frontmatter of {path}. Give only the body, and change keys with `set`."
        )
    draft.write(path, text)
    has_own_keys = memory.vault.has_own_keys(path, old.meta)
    if has_own_keys:
        wiki_style.refuse_our_citations(memory.vault, path, sources)
    values = cited(memory, path, old.meta, sources)
    # In a shared bundle git keeps the history, and a stamp would make every two branches conflict.
    if not layout.is_external(path):
        values |= code_stamp(memory, path, old.meta)
        is_ours = bool(old.meta) and layout.is_model_layer(path) and not has_own_keys
        is_stamped = "generated" in old.meta or "verified" in old.meta
        if new.body != old.body and (is_ours or is_stamped):
            values |= generated(draft, old.meta)
    set_keys(draft, path, values)
    footnotes.update(draft, path)


def stamp_description(draft: Draft, path: str, *, in_any_note: bool = False) -> None:
    """Record that the description is true of the body as it stands."""
    note = frontmatter.parse(draft.text(path))
    if descriptions.is_volunteered(note) and (in_any_note or _takes_a_digest(path, note)):
        set_keys(draft, path, {descriptions.KEY: descriptions.digest(note)})


@contextmanager
def revising(draft: Draft, path: str, *, keeps_meaning: bool = False) -> Iterator[None]:
    """Around a change of a note's body. A description that was true stays so, unless the change bears on it."""
    before = frontmatter.parse(draft.text(path))
    was = descriptions.digest(before)
    written_for = described.digest(draft.vault, path, before) if descriptions.is_volunteered(before) else was
    yield
    after = frontmatter.parse(draft.text(path))
    if after == before or not descriptions.is_volunteered(after) or not _takes_a_digest(path, after):
        return
    now = descriptions.digest(after)
    has_followed = not descriptions.are_of_one_description(was, now)
    if written_for == was and (keeps_meaning or has_followed or not _bears_on_description(before, after)):
        digest = now
    else:
        digest = f"{now.partition('-')[0]}-{written_for.partition('-')[2]}"
    set_keys(draft, path, {descriptions.KEY: digest})


def _takes_a_digest(path: str, note: Parsed) -> bool:
    """A person's own notes get no key of ours, and in a shared one it would make every two branches conflict."""
    is_ours = "generated" in note.meta and not layout.is_external(path)
    return not note.problem and (is_ours or descriptions.KEY in note.meta)


def _bears_on_description(before: Parsed, after: Parsed) -> bool:
    """Whether the opening sentence changed, or a line that has a word of the description."""
    if before.body.strip() and gist.opening_of(before.body) != gist.opening_of(after.body):
        return True
    kept = set(after.body.splitlines())
    gone = "\n".join(line for line in before.body.splitlines() if line not in kept)
    return not major_terms_of(gone).keys().isdisjoint(major_terms_of(okf.description_of(before.meta)))


def written(draft: Draft, path: str, *notices: str, similar: Sequence[str] = ()) -> Written:
    """The result of a change to `path`, with advice if the note has passed a size level."""
    level_before = size_level(_count_lines(draft.original(path)))
    lines = _count_lines(draft.data(path))
    level = size_level(lines)
    has_grown = level.floor > level_before.floor and not draft.vault.is_housekeeping(path)
    if has_grown and draft.change.op in _OPS_WITH_SIZE_ADVICE:
        notices = (*notices, f"{path} now has {lines} lines: {level.advice}.")
    if draft.change.op in _OPS_THAT_CITE:
        notices = (*notices, *footnotes.advice(draft.text(path)))
    if any(edit.before and journal.without_secrets(edit.before) != edit.before for edit in draft.edits()):
        notices = (*notices, "This change cannot be undone: a note held a secret, which the journal does not keep.")
    return Written(
        path=path,
        version=draft.version(path),
        change=draft.change.id if draft.edits() else None,
        changed=draft.changed(),
        similar=list(similar),
        notices=[*notices, *draft.warnings],
    )


def _count_lines(data: bytes | None) -> int:
    return data.count(b"\n") if data else 0
