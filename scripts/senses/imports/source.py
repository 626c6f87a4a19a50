"""A source: the notes, attachments and problems found in another tool's folder.

Each importer reads into a `Source`, and `writer` puts that into the vault. Files are read only through it, so that
symlinks are left behind and secrets are masked.
"""

import os
from dataclasses import dataclass, field
from typing import Any

from senses.errors import SensesError
from senses.notes import frontmatter
from senses.notes.names import file_stem, fold, is_conflict_copy
from senses.notes.secrets import find_secrets, mask
from senses.notes.text import MAX_NOTE_BYTES, decode_surely, listed
from senses.vault import external, layout, ledger, places, projects
from senses.vault.changelog import Row
from senses.vault.projects import Project
from senses.vault.read_counts import Usage
from senses.vault.vault import Vault

_MOST_FILES = 50_000


@dataclass
class Note:
    file: str  # Relative to the source.
    name: str  # What the other tool knows it by, which outlasts a move there.
    text: str
    folder: str  # Where it goes in the vault.
    title: str  # What its file is named after there.
    defaults: dict[str, Any]  # Keys for a note that lacks them.
    dropped: list[str] = field(default_factory=list)  # Keys to take out.
    usage: Usage = field(default_factory=Usage)


@dataclass(frozen=True)
class Problem:
    file: str
    message: str


@dataclass
class Source:
    root: str
    project: str = ""
    notes: list[Note] = field(default_factory=list)
    attachments: list[str] = field(default_factory=list)
    history: list[Row] = field(default_factory=list)  # With the names of notes for paths, and no ids yet.
    problems: list[Problem] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)

    def report(self, file: str, message: str) -> None:
        shown = places.shortened(os.path.join(self.root, file)).encode(errors="replace").decode()
        self.problems.append(Problem(shown, message))

    def texts(self, folder: str = "") -> dict[str, str]:
        """The Markdown under a folder, with its secrets masked. Every other file is a possible attachment."""
        found = {}
        for file in self._files(folder):
            if not layout.is_note(file):
                self.attachments.append(file)
            elif (data := self.data(file)) is not None:
                try:
                    found[file] = self._masked(file, decode_surely(data)[0])
                except SensesError as error:
                    self.report(file, f"Left behind. {error}")
        return found

    def data(self, file: str) -> bytes | None:
        try:
            with open(os.path.join(self.root, file), "rb") as opened:
                data = opened.read(MAX_NOTE_BYTES + 1)
        except OSError as error:
            self.report(file, f"Left behind: it cannot be read ({error.strerror}).")
            return None
        if len(data) > MAX_NOTE_BYTES:
            self.report(file, f"Left behind: it is over {MAX_NOTE_BYTES >> 20} MiB.")
            return None
        return data

    def _masked(self, file: str, text: str) -> str:
        if secrets := find_secrets(text):
            lines = listed([str(secret.line) for secret in secrets])
            self.report(file, f"What looks like a secret (line {lines}) is masked in the vault, and stays only here.")
        return mask(text)

    def _files(self, folder: str) -> list[str]:
        found = []
        waiting = [folder]
        while waiting:
            path = waiting.pop()
            file = os.path.join(self.root, path)
            if reason := _reason_to_leave(file.rstrip("/"), path, is_top=path == folder):
                self.report(path, f"Left behind: {reason}.")
            elif os.path.isfile(file):
                found.append(path)
            elif os.path.isdir(file):
                waiting += [os.path.join(path, name) for name in os.listdir(file) if not name.startswith(".")]
            if len(found) > _MOST_FILES:
                raise SensesError(f"{self.root} holds over {_MOST_FILES:,} files. Give the memory's own folder.")
        return sorted(found)


def _reason_to_leave(file: str, path: str, is_top: bool) -> str:
    if os.path.islink(file):
        return "it is a symlink"
    if not os.access(file, os.R_OK):
        return "it cannot be read"
    if is_conflict_copy(path):
        return "it is a sync conflict copy"
    if find_secrets(path) or not ledger.is_nameable(path):
        return "its name cannot stand in the vault"
    if not is_top and os.path.exists(os.path.join(file, ".git")):
        return "it is another repository"
    return ""


def meta_of(text: str) -> dict[str, Any]:
    return frontmatter.parse(text).meta


def stem_of(file: str) -> str:
    return os.path.splitext(os.path.basename(file))[0]


def beneath(folder: str, file: str) -> str:
    """The vault folder for a file, with the subfolders that it had."""
    names = (name if name in ("index", "log") else file_stem(name) for name in file.split("/")[:-1])
    return "/".join([folder, *names])


def project_at(vault: Vault, folder: str) -> Project:
    """A folder's project. Even the home folder gets one here, so that its notes stay its own."""
    refuse_private(folder)
    identity = places.shortened(folder)
    name = file_stem(os.path.basename(folder))
    return projects.identify(vault, folder) or Project(identity, name, folder, (fold(identity),))


def refuse_private(folder: str) -> None:
    if external.is_private(folder):
        raise SensesError(f"The ledger marks {folder} as private, so senses keeps nothing of it. Nothing was imported.")
