"""Choosing the one open question that a conversation starts with."""

import fcntl
import sqlite3
import time

from senses.hooks import briefing
from senses.hooks.call import Call
from senses.light import Any
from senses.notes import okf, question_note
from senses.notes.times import DAY
from senses.search import lookup
from senses.search.lookup import Entry
from senses.store import files

FORMAT = 1
_LONGEST_REST = 30 * DAY
_MOST_DOUBLINGS = 20


def take_turn(call: Call, db: sqlite3.Connection) -> Entry | None:
    """The question to show now, if any, noted as shown."""
    file = call.vault.state_file("asked.json")
    with open(call.vault.state_file("asked.lock"), "wb") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            return None  # A conversation that started at the same moment is asking.
        stored = files.read_json(file)
        asked = stored.get("asked", {}) if stored.get("format") == FORMAT else {}
        chosen = _choose(call, db, asked)
        if chosen and not call.rehearsal:
            asked[chosen.path] = {"times": asked.get(chosen.path, {}).get("times", 0) + 1, "at": time.time()}
            kept = {path: shown for path, shown in asked.items() if lookup.entry(call.vault, db, path)}
            files.write_json(file, {"format": FORMAT, "asked": kept})
        return chosen


def _choose(call: Call, db: sqlite3.Connection, asked: dict[str, Any]) -> Entry | None:
    """Each time that a question is shown and stays open, its value halves and its rest doubles."""
    pause, now = call.vault.settings.question_hours * 3600, time.time()
    last = max((shown["at"] for shown in asked.values()), default=0)
    if 0 <= now - last < pause:
        return None
    ranked = []
    for note in lookup.entries(call.vault, db, folder="questions", projects=[*call.project_keys, ""]):
        shown = asked.get(note.path, {"times": 0, "at": 0})
        doubled = 2 ** min(shown["times"], _MOST_DOUBLINGS)
        if _is_open(note) and not 0 <= now - shown["at"] < min(pause * doubled, _LONGEST_REST):
            was_last = bool(last) and shown["at"] == last
            ranked.append(((was_last, -okf.importance_of(note.meta) / doubled, shown["at"], not note.project), note))
    ranked.sort(key=lambda pair: pair[0])
    return next((note for _, note in ranked if not question_note.typed_answer(briefing.body(call, note.path))), None)


def _is_open(note: Entry) -> bool:
    is_question = note.type.lower() in ("question", "") and not note.problem
    return is_question and question_note.is_open(note.meta)
