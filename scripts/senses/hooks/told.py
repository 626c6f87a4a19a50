"""What one agent has been told, so that it hears of each note once. A subagent has its own."""

import os
from typing import TYPE_CHECKING, Any

from senses.hooks import conversation
from senses.hooks.call import Call
from senses.vault import places, state

if TYPE_CHECKING:
    from senses.recall.cues import Match

_MOST_WAITING = 30


class Told:
    """For a `with` block, during which other hooks wait their turn. It is saved on leaving, or the block fails."""

    def __init__(self, call: Call) -> None:
        self._call = call
        self.notes: list[str] = []
        self.held: list[str] = []  # The constraints that have held a command.
        self.projects: list[str] = []  # Those whose opening it has had. Empty while it is where it began.
        self.waiting: list[list[str]] = []  # The path, cue and reason of each note that did not fit in its step.

    def __enter__(self) -> "Told":
        folder = os.path.dirname(state.path(state.TOLD, self._call.vault))
        self._lock = state.Lock(places.private_dir(folder))
        self._lock.__enter__()
        try:
            self._stored = _load(self._call)
        except BaseException:
            self._lock.__exit__()
            raise
        self.notes = list(self._stored.get("notes", ()))
        self.held = list(self._stored.get("held", ()))
        self.projects = list(self._stored.get("projects", ()))
        self.waiting = list(self._stored.get("waiting", ()))
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        values = {
            "notes": self.notes,
            "held": self.held,
            "projects": self.projects,
            "waiting": self.waiting[:_MOST_WAITING],
        }
        is_changed = any(values[name] != self._stored.get(name, []) for name in values)
        try:
            if error is None and is_changed and not self._call.rehearsal:
                state.save(state.TOLD, values, self._call.vault, _key(self._call))
        finally:
            self._lock.__exit__()

    def add(self, paths: list[str]) -> None:
        self.notes += [path for path in paths if path not in self.notes]

    def postpone(self, matches: "list[Match]") -> None:
        self.waiting = [[match.path, match.cue, match.reason] for match in matches]


def has_waiting(call: Call) -> bool:
    """Asked at every step, so it takes no lock."""
    return bool(_load(call).get("waiting"))


def projects_of(call: Call) -> list[str]:
    return list(_load(call).get("projects", ()))


def forget_notes(call: Call) -> None:
    """The agent has lost its history. It is still not held a second time."""
    with Told(call) as told:
        told.notes = []
        told.waiting = []


def _load(call: Call) -> dict[str, Any]:
    return state.load(state.TOLD, call.vault, _key(call))


def _key(call: Call) -> str:
    return conversation.file_key(f"{call.session} {call.agent}")
