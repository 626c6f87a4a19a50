"""One number for each file, which changes when the file does. Comparing them spares reading anything."""

import os
import stat
import time
import zlib
from collections.abc import Iterator
from itertools import chain, filterfalse, islice
from operator import attrgetter

from senses.search.lookup import storable
from senses.sources import external
from senses.store import layout
from senses.store.vault import Vault

UNSETTLED = 0  # Equal to no file's stamp.
_UNKNOWN = 2  # Equal to no stored stamp.
ATTACHMENT = 1  # Only its name matters.
# The change time is among them because editors and sync tools can put the modification time back.
_SIGNS = attrgetter("st_mtime_ns", "st_ctime_ns", "st_size")
_NOTE_ENDINGS = {".md", ".MD", ".Md", ".mD"}
_FILES_PER_GROUP = 2000

_Group = tuple[str, list[str], tuple[int, ...]]  # A folder, names in it, and their stamps.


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


class Listing:
    """The stamp of every file in the vault and the ledger. Raises TimeoutError at the deadline.

    Every search and every conversation starts with one, and it is most of their time. So unlike `Vault.walk` it does
    no work of its own for each file until `digest` has shown that something changed.
    """

    def __init__(self, vault: Vault, deadline: float | None) -> None:
        self.vault = vault
        self.groups: list[_Group] = []
        for group in chain(_folders(vault), _external(vault)):
            if deadline is not None and time.monotonic() > deadline:
                raise TimeoutError
            self.groups.append(group)

    def digest(self) -> str:
        names = "\0".join([prefix + "/".join(names) for prefix, names, _ in self.groups])
        return f"{zlib.crc32(names.encode(errors='replace'))} {hash(tuple([stamps for *_, stamps in self.groups]))}"

    def by_path(self) -> dict[str, int]:
        found = {prefix + name: stamp for prefix, *files in self.groups for name, stamp in zip(*files, strict=True)}
        rules = self.vault.settings.exclude_rules
        return {
            path: stamp
            for path, stamp in found.items()
            if path == storable(path) and not (rules and not layout.is_external(path) and self.vault.is_hidden(path))
        }


def _folders(vault: Vault) -> Iterator[_Group]:
    waiting = [""]
    while waiting:
        prefix = waiting.pop()
        try:
            folder = os.open(vault.file(prefix), os.O_RDONLY | os.O_DIRECTORY)
        except OSError:
            continue
        try:
            # Through a descriptor, each stat spares the kernel a walk down the whole path.
            entries = [entry for entry in os.scandir(folder) if entry.name[0] != "." and not entry.is_symlink()]
            notes = [entry for entry in entries if entry.name[-3:] in _NOTE_ENDINGS and entry.is_file()]
            others = [] if len(notes) == len(entries) else [*filterfalse(set(notes).__contains__, entries)]
            waiting += [f"{prefix}{entry.name}/" for entry in others if entry.is_dir()]
            attachments = [entry.name for entry in others if entry.is_file()]
            yield (
                prefix,
                [entry.name for entry in notes] + attachments,
                _of_all(notes) + (ATTACHMENT,) * len(attachments),
            )
        except OSError:
            continue
        finally:
            os.close(folder)


def _of_all(entries: list[os.DirEntry[str]]) -> tuple[int, ...]:
    try:
        return tuple(map(hash, map(_SIGNS, map(os.DirEntry.stat, entries))))
    except OSError:  # One has just gone. Each is then looked at by itself.
        return (_UNKNOWN,) * len(entries)


def _external(vault: Vault) -> Iterator[_Group]:
    files = external.listing(vault)
    while some := [(path, hash(_SIGNS(found))) for path, found in islice(files, _FILES_PER_GROUP)]:
        yield "", [path for path, _ in some], tuple([stamp for _, stamp in some])
