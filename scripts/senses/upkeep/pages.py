"""Keeping the generated files up to date: index.md, each project's index.md, log.md and Home.md.

They depend on the vault's contents alone, never on the clock.
"""

import itertools
import os
from collections.abc import Callable
from functools import partial

from senses.index import queries
from senses.language import speaking, tr
from senses.notes.names import fold, is_conflict_copy, original_of
from senses.notes.text import MAX_NOTE_BYTES
from senses.ops.memory import Memory, whole_vault
from senses.upkeep import catalogs, change_lines, home, typed
from senses.vault import conflict_files, files, layout, lock, read_counts
from senses.vault.vault import Vault

_RECENT_CHANGES = 200
_CHARS_SEARCHED_FOR_MARKER = MAX_NOTE_BYTES // 256


@whole_vault
def regenerate(memory: Memory) -> list[str]:
    """Rewrite the generated files that differ, and name them."""
    memory.catch_up()
    vault = memory.vault
    with lock.locked(vault), speaking(vault.language):
        read_counts.publish(vault)
        pages = _pages(memory)
        conflict_files.ignore_in_syncthing(vault.root, pages)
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
                pages[f"{folder}/index.md"] = partial(catalogs.of_project, folder, entry.project)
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


PAGES: dict[str, Callable[[Memory], str]] = {"index.md": catalogs.of_vault, "log.md": _log, home.PATH: home.render}
