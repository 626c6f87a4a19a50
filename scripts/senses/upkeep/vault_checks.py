"""Lint's checks of what lies in the vault beside its notes: canvases, and places that senses cannot look into."""

import os
from collections.abc import Iterator

from senses.errors import SensesError
from senses.notes import relink
from senses.notes.names import fold
from senses.notes.text import line_breaks, one_line
from senses.ops.memory import Memory
from senses.upkeep.note_checks import Finding
from senses.vault import unseen


def findings(memory: Memory, files: set[str]) -> Iterator[Finding]:
    """`files` are all those of the vault, excluded ones too."""
    for place in unseen.places(memory.vault):
        message = f"It {place.cause}, so nothing in it is searched or repaired. {place.remedy}"
        yield Finding("unreadable", "warning", place.path, 1, message)
    canvases = memory.view.canvases()
    folded_files = {fold(path) for path in files} if canvases else set()
    for path in canvases:
        try:
            yield from _dead_cards(memory, path, folded_files)
        except (SensesError, OSError) as error:
            yield Finding("unreadable", "warning", path, 1, f"{error} Its cards do not follow a move.")


def _dead_cards(memory: Memory, path: str, folded_files: set[str]) -> Iterator[Finding]:
    text = memory.view.text(path)
    line, position = 1, 0
    for card in relink.cards(text):
        file = card.get("file")
        if file is None or fold(file.value) in folded_files:
            continue
        if os.path.exists(memory.vault.file(file.value.lstrip("/"))):
            continue  # Obsidian follows a symlink to it.
        line += line_breaks(text, position, file.start)
        position = file.start
        shown = one_line(file.value, 120)
        yield Finding("broken-link", "warning", path, line, f"The card for {shown!r} has no file.")
