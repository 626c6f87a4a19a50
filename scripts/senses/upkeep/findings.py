"""What lint's checks are made of: what they are given, and how they report.

To add a finding, write one function under `@CHECKS.add(CODE)`: in `note_checks` if it looks at one note, in
`source_checks` if it compares notes with sources or code, and otherwise in `vault_checks`.
"""

import os
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Generic, Literal, NamedTuple, TypeVar

from senses.errors import SensesError
from senses.index import queries
from senses.notes import frontmatter, routes
from senses.notes.links import Link, find_links
from senses.notes.resolve import name_key, resolve
from senses.notes.text import MAX_NOTE_BYTES, decode
from senses.ops.draft import Draft
from senses.ops.memory import Memory
from senses.vault import drift, files, layout, renamed_covers

GIT_SECONDS = 20


@dataclass(frozen=True)
class Finding:
    code: str
    severity: Literal["error", "warning"]
    path: str
    line: int
    message: str


class Survey:
    """The vault as one run of lint sees it."""

    def __init__(self, memory: Memory) -> None:
        self.memory = memory
        self.vault = vault = memory.vault
        self.entries = queries.entries(vault, memory.db)
        self.live = [entry for entry in self.entries if not entry.problem and not layout.is_archived(entry.path)]
        # An excluded file is never opened or named, but a link to it is not broken.
        self.files = [path for path, _ in vault.walk(excluded_too=True)]
        self.visible = [path for path in self.files if not vault.is_hidden(path)]
        self.shared = [entry.path for entry in self.entries if layout.is_external(entry.path)]
        self.text = lru_cache(maxsize=256)(self._read)
        # `note` fills these two, so the checks of the vault run after those of its notes.
        self.targets: dict[str, set[str]] = {}  # For each checked note, the files that it links to.
        self.parents: dict[str, tuple[str, int]] = {}  # For each child note, its parent and the line that names it.
        self._by_name = defaultdict(list)
        for path in [*self.files, *self.shared]:
            self._by_name[name_key(path)].append(path)

    def note(self, path: str) -> "Note | None":
        """Read a note, and record where its links lead. None for a generated page or a dream."""
        text = self.text(path)
        if layout.is_generated(text) or layout.is_dream(path):
            return None
        links = []
        # A schema's links are examples, and a log's are history.
        if not self.vault.is_housekeeping(path) or name_key(path) == "index":
            links = [(link, self.resolve(path, link)) for link in find_links(text)]
            self.targets[path] = set()
        for link, target in links:
            if target and target != path:
                self.targets[path].add(target)
                if (link.key or "").lower() == "parent":
                    self.parents[path] = target, link.line
        return Note(self, path, text, frontmatter.parse(text), links, is_ours(path))

    @cached_property
    def covering(self) -> list[queries.Entry]:
        """The notes whose `covers` mean the current project's files."""
        project = self.memory.project
        live = (note for note in self.entries if routes.covers(note.meta) and not layout.is_archived(note.path))
        return [note for note in live if project and drift.is_about(project, note.path, note.meta)]

    @cached_property
    def renamed(self) -> dict[str, list[str]]:
        """The patterns that now stand for each of theirs whose files git has renamed."""
        project = self.memory.project
        written = {glob for note in self.covering for glob in routes.covers(note.meta)}
        try:
            return renamed_covers.followed(project.root, written, GIT_SECONDS) if project and written else {}
        except SensesError:
            return {}

    def resolve(self, source: str, link: Link) -> str | None:
        return resolve(source, link.kind, link.target, lambda key: self._by_name.get(key, ()))

    def _read(self, path: str) -> str:
        file = self.vault.file(path)
        try:
            if os.path.getsize(file) > MAX_NOTE_BYTES:
                raise SensesError(f"It is over the limit of {MAX_NOTE_BYTES // 2**20} MiB, and is not searched.")
            return decode(files.read_bytes(file) or b"")[0]
        except OSError as error:
            raise SensesError(f"It cannot be read: {error.strerror}.") from error


class Note(NamedTuple):
    survey: Survey
    path: str
    text: str
    parsed: frontmatter.Parsed
    links: list[tuple[Link, str | None]]  # Each with the file that it leads to.
    is_ours: bool


InNote = Iterator[tuple[int, str]]  # The line and the message of each finding.
InVault = Iterator[tuple[str, int, str]]  # The path, the line and the message.
NoteCheck = Callable[[Note], InNote]
VaultCheck = Callable[[Survey], InVault]
Repair = Callable[[Memory, Draft, str], None]
Function = TypeVar("Function")


class Kind(NamedTuple):
    code: str
    is_error: bool = False  # In the person's own folders it is a warning all the same.
    repair: Repair | None = None  # What `--fix` does, given the finding's path.

    def at(self, path: str, line: int, message: str) -> Finding:
        return Finding(self.code, "error" if self.is_error and is_ours(path) else "warning", path, line, message)


class Checks(Generic[Function]):
    """The checks of one module, each with the kind of finding that it reports."""

    def __init__(self) -> None:
        self.all: list[tuple[Kind, Function]] = []

    def add(self, code: str, *, is_error: bool = False, repair: Repair | None = None) -> Callable[[Function], Function]:
        def register(function: Function) -> Function:
            self.all.append((Kind(code, is_error, repair), function))
            return function

        return register


def is_ours(path: str) -> bool:
    """Whether the note is in the model's folders or a shared bundle, and so is held to our format."""
    return layout.is_model_layer(path) or layout.is_external(path)
