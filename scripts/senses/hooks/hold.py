"""PreToolUse(Bash): hold a command once, when a constraint lists it. What a command does may not be taken back.

Whatever goes wrong here ends in silence, and the command runs.
"""

import sqlite3

from senses.hooks import tool_calls
from senses.hooks.call import Answer, Call
from senses.hooks.told import Told
from senses.index import no_wait, queries
from senses.recall import cues
from senses.recall.cues import Recall
from senses.vault import places


def answer(call: Call) -> Answer:
    arguments = call.sent.get("tool_input")
    # Without a conversation to remember it by, a hold could come twice.
    if call.text("tool_name") != "Bash" or not isinstance(arguments, dict) or not call.session or call.rehearsal:
        return {}
    commands = tool_calls.commands_of(str(arguments.get("command", "")))
    if not commands or places.is_read_only(call.vault.state):  # A hold that is not remembered would never end.
        return {}
    return no_wait.consult(call.vault, lambda db: _hold(call, db, commands)) or {}


def _hold(call: Call, db: sqlite3.Connection, commands: list[list[str]]) -> Answer:
    recall = Recall(call.vault, db, call.project, call.folder)
    notes = list(recall.notes(cues.in_order(cues.constraints(recall.for_commands(commands)))))
    if not notes:
        return {}
    from senses.hooks import pointers
    from senses.hooks.wording import say

    with Told(call) as known:
        notes = [(match, note) for match, note in notes if note.path not in known.held]
        if not notes:
            return {}
        labels = queries.labels(call.vault, None, [note for _, note in notes])
        said = pointers.compose(say("recall", "hold"), notes, labels)
        # Those that did not fit count as held too, or the second try would not run. They come with its result.
        known.held += [note.path for _, note in notes]
        known.add(said.paths)
    pointers.log(call, said.matches)
    return call.decide("deny", said.text)
