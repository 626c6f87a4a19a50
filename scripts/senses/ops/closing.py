"""What a new record does to the steps that earlier ones left open."""

from collections.abc import Sequence

from senses.errors import SensesError
from senses.notes import steps
from senses.notes.links import markdown_link
from senses.ops import paths, stamping
from senses.ops.draft import Draft
from senses.ops.memory import Memory
from senses.recall import open_steps


def keep_open(memory: Memory, draft: Draft) -> None:
    """A step that is open only because its record is the latest would now vanish, so it is marked as open."""
    keys = memory.project.keys if memory.project else [""]
    for record in open_steps.unmarked_latest(memory.vault, memory.db, keys):
        if draft.exists(record.path) and not record.problem:
            stamping.set_keys(draft, record.path, {steps.OPEN: True})


def close(memory: Memory, draft: Draft, records: Sequence[str], by: str) -> None:
    links = []
    for path in dict.fromkeys(_record_with_step(memory, draft, name, by) for name in records if name):
        stamping.set_keys(draft, path, {steps.OPEN: False})
        links.append(markdown_link(by, path, stamping.title_of(draft, path)))
    if links:
        stamping.set_keys(draft, by, {"closes": links})


def _record_with_step(memory: Memory, draft: Draft, name: str, new_record: str) -> str:
    path = paths.find_writable(memory, name)
    if path == new_record or not steps.text_of(stamping.meta_of(draft, path)):
        raise SensesError(
            f"{path} has no `next` to close. Nothing was written. "
            "`closes` takes the path of the record that left the step, such as artifacts/Retry queue.md."
        )
    return path
