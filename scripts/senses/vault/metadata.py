"""Giving a file's replacement what the file had besides its content: owner, group, attributes and creation time."""

import os
import time
from contextlib import suppress

from senses.vault import macos

_COPYFILE_ACL_AND_XATTR = 0b101  # From macOS's <copyfile.h>.


def carry_over(old: str, new: str) -> None:
    """Copy as much as the system allows. What it refuses never stops a write."""
    status = os.stat(old)
    with suppress(OSError):
        os.chown(new, -1, status.st_gid)
    _copy_attributes(old, new)
    if macos.IS_MAC:
        _backdate(new, getattr(status, "st_birthtime", status.st_mtime))
    with suppress(OSError):
        os.chown(new, status.st_uid, -1)  # Last, as a file that is given away may be out of our hands.


def _copy_attributes(old: str, new: str) -> None:
    """Extended attributes hold a file manager's tags, and on Linux the access control list."""
    if macos.IS_MAC:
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
