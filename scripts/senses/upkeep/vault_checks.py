"""Lint's checks of the vault as a whole: its files, its canvases, and how its notes fit together."""

import os
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress

from senses.errors import SensesError
from senses.index import gate, queries
from senses.notes import canvas, routes
from senses.notes.names import fold, icloud_stub_of, is_conflict_copy
from senses.notes.resolve import name_key
from senses.notes.text import line_breaks, one_line
from senses.ops.memory import Memory
from senses.recall import opening
from senses.recall.cues import Recall
from senses.upkeep import pages, repairs
from senses.upkeep.findings import Checks, InVault, Survey, VaultCheck
from senses.vault import layout, unseen
from senses.vault.projects import Project
from senses.vault.vault import is_unicode

CHECKS = Checks[VaultCheck]()

_NAMES_THAT_MAY_REPEAT = ("index", "log", "readme")
# The rest of the opening goes to its own words, to instructions and to pinned notes.
_SHARE_FOR_TITLES = 0.75
_SEPARATOR_CHARS = 2


@CHECKS.add("sync-conflict")
def _conflict_copies(survey: Survey) -> InVault:
    for path in filter(is_conflict_copy, survey.visible):
        yield path, 1, "A conflict copy. Take what it adds into the note, then delete it."


@CHECKS.add("unreadable")
def _unlisted_notes(survey: Survey) -> InVault:
    """Notes that `Vault.walk` misses: those that iCloud has evicted, and those whose path is not UTF-8."""
    vault = survey.vault
    for place, folders, names in os.walk(vault.root):
        folders[:] = [name for name in folders if not name.startswith(".")]
        folder = place[len(vault.root) + 1 :]
        for name in names:
            file = os.path.join(folder, name)
            path = icloud_stub_of(file) or file
            if path != file:
                cause = "iCloud has evicted it. Keep the vault downloaded."
            elif not is_unicode(path):
                cause = "Its path is not in UTF-8 (from a Windows zip?). Rename it."
            else:
                continue
            if layout.is_note(path) and not vault.is_hidden(path):
                printable_path = os.fsencode(path).decode(errors="replace")
                yield printable_path, 1, cause


@CHECKS.add("unreadable")
def _closed_places(survey: Survey) -> InVault:
    for place in unseen.places(survey.vault):
        yield place.path, 1, f"It {place.cause}, so nothing in it is searched or repaired. {place.remedy}"


@CHECKS.add("unreadable")
def _settings(survey: Survey) -> InVault:
    vault = survey.vault
    for path, problem in vault.obsidian.problems:
        yield path, 1, f"Passed over, as {problem}. Mend it in Obsidian's settings."
    if vault.schema and not os.path.isfile(vault.file(vault.schema)):
        yield vault.schema, 1, "The setting `schema` names it, but it is not there."


@CHECKS.add("unreadable")
def _unreadable_canvases(survey: Survey) -> InVault:
    view = survey.memory.view
    for path in view.canvases():
        try:
            list(canvas.cards(view.text(path)))
        except (SensesError, OSError) as error:
            yield path, 1, f"{error} Its cards do not follow a move."


@CHECKS.add("broken-link")
def _cards_without_files(survey: Survey) -> InVault:
    canvases = survey.memory.view.canvases()
    folded_files = {fold(path) for path in survey.files} if canvases else set()
    for path in canvases:
        with suppress(SensesError, OSError):  # The check above reports it.
            yield from _dead_cards(survey.memory, path, folded_files)


def _dead_cards(memory: Memory, path: str, folded_files: set[str]) -> InVault:
    text = memory.view.text(path)
    line, position = 1, 0
    for card in canvas.cards(text):
        file = card.get("file")
        if file is None or fold(file.value) in folded_files:
            continue
        if os.path.exists(memory.vault.file(file.value.lstrip("/"))):
            continue  # Obsidian follows a symlink to it.
        line += line_breaks(text, position, file.start)
        position = file.start
        shown = one_line(file.value, 120)
        yield path, line, f"The card for {shown!r} has no file."


@CHECKS.add("duplicate-name")
def _duplicate_names(survey: Survey) -> InVault:
    vault = survey.vault
    by_name = defaultdict(list)
    for path in sorted(survey.targets):
        if vault.schema and vault.is_source(path):
            continue  # A wiki with a schema may name the page about a source after that source.
        if not gate.reaches(vault, survey.memory.db, path):
            continue
        # Folders of projects repeat their names by design, and the archive keeps the names that notes had.
        if not layout.is_external(path) and not (layout.is_in_projects(path) or layout.is_archived(path)):
            by_name[name_key(path)].append(path)
    for name, (first, *others) in by_name.items():
        if name in _NAMES_THAT_MAY_REPEAT:
            continue
        for path in others:
            message = f"Has the name of {first}, so a wikilink may mean either."
            yield path, 1, message


@CHECKS.add("orphan")
def _orphans(survey: Survey) -> InVault:
    linked = {target for targets in survey.targets.values() for target in targets}
    rules = {entry.path for entry in survey.entries if routes.is_rule(entry.meta)}  # These are told, not browsed to.
    for path, targets in survey.targets.items():
        is_page = layout.is_wiki(path) and not survey.vault.is_housekeeping(path) and path not in rules
        if is_page and not targets and path not in linked:
            yield path, 1, "No link leads to it or from it. Link it to a related note."


@CHECKS.add("one-sided-link", repair=repairs.link_from_parent)
def _one_sided_links(survey: Survey) -> InVault:
    for child, (parent, line) in survey.parents.items():
        if parent not in survey.targets:
            continue  # The parent's links were not checked.
        if child not in survey.targets[parent] and not layout.is_archived(child):
            yield child, line, f"Its parent {parent} does not link to it."


@CHECKS.add("catalog-drift")
def _catalog_drift(survey: Survey) -> InVault:
    if "index.md" in survey.visible and "index.md" in pages.drifted(survey.memory):
        yield "index.md", 1, "Behind the notes. `lint --fix` rewrites it."


@CHECKS.add("no-route")
def _rules_without_route(survey: Survey) -> InVault:
    """A few such rules are fine, as the opening names them. They are findings once it cannot name them all."""
    memory = survey.memory
    room = memory.vault.settings.catalog_chars * _SHARE_FOR_TITLES
    crowded: set[str] = set()
    for project in _projects(memory):
        scope = opening.listable(Recall(memory.vault, memory.db, project).rules_without_route())
        rules = list(queries.select(memory.vault, memory.db, scope))
        if sum(len(rule.title) + _SEPARATOR_CHARS for rule in rules) > room:
            crowded.update(rule.path for rule in rules)
    message = "No file, command or error calls it up, and the opening cannot name all such rules. Give it a route."
    for path in sorted(crowded):
        yield path, 1, message


def _projects(memory: Memory) -> Iterator[Project | None]:
    """The current project, and a stand-in with no checkout for each other one that has notes."""
    yield memory.project
    for key in queries.project_keys(memory.db):
        if not memory.project or key not in memory.project.keys:
            yield Project(id=key, name=key, root="", keys=(key,))
