"""What each mark replaced on this device, so that a source waits again when the work on it is undone.

The caller of each function holds the lock.
"""

import time
from collections.abc import Callable, Collection, Mapping
from typing import NamedTuple

from senses.notes.times import DAY
from senses.vault import files, journal, marks, runs
from senses.vault.journal import Change
from senses.vault.marks import Mark
from senses.vault.vault import Vault

_UNMARKED = Mark(marks.GONE, 0, [], "undone")


class _Marking(NamedTuple):
    path: str
    before: Mark
    after: Mark
    at: float
    run: str = ""  # The job's run that made it.
    undo: str = ""  # The undo that made it.


def save(vault: Vault, new: Mapping[str, Mark], *, run: str = "", undo: str = "") -> None:
    """Save marks so that they can be taken back. The rows go first, as a crash must leave no mark without one."""
    file = marks.history_file(vault)
    now = time.time()
    known = marks.load(vault)
    files.filter_json_lines(file, lambda row: row["at"] > now - vault.settings.journal_days * DAY)
    for path, mark in new.items():
        files.append_json(file, _Marking(path, known.get(path, _UNMARKED), mark, now, run, undo)._asdict())
    marks.save(vault, new)


def take_back_run(vault: Vault, run_id: str, keep: Collection[str] = ()) -> bool:
    """Take back the marks that a job's run made, except on the paths in `keep`. Says whether there were any."""
    return _take_back(vault, lambda each: runs.includes(run_id, each.run) and each.path not in keep, f"undo-{run_id}")


def follow_undo(vault: Vault, undo: Change, undone: Collection[Change], run_id: str = "") -> None:
    """Take back the marks that rest on the undone changes: those made afterwards, for a note that one of them wrote.

    `run_id` is that of a run that is undone whole, whose skipped sources wait again too.
    """
    written = {change: {edit.path for edit in journal.edits(vault, change.id)} for change in undone}

    def rests_on(marking: _Marking, change: Change) -> bool:
        if marking.undo or change.undoes:
            return marking.undo == change.id
        return marking.at >= change.at and not written[change].isdisjoint(marking.after.notes)

    def is_undone(marking: _Marking) -> bool:
        return runs.includes(run_id, marking.run) or any(rests_on(marking, change) for change in undone)

    _take_back(vault, is_undone, undo.id)


def _take_back(vault: Vault, is_chosen: Callable[[_Marking], bool], undo: str) -> bool:
    known = marks.load(vault)
    restored: dict[str, Mark] = {}
    for each in filter(is_chosen, reversed(_markings(vault, known))):
        current = restored.get(each.path) or known.get(each.path)
        # A source that has been dealt with anew since then keeps that mark.
        if current and (current.version, bool(current.skipped)) == (each.after.version, bool(each.after.skipped)):
            restored[each.path] = each.before
    if restored:
        save(vault, restored, undo=undo)
    return bool(restored)


def _markings(vault: Vault, known: Mapping[str, Mark]) -> list[_Marking]:
    """Oldest first. A mark that has no row, being old or another device's, is taken to have replaced none."""
    rows = files.read_json_lines(marks.history_file(vault))
    saved = (_Marking(**row) for row in rows)
    recorded = [each._replace(before=Mark(*each.before), after=Mark(*each.after)) for each in saved]
    unrecorded = known.keys() - {each.path for each in recorded}
    # A table's times are cut to the second.
    return [_Marking(path, _UNMARKED, known[path], known[path].at + 1) for path in unrecorded] + recorded
