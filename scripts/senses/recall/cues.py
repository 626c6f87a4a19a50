"""Which notes a cue calls up. A cue is what the work touches: a prompt, a plan, a file, a command or an error."""

import json
import os
import sqlite3
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from senses.errors import SensesError
from senses.index import database, routes
from senses.index.gate import offered
from senses.index.routes import Route
from senses.index.scope import Scope, scope_of
from senses.notes.names import fold
from senses.notes.routes import CONSTRAINT, RECORD, RULE_TYPES, paths_in
from senses.notes.text import both_ends
from senses.recall import renamed
from senses.vault import callers, external, git_files, layout, patterns, places, projects
from senses.vault.projects import Project
from senses.vault.vault import Vault

if TYPE_CHECKING:
    from senses.index.queries import Entry
    from senses.notes.command_words import Run

PROMPT, TASK, PLAN, FILE, COMMAND, ERROR = "prompt", "task", "plan", "file", "command", "error"
MAY_RELATE = "may relate"  # The reason of a note that only shares words with an edit. Its line says so.

MOST_NOTES = 3  # In one step.

# How closely a note fits its cue, the closest first.
_ACTION, _COVERS_THE_FILE, _NAMES_THE_FILE, _COVERS_ITS_FOLDER = range(4)

# A busy file is named by many records, and a common error quoted by many notes.
_MOST_THAT_NAME_A_FILE = 2
_MOST_THAT_QUOTE_AN_ERROR = 3
_MOST_PLANNED_FILES = 50

# Finding the `covers` that take in most of a repository.
_FEW_FILES = 20  # With fewer, any folder may be most of it.
_SAMPLE = 60
_GIT_SECONDS = 1.0


class Match(NamedTuple):
    path: str  # The note's.
    cue: str
    reason: str  # Made of the note's own words, so it may be stored.
    type: str = ""
    closeness: int = _ACTION
    detail: int = 0  # Among equally close ones, more is more specific.
    changed: float = 0.0


class Recall:
    """Judges cues for work in one project. Only its notes and notes of no project are ever called up."""

    def __init__(self, vault: Vault, db: sqlite3.Connection, project: Project | None, folder: str = "") -> None:
        """`folder` is where `covers` start from when there is no project."""
        self.vault = vault
        self.db = db
        self.project = project
        self.root = project.root if project else folder
        self._by_root = {self.root: self}
        self._judges: dict[str, Recall] = {}  # By note. A command brings those of its repository within reach.
        scope = scope_of(projects=("", *(project.offered if project else ())))
        scope = scope.current().saying_something().outside(layout.ABOUT_THE_VAULT)
        self.scope = offered(vault, project, scope.without_those_aside(vault).without_sources(vault))

    def for_text(self, text: str, cue: str = PROMPT) -> list[Match]:
        from senses.recall import prompt_gate

        verdict = prompt_gate.judge(self.vault, self.db, text, self.project)
        return [Match(note.path, cue, "", fold(note.type)) for note in verdict.pointers]

    def for_prompt(self, prompt: str, cwd: str) -> list[Match]:
        """Constraints on the files and commands that it names, then matches for its words, then other notes."""
        from senses.recall import mentions

        text = both_ends(prompt, mentions.READ_CHARS)
        named = []
        for name in mentions.names(text):
            files = mentions.files(name, [cwd, self.root or cwd]) or self._covered_file(name)
            named += [match._replace(cue=PROMPT) for match in self.for_files(files)]
        if routes.names_a_program(self.db, fold(text)):
            named += [match._replace(cue=PROMPT) for match in self.for_commands(mentions.commands(text, cwd))]
        named = in_order(named)
        first: dict[str, Match] = {}
        for match in (*constraints(named), *self.for_text(prompt), *named):
            first.setdefault(match.path, match)
        return list(first.values())

    def _covered_file(self, name: str) -> list[str]:
        """People say `tax.py` for `billing/tax.py`. That is taken if `covers` name only one such file."""
        paths = routes.covered_paths_ending(self.db, self.by_path, f"/{name}") if self.root and "." in name else []
        return [os.path.join(self.root, paths[0].lstrip("/"))] if len(paths) == 1 else []

    def for_plan(self, plan: str) -> list[Match]:
        """A plan counts as a prompt, and as a touch of each file in it, though some may not exist yet."""
        written = [os.path.join(self.root, path) for path in paths_in(plan)[:_MOST_PLANNED_FILES]]
        planned = [file for file in written if os.path.isdir(os.path.dirname(file)) and self._is_planned(file)]
        by_file = [match._replace(cue=PLAN) for match in self.for_files(planned)]
        return [*by_file, *self.for_text(plan, PLAN)]

    def for_files(self, files: Iterable[str]) -> list[Match]:
        """By absolute path. Each file is judged in its own repository, which may be a worktree or another project."""
        return [match for file in files for judge, name in self.judges_of(file) for match in judge.for_name(name)]

    def judges_of(self, file: str) -> list[tuple["Recall", str]]:
        """For each repository around a file, what judges it there, and its path from that top."""
        folder, name = os.path.split(file)
        folder = os.path.realpath(folder)
        file = os.path.join(folder, name)
        if external.is_vault_or_private(self.vault, file):
            return []
        return [(self._in(root), os.path.relpath(file, root)) for root in projects.roots_around(folder, self.root)]

    def for_name(self, name: str) -> list[Match]:
        """For one file, by its path from the top of the project."""
        naming = []
        for route in routes.naming(self.db, self.by_path, fold(name)):
            naming.append(_match(route, FILE, f"names {route.written}", _NAMES_THE_FILE))
        return [*self.covering(name), *in_order(naming)[:_MOST_THAT_NAME_A_FILE]]

    def covering(self, name: str) -> list[Match]:
        folded = fold(name)
        found = []
        for route in (*routes.covering(self.db, self.by_path, folded), *self.followed.covers):
            if not _fits(route, folded):
                continue
            is_this_file = fold(route.written).rpartition("/")[2] == folded.rpartition("/")[2]
            if is_this_file:
                found.append(_match(route, FILE, f"covers {route.written}", _COVERS_THE_FILE))
            elif route.written not in self._too_wide or _is_rule_file(route.path):
                found.append(_match(route, FILE, f"covers {route.written}", _COVERS_ITS_FOLDER))
        return found

    def for_commands(self, runs: Sequence["Run"]) -> list[Match]:
        """The commands of one line. Each is judged in the repository that it runs in."""
        from senses.notes.command_words import key_of_run

        roots = {folder: self._roots_of_work_in(folder) for folder in {run.folder for run in runs}}
        found = []
        for root in sorted(set().union(*roots.values())):
            judge, there = self._in(root), [run for run in runs if root in roots[run.folder]]
            if judge is not self and judge.project and callers.is_paused(judge.project.keys, root):
                continue
            for route in routes.for_programs(self.db, judge.scope, set(map(key_of_run, there))):
                from senses.notes import command_routes

                if command_routes.matches(route.written, there, root):
                    found.append(_match(route, COMMAND, f"is about `{route.written}`", _ACTION))
                    self._judges[route.path] = judge
        return found

    def _roots_of_work_in(self, folder: str) -> set[str]:
        """A scratch folder, or a repository inside this one, is still part of the work in hand."""
        if folder == self.root:
            return {self.root}
        folder = os.path.realpath(folder)
        if external.is_vault_or_private(self.vault, folder):
            return {self.root}
        roots = set(projects.roots_around(folder, self.root))
        return roots if roots and not places.is_inside(folder, self.root) else {self.root, *roots}

    def for_error(self, output: str) -> list[Match]:
        from senses.notes.error_quotes import keys_in, normalised, reports

        words = normalised(output)
        keys = keys_in(words)
        quoting = routes.quoting(self.db, self.scope, words, keys)
        quoting += [route for route in routes.with_code(self.db, self.scope, keys) if reports(output, route.written)]
        found = [_match(route, ERROR, f"quotes `{route.written}`", _ACTION) for route in quoting]
        return in_order(found)[:_MOST_THAT_QUOTE_AN_ERROR]

    def _in(self, root: str) -> "Recall":
        """For another repository, which may be a worktree or another project."""
        if root not in self._by_root:
            project = projects.identify(self.vault, root)
            self._by_root[root] = Recall(projects.seen_from(self.vault, project), self.db, project, root)
        return self._by_root[root]

    def notes(self, matches: Iterable[Match]) -> Iterator[tuple[Match, "Entry"]]:
        """Each match with its note, less those that have gone or been hidden since they were indexed."""
        for match in matches:
            judge = self._judges.get(match.path, self)
            if not judge.is_of_another_checkout(match.path) and (note := judge._nameable(match.path)):
                yield match, note

    def is_of_another_checkout(self, path: str) -> bool:
        """Whether a shared note is another branch's: a worktree's, or one of which this checkout's copy is indexed."""
        root = os.path.dirname(external.bundle_of(path)) if layout.is_external(path) else ""
        if not root or root == self.root:
            return False
        copy = external.in_checkout(self.vault, self.project, path)
        if copy != path and self._nameable(copy):
            return True
        return git_files.is_linked_worktree(root)

    def _nameable(self, path: str) -> "Entry | None":
        from senses.index import queries  # Most steps match no note.

        return queries.nameable(self.vault, self.db, path)

    def rules_without_route(self) -> Scope:
        return routes.without_route(self.scope, self._too_wide)

    def undeclared(self) -> Scope:
        return routes.undeclared(self.scope, self._too_wide)

    @cached_property
    def followed(self) -> renamed.Followed:
        return renamed.followed(self.vault, self.db, self.by_path, self.root)

    @cached_property
    def _too_wide(self) -> list[str]:
        """The `covers` that match over half of the tracked files. They would speak at every file, so are no route.

        git is asked once a day, or when routes change.
        """
        db, scope, root = self.db, self.scope, self.root
        if not root or not routes.has_covers(db, scope):
            return []
        key = ("wide covers", root)
        return list(database.cached(db, key, routes.edition(db), lambda: _covering_most(db, scope, _sample(root))))

    @cached_property
    def by_path(self) -> Scope:
        """The paths in a parent project's notes start from its own top, and mean nothing from this one."""
        if self.project and self.project.related:
            return self.scope.of_projects(("", *self.project.keys))
        return self.scope

    def _is_planned(self, file: str) -> bool:
        """A bare word such as `Node.js` is a file only if there is one."""
        return os.path.dirname(file) != self.root or os.path.isfile(file)


def in_order(matches: Iterable[Match]) -> list[Match]:
    """Each note once, the most specific first: a file before its folder, and a constraint before a record."""
    best: dict[str, Match] = {}
    for match in sorted(matches, key=_rank):
        best.setdefault(match.path, match)
    return list(best.values())


def constraints(matches: Iterable[Match]) -> list[Match]:
    return [match for match in matches if match.type == CONSTRAINT]


def _rank(match: Match) -> tuple[bool, int, int, int, float]:
    is_passing_record = match.type == RECORD and match.closeness != _ACTION
    binding = RULE_TYPES.index(match.type) if match.type in RULE_TYPES else len(RULE_TYPES)
    return is_passing_record, match.closeness, -match.detail, binding, -match.changed


def _match(route: Route, cue: str, reason: str, closeness: int) -> Match:
    """Of two folders, the deeper says more."""
    named_steps = [step for step in route.written.split("/") if step.strip("*")]
    detail = len(named_steps) if closeness == _COVERS_ITS_FOLDER else 0
    return Match(route.path, cue, reason, route.type, closeness, detail, route.changed)


def _is_rule_file(path: str) -> bool:
    from senses.notes import rule_file

    return rule_file.is_one(path)


def _fits(route: Route, folded: str) -> bool:
    return not route.rules or patterns.matches(json.loads(route.rules), folded)


def _sample(root: str) -> list[str]:
    """Some tracked files, evenly spread."""
    from senses.vault import git

    try:
        tracked = git.names(root, "ls-files", seconds=_GIT_SECONDS)
    except SensesError:
        return []
    if len(tracked) < _FEW_FILES:
        return []
    count = min(_SAMPLE, len(tracked))
    return [fold(tracked[place * len(tracked) // count]) for place in range(count)]


def _covering_most(db: sqlite3.Connection, scope: Scope, sample: list[str]) -> list[str]:
    candidates = defaultdict(list)
    for file in sample:
        for route in routes.covering(db, scope, file):
            candidates[route.written].append((route, file))
    half = len(sample) / 2
    wide = []
    for written, pairs in candidates.items():
        if len(pairs) > half and len({file for route, file in pairs if _fits(route, file)}) > half:
            wide.append(written)
    return sorted(wide)
