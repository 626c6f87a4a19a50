"""One number for each file, which changes when the file does. Comparing them spares reading anything."""

import os
import stat
import time
from itertools import islice
from operator import attrgetter

from senses.sources import external
from senses.store import layout
from senses.store.vault import Vault

UNSETTLED = 0  # Equal to no file's stamp.
ATTACHMENT = 1  # Only its name matters.
# The change time is among them because editors and sync tools can put the modification time back.
_SIGNS = attrgetter("st_mtime_ns", "st_ctime_ns", "st_size")
_FILES_PER_CHECK = 2000


def of(status: os.stat_result) -> int:
    return hash(_SIGNS(status))


def is_settled(status: os.stat_result) -> bool:
    """Within one tick of the file system's clock, a second edit of the same size would leave no sign."""
    tick = 0.03 if status.st_ctime_ns % 10_000_000 else 2.0
    return abs(time.time() - status.st_ctime) > tick


def is_read(path: str) -> bool:
    return layout.is_note(path) or layout.is_external(path)


def status(vault: Vault, path: str) -> os.stat_result | None:
    """None unless it is a regular file."""
    try:
        found = os.lstat(vault.file(path))
    except (OSError, ValueError):
        return None
    return found if stat.S_ISREG(found.st_mode) else None


def current(vault: Vault, path: str) -> int | None:
    found = status(vault, path)
    return found and (of(found) if is_read(path) else ATTACHMENT)


def listing(vault: Vault, deadline: float | None) -> dict[str, int]:
    """The stamp of every file in the vault and the ledger. Raises TimeoutError at the deadline."""
    stamps: dict[str, int] = {}
    inside, outside = vault.walk(), external.listing(vault)
    before = -1
    while len(stamps) > before:
        if deadline is not None and time.monotonic() > deadline:
            raise TimeoutError
        before = len(stamps)
        # Every search runs this loop over the whole vault, so it makes no call that it can do without.
        for path, entry in islice(inside, _FILES_PER_CHECK):
            try:
                stamps[path] = hash(_SIGNS(entry.stat())) if path[-3:] == ".md" or is_read(path) else ATTACHMENT
            except OSError:
                before = -1  # Gone since it was listed, which does not mean that the walk is over.
        stamps.update((path, hash(_SIGNS(found))) for path, found in islice(outside, _FILES_PER_CHECK))
    return stamps
