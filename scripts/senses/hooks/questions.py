"""Choosing the one open question that a conversation starts with."""

import sqlite3
import time
from typing import Any

from senses.hooks import briefing
from senses.hooks.call import Call
from senses.index import queries
from senses.index.queries import Entry
from senses.notes import okf, question_note
from senses.notes.times import DAY
from senses.vault import conflict_files, layout, state

_HOUR = 3600
_LONGEST_REST = 30 * DAY
_MOST_DOUBLINGS = 20


def take_turn(call: Call, db: sqlite3.Connection) -> Entry | None:
    """The question to show now, if any, noted as shown."""
    with state.Lock(call.vault.state, seconds=0) as is_ours:
        if not is_ours:
            return None  # A conversation that started at the same moment is asking.
        asked = state.load(state.SAID, call.vault).get("asked", {})
        chosen = _choose(call, db, asked)
        if chosen and not call.rehearsal:
            times = asked.get(chosen.path, {}).get("times", 0)
            asked[chosen.path] = {"times": times + 1, "at": time.time()}
            kept = {path: shown for path, shown in asked.items() if queries.entry(call.vault, db, path)}
            state.update(state.SAID, {"asked": kept}, call.vault)
        return chosen


def _choose(call: Call, db: sqlite3.Connection, asked: dict[str, Any]) -> Entry | None:
    """The most important open question that is due. `asked` says how often and when each was last shown.

    Each time that a question is shown, its importance counts half as much, and it waits twice as long to come again.
    """
    pause = call.vault.settings.question_hours * _HOUR
    now = time.time()
    last = max((shown["at"] for shown in asked.values()), default=0)
    if 0 <= now - last < pause:
        return None
    ranked = []
    for note in queries.entries(call.vault, db, folder="questions", projects=[*call.project_keys, ""]):
        shown = asked.get(note.path, {"times": 0, "at": 0})
        backoff = 2 ** min(shown["times"], _MOST_DOUBLINGS)
        is_resting = 0 <= now - shown["at"] < min(pause * backoff, _LONGEST_REST)
        if is_resting or not _is_open(note) or _is_personal(call, note):
            continue
        was_last = bool(last) and shown["at"] == last
        value = okf.importance_of(note.meta) / backoff
        # First any but the last one shown, then the most valuable, the longest unseen, and this project's.
        order = (was_last, -value, shown["at"], not note.project)
        ranked.append((order, note))
    ranked.sort(key=lambda pair: pair[0])
    for _, note in ranked:
        if not question_note.typed_answer(briefing.body(call, note.path)):
            return note
    return None


def _is_personal(call: Call, note: Entry) -> bool:
    """Whether it would name a note of the person's own folders at work, as one about a diary's sync conflict would."""
    if call.project is None or note.project:
        return False
    return not all(map(layout.is_kept, conflict_files.subjects(call.vault.root, note.path)))


def _is_open(note: Entry) -> bool:
    is_question = note.type.lower() in ("question", "") and not note.problem
    return is_question and question_note.is_open(note.meta)
