"""One conversation's snapshots of its checkouts, and what Claude has changed between them."""

import os
import signal
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING, Any, NoReturn

from senses.errors import SensesError
from senses.hooks import tracking
from senses.hooks.call import Call
from senses.vault import errorlog, places, snapshots, state
from senses.vault.git_files import is_linked_worktree, top_of
from senses.vault.snapshots import Snapshot, Writing

if TYPE_CHECKING:
    from senses.hooks.attribution import Checkout
    from senses.recall.rules import Breach, Rule
    from senses.recall.shell_effects import Commit

_SECONDS = 2  # For all that one hook does here, which leaves it time for its other work.
_MOST_ROOTS = 8
_MOST_CHANGED = 200


class _OutOfTime(Exception):
    pass


def _run_out_of_time(*_: object) -> NoReturn:
    raise _OutOfTime


@contextmanager
def opened(call: Call) -> Iterator["Tracker"]:
    """The conversation's other agents wait during the block, which is left early if it takes too long."""
    deadline = time.monotonic() + _SECONDS
    with state.Lock(places.private_dir(tracking.folder(call))):
        tracker = Tracker(call)
        signal.signal(signal.SIGALRM, _run_out_of_time)
        try:
            signal.setitimer(signal.ITIMER_REAL, max(deadline - time.monotonic(), 0.01))
            yield tracker
        except _OutOfTime:
            cause = f"The changes in {call.folder} took over {_SECONDS} seconds to read, and were not checked."
            errorlog.log("checking a change", SensesError(f"{cause} `senses audit` checks them."))
        finally:
            signal.setitimer(signal.ITIMER_REAL, 0)
        tracker.save()


class Tracker:
    def __init__(self, call: Call) -> None:
        self._call = call
        self._lines: dict[str, Any] | None = None  # It can be large, so it is loaded only once something has changed.
        self._rules: dict[str, list[Rule]] = {}
        stored = state.load(state.SNAPSHOTS, call.vault, call.session)
        self.changed: dict[str, list[float]] = stored.get("changed", {})  # By file: when, and how many lines.
        if turn_began := tracking.take_over(call):
            stored = {"turn_began": turn_began}
        self.turn_began: float = stored.get("turn_began", 0.0)
        self.snapshots: dict[str, list[Any] | None] = stored.get("snapshots", {})  # This turn's. None where git failed.
        self.has_background: bool = stored.get("has_background", False)  # It may write between steps.
        # By agent, for the steps that have not ended: what each call may write, and the files seen to have changed.
        self.calls: dict[str, list[list[Any]]] = stored.get("calls", {})
        self.seen: dict[str, list[str]] = stored.get("seen", {})

    def save(self) -> None:
        if self._lines is not None:
            state.save(state.LINES, self._lines, self._call.vault, self._call.session)
        values = {name: value for name, value in vars(self).items() if not name.startswith("_")}
        state.save(state.SNAPSHOTS, values, self._call.vault, self._call.session)

    def expect(self, edited: list[str], is_anywhere: bool, git_commands: list[list[str]]) -> None:
        """Until this agent's step ends, such changes are Claude's."""
        self.calls.setdefault(self._call.agent, []).append([edited, is_anywhere, git_commands])

    def end_step(self) -> list[str]:
        """The files that changed during this agent's step, whichever hook saw it."""
        self.calls.pop(self._call.agent, None)
        return self.seen.pop(self._call.agent, [])

    def is_current(self, file: str) -> bool:
        """Whether the last snapshot is known to be right about this file. Asking costs less than a new one."""
        root = top_of(os.path.dirname(file)) or self._call.folder
        stored, stamp = self.snapshots.get(root), snapshots.stamp("", file)
        return stored is not None and (not stamp or stamp[0] < Snapshot(*stored).at)

    def update(self, root: str) -> None:
        """Take a snapshot, and enter what Claude has changed since the last."""
        stored = self.snapshots.get(root)
        is_first = root not in self.snapshots
        if (len(self.snapshots) >= _MOST_ROOTS if is_first else not stored) or not os.path.isdir(root):
            return
        writing = self._writing()
        self.snapshots[root] = None  # It stays so if git is missing, is too slow or distrusts the folder.
        try:
            new = snapshots.take(root)
            self.snapshots[root] = list(new)
            old = Snapshot(*stored) if stored else self._stand_in(root, new, writing)
            if old is None:
                self._checkout(root).adopt(new)
            if old is None or (stored and old.is_like(new) and not writing.git_commands):
                return
            changed = self._checkout(root).compare(old, new, writing)
        except SensesError:
            return
        found = {os.path.join(root, name): change for name, change in changed.items()}
        found = {file: change for file, change in found.items() if tracking.is_work(self._call, file)}
        for agent in {self._call.agent, *self.calls}:
            self.seen[agent] = list(dict.fromkeys([*self.seen.get(agent, ()), *found]))
        for file, (moment, lines) in found.items():
            if file in self.changed or len(self.changed) < _MOST_CHANGED:
                self.changed[file] = [moment, self.changed.get(file, (0, 0))[1] + lines]

    def prepare_for(self, files: list[str]) -> None:
        """A call names these. They may be among the uncommitted files that there was no time to read."""
        for root, stored in self.snapshots.items():
            if stored:
                snapshot = Snapshot(*stored)
                named = snapshot.stamps.keys() & {file.removeprefix(root + "/") for file in files}
                if named and (unread := named.difference(snapshots.latest(snapshot.stamps))):
                    with suppress(SensesError):
                        self._checkout(root).remember(snapshot, {}, list(unread))

    def _writing(self) -> Writing:
        calls = [Writing(*each) for step in self.calls.values() for each in step]
        return Writing(
            [file for each in calls for file in each.edited],
            self.has_background or any(each.is_anywhere for each in calls),
            [command for each in calls for command in each.git_commands],
        )

    def _stand_in(self, root: str, new: Snapshot, writing: Writing) -> Snapshot | None:
        """For the snapshot that a checkout lacks, if Claude may have written in it already."""
        if not self.turn_began or not (writing.is_anywhere or writing.edited):
            return None
        if is_linked_worktree(root) and self.turn_began <= os.stat(f"{root}/.git").st_ctime:
            from senses.vault import head_moves

            return Snapshot(self.turn_began, head_moves.first_head(root) or new.head, {})
        # Times show which files were written, but nothing shows which lines.
        unknown = {name: None if stamp else stamp for name, stamp in new.stamps.items()}
        return Snapshot(self.turn_began, new.head, unknown, snapshots.NONE)

    def worked_in(self) -> list[str]:
        return [root for root, stored in self._all_lines().items() if stored.get("account")]

    def breaches(self, root: str, among: list[str] | None = None) -> "list[Breach]":
        """Claude's own, in these files or in all that it has changed. Paths are absolute."""
        names = None if among is None else [os.path.relpath(file, root) for file in among]
        return self._ask(root, lambda checkout: checkout.breaches(names))

    def to_commit(self, commit: "Commit") -> "list[Breach]":
        """Those that it would take in."""
        return self._ask(top_of(os.path.realpath(commit.folder)), lambda checkout: checkout.to_commit(commit))

    def _ask(self, root: str, question: "Callable[[Checkout], list[Breach]]") -> "list[Breach]":
        if root not in self.worked_in() or not os.path.isdir(root) or not self._rules_of(root):
            return []
        try:
            found = question(self._checkout(root))
        except SensesError:
            return []
        return [breach._replace(path=os.path.join(root, breach.path)) for breach in found]

    def _all_lines(self) -> dict[str, Any]:
        if self._lines is None:
            self._lines = state.load(state.LINES, self._call.vault, self._call.session)
        return self._lines

    def _checkout(self, root: str) -> "Checkout":
        from senses.hooks.attribution import Checkout

        return Checkout(self._call.vault, root, self._all_lines().setdefault(root, {}), self._rules_of(root))

    def _rules_of(self, root: str) -> "list[Rule]":
        if root not in self._rules and self._call.vault.settings.check_changes:
            from senses.hooks import attribution

            self._rules[root] = attribution.rules_in(self._call.vault, root)
            if self._rules[root]:
                tracking.ask_for_every_call(self._call)
        return self._rules.get(root, [])
