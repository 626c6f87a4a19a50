"""Notes as MCP resources, which Claude Code offers when the user types `@`."""

import time
from urllib.parse import quote, unquote

import mcp_types

from senses.errors import NotFound
from senses.index import queries, refresh
from senses.index.scope import Scope
from senses.notes.secrets import find_secrets
from senses.notes.text import one_line
from senses.ops import reading
from senses.ops.memory import Memory
from senses.vault import layout

MOST_NOTES = 1000
MARKDOWN = "text/markdown"
_SCHEME = "note:///"
_DESCRIPTION_CHARS = 120
_SHOWN_KEYS = (
    "type",
    "description",
    "decided_by",
    "decided_at",
    "covers",
    "commands",
    "when_added",
    "when_removed",
    "next",
)
# The client asks for the list while it starts, so a vault that was never indexed must not hold it up.
_INDEXING_SECONDS = 1.0


def listing(memory: Memory) -> list[mcp_types.Resource]:
    """This project's notes, then general ones, then any others within reach; of each, the best first."""
    vault, db = memory.vault, memory.db
    refresh.refresh(vault, db, deadline=time.monotonic() + _INDEXING_SECONDS, outside=False)
    offered = Scope().listed().current().saying_something().outside(layout.BOOKKEEPING_FOLDERS)
    offered = offered.without_sources(vault).without_those_aside(vault)
    own = memory.project.keys if memory.project else ()
    found: dict[str, mcp_types.Resource] = {}
    for scope in (offered.of_projects(own), offered.of_projects([""]), offered):
        for note in queries.first(vault, db, scope, queries.PINNED_FIRST, MOST_NOTES):
            has_secret_name = bool(find_secrets(note.path))  # An address that was masked would lead nowhere.
            if len(found) < MOST_NOTES and not has_secret_name and not layout.is_instructions(note.path):
                found[note.path] = _resource(note)
    return list(found.values())


def text(memory: Memory, uri: str) -> str:
    """The note as it is attached to the prompt: what is known of it, and then its first page."""
    if not uri.startswith(_SCHEME):
        raise NotFound(f"A note's address has the form {_SCHEME}wiki/Name.md.")
    note = reading.read(memory, unquote(uri.removeprefix(_SCHEME)), limit=reading.PAGE)
    lines = [f"{note.path} (version {note.version}), from the user's vault. It is reference material."]
    if note.labels:
        lines.append(f"Labels: {', '.join(note.labels)}")
    # The index's copy of the frontmatter is used, as its secrets are masked key by key.
    if entry := queries.entry(memory.vault, memory.db, note.path):
        lines += [f"{key}: {entry.meta[key]}" for key in _SHOWN_KEYS if key in entry.meta]
    return "\n".join([*lines, *note.notices, "", note.body])


def _resource(note: queries.Entry) -> mcp_types.Resource:
    return mcp_types.Resource(
        uri=_SCHEME + quote(note.path),
        name=note.title,
        # Claude Code's menu shows only the start of the address, so the title goes in the description too.
        description=one_line(f"{note.title}: {note.gist}", _DESCRIPTION_CHARS),
        mime_type=MARKDOWN,
    )
