"""Lint's checks that each rule can reach the model: it has a route, and its `covers` match something."""

import os
import re
from collections.abc import Iterator, Sequence
from functools import cache

from senses.errors import SensesError
from senses.index import queries
from senses.index.queries import Entry
from senses.notes import routes
from senses.notes.names import fold
from senses.ops.memory import Memory
from senses.recall import opening
from senses.recall.cues import Recall
from senses.upkeep.note_checks import Finding
from senses.vault import drift, git, layout
from senses.vault.projects import Project

# The rest of the opening goes to its own words, to instructions and to pinned notes.
_SHARE_FOR_TITLES = 0.75
_SEPARATOR_CHARS = 2


def findings(memory: Memory, entries: Sequence[Entry]) -> Iterator[Finding]:
    yield from _without_route(memory)
    if memory.project:
        yield from _unmatched_covers(memory.project, entries)


def _without_route(memory: Memory) -> Iterator[Finding]:
    """A few such rules are fine, as the opening names them. They are findings once it cannot name them all."""
    room = memory.vault.settings.catalog_chars * _SHARE_FOR_TITLES
    crowded: set[str] = set()
    for project in _projects(memory):
        scope = opening.listable(Recall(memory.vault, memory.db, project).rules_without_route())
        rules = list(queries.select(memory.vault, memory.db, scope))
        if sum(len(rule.title) + _SEPARATOR_CHARS for rule in rules) > room:
            crowded.update(rule.path for rule in rules)
    message = "No file, command or error calls it up, and the opening cannot name all such rules. Set `covers`."
    return (Finding("no-route", "warning", path, 1, message) for path in sorted(crowded))


def _projects(memory: Memory) -> Iterator[Project | None]:
    """The current project, and a stand-in with no checkout for each other one that has notes."""
    yield memory.project
    for key in queries.project_keys(memory.db):
        if not memory.project or key not in memory.project.keys:
            yield Project(id=key, name=key, root="", keys=(key,))


def _unmatched_covers(project: Project, entries: Sequence[Entry]) -> Iterator[Finding]:
    @cache
    def files() -> list[str]:
        return [fold(name) for name in git.names(project.root, "ls-files", "-co", "--exclude-standard")]

    @cache
    def matches_a_file(glob: str) -> bool:
        rules = drift.rules([drift.spelled_out(glob)])
        if any(any(map(re.compile(pattern).search, files())) for pattern, _ in rules):
            return True
        return os.path.exists(os.path.join(project.root, glob.lstrip("/")))  # git may ignore it.

    for note in entries:
        globs = [glob for glob in routes.covers(note.meta) if not glob.startswith("!")]
        if not globs or layout.is_archived(note.path) or not drift.is_about(project, note.path, note.meta):
            continue
        try:
            unmatched = [glob for glob in globs if not matches_a_file(glob)]
        except SensesError:
            return  # Without git, nothing can be told.
        if unmatched:
            message = f"No file in {project.name} matches {', '.join(unmatched)}. Correct `covers`, or remove it."
            yield Finding("unmatched-covers", "warning", note.path, 1, message)
