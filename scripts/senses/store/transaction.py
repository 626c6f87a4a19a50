"""The write protocol: a list of edits is applied wholly, or not at all."""

import os
import stat
from collections.abc import Sequence

from senses.errors import SensesError
from senses.store import changelog, files, journal, recovery, swap, usage
from senses.store.journal import Change, Edit
from senses.store.vault import Vault


def commit(vault: Vault, change: Change, edits: Sequence[Edit]) -> None:
    """Check, journal, apply, and only then return. The caller holds the lock."""
    # Additions come first and removals last, so that moved text is on disk at every moment.
    edits = sorted(edits, key=lambda edit: (edit.before is not None, edit.after is None))
    for edit in edits:
        _check(vault, edit)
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
            f"Could not write in {vault.root}: {error.strerror}. Nothing was changed; mend that and try again."
        ) from error
    except SensesError:
        recovery.roll_back(vault, change, edits, applied)
        raise
    _publish(vault, change, edits)


def _check(vault: Vault, edit: Edit) -> None:
    file = vault.file(edit.path)
    if os.path.realpath(file) != file:
        raise SensesError(f"{edit.path} is reached through a symlink, which senses never writes through.")
    if files.read_bytes(file) != edit.before:
        raise swap.changed_meanwhile(edit.path)
    if edit.before is not None and not os.stat(file).st_mode & stat.S_IWUSR:
        raise SensesError(f"{edit.path} is a read-only file. Nothing was written; make it writable and try again.")


def _stage(vault: Vault, change: Change, step: int, edit: Edit) -> str | None:
    if edit.after is None:
        return None
    staged = swap.staging_name(vault.file(edit.path), change.id, step)
    swap.stage(staged, edit.after, like=vault.file(edit.origin or edit.path))
    return staged


def _publish(vault: Vault, change: Change, edits: Sequence[Edit]) -> None:
    try:
        changelog.append(vault, changelog.row_of(change, edits))
        for edit in edits:
            if edit.origin:
                usage.follow_rename(vault, edit.origin, edit.path)
    except (OSError, SensesError):
        pass  # The change is made and journalled: reporting a failure now would have the caller make it twice.
