"""Taking back a change that was begun and not finished."""

import os
from collections.abc import Sequence
from contextlib import suppress

from senses.errors import Conflict, SensesError
from senses.notes.inline import fenced
from senses.notes.text import decode
from senses.vault import files, journal, swap
from senses.vault.journal import Change, Edit
from senses.vault.spelling import Spelling
from senses.vault.vault import Vault


def recover(vault: Vault) -> None:
    """Roll back whatever a crash left pending, and then migrate the journal. The caller holds the lock."""
    for change in journal.pending(vault):
        roll_back(vault, change, journal.edits(vault, change.id))
    journal.mask_old_secrets(vault)


def remove_temporaries(vault: Vault) -> None:
    """Remove the half-written files of killed writers from every folder. The caller holds the lock."""
    for folder, inner, _ in os.walk(vault.root):
        inner[:] = [name for name in inner if not name.startswith(".")]
        files.remove_temporaries(folder, seconds=0)


def roll_back(vault: Vault, change: Change, edits: Sequence[Edit], applied: int | None = None) -> None:
    """Undo the first `applied` edits, last first; after a crash, any of them may have been applied.

    Safe to interrupt and repeat. It stops at a file that someone has edited since: going on could remove
    the only copy of text that the change had moved out of that file.
    """
    stuck = None
    for step, edit in reversed(list(enumerate(edits[:applied]))):
        try:
            _restore(vault, edit, swap.staging_name(vault.file(edit.path), change.id, step))
        except (Conflict, IsADirectoryError):
            stuck = edit
            break
    for step, edit in enumerate(edits):
        with suppress(OSError):  # What kept it from being staged must not keep the change pending for ever.
            files.remove(swap.staging_name(vault.file(edit.path), change.id, step))
    if stuck:
        swap.keep_as_conflict(vault.file(stuck.path), _account(vault, change, edits, stuck).encode())
        journal.settle(vault, change, "set aside")
    else:
        journal.drop(vault, change)


def _restore(vault: Vault, edit: Edit, staged: str) -> None:
    file = vault.file(edit.path)
    # In a rename that changes only letter case, both names may lead to the one file.
    is_other_file = None in (edit.before, edit.after) and Spelling().is_other_case(file)
    current = None if is_other_file else files.read_bytes(file)
    if current == edit.before:
        return
    if edit.before is None:
        swap.swap(file, edit.after, None)
    else:
        swap.stage(staged, edit.before, like=file)
        swap.swap(file, edit.after, staged)


def _account(vault: Vault, change: Change, edits: Sequence[Edit], stuck: Edit) -> str:
    """A note for the person, holding every text of the change that is not on disk."""
    parts = [
        f"An interrupted `{change.op}` could not be taken back, because `{stuck.path}` was edited afterwards. "
        "That edit is kept. Copy what you need from the texts below, then delete this file."
    ]
    for edit in edits:
        file = vault.file(edit.path)
        current = files.read_bytes(file) if os.path.isfile(file) else None
        for side, data in (("before", edit.before), ("after", edit.after)):
            if data and data != current:
                parts.append(f"## `{edit.path}` {side} the change\n\n{fenced(_as_text(data))}")
    return "\n\n".join(parts) + "\n"


def _as_text(data: bytes) -> str:
    try:
        return decode(data)[0]
    except SensesError:
        return "(This is not text. The journal still has it.)"
