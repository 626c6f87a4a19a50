"""The repairs of `lint --fix`, and which notes they may touch."""

from contextlib import suppress
from itertools import islice

from senses.errors import SensesError
from senses.notes import frontmatter, okf
from senses.notes.links import dead_links
from senses.notes.resolve import resolve
from senses.notes.text import decode
from senses.ops import checks, footnotes, linking
from senses.ops.draft import Draft
from senses.ops.memory import Memory
from senses.vault import files, journal, layout

_OPS_THAT_WRITE_WORDS = ("create", "record", "append", "edit")  # The others carry words that were there already.
_WRITES_LOOKED_BACK = 20


def may_fix(draft: Draft, path: str) -> bool:
    vault = draft.vault
    if not vault.is_writable(path) or layout.is_instructions(path) or vault.aside_as(path):
        return False
    return not draft.change.run or _may_fix_unattended(draft, path)


def _may_fix_unattended(draft: Draft, path: str) -> bool:
    vault = draft.vault
    if checks.obstacle_to_a_job(vault, path, files.read_bytes(vault.file(path)) or b""):
        return False  # The rules would refuse all the repairs for the sake of this one.
    try:
        meta = frontmatter.parse(draft.text(path)).meta
    except SensesError:
        return False
    generated_key = okf.value_of(meta, "generated")
    if not isinstance(generated_key, dict) or okf.text_of(generated_key, "by").lower().startswith("human:"):
        return False  # A person's notes, and an adopted wiki's pages, change only when someone asks.
    # A repair can end a review, which only the person should decide to give up.
    return okf.trust(meta) == "unverified"


def link_from_parent(memory: Memory, draft: Draft, child: str) -> None:
    parent = linking.parent_of(draft, child)
    if parent and may_fix(draft, parent):
        linking.add_link(draft, parent, child)


def add_footnotes(memory: Memory, draft: Draft, path: str) -> None:
    with suppress(SensesError):  # Such as a title that the note's encoding cannot hold. The finding then stays.
        footnotes.update(draft, path)


def revive_links(memory: Memory, draft: Draft, path: str) -> None:
    """Take the backticks off each link whose target exists. One without a target may be an example."""
    with suppress(SensesError):
        text = draft.text(path)
        for link in reversed(dead_links(text)):
            if not link.target or not resolve(path, link.kind, link.target, draft.named):
                continue
            if not draft.change.run or _was_written_by_a_model(draft, path, text[link.start : link.end]):
                text = text[: link.start] + link.written + text[link.end :]
        draft.write(path, text)


def _was_written_by_a_model(draft: Draft, path: str, words: str) -> bool:
    """Whether the journal shows that a model wrote these words, each time that the note has them."""

    def count(data: bytes | None) -> int:
        return decode(data or b"")[0].count(words)

    return any(
        change.op in _OPS_THAT_WRITE_WORDS
        and not change.actor.startswith("human:")
        and (count(edit.before), count(edit.after)) == (0, count(draft.original(path)))
        for change, edit in islice(journal.writes_to(draft.vault, path), _WRITES_LOOKED_BACK)
    )
