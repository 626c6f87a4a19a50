"""PreToolUse(Bash): hold a command once, when a constraint lists it. What a command does may not be taken back.

Whatever goes wrong here ends in silence, and the command runs.
"""

import sqlite3

from senses.hooks import passes
from senses.hooks.call import Answer, Call
from senses.hooks.told import Told
from senses.index import no_wait, queries
from senses.notes.command_words import Run
from senses.recall import cues, shell_effects
from senses.recall.cues import Recall


def answer(call: Call) -> Answer:
    arguments = call.sent.get("tool_input")
    if call.text("tool_name") != "Bash" or not isinstance(arguments, dict) or not passes.can_hold(call):
        return {}
    commands = shell_effects.acts(str(arguments.get("command", "")), call.cwd)
    if not commands:
        return {}
    return no_wait.consult(call.vault, lambda db: _hold(call, db, commands)) or {}


def _hold(call: Call, db: sqlite3.Connection, commands: list[Run]) -> Answer:
    recall = Recall(call.vault, db, call.project, call.folder)
    notes = list(recall.notes(cues.in_order(cues.constraints(recall.for_commands(commands)))))
    if not notes:
        return {}
    from senses.hooks import pointers
    from senses.hooks.wording import say

    line = str(call.sent["tool_input"].get("command", ""))
    holding = {ground.note for ground in passes.hold(call, [passes.on_line(note.path, line) for _, note in notes])}
    notes = [(match, note) for match, note in notes if note.path in holding]
    if not notes:
        return {}
    with Told(call) as known:
        labels = queries.labels(call.vault, None, [note for _, note in notes])
        said = pointers.compose(say("recall", "hold"), notes, labels)
        known.add(said.paths)
    pointers.log(call, said.matches)
    return call.decide("deny", said.text)
