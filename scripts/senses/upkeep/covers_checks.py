"""Lint's checks of `covers` against the project's files: patterns whose files git has renamed, or that match none."""

import os
import re
from functools import cache

from senses.errors import SensesError
from senses.index.queries import Entry
from senses.notes import globs, okf, routes
from senses.notes.names import fold
from senses.ops import stamping
from senses.ops.draft import Draft
from senses.ops.memory import Memory
from senses.upkeep.findings import Checks, InVault, Survey, VaultCheck
from senses.vault import drift, git, layout, moves

CHECKS = Checks[VaultCheck]()

_GIT_SECONDS = 20


def _follow_renames(memory: Memory, draft: Draft, path: str) -> None:
    written = routes.covers(stamping.meta_of(draft, path))
    if memory.project and (now := moves.followed(memory.project.root, written, _GIT_SECONDS)):
        covers = dict.fromkeys(each for glob in written for each in now.get(glob, [glob]))
        key = next(key for key in stamping.meta_of(draft, path) if key.lower() == "covers")
        stamping.set_keys(draft, path, {key: list(covers)})


@CHECKS.add("renamed-covers", repair=_follow_renames)
def _renamed_covers(survey: Survey) -> InVault:
    now = _renamed(survey)
    for note in _covering(survey):
        if moved := [f"{glob} is now {', '.join(now[glob])}" for glob in routes.covers(note.meta) if glob in now]:
            yield note.path, 1, f"git has renamed what it covers: {'; '.join(moved)}. `lint --fix` rewrites `covers`."


@CHECKS.add("unmatched-covers")
def _unmatched_covers(survey: Survey) -> InVault:
    project = survey.memory.project
    if not project:
        return

    @cache
    def project_files() -> list[str]:
        return [fold(name) for name in git.names(project.root, "ls-files", "-co", "--exclude-standard")]

    @cache
    def matches_a_file(glob: str) -> bool:
        rules = drift.rules([drift.spelled_out(glob)])
        if any(any(map(re.compile(pattern).search, project_files())) for pattern, _ in rules):
            return True
        return os.path.exists(os.path.join(project.root, glob.lstrip("/"))) or _is_ignored(project.root, glob)

    now = _renamed(survey)
    for note in _covering(survey):
        written = [glob for glob in routes.covers(note.meta) if not glob.startswith("!") and glob not in now]
        try:
            unmatched = [glob for glob in written if not matches_a_file(glob)]
        except SensesError:
            return  # Without git, nothing can be told.
        if unmatched := [glob for glob in unmatched if not _is_for_files_to_come(project.root, note, glob)]:
            message = f"No file in {project.name} matches {', '.join(unmatched)}. Correct `covers`, or remove it."
            yield note.path, 1, message


def _is_ignored(root: str, glob: str) -> bool:
    """Whether git would ignore such a file, which then exists only in some checkouts."""
    example = re.sub(r"\*+|\?", "x", glob.lstrip("/"))
    return not git.execute(root, ["check-ignore", "--quiet", "--", example], seconds=_GIT_SECONDS).returncode


def _is_for_files_to_come(root: str, note: Entry, glob: str) -> bool:
    """A rule may be about files that do not exist: a kind of file in a folder that does, or one that it forbids."""
    if note.type.lower() not in routes.RULE_TYPES or not drift.rules([drift.spelled_out(glob)]):
        return False
    part = globs.fixed_part(glob)
    if re.search(globs.WILDCARDS, glob) and os.path.isdir(os.path.join(root, part)):
        return True
    name = re.escape(part.rpartition("/")[2])
    is_a_file = "." in name and part == glob.removeprefix("**/").lstrip("/")
    return is_a_file and re.search(rf"(?<![\w.-]){name}(?![\w-])", okf.description_of(note.meta)) is not None


def _covering(survey: Survey) -> list[Entry]:
    """The notes whose `covers` mean the current project's files."""
    project = survey.memory.project
    live = (note for note in survey.entries if routes.covers(note.meta) and not layout.is_archived(note.path))
    return [note for note in live if project and drift.is_about(project, note.path, note.meta)]


def _renamed(survey: Survey) -> dict[str, list[str]]:
    project = survey.memory.project
    written = {glob for note in _covering(survey) for glob in routes.covers(note.meta)}
    try:
        return moves.followed(project.root, written, _GIT_SECONDS) if project and written else {}
    except SensesError:
        return {}
