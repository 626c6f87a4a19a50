"""The write protocol: a list of edits is applied wholly, or not at all."""

import os
import stat
from collections.abc import Sequence

from senses.errors import SensesError
from senses.notes.names import fold
from senses.vault import changelog, events, files, journal, macos, recovery, swap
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
        recovery.roll_back(vault, change, edits, applied + 1)  # The failing step may have got half way.
        raise SensesError(
            f"Could not write in {vault.root}: {macos.cause(error, vault.root)}. "
            "Nothing was changed; mend that and try again."
        ) from error
    except SensesError:
        recovery.roll_back(vault, change, edits, applied)
        raise
    _publish(vault, change, edits, steps)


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
