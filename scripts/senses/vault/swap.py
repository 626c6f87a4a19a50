"""Putting one file's new content in place without losing what an editor saves meanwhile."""

import errno
import os
import time
from contextlib import suppress

from senses.errors import Conflict
from senses.vault import files, spelling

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
        if spelling.is_taken(file):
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
