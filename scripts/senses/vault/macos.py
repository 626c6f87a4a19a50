"""What macOS does differently with files: it evicts them to iCloud, and guards some folders from programs."""

import errno
import os
import sys

from senses.vault import places

IS_MAC = sys.platform == "darwin"
EVICTED = "evicted by iCloud; download it in the Finder"
_SF_DATALESS = 0x40000000  # From <sys/stat.h>. Python names it only from 3.13.
_GUARDED = (
    "~/Documents",
    "~/Desktop",
    "~/Downloads",
    "~/Library/Mobile Documents",
    "~/Library/CloudStorage",
    "/Volumes",
)


def is_dataless(file: str) -> bool:
    """Whether only the file's name and times are on this disk. Reading it would wait for a download."""
    if not IS_MAC:
        return False
    try:
        return bool(getattr(os.lstat(file), "st_flags", 0) & _SF_DATALESS)
    except OSError:
        return False


def cause(error: OSError, file: str = "") -> str:
    """The system's words for an error, with the likely reason where macOS gives none. It has no full stop."""
    words = error.strerror or str(error)
    if not IS_MAC or error.errno != errno.EPERM:
        return words
    refused = file or str(error.filename or "")
    for folder in _GUARDED:
        if places.is_inside(refused.lower(), places.absolute(folder).lower()):
            return (
                f"{words}. macOS keeps programs out of {folder} until you allow it: in System Settings, under "
                "Privacy & Security, give Full Disk Access to your terminal, and for scheduled jobs to "
                f"/usr/sbin/cron or, under launchd, to {os.path.realpath(sys.executable)}"
            )
    return words
