"""Holds, and the passes that answer them.

A hold lasts until the agent has had a turn, so every call of one message is held. The same thing then runs, and once
it has run it is a pass. Being held or told is no pass.
"""

import json
import os
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

from senses.hooks import conversation, history
from senses.hooks.call import Call
from senses.hooks.history import History, Moment
from senses.vault import places, state

_MOST_PASSES = 3  # Of one rule on commands. After that it only tells.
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

    @property
    def is_of_a_file(self) -> bool:
        return os.path.isabs(self.subject)


def on_file(note: str, file: str) -> Ground:
    """By absolute path."""
    return Ground(note, os.path.realpath(file))


def on_line(note: str, identity: str) -> Ground:
    return Ground(note, _digest(identity))


class _Hold(NamedTuple):
    note: str
    subject: str
    agent: str
    moment: Moment
    retries: list[str]  # The calls of this step that were let through, which may yet be refused by the client.
    is_passed: bool = False

    @property
    def ground(self) -> Ground:
        return Ground(self.note, self.subject)


def hold(call: Call, grounds: Iterable[Ground]) -> list[Ground]:
    """Those of the grounds on which this call must be refused. With none it may run, and may become a pass.

    Give all of a call's grounds at once, and name every rule that comes back to the model.
    """
    grounds = list(dict.fromkeys(grounds))
    if not grounds or not can_hold(call):
        return []
    past = History(call)
    with _holds(call) as holds:
        grounds = [ground for ground in grounds if not _is_passed(call, past, holds, ground)]
        own = {each.ground: each for each in holds if each.agent == call.agent and _stands(past, each)}
        new = [ground for ground in grounds if ground not in own]
        holding = [ground for ground in grounds if ground in new or _is_unseen(call, past, own[ground])]
        holds[:] = [each for each in holds if each.agent != call.agent or each.ground not in new]
        holds += [_Hold(*ground, call.agent, past.now(ground.note), []) for ground in new]
        for ground in () if holding else grounds:
            own[ground].retries.append(_name_of(call.sent))
    _log(call, "hold", new)
    return holding


def can_hold(call: Call) -> bool:
    """A hold that is not remembered would never end."""
    return bool(call.session) and not call.rehearsal and not places.is_read_only(call.vault.state)


def passed(call: Call, grounds: Iterable[Ground]) -> set[Ground]:
    past, holds = History(call), _load(call)
    return {ground for ground in grounds if _is_passed(call, past, holds, ground)}


def holding_now(call: Call) -> list[Ground]:
    """The grounds on which earlier calls of this same message were held."""
    past = History(call)
    return [each.ground for each in _load(call) if each.agent == call.agent and _is_unseen(call, past, each)]


def settle(call: Call) -> list[Ground]:
    """After a step: the new passes, which are the retries that ran."""
    if not any(each.retries for each in _load(call) if each.agent == call.agent):
        return []
    ran = {_name_of(each) for each in call.sent.get("tool_calls", ()) if _has_run(each)}
    new = []
    with _holds(call) as holds:
        for place, each in enumerate(holds):
            if each.agent == call.agent and each.retries:
                holds[place] = each._replace(retries=[], is_passed=not ran.isdisjoint(each.retries))
                new += [each.ground] if holds[place].is_passed else []
    _log(call, "pass", new)
    return new


def forget(call: Call) -> None:
    """The agent has lost its history. Only its passes on files remain, since they are the whole conversation's."""
    with _holds(call) as holds:
        holds[:] = [each for each in holds if each.agent != call.agent or (each.is_passed and each.ground.is_of_a_file)]


def _is_passed(call: Call, past: History, holds: list[_Hold], ground: Ground) -> bool:
    passes = [each for each in holds if each.is_passed and each.note == ground.note]
    if ground.is_of_a_file:
        moments = [each.moment for each in passes if each.ground == ground]
        return any(past.is_current(ground.note, moment) and not past.is_rewound(moment) for moment in moments)
    own = [each for each in passes if each.agent == call.agent and not each.ground.is_of_a_file]
    lines = [each.ground for each in own if past.has(each.note, each.moment)]
    return ground in lines or len(lines) >= _MOST_PASSES


def _stands(past: History, held: _Hold) -> bool:
    return past.has(held.note, held.moment) and not past.is_faded(held.moment)


def _is_unseen(call: Call, past: History, held: _Hold) -> bool:
    """A step that the user breaks off has no end, but the next prompt gives the model its turn."""
    return (held.moment.step, held.moment.prompt) == (past.step, call.text("prompt_id"))


def _has_run(tool_call: dict[str, Any]) -> bool:
    response = tool_call.get("tool_response")
    return not (isinstance(response, str) and response.startswith(_DID_NOT_RUN))


def _name_of(tool_call: dict[str, Any]) -> str:
    """By what it acts on, since not every client gives a call an id."""
    arguments = tool_call.get("tool_input") or {}
    return _digest(str([arguments.get(key) for key in ("command", "file_path", "notebook_path")]))


def _digest(text: str) -> str:
    """What is stored of a tool's input, which may hold anything."""
    return f"{zlib.crc32(text.encode(errors='replace')):08x}"


def _log(call: Call, kind: str, grounds: list[Ground]) -> None:
    if grounds:
        call.log(kind, paths=[ground.note for ground in grounds])


def _load(call: Call) -> list[_Hold]:
    stored = state.load(state.HOLDS, call.vault, conversation.file_key(call.session)).get("holds", ())
    return [_Hold(note, subject, agent, Moment(*at), *rest) for note, subject, agent, at, *rest in stored]


@contextmanager
def _holds(call: Call) -> Iterator[list[_Hold]]:
    with history.lock(call):
        holds = _load(call)
        before = json.dumps(holds)
        yield holds
        if json.dumps(holds) != before and not call.rehearsal:
            state.save(state.HOLDS, {"holds": holds}, call.vault, conversation.file_key(call.session))
