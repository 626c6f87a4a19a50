"""The write protocol: a list of edits is applied wholly, or else rolled back, at once or after a crash."""

import errno
import os
import stat
import time
from collections.abc import Sequence
from contextlib import suppress

from senses.errors import Conflict, SensesError
from senses.language import speaking, tr
from senses.notes.inline import fenced
from senses.notes.names import fold
from senses.notes.text import decode
from senses.vault import changelog, events, files, journal
from senses.vault.files import Spelling, differ_in_case
from senses.vault.journal import Change, Edit
from senses.vault.vault import Vault

_NO_HARD_LINKS = (errno.EPERM, errno.ENOTSUP, errno.EOPNOTSUPP, errno.ENOSYS)
_OUR_COPY = "(Conflicted copy senses"
_STEM_BYTES = 200  # Leaves room for the rest of a conflict copy's name, within the usual limit of 255.
_COPYFILE_ACL_AND_XATTR = 0b101  # From macOS's <copyfile.h>.


def staging_name(file: str, change_id: str, step: int) -> str:
    """Hidden from Obsidian and sync services, and predictable so that recovery can clear it away."""
    return os.path.join(os.path.dirname(file), f".senses-{change_id}-{step}.tmp")


def stage(staged: str, data: bytes, like: str) -> None:
    """Write content beside its destination, with the mode and other metadata of the file `like` if there is one."""
    os.makedirs(os.path.dirname(staged), exist_ok=True)
    files.remove(staged)
    mode = os.stat(like).st_mode & 0o777 if os.path.exists(like) else None
    files.write_new(staged, data, mode, durable=True)
    if mode is not None:
        carry_over(like, staged)


def swap(file: str, before: bytes | None, staged: str | None) -> None:
    """Replace `file` with the staged one, or remove it, provided that it still holds `before`."""
    if before is None:
        assert staged is not None
        _create(file, staged)
    else:
        _replace(file, before, staged)
    _sync_folder(os.path.dirname(file))


def keep_as_conflict(file: str, data: bytes) -> None:
    """Save text that would otherwise be lost as a conflict copy beside the file. Lint reports it; search skips it."""
    os.makedirs(os.path.dirname(file), exist_ok=True)
    files.write_new(conflict_name(file, time.time(), os.urandom(2).hex()), data, durable=True)


def conflict_name(file: str, at: float, mark: str) -> str:
    """A conflict copy's path, beside the file. Not in Syncthing's style, as it deletes all but ten of those."""
    stem, extension = os.path.splitext(os.path.basename(file))
    short = stem.encode()[:_STEM_BYTES].decode(errors="ignore")
    minute = time.strftime("%Y%m%d%H%M", time.localtime(at))
    return os.path.join(os.path.dirname(file), f"{short} {_OUR_COPY} {minute} {mark}){extension}")


def is_our_copy(path: str) -> bool:
    """Whether senses saved this conflict copy for the person to look at."""
    return _OUR_COPY in os.path.basename(path)


def changed_meanwhile(name: str) -> Conflict:
    return Conflict(f"{name} was changed by another program just now. Nothing was written; read it and try again.")


def carry_over(old: str, new: str) -> None:
    """Give `new` the owner, group, attributes and creation time of `old`. A refusal never stops a write."""
    status = os.stat(old)
    with suppress(OSError):
        os.chown(new, -1, status.st_gid)
    _copy_attributes(old, new)
    if files.IS_MAC:
        _backdate(new, getattr(status, "st_birthtime", status.st_mtime))
    with suppress(OSError):
        os.chown(new, status.st_uid, -1)  # Last, as a file that is given away may be out of our hands.


def _create(file: str, staged: str) -> None:
    try:
        os.link(staged, file)  # Unlike a rename, this never overwrites.
    except OSError as error:
        if error.errno not in (errno.EEXIST, *_NO_HARD_LINKS):
            raise
        if files.is_taken(file):
            raise changed_meanwhile(file) from error
        os.rename(staged, file)
    files.remove(staged)


def _replace(file: str, before: bytes, staged: str | None) -> None:
    if not os.path.exists(file):
        raise changed_meanwhile(file)
    with open(file, "rb", buffering=0) as old:
        if old.read() != before:
            raise changed_meanwhile(file)
        if staged:
            os.replace(staged, file)
        else:
            os.unlink(file)
        # An editor that saves in place may have written to the old file since the comparison.
        old.seek(0)
        if (late := old.read()) != before:
            keep_as_conflict(file, late)


def _sync_folder(folder: str) -> None:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        files.sync(descriptor)
    except OSError as error:
        if error.errno != errno.EINVAL:  # Some network file systems cannot sync a folder.
            raise
    finally:
        os.close(descriptor)


def _copy_attributes(old: str, new: str) -> None:
    """Extended attributes hold a file manager's tags, and on Linux the access control list."""
    if files.IS_MAC:
        import ctypes  # Python has no calls for them on macOS.

        ctypes.CDLL(None).copyfile(os.fsencode(old), os.fsencode(new), None, _COPYFILE_ACL_AND_XATTR)
    elif hasattr(os, "listxattr"):
        with suppress(OSError):
            for name in os.listxattr(old):
                with suppress(OSError):
                    os.setxattr(new, name, os.getxattr(old, name))


def _backdate(file: str, created: float) -> None:
    """macOS moves a file's creation back to any earlier modification time, and leaves it there. Linux has no way."""
    now = time.time()
    with suppress(OSError):
        os.utime(file, (now, created))
        os.utime(file, (now, now))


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
            swap(vault.file(edit.path), edit.before, source)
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
        raise changed_meanwhile(edit.path)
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
    staged = staging_name(vault.file(edit.path), change.id, step)
    stage(staged, edit.after, like=vault.file(edit.origin or edit.path))
    return staged


def _publish(vault: Vault, change: Change, edits: Sequence[Edit], steps: list[changelog.Step]) -> None:
    try:
        row = changelog.row_of(change, edits)
        if steps and change not in journal.masked(vault):  # A digest would let guesses at a secret be checked.
            row = row._replace(steps=steps)
        changelog.append(vault, row)
        for edit in edits:
            if edit.origin:
                events.follow_rename(vault, edit.origin, edit.path, is_logged=True)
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
            _restore(vault, edit, staging_name(vault.file(edit.path), change.id, step))
        except (Conflict, IsADirectoryError):
            stuck = edit
            break
    for step, edit in enumerate(edits):
        with suppress(OSError):  # What kept it from being staged must not keep the change pending for ever.
            files.remove(staging_name(vault.file(edit.path), change.id, step))
    if stuck:
        with speaking(vault.language):
            keep_as_conflict(vault.file(stuck.path), _account(vault, change, edits, stuck).encode())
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
        swap(file, edit.after, None)
    else:
        stage(staged, edit.before, like=file)
        swap(file, edit.after, staged)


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
