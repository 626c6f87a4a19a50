"""Repairing the links that one device wrote while another moved the note that holds them, or that they lead to."""

from collections import defaultdict
from contextlib import suppress

from senses.errors import SensesError
from senses.language import translatable
from senses.notes.resolve import name_key
from senses.notes.text import decode
from senses.ops import link_repair
from senses.ops.draft import Draft
from senses.ops.link_repair import Place, Repair
from senses.ops.memory import Memory, whole_vault
from senses.sync.merging import Merge
from senses.sync.repository import Repository
from senses.sync.sides import Side


@whole_vault
def repair(memory: Memory, repository: Repository, merge: Merge) -> None:
    """Call it once the merge is in the work tree."""
    pairs = ((merge.ours, merge.theirs), (merge.theirs, merge.ours))
    crossings = [(writer, mover, moved) for writer, mover in pairs if (moved := _moved_under(merge, writer))]
    if not crossings:
        return
    memory.refresh()
    with memory.change("lint", translatable("links to notes that another device had moved")) as draft:
        for writer, mover, moved in crossings:
            _repair_side(draft, repository, merge, writer, mover, moved)


def _moved_under(merge: Merge, writer: Side) -> dict[str, str]:
    """From where this side has each file to where the merge has taken it, if that is elsewhere."""
    places = {writer.places[origin]: now for origin, now in merge.places.items() if origin in writer.places}
    return {path: now for path, now in places.items() if path != now}


def _repair_side(
    draft: Draft, repository: Repository, merge: Merge, writer: Side, mover: Side, moved: dict[str, str]
) -> None:
    by_name = defaultdict(list)
    for path in writer.files:
        by_name[name_key(path)].append(path)

    def follow(path: str, anchor: str) -> Place:
        return moved.get(path, path), anchor

    def named_then(key: str) -> list[str]:
        """Less those that have since been removed or hidden, to which no link can be led."""
        now = {path: moved.get(path, path) for path in by_name.get(key, ())}
        return [path for path, place in now.items() if place in draft.named(name_key(place))]

    origins = {path: origin for origin, path in writer.places.items()}
    canvases = draft.canvases()
    concerned = {*draft.linkers(*moved, *moved.values()), *moved.values(), *canvases}
    for path, blob in writer.files.items():
        origin, now = origins.get(path, ""), moved.get(path, path)
        if now not in concerned or blob == merge.ancestor.get(origin):
            continue
        other = mover.files.get(mover.places.get(origin, ""))
        is_changed_by_both = other is not None and other != merge.ancestor.get(origin)
        with suppress(SensesError):  # Such as a name that the note's encoding lacks. Lint reports the link.
            if link_repair.may_repair(draft.vault, now):
                # The links that the mover wrote are right already.
                spared = link_repair.links_in(decode(repository.content(other))[0]) if other else set()
                Repair(draft, named_then, follow, spared).note(now, was=path)
            elif now in canvases and not is_changed_by_both:
                Repair(draft, named_then, follow).canvas(now, [*moved])
