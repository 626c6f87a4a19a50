"""PreToolUse: hold a command that a constraint lists, and an edit that would break one. Either may not be undone.

Whatever goes wrong here ends in silence, and the call runs.
"""

import sqlite3
from typing import TYPE_CHECKING

from senses.hooks import edits
from senses.hooks.call import Answer, Call
from senses.index import no_wait, queries
from senses.notes.routes import CONSTRAINT
from senses.recall import cues
from senses.recall.cues import Match, Recall

if TYPE_CHECKING:
    from senses.notes.command_words import Run
    from senses.recall.rules import Breach

_Listed = list[tuple[Match, queries.Entry]]  # The constraints that list a command.


def answer(call: Call) -> Answer:
    if not isinstance(call.sent.get("tool_input"), dict):
        return {}
    line = call.shell_line()
    runs = []
    if line and call.vault.settings.hold_commands:
        from senses.recall import shell_effects

        runs = shell_effects.acts(line, call.cwd)
    written = edits.of_call(call)
    if not runs and not written:
        return {}
    found = no_wait.consult(call.vault, lambda db: (_listing(call, db, runs), edits.breaches(call, db, written)))
    return _decide(call, line, *found) if found and any(found) else {}


def _listing(call: Call, db: sqlite3.Connection, runs: "list[Run]") -> _Listed:
    if not runs:
        return []
    recall = Recall(call.vault, db, call.project, call.folder)
    return list(recall.notes(cues.in_order(cues.constraints(recall.for_commands(runs)))))


def _decide(call: Call, line: str, listed: _Listed, breaches: "list[Breach]") -> Answer:
    """All of a call's grounds hold it together, so one retry answers them all."""
    from senses.hooks import breach_lines, passes
    from senses.hooks.wording import as_context

    on_line = {note.path: passes.on_line(note.path, line) for _, note in listed}
    by_file: dict[tuple[str, str], list[Breach]] = {}
    for breach in breaches if call.vault.settings.hold_edits else ():
        if breach.type == CONSTRAINT:
            by_file.setdefault((breach.note, breach.path), []).append(breach)
    on_files = {passes.on_file(*key, "\n".join(each.text for each in found)): found for key, found in by_file.items()}
    holding = set(passes.hold(call, [*on_line.values(), *on_files]))
    if not holding:
        breach_lines.tell_afterwards(call, [each for each in breaches if (each.note, each.path) not in by_file])
        return {}
    listed = [(match, note) for match, note in listed if on_line[note.path] in holding]
    held = [breach for ground, found in on_files.items() if ground in holding for breach in found]
    reasons = [_about_commands(call, listed) if listed else "", breach_lines.held_edit(call, held) if held else ""]
    return call.decide("deny", as_context("\n\n".join(filter(None, reasons))))


def _about_commands(call: Call, listed: _Listed) -> str:
    from senses.hooks import pointers
    from senses.hooks.told import Told
    from senses.hooks.wording import say

    labels = queries.labels(call.vault, None, [note for _, note in listed])
    said = pointers.compose_all(say("recall", "hold"), listed, labels)
    with Told(call) as known:
        known.add(said.paths)
    pointers.log(call, said.matches)
    return said.text
