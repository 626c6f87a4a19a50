"""PreToolUse(Agent): add pointers to a subagent's task. SubagentStart is not shown the task, so it cannot."""

import sqlite3

from senses.hooks.call import Answer, Call
from senses.index import no_wait, queries
from senses.index.queries import Entry
from senses.recall import cues
from senses.recall.cues import Match, Recall


def answer(call: Call) -> Answer:
    arguments = call.sent.get("tool_input")
    if not call.vault.settings.pointers or not isinstance(arguments, dict):
        return {}
    task = arguments.get("prompt")
    if not isinstance(task, str):
        return {}

    def recalled(db: sqlite3.Connection) -> list[tuple[Match, Entry]]:
        recall = Recall(call.vault, db, call.project, call.folder)
        return list(recall.notes(cues.in_order(recall.for_plan(task))))

    notes = no_wait.consult(call.vault, recalled)
    if not notes:
        return {}
    from senses.hooks import pointers
    from senses.hooks.wording import say
    from senses.notes.secrets import mask

    labels = queries.labels(call.vault, None, [note for _, note in notes])
    said = pointers.compose(say("recall", "task"), notes, labels)
    pointers.log(call, [match._replace(cue=cues.TASK) for match in said.matches])
    return call.amend({**arguments, "prompt": f"{task}\n\n{mask(said.text)}"})
