"""The words for breaches: a line for each rule, with the places that break it."""

import os
import sqlite3
from collections.abc import Iterable, Sequence

from senses.hooks import passes
from senses.hooks.call import Call
from senses.hooks.told import Told
from senses.hooks.wording import as_context, fitting, note_line, say
from senses.index import no_wait, queries
from senses.notes.text import listed, one_line
from senses.recall.authorship import hash_of
from senses.recall.rules import Breach
from senses.vault import places
from senses.vault.git_files import top_of

_MOST_CHARS = 4000
_RULE_CHARS = 300
_NAME_CHARS = 120
_PLACES_OF_A_RULE = 8
_PLACES_FOR_THE_USER = 3


def untold(call: Call, breaches: Sequence[Breach]) -> tuple[str, str]:
    """For the model and for the user: those that this agent has neither heard of nor gone ahead with."""
    gone_ahead = passes.passed(call, [passes.on_file(breach.note, breach.path) for breach in breaches])
    with Told(call) as known:
        new = [
            breach
            for breach in breaches
            if passes.on_file(breach.note, breach.path) not in gone_ahead
            and not known.has(breach.note, _subject(breach))
        ]
    if not new:
        return "", ""
    return _told(call, "changed", new), for_the_user(call, "found", new)


def held(call: Call, breaches: Sequence[Breach]) -> str:
    return as_context(_told(call, "commit", breaches))


def held_edit(call: Call, breaches: Sequence[Breach]) -> str:
    """Only the rules count as told. If the same lines reach the file by other means, they are named again."""
    text, named = _by_rule(call, say("recall", "hold edit"), breaches, more="recall")
    with Told(call) as known:
        known.add(named)
        known.waiting += [[note, "edit", ""] for note in {each.note for each in breaches}.difference(named)]
    call.log("pointer", cue="edit", paths=named)
    return text


def tell_afterwards(call: Call, breaches: Sequence[Breach]) -> None:
    """For what holds nothing. Once the edit is made, the file no longer shows what it replaced."""
    if breaches:
        name = passes.name_of(call.text("prompt_id"), call.tool_calls[0])
        with Told(call) as known:
            known.after_edits += [[each.note, name, _subject(each), each._replace(text="")] for each in breaches]


def after_edits(call: Call) -> str:
    """What `tell_afterwards` kept of the edits that this step made, less what the agent has been told."""
    step = {passes.name_of(call.text("prompt_id"), each): each for each in call.tool_calls}
    with Told(call) as known:
        made = {
            Breach(*row): subject
            for _, name, subject, row in known.after_edits
            if name in step and passes.has_run(step[name])
        }
        known.after_edits = [row for row in known.after_edits if row[1] not in step]
        new = [breach for breach, subject in made.items() if not known.has(breach.note, subject)]
        if not new or not call.vault.settings.pointers:
            return ""
        text, named = _by_rule(call, say("recall", "after edit"), new)
        for breach in (each for each in new if each.note in named):
            known.add([breach.note])
            known.add([breach.note], made[breach])
    call.log("pointer", cue="edit", paths=named)
    return text


def after_a_hold(notes: list[str]) -> str:
    return as_context(say("changes", "commit after a hold", notes=listed(list(dict.fromkeys(notes)), 3)))


def for_the_user(call: Call, piece: str, breaches: Sequence[Breach]) -> str:
    names = [f"{_place(call, breach)} ({os.path.basename(breach.note).removesuffix('.md')})" for breach in breaches]
    shown = listed([one_line(name, _NAME_CHARS) for name in dict.fromkeys(names)], _PLACES_FOR_THE_USER)
    return as_context(say("changes", piece, breaches=shown))


def _told(call: Call, opening: str, breaches: Sequence[Breach]) -> str:
    text, named = _by_rule(call, say("changes", opening), breaches)
    with Told(call) as known:
        known.add(named)
        for breach in (each for each in breaches if each.note in named):
            known.add([breach.note], _subject(breach))
    call.log("pointer", cue="change", paths=named)
    return text


def _by_rule(call: Call, opening: str, breaches: Sequence[Breach], more: str = "changes") -> tuple[str, list[str]]:
    """The text, and the rules that it has room for. `more` is the wording that counts the others."""
    by_note: dict[str, list[Breach]] = {}
    for breach in breaches:
        by_note.setdefault(breach.note, []).append(breach)
    labels = no_wait.consult(call.vault, lambda db: _labels(call, db, by_note)) or {}
    lines = fitting((_line(call, each, labels.get(note, [])) for note, each in by_note.items()), _MOST_CHARS)
    notes = list(by_note)[: len(lines)]
    if len(notes) < len(by_note):
        lines.append(say(more, "more", count=len(by_note) - len(notes)))
    return "\n".join([opening, *lines]), notes


def _labels(call: Call, db: sqlite3.Connection, notes: Iterable[str]) -> dict[str, list[str]]:
    return queries.labels(call.vault, None, filter(None, (queries.entry(call.vault, db, note) for note in notes)))


def _line(call: Call, breaches: list[Breach], labels: list[str]) -> str:
    where = [
        say(
            "changes",
            "removes" if each.removed else "adds",
            place=_place(call, each),
            pattern=one_line(each.pattern, 80),
        )
        for each in breaches[:_PLACES_OF_A_RULE]
    ]
    only_counted = [""] * (len(breaches) - len(where))
    rule = note_line(breaches[0].note, labels, breaches[0].description, _RULE_CHARS)
    return f"{rule}\n  {listed(where + only_counted, _PLACES_OF_A_RULE)}"


def _place(call: Call, breach: Breach) -> str:
    root = top_of(call.folder) or call.folder
    name = os.path.relpath(breach.path, root) if places.is_inside(breach.path, root) else places.shortened(breach.path)
    return f"{one_line(name, _NAME_CHARS)}:{breach.line}"


def _subject(breach: Breach) -> str:
    """The line's number would change with every edit above it."""
    return f"{breach.path}#{hash_of(breach.text)}"
