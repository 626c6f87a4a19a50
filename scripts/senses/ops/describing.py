"""Keeping `description_digest` through a write, so that hooks know whether a description can be told alone."""

from collections.abc import Iterator
from contextlib import contextmanager

from senses.index.terms import major_terms_of
from senses.notes import descriptions, frontmatter, gist, okf
from senses.notes.frontmatter import Parsed
from senses.ops import stamping
from senses.ops.draft import Draft
from senses.vault import described, layout


def vouch(draft: Draft, path: str, *, in_any_note: bool = False) -> None:
    """Record that the description is true of the body as it stands."""
    note = frontmatter.parse(draft.text(path))
    if descriptions.is_volunteered(note) and (in_any_note or _takes_a_digest(path, note)):
        stamping.set_keys(draft, path, {descriptions.KEY: descriptions.digest(note)})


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
    stamping.set_keys(draft, path, {descriptions.KEY: digest})


def notices(draft: Draft, path: str) -> list[str]:
    note = frontmatter.parse(draft.text(path))
    if not described.is_outdated(draft.vault, path, note):
        return []
    return ["The description was written for an earlier body. `set` a new one, or `confirm` that it still holds."]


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
