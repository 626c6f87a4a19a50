"""What one agent has been told, so that it hears of each note once while it still has it. A subagent has its own."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from senses.hooks import history
from senses.hooks.call import Call
from senses.hooks.history import History, Moment
from senses.vault import state

if TYPE_CHECKING:
    from senses.recall.cues import Match

_MOST_WAITING = 200
_REMINDED = "(reminded)"  # The subject of a note's one reminder.


class Told:
    """For a `with` block, during which other hooks wait their turn. It is saved on leaving, or the block fails.

    A telling is of a note, and perhaps of a subject, such as a file that breaks it.
    """

    def __init__(self, call: Call) -> None:
        self._call = call
        self._history = History(call)
        self._tellings: dict[tuple[str, str], Moment] = {}
        self.projects: list[str] = []  # Those whose opening it has had. Empty while it is where it began.
        self.waiting: list[list[str]] = []  # The path, cue and reason of each note that did not fit in its step.
        self.after_edits: list[list[Any]] = []  # What to tell if an edit runs. See `breach_lines.tell_afterwards`.

    def __enter__(self) -> "Told":
        self._lock = history.lock(self._call)
        self._lock.__enter__()
        try:
            self._stored = _load(self._call)
            self._tellings = {(note, subject): Moment(*at) for note, subject, *at in self._stored.get("tellings", ())}
        except BaseException:
            self._lock.__exit__()
            raise
        self.projects = list(self._stored.get("projects", ()))
        self.waiting = list(self._stored.get("waiting", ()))
        self.after_edits = list(self._stored.get("after_edits", ()))
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        values = {
            "tellings": [[*about, *at] for about, at in self._tellings.items()],
            "projects": self.projects,
            "waiting": self.waiting[:_MOST_WAITING],
            "after_edits": self.after_edits[-_MOST_WAITING:],
        }
        is_changed = any(values[name] != self._stored.get(name, []) for name in values)
        try:
            if error is None and is_changed and not self._call.rehearsal:
                state.save(state.TOLD, values, self._call.vault, history.agent_key(self._call))
        finally:
            self._lock.__exit__()

    def has(self, note: str, subject: str = "") -> bool:
        """Whether the agent has been told this of the note as it now is, with no compaction or rewind since."""
        moment = self._tellings.get((note, subject))
        return moment is not None and self._history.has(note, moment)

    def is_new(self, note: str) -> bool:
        return (note, "") not in self._tellings and (note, _REMINDED) not in self._tellings

    def add(self, notes: Iterable[str], subject: str = "") -> None:
        for note in notes:
            self._tellings[note, subject] = self._history.now(note)

    def has_faded(self, notes: Iterable[str]) -> bool:
        return any(self._history.is_faded(self._tellings[note, ""]) for note in notes if (note, "") in self._tellings)

    def remind_of(self, notes: Iterable[str]) -> None:
        """An edit bears on these notes. Each that was told long ago counts as untold, once."""
        for note in notes:
            if self.has(note) and self._history.is_faded(self._tellings[note, ""]) and not self.has(note, _REMINDED):
                del self._tellings[note, ""]
                self.add([note], _REMINDED)

    def postpone(self, matches: "list[Match]") -> None:
        self.waiting = [[match.path, match.cue, match.reason] for match in matches]

    def forget(self) -> None:
        self._tellings = {}
        self.waiting = []


def has_waiting(call: Call) -> bool:
    """Asked at every step, so it takes no lock."""
    return bool(_load(call).get("waiting"))


def has_after_edits(call: Call) -> bool:
    return bool(_load(call).get("after_edits"))


def projects_of(call: Call) -> list[str]:
    return list(_load(call).get("projects", ()))


def forget_notes(call: Call) -> None:
    """The agent has lost its history, so it is told and held again."""
    from senses.hooks import passes

    with Told(call) as told:
        told.forget()
    passes.forget(call)


def _load(call: Call) -> dict[str, Any]:
    return state.load(state.TOLD, call.vault, history.agent_key(call))
