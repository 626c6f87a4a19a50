"""The words for breaches that are already in the files: a line for each rule, with the places that break it."""

import os
from collections.abc import Sequence

from senses.hooks import passes
from senses.hooks.call import Call
from senses.hooks.told import Told
from senses.hooks.wording import as_context, fitting, note_line, say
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


def after_a_hold(notes: list[str]) -> str:
    return as_context(say("changes", "commit after a hold", notes=listed(list(dict.fromkeys(notes)), 3)))


def for_the_user(call: Call, piece: str, breaches: Sequence[Breach]) -> str:
    names = [f"{_place(call, breach)} ({os.path.basename(breach.note).removesuffix('.md')})" for breach in breaches]
    shown = listed([one_line(name, _NAME_CHARS) for name in dict.fromkeys(names)], _PLACES_FOR_THE_USER)
    return as_context(say("changes", piece, breaches=shown))


def _told(call: Call, opening: str, breaches: Sequence[Breach]) -> str:
    by_note: dict[str, list[Breach]] = {}
    for breach in breaches:
        by_note.setdefault(breach.note, []).append(breach)
    lines = fitting([_line(call, each) for each in by_note.values()], _MOST_CHARS)
    notes = list(by_note)[: len(lines)]
    with Told(call) as known:
        for note in notes:
            known.add([note])
            for breach in by_note[note]:
                known.add([note], _subject(breach))
    call.log("pointer", cue="change", paths=notes)
    if len(notes) < len(by_note):
        lines.append(say("changes", "more", count=len(by_note) - len(notes)))
    return "\n".join([say("changes", opening), *lines])


def _line(call: Call, breaches: list[Breach]) -> str:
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
    rule = note_line(breaches[0].note, [], breaches[0].description, _RULE_CHARS)
    return f"{rule}\n  {listed(where + only_counted, _PLACES_OF_A_RULE)}"


def _place(call: Call, breach: Breach) -> str:
    root = top_of(call.folder) or call.folder
    name = os.path.relpath(breach.path, root) if places.is_inside(breach.path, root) else places.shortened(breach.path)
    return f"{one_line(name, _NAME_CHARS)}:{breach.line}"


def _subject(breach: Breach) -> str:
    """The line's number would change with every edit above it."""
    return f"{breach.path}#{hash_of(breach.text)}"
