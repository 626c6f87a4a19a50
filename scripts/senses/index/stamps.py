"""Listing files and noticing which have changed, without reading them.

A file's stamp is a hash of its times and size. A digest is one number for the stamps of many files.
"""

import os
import stat
import time
import zlib
from collections.abc import Iterable, Iterator
from itertools import chain, filterfalse, islice
from typing import TYPE_CHECKING

from senses.index.scope import storable
from senses.vault import external, files, layout
from senses.vault.convert import is_document
from senses.vault.vault import Vault

if TYPE_CHECKING:
    from sqlite3 import Connection

# Three values that stand in for a stamp.
UNSETTLED = 0  # Stored for a file that must be read again. It equals no file's stamp.
ATTACHMENT = 1  # For a file that is not read. Only its name matters, so it never changes.
_UNKNOWN = 2  # Listed for a file that could not be looked at. It equals no stored stamp.
_NOTE_ENDINGS = {".md", ".MD", ".Md", ".mD"}
_FILES_PER_GROUP = 2000
# How often a file system's clock advances, in seconds. A coarse one shows itself by times that are whole hundredths.
_FINE_TICK = 0.03
_COARSE_TICK = 2.0
_HUNDREDTH_NS = 10_000_000

# A folder, names in it joined by NUL, and their stamps. One string is the quickest to hash.
_Group = tuple[str, str, tuple[int, ...]]


def is_settled(status: os.stat_result) -> bool:
    """Whether the file is old enough to trust its stamp.

    Within one tick of the file system's clock, a second edit of the same size would leave the stamp as it is.
    """
    is_coarse = status.st_ctime_ns % _HUNDREDTH_NS == 0
    tick = _COARSE_TICK if is_coarse else _FINE_TICK
    return abs(time.time() - status.st_ctime) > tick


def is_read(vault: Vault, path: str) -> bool:
    """Whether the index reads the file's content, and not only its name."""
    return layout.is_note(path) or layout.is_external(path) or (is_document(path) and vault.is_source(path))


def status(vault: Vault, path: str) -> os.stat_result | None:
    """None unless it is a regular file."""
    try:
        found = os.lstat(vault.file(path))
    except (OSError, ValueError):
        return None
    return found if stat.S_ISREG(found.st_mode) else None


def current(vault: Vault, path: str) -> int | None:
    """The file's stamp now, or None unless it is a regular file."""
    found = status(vault, path)
    if found is None:
        return None
    return files.stamp(found) if is_read(vault, path) else ATTACHMENT


def outdated(vault: Vault, db: "Connection", paths: Iterable[str]) -> set[str]:
    """Those of the indexed files that are not on the disk as the index has them."""
    query = "SELECT stamp FROM files WHERE path = ?"
    return {path for path in paths if db.execute(query, (path,)).fetchone() != (current(vault, path),)}


class Listing:
    """The stamp of every file in the vault, and unless told not to, in the ledger. Raises TimeoutError at the deadline.

    Every search starts with one, and it is most of its time. So unlike `Vault.walk` it does
    no work of its own for each file until `digests` have shown that something changed.
    """

    def __init__(self, vault: Vault, deadline: float | None, *, outside: bool = True) -> None:
        self.vault = vault
        self.deadline = deadline
        self.hidden: set[str] = set()  # What `by_path` has left out as excluded.
        self.groups = {"inside": [self._in_time(group) for group in _inside(vault)]}
        if outside:
            self.groups["outside"] = [self._in_time(group) for group in _external(vault)]

    def digests(self) -> dict[str, str]:
        """A digest for "inside" the vault and one for "outside". As sums, they do not depend on the folders' order."""
        return {side: str(sum(map(_digest, groups))) for side, groups in self.groups.items()}

    def covers(self, path: str) -> bool:
        return "outside" in self.groups or not layout.is_external(path)

    def by_path(self) -> dict[str, int]:
        """The stamp of each file, less those that are excluded or have a name that SQLite cannot store."""
        found = {}
        for prefix, names, stamps in chain(*self.groups.values()):
            if not names:
                continue
            for name, stamp in zip(names.split("\0"), stamps, strict=True):
                path = prefix + name
                if path == storable(path):
                    found[path] = stamp
        self.hidden = {path for path in found if self.vault.is_hidden(path) and not layout.is_external(path)}
        return {path: stamp for path, stamp in found.items() if path not in self.hidden}

    def _in_time(self, group: _Group) -> _Group:
        if self.deadline is not None and time.monotonic() > self.deadline:
            raise TimeoutError
        return group


def _inside(vault: Vault) -> Iterator[_Group]:
    """A group for each folder that can be read."""
    waiting = [""]
    while waiting:
        prefix = waiting.pop()
        try:
            group, subfolders = _folder(vault, prefix)
        except OSError:
            continue
        waiting += subfolders
        yield group


def _folder(vault: Vault, prefix: str) -> tuple[_Group, list[str]]:
    """A folder's files, and its subfolders."""
    # Through a descriptor, each stat spares the kernel a walk down the whole path.
    folder = os.open(vault.file(prefix), os.O_RDONLY | os.O_DIRECTORY)
    try:
        entries = list(os.scandir(folder))
        below = [each for each in filter(os.DirEntry.is_dir, entries) if not each.is_symlink() and each.name[0] != "."]
        return _group(vault, prefix, entries), [f"{prefix}{each.name}/" for each in below]
    finally:
        os.close(folder)


def _group(vault: Vault, prefix: str, entries: list[os.DirEntry[str]]) -> _Group:
    visible = [entry for entry in entries if entry.name[0] != "." and entry.is_file(follow_symlinks=False)]
    notes = [entry for entry in visible if entry.name[-3:] in _NOTE_ENDINGS]
    attachments = []
    if len(notes) < len(visible):
        if vault.is_source(prefix + "any"):
            notes = [entry for entry in visible if is_read(vault, prefix + entry.name)]
        is_note = set(notes).__contains__
        attachments = list(filterfalse(is_note, visible))
    names = "\0".join([entry.name for entry in notes + attachments])
    stamps = _stamps_of(notes) + (ATTACHMENT,) * len(attachments)
    return prefix, names, stamps


def _digest(group: _Group) -> int:
    prefix, names, stamps = group
    # The hash of a string differs from one process to the next, so the names get a checksum instead.
    checksum = zlib.crc32((prefix + names).encode("utf-16", "surrogatepass"))
    return hash((checksum, stamps))


def _stamps_of(entries: list[os.DirEntry[str]]) -> tuple[int, ...]:
    """The stamps of these files: `files.stamp` for each, written with `map` so that no Python code runs for a file."""
    try:
        return tuple(map(hash, map(files.SIGNS_OF_CHANGE, map(os.DirEntry.stat, entries))))
    except OSError:  # One has just gone. Each is then looked at by itself.
        return (_UNKNOWN,) * len(entries)


def _external(vault: Vault) -> Iterator[_Group]:
    """The files that the ledger lets us read, in groups, so that the deadline can be checked between them."""
    listed = external.listing(vault)
    while True:
        stamped = [(path, files.stamp(found)) for path, found in islice(listed, _FILES_PER_GROUP)]
        if not stamped:
            return
        paths, stamps = zip(*stamped, strict=True)
        yield "", "\0".join(paths), stamps
