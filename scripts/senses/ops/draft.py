"""The vault as it will be once a change is committed. Operations edit a draft; only the store touches the disk."""

import os
import sqlite3
from collections.abc import Callable

from senses.errors import NotFound, SensesError, naming
from senses.index import gate, queries
from senses.notes.resolve import Candidates, name_key
from senses.notes.text import MAX_NOTE_BYTES, UTF8, decode, encode, version
from senses.vault import external, files, layout
from senses.vault.files import Spelling
from senses.vault.journal import Change, Edit
from senses.vault.vault import Vault


class Draft:
    """The files of the vault, with the edits of one change laid over them in memory."""

    def __init__(self, vault: Vault, db: sqlite3.Connection, change: Change) -> None:
        self.vault = vault
        self.change = change
        self.warnings: list[str] = []  # What the change had to leave undone.
        self.after_commit: list[Callable[[], None]] = []  # Run under the lock, once the change is on disk.
        self.db = db
        self._spelling = Spelling()
        # In both of these, None stands for a file that does not exist.
        self._read: dict[str, bytes | None] = {}
        self._written: dict[str, bytes | None] = {}
        self._origins: dict[str, str] = {}  # From a moved file's new path to its path on disk.
        self._written_by_name: dict[str, list[str]] = {}  # From a name key to the written paths that have it.

    def data(self, path: str) -> bytes | None:
        """The file's bytes with the edits so far, or None if there is no such file."""
        if path in self._written:
            return self._written[path]
        return self.original(path)

    def original(self, path: str) -> bytes | None:
        """The file as this draft first saw it on disk."""
        if path not in self._read:
            file = self.vault.file(path)
            if self._is_on_disk(path):
                _check_size(path, os.path.getsize(file))
                self._read[path] = files.read_bytes(file)
            else:
                self._read[path] = None
        return self._read[path]

    def exists(self, path: str) -> bool:
        if path in self._written:
            return self._written[path] is not None
        return self._is_on_disk(path)

    def text(self, path: str) -> str:
        data = self._present(path)
        with naming(path):
            return decode(data)[0]

    def version(self, path: str) -> str:
        return version(self._present(path))

    def content(self, path: str) -> tuple[str, str]:
        """Text and version. Sources come through the ledger's checks, converted and with their secrets masked."""
        if layout.is_external(path) or self.vault.is_source(path):
            return external.read(self.vault, path)
        if not layout.is_note(path):
            raise SensesError(f"{path} is not a Markdown note. Put a copy in raw/ to have it read as a source.")
        return self.text(path), self.version(path)

    def write(self, path: str, text: str) -> None:
        """Set a note's text, in the encoding that it already has."""
        current = self.data(path)
        encoding = decode(current)[1] if current else UTF8
        self.put(path, encode(text, encoding))

    def put(self, path: str, data: bytes | None, origin: str = "") -> None:
        """Set a file's bytes, or remove it if they are None. `origin` is the path that it was moved from."""
        _check_size(path, len(data or b""))
        self.original(path)  # Remember what was on disk, for `edits`.
        if path not in self._written:
            self._written_by_name.setdefault(name_key(path), []).append(path)
        self._written[path] = data
        if origin:
            # A file that moves twice keeps its first origin.
            self._origins[path] = self._origins.pop(origin, origin)

    def move(self, old: str, new: str) -> None:
        self.put(new, self._present(old), origin=old)
        self.put(old, None)

    def warn(self, warning: str) -> None:
        if warning not in self.warnings:
            self.warnings.append(warning)

    def moved_to(self, path: str) -> str:
        """Where a note that was at `path` when the draft began is now."""
        for new, old in self._origins.items():
            if old == path:
                return new
        return path

    def touched(self) -> list[str]:
        """The paths that the draft has written and not removed."""
        return [path for path, data in self._written.items() if data is not None]

    def named(self, key: str) -> list[str]:
        """The files that a link with this name key could mean."""
        indexed = queries.files_named(self.db, key)
        written = self._written_by_name.get(key, ())
        paths = dict.fromkeys([*indexed, *written])
        return [path for path in paths if not self._is_removed(path)]

    def names_now(self, *paths: str) -> Candidates:
        """A version of `named` that goes on giving today's answer for the names of these paths.

        Take it before moving them, to resolve links as they were before the move.
        """
        kept = {key: self.named(key) for key in map(name_key, paths)}

        def named_before(key: str) -> list[str]:
            return kept[key] if key in kept else self.named(key)

        return named_before

    def linkers(self, *paths: str) -> list[str]:
        """Every note that may hold a link to a file named like one of these."""
        candidates = set(self._written)  # The index does not know their new links yet.
        for path in paths:
            candidates.update(queries.linkers(self.db, name_key(path)))
        return [path for path in sorted(candidates) if self.exists(path)]

    def canvases(self) -> list[str]:
        return queries.canvases(self.vault, self.db)

    def edits(self) -> list[Edit]:
        """One edit for each file that now differs from the disk."""
        edits = []
        for path, after in self._written.items():
            before = self._read[path]
            if after == before:
                continue
            origin = self._origins.get(path, "")
            if after is None or origin == path:
                origin = ""  # Removed, or moved back to where it began.
            edits.append(Edit(path, before, after, origin))
        return edits

    def changed(self) -> list[str]:
        """The paths of `edits`, to tell the caller. Mending a link must not show a model another project's note."""
        paths = [edit.path for edit in self.edits()]
        if self.change.actor.startswith("human:"):
            return paths
        return [path for path in paths if gate.reaches(self.vault, self.db, self._origins.get(path, path))]

    def _is_on_disk(self, path: str) -> bool:
        """A file has one name, also on a disk that would open it by another letter case."""
        file = self.vault.file(path)
        return os.path.isfile(file) and not self._spelling.is_other_case(file)

    def _is_removed(self, path: str) -> bool:
        return path in self._written and self._written[path] is None

    def _present(self, path: str) -> bytes:
        data = self.data(path)
        if data is None:
            raise NotFound(f"There is no note at {path}. Search for it by name.")
        return data


def _check_size(path: str, size: int) -> None:
    if size > MAX_NOTE_BYTES:
        mebibytes = MAX_NOTE_BYTES // 2**20
        raise SensesError(f"{path} is over the limit of {mebibytes} MiB for a note. Divide it into smaller ones.")
