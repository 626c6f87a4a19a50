"""SessionStart: the standing instructions, what was left to do, the catalog, one question, and any news of jobs."""

import sqlite3
import time
from typing import NamedTuple

from senses.hooks import arrival, briefing, conversation, introductions, render, told
from senses.hooks.briefing import Catalog
from senses.hooks.call import Answer, Call, is_attended
from senses.hooks.conversation import Conversation
from senses.hooks.wording import say
from senses.index import database, no_wait, queries
from senses.index.queries import Entry
from senses.notes.phrases import counted
from senses.notes.text import one_line
from senses.vault import events, ledger, notices, places

_CATCH_UP_SECONDS = 1.0
_NOTICE_CHARS = 400  # For all the notices together.
_MOST_NOTICES = 3


class _Loaded(NamedTuple):
    catalog: Catalog
    question: Entry | None
    dreams: dict[str, int]
    backlog: str


def answer(call: Call) -> Answer:
    source = call.text("source") or "startup"
    state = Conversation(call)
    since = _told_until(call, state, source)
    _begin(call, state, source)
    if not since:
        arrival.begin(call)
    caught_up = no_wait.catch_up(call.vault, call.project, _CATCH_UP_SECONDS)
    loaded = no_wait.consult(call.vault, lambda db: _load(call, db, source, since))
    if loaded is None:
        loaded = _Loaded(Catalog(), None, {}, "")
    notice = _notice(call, loaded.dreams, loaded.backlog)
    is_new_notice = notice != state.notices
    state.notices = notice
    conversation.save(call, state)
    introduction = introductions.take(call, is_indexed=caught_up) if source == "startup" else ""
    to_know = f"{notice} {introduction}".strip()

    before = [*render.instructions(briefing.instructions(call, since)), render.left_to_do(loaded.catalog.steps)]
    after = [
        "" if caught_up or since else say("start", "indexing"),
        say("start", "compacted") if source == "compact" else "",
        render.question(loaded.question),
        say("start", "notices", text=to_know) if to_know and (is_new_notice or not since) else "",
    ]
    if since and not any([*before, *after, *loaded.catalog.notes]):
        return {}
    opening = say("start", "resumed" if since else "opening", vault=places.shortened(call.vault.root))
    budget = call.vault.settings.catalog_chars
    text = render.fit([opening, *before], loaded.catalog, after, budget, call.project_id, whole=not since)
    news = notice if is_new_notice and is_attended() else ""
    if news and not call.rehearsal:
        call.vault.exclusions.mark_told()
    for_user = f"{news} {introduction}".strip()
    return call.tell(text, user=f"senses: {for_user}" if for_user else "")


def _told_until(call: Call, state: Conversation, source: str) -> float:
    """The time of the last briefing that the conversation's history still holds, or zero if it holds none."""
    idle = call.sent.get("seconds_since_last_response")
    if source == "fork" and isinstance(idle, int | float):
        return time.time() - idle  # A fork has its parent's history under a new id, and does not name the parent.
    return state.briefed_at if source == "resume" else 0


def _begin(call: Call, state: Conversation, source: str) -> None:
    state.briefed_at = time.time()
    if source in ("clear", "compact"):
        told.forget_notes(call)
    if source != "compact":  # Compaction can come in the middle of a turn, which then goes on.
        state.source = source
        state.began_at = time.time()
        state.turn_start = time.time()
        state.turn_open = False
        state.writers_running = False
    if source in ("resume", "fork"):
        from senses.recall import transcript

        state.offsets = transcript.ends(call.text("transcript_path"))
    if source == "startup" and not call.rehearsal:
        conversation.prune(call.vault)
        events.prune(call.vault)


def _load(call: Call, db: sqlite3.Connection, source: str, since: float) -> _Loaded:
    catalog = briefing.catalog(call, db, since, min(call.vault.settings.catalog_chars, render.MAX_CHARS))
    question = None
    if source == "startup" and is_attended():
        from senses.hooks import questions

        question = questions.take_turn(call, db)
    dreams = {note.path: count for note, count in queries.waiting_dreams(call.vault, db)}
    return _Loaded(catalog, question, dreams, database.fact(db, "backlog"))


def _notice(call: Call, dreams: dict[str, int], backlog: str) -> str:
    lines = [*call.vault.exclusions.news(), *notices.lines(call.vault)]
    if dreams:
        proposals = counted(sum(dreams.values()), "proposal")
        lines.append(say("start", "dream", path=max(dreams), count=proposals))
    if ledger.load().problem:
        lines.append(say("start", "ledger"))
    if backlog:
        lines.append(say("start", "backlog", line=backlog))
    shown = lines[:_MOST_NOTICES]
    return " ".join(one_line(line, _NOTICE_CHARS // len(shown)) for line in shown)
