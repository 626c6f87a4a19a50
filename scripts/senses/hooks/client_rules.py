"""The rules that Claude Code loads by itself from .claude/rules/, so that the model hears each of them once.

Such a file is loaded at a Read, Edit or Write of a file under its `paths`, or from the start if it has none. A shared
note counts as loaded with the copy that `senses project rules` made of it, unless that is out of date.
"""

import os

from senses.hooks.call import Call, client
from senses.hooks.told import Told
from senses.index import queries
from senses.index.queries import Entry
from senses.notes import routes, rule_file
from senses.recall.cues import Match, Recall
from senses.vault.projects import BUNDLE

_LOADING_TOOLS = ("Read", "Edit", "Write")


def less_loaded(call: Call, recall: Recall, matches: list[Match]) -> list[Match]:
    """Those that this step has loaded also count as told."""
    loaded = []
    for match in matches:
        note = queries.nameable(call.vault, recall.db, match.path) if _may_be_loaded(call, match.path) else None
        paths = _paths(call, note) if note else None
        if paths == [] or (paths and _has_opened(call, paths)):
            loaded.append(match.path)
    if loaded:
        with Told(call) as known:
            known.add(loaded)
    return [match for match in matches if match.path not in loaded]


def is_always_loaded(call: Call, note: Entry) -> bool:
    return _may_be_loaded(call, note.path) and _paths(call, note) == []


def _may_be_loaded(call: Call, path: str) -> bool:
    """Where the conversation began elsewhere, it is safer to tell a rule twice."""
    if client() != "claude" or not call.project or call.project.root != call.start:
        return False
    is_shared = path.startswith("/") and f"/{BUNDLE}/" in path
    is_its_own = path.startswith(f"{call.start}/") and rule_file.is_claudes(path)
    return is_its_own or (is_shared and os.path.isdir(f"{call.start}/.claude"))


def _paths(call: Call, note: Entry) -> list[str] | None:
    """None if Claude Code has no file that says what the note does."""
    from senses.vault import external, rule_copies

    if rule_file.is_claudes(note.path):
        return routes.covers(note.meta)
    name = BUNDLE + note.path.removeprefix(external.bundle_of(note.path))
    found = rule_copies.checksum_at(f"{call.start}/{rule_copies.path_for(name)}")
    if found and found == rule_copies.checksum_in(rule_copies.rendered(name, note.gist or note.title, note.meta)):
        return rule_copies.paths_of(note.meta)
    return None


def _has_opened(call: Call, paths: list[str]) -> bool:
    from senses.vault import drift

    names = []
    for each in call.tool_calls:
        if each.tool in _LOADING_TOOLS:
            file = os.path.realpath(os.path.join(call.cwd, str(each.arguments.get("file_path"))))
            if file.startswith(f"{call.start}/"):
                names.append(os.path.relpath(file, call.start))
    return bool(drift.covered({"covers": paths}, names))
