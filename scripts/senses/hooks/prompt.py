"""UserPromptSubmit: route a prompt that asks for the memory, and for any other, name the notes that matter."""

import sqlite3
from collections.abc import Callable
from itertools import islice

from senses.hooks import client_rules, conversation, missed, routeless, routing
from senses.hooks.call import Answer, Call, client
from senses.hooks.conversation import Conversation
from senses.hooks.told import Told
from senses.hooks.wording import fitting, note_line, say
from senses.index import no_wait, queries
from senses.notes.routes import CONSTRAINT
from senses.notes.text import counted, one_line
from senses.recall.cues import Match, Recall
from senses.vault import places

_MOST_CANDIDATES = 20
_HITS = 5
_HITS_CHARS = 4000
_HIT_CHARS = 400  # Of each hit's snippet.
_MISS_CHARS = 200  # Of the logged query.
_OPENING_CHARS = 200  # Of the prompt, to find its first word.
_OWN_COMMANDS = ("/memory", "/senses", "/senses:senses", "/senses:memory")


def answer(call: Call) -> Answer:
    state = Conversation(call)
    news = missed.news(call, state)
    conversation.save(call, state)  # The time of the file says that it is live.
    no_wait.keep_up(call.vault, state.began_at)
    about_the_prompt = _about(call, call.text("prompt"))
    return call.tell_first(news, about_the_prompt) if news else about_the_prompt


def _about(call: Call, prompt: str) -> Answer:
    opening_words = prompt[:_OPENING_CHARS].split()
    first_word = opening_words[0] if opening_words else ""
    if not first_word or first_word in _OWN_COMMANDS:
        return {}
    if first_word.startswith("<task-notification>"):
        return _after_a_task(call, prompt)
    if route := routing.route(prompt, call.vault.settings):
        return _routed(call, route)
    if not call.vault.settings.pointers:
        return {}
    suggestion = say("prompt", "decision") if routing.announces_a_decision(prompt) else ""

    def find(recall: Recall) -> list[Match]:
        routeless.begin_turn(call, recall, prompt)
        return recall.for_prompt(prompt, call.cwd)

    return _pointed(call, find, suggestion)


def _routed(call: Call, route: routing.Route) -> Answer:
    references = places.skill_references(client())[0]
    text = say("prompt", route.mode, references=references)
    if route.mode == "query" and route.request:
        text += "\n" + _hits(call, route.request)
    return call.tell(text)


def _hits(call: Call, query: str) -> str:
    from senses.notes.secrets import mask
    from senses.recall import question, ranking
    from senses.vault import events

    def searched(db: sqlite3.Connection) -> tuple[list[ranking.Hit], bool, int]:
        hits = ranking.search(call.vault, db, query, limit=_HITS, project=call.project)
        elsewhere = ranking.elsewhere(call.vault, db, query, limit=_HITS)
        return hits, ranking.is_weak(db, query, [hit.path for hit in hits]), len(elsewhere)

    found = no_wait.consult(call.vault, searched)
    if found is None:
        return say("prompt", "not searched")
    hits, is_weak, elsewhere = found
    left_out = [say("prompt", "elsewhere", hits=counted(elsewhere, "hit"))] if elsewhere else []
    asked = one_line(mask(query), _MISS_CHARS)
    if not question.read(query).asks_only_when:  # A day on which nothing was written is no blind spot.
        if is_weak or not hits:
            call.log("miss", project=call.project_id, query=asked)
        else:
            call.log("lookup", project=call.project_id, query=asked, paths=events.hit_paths([hit.path for hit in hits]))
    if not hits:
        return "\n".join([say("prompt", "no hits"), *left_out])
    lines = [
        note_line(hit.path, _labels(hit.project, hit.labels), hit.snippet or hit.title, _HIT_CHARS) for hit in hits
    ]
    lines = fitting(lines, _HITS_CHARS)
    with Told(call) as known:
        known.add([hit.path for hit in hits[: len(lines)]])
    return "\n".join([say("prompt", "weak hits" if is_weak else "hits"), *lines, *left_out])


def _labels(project: str, warnings: list[str]) -> list[str]:
    return [f"project {one_line(project, _HIT_CHARS)}", *warnings] if project else warnings


def _after_a_task(call: Call, notification: str) -> Answer:
    from senses.recall import shell_output

    output = shell_output.of_task(notification) if call.vault.settings.pointers else ""
    return _pointed(call, lambda recall: recall.for_error(output)) if output else {}


def _pointed(call: Call, find: Callable[[Recall], list[Match]], suggestion: str = "") -> Answer:
    def recalled(db: sqlite3.Connection) -> list[tuple[Match, queries.Entry]]:
        recall = Recall(call.vault, db, call.project, call.folder)
        return list(islice(recall.notes(find(recall)), _MOST_CANDIDATES))

    found = no_wait.consult(call.vault, recalled) or ()
    notes = [(match, note) for match, note in found if not client_rules.is_always_loaded(call, note)]
    if not notes:
        return call.tell(suggestion) if suggestion else {}
    from senses.hooks import pointers

    labels = no_wait.labels(call.vault, call.project, [note for _, note in notes])
    with Told(call) as known:
        untold = [(match, note) for match, note in notes if not known.has(note.path)]
        said = pointers.compose(say("recall", "prompt"), untold, labels)
        # Only a step can see whether a rewind has dropped an earlier telling, so those notes are left to the next.
        left = [match for match, note in notes if known.has(note.path)]
        known.add(said.paths)
        # An attached file is never read, so no step would bring its other constraints before the edit.
        left += [match for match, _ in untold[len(said.matches) :] if match.reason and match.type == CONSTRAINT]
        if left:
            known.postpone([*left, *(Match(path, cue, reason) for path, cue, reason in known.waiting)])
    if suggestion and not said.matches:
        return call.tell(suggestion)
    return pointers.tell(call, said._replace(text=f"{said.text}\n{suggestion}".strip()))
