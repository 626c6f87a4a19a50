"""Rendering index.md, of the vault and of each project: the notes by folder, knowledge first and sources last."""

import os
import posixpath
from collections import defaultdict
from collections.abc import Iterator

from senses.errors import SensesError
from senses.index import gate, queries
from senses.index.queries import Entry
from senses.language import tr, translatable
from senses.notes import frontmatter, okf
from senses.notes.inline import escape
from senses.notes.links import markdown_link
from senses.notes.names import fold
from senses.notes.text import decode, one_line, unix_newlines
from senses.notes.times import parse_time
from senses.ops.memory import Memory
from senses.ops.stamping import as_list
from senses.upkeep.change_lines import gist_of, name_of
from senses.vault import files, layout
from senses.vault.projects import Owners
from senses.vault.vault import Vault

_LONGEST_SUMMARY = 300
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


def of_vault(memory: Memory) -> str:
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


def of_project(folder: str, project: str, memory: Memory) -> str:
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
    day = okf.text_of(latest, "at")[: len("YYYY-MM-DD")]
    name = one_line(name_of(okf.text_of(latest, "by")))
    return tr("*Reviewed by {name} on {day}.*", name=escape(name), day=escape(day))


def _kept_head(vault: Vault) -> str:
    """The root index's frontmatter is the bundle's own description, which a person may have added to."""
    try:
        head, _ = frontmatter.split(decode(files.read_bytes(vault.file("index.md")) or b"")[0])
    except (OSError, SensesError):
        head = ""
    return unix_newlines(head).rstrip() or '---\nokf_version: "0.3"\n---'
