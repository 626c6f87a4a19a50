"""A project's code map: notes that list its folders and files.

senses keeps the paths up to date. The model writes what each is for, which is called the path's "words" here.
A folder is written with a closing slash, and the top of the repository as "".
"""

import os
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass

from senses.errors import NotFound, SensesError, naming
from senses.index import queries
from senses.language import in_every_language, tr, translatable
from senses.notes import frontmatter, okf, sections
from senses.notes.links import relative_url
from senses.notes.secrets import find_secrets
from senses.notes.text import listed, one_line
from senses.ops import checks, paths
from senses.ops.draft import Draft
from senses.ops.memory import Memory, refreshed
from senses.projects import setup
from senses.vault import git, layout, ledger, outline
from senses.vault.projects import Project

KEY = "maps"  # The folder that a page lists.
_SECTION = translatable("Contents")
# The catalog should offer the top page, and reach the others through it.
_TOP_PAGE_IMPORTANCE = 0.8
_OTHER_PAGE_IMPORTANCE = 0.2
_LONGEST_WORDS = 500


@dataclass(frozen=True)
class Page:
    path: str
    new: list[str]  # Paths that have no words yet.
    gone: list[str]  # Paths that have words, and no longer exist.


@dataclass(frozen=True)
class Mapped:
    path: str
    change: str | None
    pages: list[Page]


@refreshed
def refresh(memory: Memory, words: Mapping[str, str] | None = None) -> Mapped:
    """Lay out the map, or bring it up to date. Words follow their path, even to another page.

    `words` are written for their paths, on whichever pages those are. Empty ones take a path's words away.
    """
    project = setup.current(memory)
    tree = tree_of(project)
    given = _checked(tree, words or {})
    with memory.change("map") as draft:
        home = setup.claim_folder(memory, draft, project)
        notes = pages_of(memory, project)
        old = {folder: contents_of(draft, note) for folder, note in notes.items()}
        for folder in tree.pages(notes):
            if folder not in notes:
                notes[folder] = _start_page(memory, draft, project, home, folder)
        known = _words_in(old.values())
        if unknown := [path for path in given if path not in tree and path not in known]:
            raise SensesError(f"Nothing was written: git tracks no {listed(unknown)}. Give paths from the top.")
        placed = _place_paths(tree, notes, {path: said for path, said in (known | given).items() if said})
        pages = []
        for folder, note in sorted(notes.items()):
            described = placed[folder]
            urls = {path: relative_url(note, notes[path]) for path in described if path in notes}
            opening = old[folder].opening if folder in old else ""
            _, left_out = tree.lines(folder)
            _write(draft, note, outline.render(opening, described, tree, urls, left_out))
            new = [path for path in sorted(described) if path in tree and not described[path]]
            gone = [path for path in sorted(described) if path not in tree]
            pages.append(Page(note, new, gone))
        change = draft.change.id if draft.edits() else None
        return Mapped(path=notes[""], change=change, pages=pages)


def most_wanted(mapped: Mapped, most: int) -> list[str]:
    """The paths without words that help a newcomer most: folders before files, from the top down, dot-paths last."""
    paths = [path for page in mapped.pages for path in page.new]

    def rank(path: str) -> tuple[bool, bool, int]:
        return "/." in f"/{path}", not path.endswith("/"), path.count("/")

    return sorted(paths, key=rank)[:most]


def _checked(tree: outline.Tree, words: Mapping[str, str]) -> dict[str, str]:
    """The words on one line each, by the path as the map spells it."""
    checked = {}
    for written, said in words.items():
        if len(said) > _LONGEST_WORDS:
            raise SensesError(f"The words for {written} are over {_LONGEST_WORDS} characters. Say it in a line or two.")
        checks.refuse_secrets(said, f"the words for {written}")
        path = written.removeprefix("./")
        checked[f"{path}/" if tree.is_folder(f"{path}/") else path] = one_line(said)
    return checked


def _words_in(pages: Iterable[outline.Contents]) -> dict[str, str]:
    """The words of every path that has some, on any page."""
    words = {}
    for contents in pages:
        for path, said in contents.words.items():
            if said:
                words[path] = said
    return words


def _place_paths(tree: outline.Tree, folders: Collection[str], words: dict[str, str]) -> dict[str, dict[str, str]]:
    """For each folder that has a page, the paths to list there and their words.

    A path goes on the page of the innermost folder around it.
    """
    to_place = set(words)
    for folder in folders:
        if folder:
            to_place.add(folder)
        shown, _ = tree.lines(folder)
        to_place.update(shown)
    placed: dict[str, dict[str, str]] = {folder: {} for folder in folders}
    for path in to_place:
        around = [folder for folder in folders if path.startswith(folder) and path != folder]
        innermost = max(around, key=len)
        placed[innermost][path] = words.get(path, "")
    return placed


def tree_of(project: Project) -> outline.Tree:
    """The tracked files, less those in private folders and those whose name could not stand in a note."""
    current = ledger.valid()

    def may_be_named(file: str) -> bool:
        if ledger.private_folder(current, os.path.join(project.root, file)):
            return False
        if "`" in file or find_secrets(file):
            return False
        return ledger.is_nameable(file)

    removed = set(git.names(project.root, "ls-files", "--deleted"))
    tracked = git.staged_ids(project.root).keys() - removed
    return outline.Tree(file for file in tracked if may_be_named(file))


def pages_of(memory: Memory, project: Project) -> dict[str, str]:
    """The page of each folder that has one."""
    pages = {}
    for entry in queries.entries(memory.vault, memory.db, type="map", projects=project.keys):
        folder = okf.text_of(entry.meta, KEY)
        if folder and not layout.is_external(entry.path) and not layout.is_archived(entry.path):
            name = folder.strip("/")
            pages[f"{name}/" if name else ""] = entry.path
    return pages


def contents_of(draft: Draft, note: str) -> outline.Contents:
    text = draft.text(note)
    try:
        section = sections.find_section(text, _heading_in(text))
    except NotFound:
        return outline.Contents("", {}, set())
    return outline.parse(text[section.body_start : section.end])


def _heading_in(text: str) -> str:
    """A page keeps the heading of the language that it was started in."""
    titles = {section.title for section in sections.sections(text)}
    return next((title for title in in_every_language(_SECTION) if title in titles), _SECTION)


def _start_page(memory: Memory, draft: Draft, project: Project, home: str, folder: str) -> str:
    title = tr("{name} code map {folder}", name=project.name, folder=folder.rstrip("/")).strip()
    meta = {
        "type": "map",
        "title": title,
        "description": tr("What each part of {folder} is for, and when to read it", folder=folder or project.name),
        "read_if": tr("looking for code in {folder}", folder=folder or project.name),
        "project": project.id,
        KEY: folder or "/",
        "importance": _OTHER_PAGE_IMPORTANCE if folder else _TOP_PAGE_IMPORTANCE,
    }
    path = paths.free_path(memory, f"{home}/map", title)
    draft.write(path, frontmatter.compose(meta, f"## {tr(_SECTION)}\n"))
    return path


def _write(draft: Draft, note: str, contents: str) -> None:
    text = draft.text(note)
    with naming(note):
        try:
            text = sections.replace_section(text, _heading_in(text), contents)
        except NotFound:
            text = sections.append(text, f"## {tr(_SECTION)}\n\n{contents}")
    draft.write(note, text)
