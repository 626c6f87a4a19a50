"""The write protocol: a list of edits is applied wholly, or else rolled back, at once or after a crash."""

import os
import stat
from collections.abc import Sequence
from contextlib import suppress

from senses.errors import Conflict, SensesError
from senses.language import speaking, tr
from senses.notes.inline import fenced
from senses.notes.names import fold
from senses.notes.text import decode
from senses.vault import changelog, events, files, journal, swap
from senses.vault.journal import Change, Edit
from senses.vault.spelling import Spelling, differ_in_case
from senses.vault.vault import Vault


def commit(vault: Vault, change: Change, edits: Sequence[Edit]) -> None:
    """Check, journal, apply, and only then return. The caller holds the lock."""
    spelling = Spelling()
    respelled = _respelled(vault, edits, spelling)
    # Additions come first and removals last, so that moved text is on disk at every moment.
    # Only a name that is not free until its other spelling has gone must wait, as a staged file.
    edits = sorted(edits, key=lambda edit: (edit.path in respelled, edit.before is not None, edit.after is None))
    for edit in edits:
        if edit.path not in respelled:
            _check(vault, edit, spelling)
    steps = changelog.steps_of(vault, edits)
    journal.begin(vault, change, edits)
    applied = 0
    try:
        # Staging everything first means that a full disk is met before any note is touched.
        staged = [_stage(vault, change, step, edit) for step, edit in enumerate(edits)]
        for edit, source in zip(edits, staged, strict=True):
            swap.swap(vault.file(edit.path), edit.before, source)
            applied += 1
        journal.settle(vault, change, "done")
    except OSError as error:
        _roll_back(vault, change, edits, applied + 1)  # The failing step may have got half way.
        raise SensesError(
            f"Could not write in {vault.root}: {files.cause_of(error, vault.root)}. "
            "Nothing was changed; mend that and try again."
        ) from error
    except SensesError:
        _roll_back(vault, change, edits, applied)
        raise
    _publish(vault, change, edits, steps)


def recover(vault: Vault) -> None:
    """Roll back whatever a crash left pending, and then migrate the journal. The caller holds the lock."""
    for change in journal.pending(vault):
        _roll_back(vault, change, journal.edits(vault, change.id))
    journal.mask_old_secrets(vault)


def remove_temporaries(vault: Vault) -> None:
    """Remove the half-written files of killed writers from every folder. The caller holds the lock."""
    for folder, inner, _ in os.walk(vault.root):
        inner[:] = [name for name in inner if not name.startswith(".")]
        files.remove_temporaries(folder, seconds=0)


def _respelled(vault: Vault, edits: Sequence[Edit], spelling: Spelling) -> set[str]:
    """The new paths that this disk takes for those of files which the same change removes."""
    removed = {fold(edit.path) for edit in edits if edit.after is None}
    added = [edit.path for edit in edits if edit.before is None and fold(edit.path) in removed]
    return {path for path in added if spelling.is_other_case(vault.file(path))}


def _check(vault: Vault, edit: Edit, spelling: Spelling) -> None:
    file = vault.file(edit.path)
    if os.path.realpath(file) != file:
        raise SensesError(f"{edit.path} is reached through a symlink, which senses never writes through.")
    if edit.before is None:
        _check_new_name(vault, edit.path, spelling)
    if files.read_bytes(file) != edit.before:
        raise swap.changed_meanwhile(edit.path)
    if edit.before is not None and not os.stat(file).st_mode & stat.S_IWUSR:
        raise SensesError(f"{edit.path} is a read-only file. Nothing was written; make it writable and try again.")


def _check_new_name(vault: Vault, path: str, spelling: Spelling) -> None:
    if os.path.isabs(path):
        return
    listed = spelling.of_path(vault.root, path)
    if differ_in_case(listed, path):
        raise SensesError(
            f"This disk ignores letter case, and takes {path} for {listed}. Nothing was written. "
            "Choose another name, or rename the file or folder that is in the way."
        )


def _stage(vault: Vault, change: Change, step: int, edit: Edit) -> str | None:
    if edit.after is None:
        return None
    staged = swap.staging_name(vault.file(edit.path), change.id, step)
    swap.stage(staged, edit.after, like=vault.file(edit.origin or edit.path))
    return staged


def _publish(vault: Vault, change: Change, edits: Sequence[Edit], steps: list[changelog.Step]) -> None:
    try:
        row = changelog.row_of(change, edits)
        if steps and change not in journal.masked(vault):  # A digest would let guesses at a secret be checked.
            row = row._replace(steps=steps)
        changelog.append(vault, row)
        for edit in edits:
            if edit.origin:
                events.follow_rename(vault, edit.origin, edit.path)
    except (OSError, SensesError):
        pass  # The change is made and journalled: reporting a failure now would have the caller make it twice.


def _roll_back(vault: Vault, change: Change, edits: Sequence[Edit], applied: int | None = None) -> None:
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
        with speaking(vault.language):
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
        tr(
            "An interrupted `{op}` could not be taken back, because `{path}` was edited afterwards. That edit is "
            "kept. Copy what you need from the texts below, then delete this file.",
            op=change.op,
            path=stuck.path,
        )
    ]
    for edit in edits:
        file = vault.file(edit.path)
        current = files.read_bytes(file) if os.path.isfile(file) else None
        sides = {
            tr("`{path}` before the change", path=edit.path): edit.before,
            tr("`{path}` after the change", path=edit.path): edit.after,
        }
        for heading, data in sides.items():
            if data and data != current:
                parts.append(f"## {heading}\n\n{fenced(_as_text(data))}")
    return "\n\n".join(parts) + "\n"


def _as_text(data: bytes) -> str:
    try:
        return decode(data)[0]
    except SensesError:
        return tr("(This is not text. The journal still has it.)")
