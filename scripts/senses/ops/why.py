"""`why`: the notes that bear on some files, or on a change, for a person or a reviewer."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache

from senses.errors import SensesError
from senses.notes.text import listed
from senses.ops.memory import Memory, refreshed
from senses.recall import cues, rules
from senses.recall.cues import Recall
from senses.vault import external, git, places, projects
from senses.vault.git_files import top_of

_MOST_FILES = 20_000
_FILES_IN_A_REASON = 3


@dataclass(frozen=True)
class Bearing:
    path: str
    description: str
    reason: str


@dataclass(frozen=True)
class Why:
    notes: list[Bearing]


@refreshed
def why(memory: Memory, paths: Sequence[str] = (), *, diff: str | None = None, all_projects: bool = False) -> Why:
    """The notes that the hooks would name at these files and folders, or at those changed since the commit `diff`."""
    if not paths and diff is None:
        raise SensesError("No file was named. Give paths, or --diff for the files that have changed.")
    folder = places.absolute(memory.caller.folder)
    files = [file for path in paths for file in _files_at(folder, path)]
    if diff is not None:
        files += _changed(folder, diff or "HEAD")
    if len(files) > _MOST_FILES:
        raise SensesError(f"That is {len(files):,} files, and the limit is {_MOST_FILES:,}. Name a smaller folder.")

    with memory.widened(all_projects):
        recall = Recall(memory.vault, memory.db, memory.project, folder)
    matches = []
    files_of: dict[str, list[str]] = {}
    watchers = _Watchers(recall)
    for file in dict.fromkeys(files):
        for match in cues.in_order([*watchers.of(file), *recall.for_files([file])]):
            matches.append(match)
            files_of.setdefault(match.path, []).append(os.path.relpath(file, recall.root))
    notes = []
    for match, note in recall.notes(cues.in_order(matches)):
        notes.append(Bearing(note.path, note.gist or note.title, _reason(match, files_of[note.path])))
    return Why(notes)


class _Watchers:
    """The notes whose patterns apply to a file. Hooks keep quiet about them until one matches."""

    def __init__(self, recall: Recall) -> None:
        self._recall = recall
        self._rules_at = cache(
            lambda root: rules.rules_of(recall.vault, recall.db, projects.identify(recall.vault, root))
        )
        self._roots_around = cache(self._find_roots)

    def of(self, file: str) -> Iterator[cues.Match]:
        folder, name = os.path.split(file)
        for root, from_root in self._roots_around(folder):
            path = os.path.normpath(os.path.join(from_root, name))
            for rule in self._rules_at(root):
                if rule.applies_to(path):
                    yield cues.Match(rule.note, cues.FILE, f"watches for {_watched(rule)}", rule.type)

    def _find_roots(self, written: str) -> list[tuple[str, str]]:
        """Each project's top, with the way from there to the folder."""
        vault, folder = self._recall.vault, os.path.realpath(written)
        if external.is_vault_or_private(vault, folder):
            return []
        return [(root, os.path.relpath(folder, root)) for root in projects.roots_around(folder, self._recall.root)]


def _watched(rule: rules.Rule) -> str:
    """As in "adding `print`, and removing `audit(`"."""
    parts = []
    for change, patterns in (("adding", rule.when_added), ("removing", rule.when_removed)):
        if patterns:
            parts.append(f"{change} {listed([f'`{pattern.written}`' for pattern in patterns])}")
    return ", and ".join(parts)


def _reason(match: cues.Match, files: list[str]) -> str:
    is_said_already = len(files) == 1 and match.reason.endswith(f" {files[0]}")
    return match.reason if is_said_already else f"{match.reason} ({listed(files, _FILES_IN_A_REASON)})"


def _files_at(folder: str, written: str) -> list[str]:
    """A file need not exist. A folder stands for itself and for the tracked files in it."""
    if "\0" in written:
        raise SensesError("A path cannot hold a NUL character.")
    path = os.path.normpath(os.path.join(folder, os.path.expanduser(written)))
    if not os.path.isdir(path) or not top_of(os.path.realpath(path)):
        return [path]
    return [os.path.join(path, name) for name in git.names(path, "ls-files")] or [path]


def _changed(folder: str, revision: str) -> list[str]:
    """What differs from the point where this branch left `revision`, with uncommitted and new files."""
    root = top_of(folder)
    if not root:
        raise SensesError(f"{folder} is not in a git repository, so there is no diff. Name the files instead.")
    if revision.startswith("-") or "\0" in revision:
        raise SensesError(f"{revision!r} is not a commit or a branch. Give one, such as main.")
    is_range = ".." in revision
    start = revision if is_range else git.run(root, "merge-base", revision, "HEAD").strip()
    names = git.names(root, "diff", "--name-only", "--no-renames", start, "--")
    if not is_range:
        names += git.names(root, "ls-files", "--others", "--exclude-standard")
    return [os.path.join(root, name) for name in names]
