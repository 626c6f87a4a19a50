"""A change as one line of a generated page."""

import os

from senses.notes.inline import escape
from senses.notes.links import markdown_link
from senses.store import changelog, layout
from senses.store.vault import Vault

_LINKS_PER_CHANGE = 5


def change_line(vault: Vault, row: changelog.Row) -> str:
    """Markdown for a page at the root, linking the notes that are still there."""
    paths = [path for path in row.paths if not layout.is_external(path)]
    notes = [
        markdown_link("log.md", path, os.path.basename(path).removesuffix(".md"))
        if os.path.exists(vault.file(path))
        else escape(path)
        for path in paths[:_LINKS_PER_CHANGE]
    ]
    if len(row.paths) > len(notes):
        notes.append(f"{len(row.paths) - len(notes)} more")
    why = f" - {escape(row.reason)}" if row.reason else ""
    return f"**{escape(row.op)}**: {', '.join(notes)}{why} ({escape(row.actor)}, `{row.id}`)"
