"""Keeping the generated files up to date: index.md, each project's index.md, log.md and Home.md.

They depend on the vault's contents alone, never on the clock.
"""

import itertools
import os
import posixpath
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import partial

from senses.errors import SensesError
from senses.index import gate, queries
from senses.index.queries import Entry
from senses.language import speaking, tr, translatable, translatable_all
from senses.notes import frontmatter, okf
from senses.notes.inline import escape
from senses.notes.links import markdown_link
from senses.notes.names import fold, is_conflict_copy, original_of
from senses.notes.text import MAX_NOTE_BYTES, decode, one_line, unix_newlines
from senses.notes.times import DATE_LENGTH, parse_time
from senses.ops.memory import Memory, whole_vault
from senses.ops.stamping import as_list
from senses.upkeep import change_lines, home, typed
from senses.upkeep.change_lines import gist_of, name_of
from senses.vault import files, layout, lock, read_counts, syncthing
from senses.vault.projects import Owners
from senses.vault.vault import Vault

_RECENT_CHANGES = 200
_CHARS_SEARCHED_FOR_MARKER = MAX_NOTE_BYTES // 256
_LONGEST_SUMMARY = 300
_LABELS = translatable_all("archived", "contested", "deprecated", "draft")  # Any other is in the note's own words.
# Our folders with their headings, in order. The person's own folders stand between these two groups.
_FIRST = {
    "wiki": translatable("Wiki"),
    "projects": translatable("Projects"),
    "qa": translatable("Questions and answers"),
}
_LAST = {
    "artifacts": translatable("Records of work"),
    "questions": translatable("Questions for you"),
    "dreams": translatable("Proposals"),
    "reviews": translatable("Reviews"),
    "archive": translatable("Archive"),
}
_SOURCES = translatable("Sources")


@whole_vault
def regenerate(memory: Memory) -> list[str]:
    """Rewrite the generated files that differ, and name them."""
    memory.catch_up()
    vault = memory.vault
    with lock.locked(vault), speaking(vault.language):
        read_counts.publish(vault)
        pages = _pages(memory)
        syncthing.ignore(vault.root, pages)
        folders = {"", *map(os.path.dirname, pages)}
        has_kept = [_remove_copies_of_pages(memory, folder) for folder in folders]
        stale = _drifted(memory, pages)
        has_kept += [typed.keep(vault, path, _on_disk(vault.file(path)), text) for path, text in stale.items()]
        if any(has_kept):
            memory.refresh(wait=False)
            stale |= _drifted(memory, pages)  # The pages name the note that has the typed text.
        for path, text in stale.items():
            files.replace(vault.file(path), text.encode())
            typed.remember(vault, path, text)
    return list(stale)


@whole_vault
def drifted(memory: Memory) -> dict[str, str]:
    """The right text of each generated file that is missing or out of date."""
    with speaking(memory.vault.language):
        return _drifted(memory, _pages(memory))


def _pages(memory: Memory) -> dict[str, Callable[[Memory], str]]:
    """What renders each page that senses keeps in this vault."""
    possible = PAGES | _project_pages(memory)
    return {path: render for path, render in possible.items() if _may_generate(memory.vault, path)}


def _drifted(memory: Memory, pages: dict[str, Callable[[Memory], str]]) -> dict[str, str]:
    vault = memory.vault
    wanted = {path: typed.with_checksum(render(memory)) for path, render in pages.items()}
    return {path: text for path, text in wanted.items() if _on_disk(vault.file(path)) != text.encode()}


def current(memory: Memory, path: str) -> str | None:
    """The text that this page would be given now. None if it is not one of those generated here."""
    render = (PAGES | _project_pages(memory)).get(path)
    with speaking(memory.vault.language):
        return render(memory) if render else None


def is_page(memory: Memory, path: str) -> bool:
    """Whether the file is one of those generated here."""
    return _is_ours(memory.vault.file(path))


def _remove_copies_of_pages(memory: Memory, folder: str) -> bool:
    """Remove the conflict copies of generated pages. Returns whether one had typed text, which is kept."""
    vault = memory.vault
    has_kept = False
    for name in filter(is_conflict_copy, os.listdir(vault.file(folder))):
        copy = os.path.join(folder, name)
        if _is_ours(vault.file(copy)):
            page = original_of(copy) or copy
            has_kept |= typed.keep(vault, page, _on_disk(vault.file(copy)), current(memory, page) or "")
            files.remove(vault.file(copy))
    return has_kept


def _may_generate(vault: Vault, path: str) -> bool:
    """A person's own file of that name, in any letter case, is left alone."""
    folder, name = os.path.split(vault.file(path))
    namesakes = [other for other in os.listdir(folder) if fold(other) == fold(name)]
    if vault.is_hidden(path):
        return False
    if not namesakes:
        # Ours would take over the links to a wiki's own index or log.
        return path == home.PATH or not os.path.exists(vault.file(f"wiki/{path}"))
    return name in namesakes and _is_ours(vault.file(path))


def _on_disk(file: str) -> bytes:
    return (files.read_bytes(file) or b"").replace(b"\r\n", b"\n")


def _is_ours(file: str) -> bool:
    if os.path.islink(file) or not os.path.isfile(file):
        return False
    with open(file, encoding="utf-8-sig", errors="replace") as opened:
        return layout.is_generated(opened.read(_CHARS_SEARCHED_FOR_MARKER))


def _project_pages(memory: Memory) -> dict[str, Callable[[Memory], str]]:
    """A catalog for each project that has a folder."""
    pages: dict[str, Callable[[Memory], str]] = {}
    for entry in queries.named(memory.vault, memory.db, layout.INSTRUCTIONS):
        if layout.is_in_projects(entry.path) and layout.is_instructions(entry.path):
            folder = os.path.dirname(entry.path)
            if os.path.isdir(memory.vault.file(folder)):
                pages[f"{folder}/index.md"] = partial(_project_index, folder, entry.project)
    return pages


def _log(memory: Memory) -> str:
    rows = change_lines.newest_first(memory)
    recent = itertools.islice(rows, _RECENT_CHANGES)
    lines = [
        layout.MARKER,
        "",
        tr("# Recent changes"),
        "",
        tr("To take one back, run `senses undo` with the id that ends its line."),
    ]
    for day, group in itertools.groupby(change_lines.lines(memory, recent), key=lambda line: line.day):
        lines += ["", f"## {day}", ""]
        lines += [f"* {line.with_id()}" for line in group]
    return "\n".join(lines) + "\n"


def _vault_index(memory: Memory) -> str:
    vault = memory.vault
    entries = [entry for entry in queries.entries(vault, memory.db) if not layout.is_external(entry.path)]
    entries = [entry for entry in entries if not vault.aside_as(entry.path)]
    lines = [_kept_head(vault), layout.MARKER]
    last_heading = ""
    for heading, folder, in_folder in _by_folder(vault, entries):
        if heading != last_heading:
            lines += ["", f"# {escape(heading)}"]
            last_heading = heading
        subheading = folder if heading == tr(_SOURCES) else folder.partition("/")[2]
        lines += ["", f"## {escape(subheading)}", ""] if subheading else [""]
        lines += [_line(memory, "index.md", entry) for entry in in_folder]
    return "\n".join(lines) + "\n"


def _project_index(folder: str, project: str, memory: Memory) -> str:
    name = os.path.basename(folder)
    entries = queries.entries(memory.vault, memory.db, projects=[*Owners(memory.vault).linked([project]), name])
    own = [entry for entry in entries if not layout.is_external(entry.path)]
    lines = [layout.MARKER, "", f"# {escape(name)}", ""]
    for _, _, in_folder in _by_folder(memory.vault, own):
        lines += [_line(memory, f"{folder}/index.md", entry) for entry in in_folder]
    return "\n".join(lines) + "\n"


def _by_folder(vault: Vault, entries: list[Entry]) -> Iterator[tuple[str, str, list[Entry]]]:
    """Each folder in the page's order: the heading that it comes under, its path, and its notes by title."""
    notes = defaultdict(list)
    for entry in sorted(entries, key=lambda entry: (fold(entry.title), entry.path)):
        notes[posixpath.dirname(entry.path)].append(entry)
    parts = {folder: _part(vault, in_folder[0].path) for folder, in_folder in notes.items()}
    for folder in sorted(notes, key=lambda folder: (parts[folder], folder.split("/"))):
        _, heading = parts[folder]
        yield heading, folder, notes[folder]


def _part(vault: Vault, path: str) -> tuple[int, str]:
    """The rank and the heading of the part of the page that lists this note."""
    top = layout.top_folder(path)
    ranked = [*_FIRST, "the person's own", *_LAST]
    if vault.is_source(path):
        return len(ranked), tr(_SOURCES)
    if top in _FIRST or top in _LAST:
        return ranked.index(top), tr(_FIRST.get(top) or _LAST[top])
    return len(_FIRST), top or tr("Vault")


def _line(memory: Memory, page: str, entry: Entry) -> str:
    # `now=0` leaves out the label "stale", which depends on the clock.
    labels = [label for label in okf.labels(entry.path, entry.meta, now=0) if label != "archived" or page != "index.md"]
    labels = [tr(label) if label in _LABELS else label for label in labels]
    gist = gist_of(entry)
    summary = escape(one_line("".join(f"({label}) " for label in labels) + gist, _LONGEST_SUMMARY))
    words = " ".join(filter(None, [summary, _successor(memory, page, entry), _review(entry)]))
    line = f"* {markdown_link(page, entry.path, entry.title)}"
    return f"{line} - {words}" if words else line


def _successor(memory: Memory, page: str, entry: Entry) -> str:
    path = queries.successor(memory.db, entry)
    if not path or layout.is_external(path) or not gate.reaches(memory.vault, memory.db, path):
        return ""
    newer = queries.entry(memory.vault, memory.db, path)
    return tr("Replaced by {note}.", note=markdown_link(page, newer.path, newer.title)) if newer else ""


def _review(entry: Entry) -> str:
    """A person's review, which Obsidian's property editor cannot show."""
    if okf.trust(entry.meta) != "human-reviewed":
        return ""
    value = okf.value_of(entry.meta, "verified")
    reviews = [review for review in as_list(value) if isinstance(review, dict)]
    by_people = [review for review in reviews if okf.text_of(review, "by").lower().startswith("human:")]
    latest = max(by_people, key=lambda review: parse_time(okf.value_of(review, "at")) or 0)
    day = okf.text_of(latest, "at")[:DATE_LENGTH]
    name = one_line(name_of(okf.text_of(latest, "by")))
    return tr("*Reviewed by {name} on {day}.*", name=escape(name), day=escape(day))


def _kept_head(vault: Vault) -> str:
    """The root index's frontmatter is the bundle's own description, which a person may have added to."""
    try:
        head, _ = frontmatter.split(decode(files.read_bytes(vault.file("index.md")) or b"")[0])
    except (OSError, SensesError):
        head = ""
    return unix_newlines(head).rstrip() or '---\nokf_version: "0.3"\n---'


PAGES: dict[str, Callable[[Memory], str]] = {"index.md": _vault_index, "log.md": _log, home.PATH: home.render}
