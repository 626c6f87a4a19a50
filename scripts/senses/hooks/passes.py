"""Holds, and the passes that answer them.

A hold lasts until the agent has had a turn, so every call of one message is held. The same thing then runs, and once
it has run it is a pass. Being held or told is no pass.
"""

import json
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

from senses.hooks import conversation, history
from senses.hooks.call import Call, ToolCall
from senses.hooks.history import History, Moment
from senses.notes.text import checksum
from senses.vault import places, state

_MOST_PASSES = 3  # Of one rule on commands. After that it only tells.
_OFTEN = 3  # Conversations in which a rule was passed.
# How the client begins the result of a call that it did not run.
_DID_NOT_RUN = (
    "<tool_use_error>",
    "PreToolUse:",
    "Permission ",
    "Claude requested permissions",
    "The user doesn't want",
    "This command requires approval",
    "[Request interrupted",
)


class Ground(NamedTuple):
    """Why a call may be held: a rule, and the file or the shell line that would break it."""

    note: str
    subject: str
    attempt: str = ""  # In a file, the lines that break the rule. Only the same are a retry, but a pass frees all.

    @property
    def is_of_a_file(self) -> bool:
        return os.path.isabs(self.subject)


def on_file(note: str, file: str, lines: str = "") -> Ground:
    """By absolute path."""
    return Ground(note, os.path.realpath(file), lines and checksum("".join(lines.split())))


def on_line(note: str, line: str) -> Ground:
    from senses.recall import shell_effects

    return Ground(note, checksum(shell_effects.identity(line)))


class _Hold(NamedTuple):
    note: str
    subject: str
    attempt: str
    agent: str
    moment: Moment
    reply: str  # The model's message whose call was held.
    retries: list[str]  # The calls that were let through, which may yet be refused by the client.
    is_passed: bool = False

    @property
    def ground(self) -> Ground:
        return Ground(self.note, self.subject, self.attempt)


def hold(call: Call, grounds: Iterable[Ground]) -> list[Ground]:
    """Those of the grounds on which this call must be refused. With none it may run, and may become a pass.

    Give all of a call's grounds at once, and name every rule that comes back to the model.
    """
    grounds = list(dict.fromkeys(grounds))
    if not grounds or not _can_hold(call):
        return []
    past = History(call)
    reply = past.reply
    with _holds(call) as holds:
        passes = [each for each in holds if each.is_passed]
        grounds = [ground for ground in grounds if not _is_passed(call, past, passes, ground)]
        own = {each.ground: each for each in holds if each.agent == call.agent and _stands(past, each)}
        new = dict.fromkeys(ground for ground in grounds if ground not in own)
        holding = [ground for ground in grounds if ground in new or _is_unseen(reply, own[ground])]
        holds[:] = [each for each in holds if each.agent != call.agent or each.ground not in new]
        holds += [_Hold(*ground, call.agent, past.now(ground.note), reply, []) for ground in new]
        for ground in () if holding else grounds:
            own[ground].retries.append(name_of(reply, call.tool_calls[0]))
    _log(call, "hold", new)
    return holding


def _can_hold(call: Call) -> bool:
    """A hold that is not remembered would never end."""
    return bool(call.session) and not call.rehearsal and not places.is_read_only(call.vault.state)


def passed(call: Call, grounds: Iterable[Ground]) -> set[Ground]:
    past, passes = History(call), [each for each in _load(call) if each.is_passed]
    return {ground for ground in grounds if _is_passed(call, past, passes, ground)}


def holding_now(call: Call) -> list[Ground]:
    """The grounds on which earlier calls of this same message were held."""
    reply = History(call).reply
    return [each.ground for each in _load(call) if each.agent == call.agent and _is_unseen(reply, each)]


def settle(call: Call) -> list[Ground]:
    """After a step, before it is counted: the new passes, which are the retries that ran."""
    if not any(each.retries for each in _load(call) if each.agent == call.agent):
        return []
    past = History(call)
    ran = {name_of(past.reply, each) for each in call.tool_calls if has_run(each)}
    new = []
    with _holds(call) as holds:
        for place, each in enumerate(holds):
            if each.agent == call.agent and not ran.isdisjoint(each.retries):
                holds[place] = each._replace(retries=[], is_passed=True)
                new.append(each.ground)
    if new:
        _log(call, "pass", new)
        _count_conversation(call, past, {ground.note for ground in new})
    return new


def _count_conversation(call: Call, past: History, notes: set[str]) -> None:
    """For `often_passed`. The count starts again when a rule is changed."""
    with state.Lock(call.vault.state):
        counts = state.load(state.SAID, call.vault).get("passed", {})
        for note in notes:
            version, *conversations = counts.get(note, [None])
            conversations = conversations if version == past.version(note) else []
            counts[note] = [past.version(note), *{*conversations, checksum(call.session)}]
        state.update(state.SAID, {"passed": counts}, call.vault)


def often_passed(call: Call) -> dict[str, int]:
    """The rules that are worth a question as they now stand, with the number of conversations that passed each."""
    past = History(call)
    counts = state.load(state.SAID, call.vault).get("passed", {})
    return {
        note: len(conversations)
        for note, (version, *conversations) in counts.items()
        if len(conversations) >= _OFTEN and version == past.version(note)
    }


def count_afresh(call: Call, note: str) -> None:
    with state.Lock(call.vault.state):
        counts = state.load(state.SAID, call.vault).get("passed", {})
        state.update(state.SAID, {"passed": {path: each for path, each in counts.items() if path != note}}, call.vault)


def forget(call: Call) -> None:
    """The agent has lost its history. Only its passes on files remain, since they are the whole conversation's."""
    with _holds(call) as holds:
        holds[:] = [each for each in holds if each.agent != call.agent or (each.is_passed and each.ground.is_of_a_file)]


def _is_passed(call: Call, past: History, passes: list[_Hold], ground: Ground) -> bool:
    passes = [each for each in passes if each.note == ground.note]
    if ground.is_of_a_file:
        moments = [each.moment for each in passes if each.subject == ground.subject]
        return any(past.is_current(ground.note, moment) and not past.is_rewound(moment) for moment in moments)
    own = [each for each in passes if each.agent == call.agent and not each.ground.is_of_a_file]
    lines = [each.ground for each in own if past.has(each.note, each.moment)]
    return ground in lines or len(lines) >= _MOST_PASSES


def _stands(past: History, held: _Hold) -> bool:
    return past.has(held.note, held.moment) and not past.is_faded(held.moment)


def _is_unseen(reply: str, held: _Hold) -> bool:
    """Where replies cannot be told apart, a hold counts as seen. It would otherwise never end."""
    return bool(reply) and held.reply == reply


def has_run(tool_call: ToolCall) -> bool:
    response = tool_call.response
    return not (isinstance(response, str) and response.startswith(_DID_NOT_RUN))


def name_of(occasion: str, tool_call: ToolCall) -> str:
    """By what it acts on, since not every client gives a call an id."""
    arguments = tool_call.arguments
    return checksum(str([occasion, *(arguments.get(key) for key in ("command", "file_path", "notebook_path"))]))


def _log(call: Call, kind: str, grounds: Iterable[Ground]) -> None:
    """An event for each rule and file, and one for a rule's shell lines. The KPIs pair them up."""
    for note, file in dict.fromkeys((each.note, each.subject if each.is_of_a_file else "") for each in grounds):
        call.log(kind, path=note, file=file and checksum(file))


def _load(call: Call) -> list[_Hold]:
    stored = state.load(state.HOLDS, call.vault, conversation.file_key(call.session)).get("holds", ())
    return [held._replace(moment=Moment(*held.moment)) for held in map(_Hold._make, stored)]


@contextmanager
def _holds(call: Call) -> Iterator[list[_Hold]]:
    with history.lock(call):
        holds = _load(call)
        before = json.dumps(holds)
        yield holds
        if json.dumps(holds) != before and not call.rehearsal:
            state.save(state.HOLDS, {"holds": holds}, call.vault, conversation.file_key(call.session))
