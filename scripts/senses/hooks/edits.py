"""What a tool call would make of the files that it writes, and which rules that would break. Nothing of it is kept."""

import json
import os
import sqlite3
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from senses.hooks import conversation
from senses.hooks.call import Call
from senses.index import routes
from senses.notes.text import decode_leniently
from senses.recall.cues import Recall
from senses.vault import external, files, places, projects, state

if TYPE_CHECKING:
    from senses.recall.rules import Breach

_APPEND = "Append"  # What `>>` does. No client has such a tool.
_LARGEST_FILE = 8_000_000  # Bytes. Of a larger one only the edit's own text is checked.

Edit = tuple[str, str, dict[str, Any]]  # The file's real path, the tool, and its arguments.


def of_call(call: Call) -> list[Edit]:
    found = []
    for each in call.tool_calls:
        for file, tool, details in _edits(call, each.tool, each.arguments):
            if isinstance(file, str) and file and "\0" not in file:
                found.append((os.path.realpath(os.path.join(call.cwd, os.path.expanduser(file))), tool, details))
    return found


def _edits(call: Call, tool: str, arguments: dict[str, Any]) -> Iterator[tuple[object, str, dict[str, Any]]]:
    if tool in ("Write", "Edit"):
        yield arguments.get("file_path"), tool, arguments
    elif tool == "MultiEdit":
        yield from ((arguments.get("file_path"), "Edit", dict(each)) for each in arguments.get("edits") or ())
    elif tool == "NotebookEdit":
        yield arguments.get("notebook_path"), tool, arguments
    elif tool == "Bash":
        from senses.recall import shell_effects

        for write in shell_effects.writes(_text(arguments, "command"), call.cwd):
            yield write.path, _APPEND if write.appends else "Write", {"content": write.text}


def breaches(call: Call, db: sqlite3.Connection, edits: list[Edit]) -> "list[Breach]":
    """Those that are not waived, by absolute path. Each file is judged by the rules of its own repository."""
    if not edits:
        return []  # Most shell lines, which are spared loading the matcher.
    from senses.recall import rules

    by_root: dict[str, dict[str, list[Edit]]] = {}
    for edit in edits:
        file = edit[0]
        if not external.is_vault_or_private(call.vault, file):
            for root in projects.roots_around(os.path.dirname(file), call.root):
                by_root.setdefault(root, {}).setdefault(file, []).append(edit)
    found = []
    for root, by_file in by_root.items():
        project = call.project if root == call.root else projects.identify(call.vault, root)
        in_force = rules.rules_of(projects.seen_from(call.vault, project), db, project)
        changes = (rules.FileChange(os.path.relpath(file, root), *_texts(file, each)) for file, each in by_file.items())
        if not in_force:
            spare_if_without_rules(call, db, root)
            continue
        for breach in rules.breaches(in_force, changes):
            if not breach.waiver:
                found.append(breach._replace(path=os.path.join(root, breach.path)))
    return found


def spare_if_without_rules(call: Call, db: sqlite3.Connection, root: str) -> None:
    """Let hooks/hook.sh pass this conversation's edits in a project by itself, until a route of any note changes."""
    edition = routes.edition(db)  # Read first, so that a rule which comes meanwhile outdates what is written here.
    published = files.read_bytes(state.path(state.HELD_EDITS, call.vault))
    if not published or not conversation.can_leave_signs(call) or not root.isprintable():
        return
    for each in projects.roots_around(root, root):
        if routes.with_patterns(db, Recall(call.vault, db, projects.identify(call.vault, each)).by_path):
            return
    file = state.path(state.WITHOUT_RULES, call.vault, call.session)
    first, *roots = os.fsdecode(files.read_bytes(file) or b"").split("\n")
    lines = [edition, *dict.fromkeys(filter(None, [*(roots if first == edition else ()), root])), ""]
    places.private_dir(os.path.dirname(file))
    files.replace(file, os.fsencode("\n".join(lines)), 0o600, tidy=False)


def _texts(file: str, edits: list[Edit]) -> tuple[str, str]:
    """The file as it is, and as it would be."""
    before = after = _read(file)
    for _, tool, arguments in edits:
        if tool == "NotebookEdit":
            after = _with_cell(after, arguments)
        elif tool == "Edit":
            old, new = _text(arguments, "old_string"), _text(arguments, "new_string")
            if old not in after:  # Clients forgive some differences in quotes and spacing, so it may yet be made.
                before, after = f"{before}\n{old}", f"{after}\n{old}"
            after = after.replace(old, new, -1 if old and arguments.get("replace_all") else 1)
        else:
            after = (after if tool == _APPEND else "") + _text(arguments, "content")
    return before, after


def _with_cell(text: str, arguments: dict[str, Any]) -> str:
    try:
        notebook = json.loads(text or '{"cells": []}')
        cells = [dict(cell) for cell in notebook["cells"]]
    except (ValueError, LookupError, TypeError):
        return text  # The client will refuse it too.
    wanted = arguments.get("cell_id")
    by_id = {f"cell-{place}": place for place in range(len(cells))}
    by_id |= {cell["id"]: place for place, cell in enumerate(cells) if "id" in cell}
    place, mode = by_id.get(str(wanted)), arguments.get("edit_mode")
    kind = arguments.get("cell_type") or (cells[place].get("cell_type") if place is not None else "code")
    source = _text(arguments, "new_source").splitlines(keepends=True)
    new = [] if mode == "delete" else [{"cell_type": kind, "source": source}]
    if place is None:
        cells[:0] = new
    else:
        cells[place + (mode == "insert") : place + 1] = new
    return json.dumps({**notebook, "cells": cells}, indent=1, ensure_ascii=False)  # As Jupyter lays it out.


def _read(file: str) -> str:
    if not os.path.isfile(file) or os.path.getsize(file) > _LARGEST_FILE:
        return ""
    return decode_leniently(files.read_bytes(file) or b"").replace("\r\n", "\n")


def _text(arguments: dict[str, Any], key: str) -> str:
    value = arguments.get(key)
    return value.replace("\r\n", "\n") if isinstance(value, str) else ""
