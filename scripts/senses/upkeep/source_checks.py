"""Lint's checks of notes against what they rest on: cited sources, covered code and the code map."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cache, partial
from typing import NamedTuple

from senses.errors import SensesError
from senses.index import gate
from senses.index.queries import Entry
from senses.notes import okf, routes
from senses.notes.names import fold
from senses.ops import footnotes, sharing, stamping
from senses.ops.draft import Draft
from senses.ops.memory import Memory
from senses.projects import code_map
from senses.upkeep import repairs
from senses.upkeep.findings import GIT_SECONDS, Checks, InVault, Survey, VaultCheck
from senses.vault import citations, drift, git, layout, marks, renamed_covers

CHECKS = Checks[VaultCheck]()


class _Cited(NamedTuple):
    note: str
    entry: citations.Citation
    path: str
    version: str
    is_gone: bool


@CHECKS.add("source-missing")
def _missing_sources(survey: Survey) -> InVault:
    for cited in _cited(survey):
        if cited.is_gone:
            line = citations.line_of(survey.text(cited.note), cited.entry)
            yield cited.note, line, f"Its source {cited.path} is gone. Cite it where it is now, or say so."


@CHECKS.add("source-changed")
def _changed_sources(survey: Survey) -> InVault:
    version_now = cache(partial(citations.current_version, survey.vault))
    for cited in _cited(survey):
        if cited.version and not cited.is_gone and version_now(cited.path) not in ("", cited.version):
            line = citations.line_of(survey.text(cited.note), cited.entry)
            yield cited.note, line, f"Its source {cited.path} has changed. Read it, then revise or confirm."


def _cited(survey: Survey) -> Iterator[_Cited]:
    vault, view = survey.vault, survey.memory.view
    load_marks = cache(partial(marks.load, vault))
    for note in survey.live:
        for path, entry in citations.cited_files(vault, note.path, note.meta, view.named):
            if not gate.is_open(vault, path):
                continue
            version = okf.text_of(entry, "version")
            # A citation that was typed in has no version, and then the ingested one stands for it.
            if not version and path in load_marks():
                version = load_marks()[path].file_version
            names_a_file = bool(version) or "/" in okf.text_of(entry, "resource")
            yield _Cited(note.path, entry, path, version, names_a_file and citations.is_gone(vault, path))


@CHECKS.add("missing-footnote", repair=repairs.add_footnotes)
def _missing_footnotes(survey: Survey) -> InVault:
    """Notes in which a person cannot click through to a source, of those that `--fix` may mend."""
    message = "A source has no footnote, so Obsidian shows no link to it. `lint --fix` adds one."
    for note in survey.live:
        if not citations.by_label(note.meta) or not survey.vault.is_writable(note.path):
            continue
        view = survey.memory.view
        with suppress(SensesError):  # A note that cannot be read has a finding of its own.
            if footnotes.updated(view, note.path) != view.text(note.path):
                yield note.path, 1, message


@CHECKS.add("shared-links-private", is_error=True)
def _private_references(survey: Survey) -> InVault:
    view = survey.memory.view
    for entry in survey.live:
        path = entry.path
        if not layout.is_external(path) or not os.path.isfile(path):
            continue
        for line, target in sharing.private_references(survey.vault, path, view.text(path), view.named):
            message = f"This shared note refers to {target}, which teammates cannot see. Promote that, or take it out."
            yield path, line, message


@CHECKS.add("possibly-outdated")
def _changed_code(survey: Survey) -> InVault:
    notes = [(entry.path, entry.meta, entry.mtime) for entry in survey.live]
    for path in drift.outdated(survey.vault, survey.memory.project, notes):
        advice = "Compare the note with the code, then rewrite or confirm it."
        yield path, 1, f"Code that this note covers has changed. {advice}"


@CHECKS.add("possibly-outdated")
def _outdated_code_map(survey: Survey) -> InVault:
    """Pages of the current project's code map that lack new paths, or still list vanished ones."""
    memory = survey.memory
    if not memory.project:
        return
    maps = code_map.pages_of(memory, memory.project)
    checked = {entry.path for entry in survey.live}
    if checked.isdisjoint(maps.values()):
        return
    try:
        tree = code_map.tree_of(memory.project)
        listed = {folder: code_map.contents_of(memory.view, note) for folder, note in maps.items()}
    except SensesError:
        return  # Without git or a valid ledger, the map cannot be compared.
    on_any_page = {path for contents in listed.values() for path in contents.words}
    for folder, note in maps.items():
        listed_as_present = listed[folder].words.keys() - listed[folder].gone
        gone = [path for path in listed_as_present if path not in tree]
        expected, _ = tree.lines(folder)
        new = [path for path in expected if path not in on_any_page]
        if note in checked and (new or gone):
            message = (
                f"The code has {len(new)} new and {len(gone)} vanished paths. Refresh the map: `senses project map`."
            )
            yield note, 1, message


def _follow_renames(memory: Memory, draft: Draft, path: str) -> None:
    written = routes.covers(stamping.meta_of(draft, path))
    if memory.project and (now := renamed_covers.followed(memory.project.root, written, GIT_SECONDS)):
        covers = dict.fromkeys(each for glob in written for each in now.get(glob, [glob]))
        key = next(key for key in stamping.meta_of(draft, path) if key.lower() == "covers")
        stamping.set_keys(draft, path, {key: list(covers)})


@CHECKS.add("renamed-covers", repair=_follow_renames)
def _renamed_covers(survey: Survey) -> InVault:
    now = survey.renamed
    for note in survey.covering:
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

    now = survey.renamed
    for note in survey.covering:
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
    return not git.execute(root, ["check-ignore", "--quiet", "--", example], seconds=GIT_SECONDS).returncode


def _is_for_files_to_come(root: str, note: Entry, glob: str) -> bool:
    """A rule may be about files that do not exist: a kind of file in a folder that does, or one that it forbids."""
    if note.type.lower() not in routes.RULE_TYPES or not drift.rules([drift.spelled_out(glob)]):
        return False
    part = routes.fixed_part(glob)
    if re.search(routes.WILDCARDS, glob) and os.path.isdir(os.path.join(root, part)):
        return True
    name = re.escape(part.rpartition("/")[2])
    is_a_file = "." in name and part == glob.removeprefix("**/").lstrip("/")
    return is_a_file and re.search(rf"(?<![\w.-]){name}(?![\w-])", okf.description_of(note.meta)) is not None
