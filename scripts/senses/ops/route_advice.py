"""Telling the writer of a rule that nothing will call it up, while the files that it is about are still at hand."""

import os
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from senses.errors import SensesError
from senses.index import route_rows, routes
from senses.notes import okf
from senses.ops.memory import Memory
from senses.recall import transcript
from senses.vault import external, git, places
from senses.vault.projects import Project

_TYPES_THAT_NEED_A_ROUTE = ("decision", "constraint")
_FILES_OFFERED = 6
_GIT_SECONDS = 2


def notices(memory: Memory, meta: Mapping[str, Any], body: str) -> list[str]:
    if okf.text_of(meta, "type").lower() not in _TYPES_THAT_NEED_A_ROUTE:
        return []
    rows = [*route_rows.declared(meta), *route_rows.implied(f"{okf.text_of(meta, 'description')}\n{body}")]
    if any(row.kind != routes.NAMED_FILE or "/" in row.written for row in rows):
        return []
    advice = (
        "This note has no route, so only a conversation's opening will name it. If it is about particular files or "
        "commands, set `covers` (globs) or `commands` (such as `git push`); if about an error, quote that in backticks."
    )
    files = _touched(memory, memory.project)[:_FILES_OFFERED] if memory.project else []
    return [f"{advice} Files touched here: {', '.join(files)}." if files else advice]


def _touched(memory: Memory, project: Project) -> list[str]:
    """What this conversation wrote, then what is not committed, then what it read. Only names are taken."""
    written, read = transcript.recent_files(memory.caller.session)
    uncommitted = []
    with suppress(SensesError):
        changed = git.names(project.root, "ls-files", "-mo", "--exclude-standard", seconds=_GIT_SECONDS)
        uncommitted = [os.path.join(project.root, name) for name in changed[:_FILES_OFFERED]]
    names = []
    for file in dict.fromkeys([*written, *uncommitted, *read]):
        is_ours = places.is_inside(file, project.root) and not places.is_inside(file, memory.vault.root)
        if is_ours and file.isprintable() and not external.is_private(memory.vault, file):
            names.append(os.path.relpath(file, project.root))
    return names
