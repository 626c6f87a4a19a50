"""Repairing a link that one device wrote to a note while another device moved that note."""

from collections.abc import Mapping
from contextlib import suppress

from senses.errors import SensesError
from senses.index import gate
from senses.language import translatable
from senses.notes import relink
from senses.notes.links import find_links
from senses.notes.resolve import name_key, resolve
from senses.ops import link_repair
from senses.ops.draft import Draft
from senses.ops.memory import Memory, whole_vault
from senses.sync.sides import Side


@whole_vault
def repair(memory: Memory, ours: Side, theirs: Side) -> None:
    """Call it once the two are merged. Only a link that now leads nowhere is touched."""
    if not ours.moved and not theirs.moved:
        return
    memory.refresh()
    with memory.change("lint", translatable("links to notes that another device had moved")) as draft:
        for mover, writer in ((ours, theirs), (theirs, ours)):
            moved = {old: new for old, new in mover.moved.items() if gate.is_visible(draft.vault, new)}
            written = {mover.moved.get(path, path) for path in (*writer.added, *writer.changed)}
            for path in written.intersection(draft.linkers(*moved)):
                if link_repair.may_repair(draft.vault, path):
                    with suppress(SensesError):  # Such as a name that the note's encoding lacks. Lint reports the link.
                        _repair_note(draft, path, moved)


def _repair_note(draft: Draft, path: str, moved: Mapping[str, str]) -> None:
    def formerly_named(key: str) -> list[str]:
        return [old for old in moved if name_key(old) == key]

    text = draft.text(path)
    changes = []
    for link in find_links(text):
        old = resolve(path, link.kind, link.target, formerly_named)
        if old and old in moved and not resolve(path, link.kind, link.target, draft.named):
            changes.append((link, moved[old], link.anchor))
    link_repair.write_repaired(draft, path, relink.retarget(text, path, changes, draft.named))
