"""SessionStart: the standing instructions, what was left to do, the catalog, one question, and any news of jobs."""

import os
import sqlite3
import time
from typing import Any, NamedTuple

from senses.hooks import arrival, briefing, conversation, edits, missed, passes, render, told
from senses.hooks.briefing import Catalog
from senses.hooks.call import Answer, Call, is_attended
from senses.hooks.conversation import Conversation
from senses.hooks.wording import say
from senses.index import database, gate, no_wait, queries, stamps
from senses.index.queries import Entry
from senses.index.scope import Scope, scope_of
from senses.notes import okf, question_note
from senses.notes.names import original_of
from senses.notes.text import counted, one_line
from senses.notes.times import DAY
from senses.vault import events, external, layout, ledger, notices, places, projects, quoting, state
from senses.vault.projects import Project

_CATCH_UP_SECONDS = 1.0
_UNATTENDED_SECONDS = 3.0  # Nobody is waiting.
_NOTICE_CHARS = 400  # For all the notices together.
_MOST_NOTICES = 3

_HOUR = 3600
_LONGEST_REST = 30 * DAY  # Of a question that has been shown.
_MOST_DOUBLINGS = 20

# The introductions to a repository: that it has shared notes to switch on, or that it can be set up.
_BUNDLE = "unread bundle"
_NO_NOTES = "no notes"


class _Loaded(NamedTuple):
    catalog: Catalog
    question: str
    dreams: dict[str, int]
    backlog: str
    listing: str


def answer(call: Call) -> Answer:
    source = call.text("source") or "startup"
    state = Conversation(call)
    since = _told_until(call, state, source)
    _begin(call, state, source)
    if not since:
        arrival.begin(call)
    is_scan_put_off = is_attended() and not call.rehearsal and no_wait.is_large(call.vault)
    seconds = _CATCH_UP_SECONDS if is_attended() else _UNATTENDED_SECONDS
    caught_up = not is_scan_put_off and no_wait.catch_up(call.vault, seconds)
    loaded = no_wait.consult(call.vault, lambda db: _load(call, db, source, since))
    if loaded is None:
        loaded = _Loaded(Catalog(), "", {}, "", "")
    if not caught_up:
        missed.scan_for(call, state, loaded.catalog, loaded.listing, since)
    notice = _notice(call, loaded.dreams, loaded.backlog)
    is_new_notice = notice != state.notices
    state.notices = notice
    conversation.save(call, state)
    introduction = _introduction(call, is_indexed=caught_up) if source == "startup" else ""
    to_know = f"{notice} {introduction}".strip()

    before = [*render.instructions(briefing.instructions(call, since)), render.left_to_do(loaded.catalog.steps)]
    after = [
        "" if caught_up or is_scan_put_off or since else say("start", "indexing"),
        say("start", "compacted") if source == "compact" else "",
        loaded.question,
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
    state.before_scan = {}
    if source in ("clear", "compact"):
        told.forget_notes(call)
    if source != "compact":  # Compaction can come in the middle of a turn, which then goes on.
        state.source = source
        state.began_at = time.time()
        state.turn_start = time.time()
    if source in ("resume", "fork"):
        from senses.recall import transcript

        state.offsets = transcript.ends(call.text("transcript_path"))
    if source == "startup" and not call.rehearsal:
        conversation.prune(call.vault)
        events.prune(call.vault)


def _load(call: Call, db: sqlite3.Connection, source: str, since: float) -> _Loaded:
    listing = database.listing_digest(db)
    catalog = briefing.catalog(call, db, since, render.budget_of(call))
    edits.spare_if_without_rules(call, db, call.root)
    question = ""
    if source == "startup" and is_attended():
        question = _about_a_passed_rule(call, db) or render.question(_next_question(call, db))
    dreams = {note.path: count for note, count in queries.waiting_dreams(call.vault, db)}
    return _Loaded(catalog, question, dreams, database.fact(db, "backlog"), listing)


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


def _about_a_passed_rule(call: Call, db: sqlite3.Connection) -> str:
    """A rule that Claude keeps going ahead of may be wrong. It is asked about once, until that has happened again."""
    for path, count in passes.often_passed(call).items():
        if (note := queries.nameable(call.vault, db, path)) and _is_as_indexed(call, db, note):
            if not call.rehearsal:
                passes.count_afresh(call, path)
            return render.passed_rule(note, count)
    return ""


def _next_question(call: Call, db: sqlite3.Connection) -> Entry | None:
    """The question to show now, if any, noted as shown."""
    with state.Lock(call.vault.state, seconds=0) as is_ours:
        if not is_ours:
            return None  # A conversation that started at the same moment is asking.
        asked = state.load(state.SAID, call.vault).get("asked", {})
        chosen = _due_question(call, db, asked)
        if chosen and not call.rehearsal:
            times = asked.get(chosen.path, {}).get("times", 0)
            asked[chosen.path] = {"times": times + 1, "at": time.time()}
            kept = {path: shown for path, shown in asked.items() if queries.entry(call.vault, db, path)}
            state.update(state.SAID, {"asked": kept}, call.vault)
        return chosen


def _due_question(call: Call, db: sqlite3.Connection, asked: dict[str, Any]) -> Entry | None:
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
        if is_resting or not _is_open(note) or _is_personal(call, db, note):
            continue
        was_last = bool(last) and shown["at"] == last
        value = okf.importance_of(note.meta) / backoff
        # First any but the last one shown, then the most valuable, the longest unseen, and this project's.
        order = (was_last, -value, shown["at"], not note.project)
        ranked.append((order, note))
    ranked.sort(key=lambda pair: pair[0])
    for _, note in ranked:
        if not question_note.typed_answer(briefing.body(call, note.path)) and _is_as_indexed(call, db, note):
            return note
    return None


def _is_as_indexed(call: Call, db: sqlite3.Connection, note: Entry) -> bool:
    if not stamps.outdated(call.vault, db, [note.path]):
        return True
    return no_wait.update(call.vault, db, [note.path]) and queries.entry(call.vault, db, note.path) == note


def _is_personal(call: Call, db: sqlite3.Connection, question: Entry) -> bool:
    """Whether it quotes a note that is not offered here, as a question about a diary does at work."""
    if call.project is None:
        return False
    notes = [original_of(path) or path for path in quoting.subjects(call.vault.root, question.path)]
    own = [path for path in notes if not layout.is_kept(path)]
    if not own:
        return False
    offered = gate.offered(call.vault, call.project, Scope())
    return not all(queries.is_in(db, path, offered) for path in own)


def _is_open(note: Entry) -> bool:
    is_question = note.type.lower() in ("question", "") and not note.problem
    return is_question and question_note.is_open(note.meta)


def _introduction(call: Call, *, is_indexed: bool) -> str:
    """The line that is said once for each repository, if due. It starts no git and opens no file of the repository."""
    project = call.project
    if project is None or call.rehearsal or not is_attended() or not os.path.exists(f"{project.root}/.git"):
        return ""
    said = state.load(state.SAID, call.vault)
    topic = _BUNDLE if _has_unread_bundle(call, project) else _NO_NOTES
    if any(key in said.get(topic, ()) for key in project.keys):
        return ""
    if topic == _NO_NOTES and not (is_indexed and _has_no_notes(call, project)):
        return ""
    try:
        with state.Lock(call.vault.state):  # The question that was last shown is in the same file.
            state.update(state.SAID, {topic: [*said.get(topic, ()), project.keys[0]]}, call.vault)
    except OSError:
        return ""  # It would be said at every start.
    if topic == _NO_NOTES:
        return say("start", _NO_NOTES)
    from senses.vault import ledger_line

    return say("start", _BUNDLE, command=ledger_line.for_bundle(project.root))


def _has_unread_bundle(call: Call, project: Project) -> bool:
    bundle = f"{project.root}/{projects.BUNDLE}"
    if not os.path.isfile(f"{bundle}/index.md") or os.path.islink(bundle):
        return False
    # No `ledger add` would help with an invalid ledger, or with a bundle that the person has made private.
    if ledger.load().problem or external.is_private(bundle):
        return False
    return not external.is_shared(call.vault, f"{bundle}/note.md")


def _has_no_notes(call: Call, project: Project) -> bool:
    """False too if the index cannot say."""
    scope = scope_of(projects=project.keys).listed()
    return no_wait.consult(call.vault, lambda db: queries.first(call.vault, db, scope, "id", 1)) == []
