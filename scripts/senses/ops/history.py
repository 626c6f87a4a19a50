"""The `log` and `undo` operations, and the diff of a change."""

import itertools
from collections.abc import Container, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial

from senses.errors import Conflict, NotFound, SensesError
from senses.index import gate
from senses.language import tr
from senses.notes import diffs, dream_note
from senses.notes.text import decode, one_line
from senses.notes.times import parse_time
from senses.ops import paths, withholding
from senses.ops.checks import MAX_REASON
from senses.ops.draft import Draft
from senses.ops.memory import Memory, refreshed
from senses.vault import changelog, journal, layout, lock, mark_history, note_paths, read_counts, reports, runs
from senses.vault.changelog import Row
from senses.vault.journal import Change, Edit
from senses.vault.note_paths import NotePaths
from senses.vault.vault import Vault

_MOST_DIFF_LINES = 2000
# These operations change the person's instructions only to repair a link, so a model may undo them.
_REPAIRING = ("move", "split", "merge", "archive", "restore", "dream")


@dataclass(frozen=True)
class Logged:
    id: str
    at: str
    actor: str
    op: str
    reason: str
    paths: list[str]
    moved: dict[str, str]
    diff: str | None  # Only if asked for, and if this device's journal still has the change.


@dataclass(frozen=True)
class Log:
    changes: list[Logged]


@dataclass(frozen=True)
class Undone:
    path: str
    version: str | None  # None if undoing took the file away.
    change: str | None
    changed: list[str]
    undid: list[str]


@refreshed
def log(
    memory: Memory, note: str | None = None, *, limit: int = 20, diff: bool = False, all_projects: bool = False
) -> Log:
    """Changes from every device, newest first: all, one note's under all its names, or the one with this id."""
    vault = memory.vault
    places = NotePaths(vault)
    rows: Iterable[Row] = visible(vault, all_rows(vault))
    if note:
        rows = _rows_about(memory, note, list(rows))
    # A model that gives the path of another project's note gets its history, as it would get its text.
    if not memory.caller.is_person and gate.reaches(vault, memory.db, note or ""):
        with memory.widened(all_projects):
            rows = gate.reached_changes(memory.vault, memory.db, rows)
    changes = [
        Logged(
            id=row.id,
            at=row.at,
            actor=row.actor,
            op=row.op,
            reason=row.reason,
            paths=row.paths,
            moved=row.moved,
            diff=_diff(memory, places, row) if diff else None,
        )
        for row in itertools.islice(rows, limit)
    ]
    return Log(changes)


def undo(memory: Memory, change: str | None = None, *, reason: str = "") -> Undone:
    """Take back a change, all changes of a job's run, or else the latest that still stands.

    The sources that it took in wait again.
    """
    lock.recover_if_idle(memory.vault)
    with memory.change("undo", reason) as draft:
        try:
            chosen = _chosen(journal.done(memory.vault), change)
        except NotFound:
            # A run that skipped all of its sources has made marks, and no change.
            if not change or not mark_history.take_back_run(memory.vault, change):
                raise
            reports.erase_run(memory.vault, change)
            memory.changed = True
            return Undone(path="", version=None, change=None, changed=[], undid=[change])
        _refuse_hidden(memory.vault, chosen)
        _refuse_masked(memory.vault, chosen)
        ids = [each.id for each in chosen]
        described = ", ".join(f"{each.op} {each.id}" for each in chosen)
        reason = draft.change.reason or one_line(tr("undoes {changes}", changes=described), MAX_REASON)
        draft.change = draft.change._replace(undoes=" ".join(ids), reason=reason)
        for each in chosen:
            _reverse(memory, draft, each)
        draft.after_commit.append(partial(mark_history.follow_undo, memory.vault, draft.change, chosen, change or ""))
        draft.after_commit.append(partial(reports.erase_run, memory.vault, change or ""))
        changed = draft.changed()
        path = _path_to_report(draft, changed)
        return Undone(
            path=path,
            version=draft.version(path) if path and draft.exists(path) else None,
            change=draft.change.id if draft.edits() else None,
            changed=changed,
            undid=ids,
        )


def roll_back(memory: Memory, run: str) -> set[str]:
    """Undo a failed run, except in the notes that have been edited, moved or hidden since. Gives their paths."""
    vault = memory.vault
    lock.recover_if_idle(vault)
    with memory.change("undo", tr("the run failed")) as draft:
        chosen = _chosen(journal.done(vault), run)
        _refuse_masked(vault, chosen)
        draft.change = draft.change._replace(undoes=" ".join(each.id for each in chosen))
        kept: set[str] = set()
        for change in chosen:
            for path, before, after, _ in journal.edits(vault, change.id):
                if path in kept or not gate.is_open(vault, path) or draft.data(path) != after:
                    kept.add(path)
                else:
                    draft.put(path, before)
        return kept


def all_rows(vault: Vault) -> Iterator[Row]:
    """The change log, newest first, starting with the renames made in an editor that are not in it yet."""
    return itertools.chain(reversed(read_counts.waiting_renames(vault)), changelog.newest_first(vault))


def visible(vault: Vault, rows: Iterable[Row]) -> Iterator[Row]:
    """The rows that may be shown to whoever asks for history, which includes the taking back of a new note."""
    return note_paths.visible_rows(vault, rows, with_removed=True)


def _path_to_report(draft: Draft, changed: list[str]) -> str:
    """The first changed file that still exists, or else the first that was removed."""
    for path in changed:
        if draft.exists(path):
            return path
    return changed[0] if changed else ""


def _rows_of_note(rows: Iterable[Row], path: str) -> Iterator[Row]:
    """One note's rows, followed back through its renames."""
    return (row for row, _ in note_paths.rows_about(rows, [path]))


def _rows_about(memory: Memory, note: str, rows: list[Row]) -> Iterable[Row]:
    """The change with this id, or else the changes to this note."""
    if rows_with_id := [row for row in rows if row.id == note]:
        return rows_with_id
    try:
        return _rows_of_note(rows, paths.find(memory, note))
    except NotFound:
        # The person may ask for a vanished note by its path, to get it back.
        if memory.caller.is_person:
            is_open = partial(gate.is_open, memory.vault)
            rows = [row for row in all_rows(memory.vault) if all(map(is_open, row.paths))]
        if any(note in row.paths for row in rows):
            return _rows_of_note(rows, note)  # It is gone, but its history is not.
        raise


def _chosen(changes: Sequence[Change], wanted: str | None) -> list[Change]:
    """The changes to undo, out of the journal's, which come newest first. `wanted` is a change's id or a run's."""
    undone: set[str] = set()
    for change in changes:
        if change.id not in undone:
            undone.update(change.undoes.split())
    standing = [change for change in changes if change.id not in undone]
    if wanted is None:
        for change in standing:
            if not change.undoes:
                return [change]
        raise NotFound("There is no change left to undo on this device.")
    matching = [change for change in changes if wanted == change.id or runs.includes(wanted, change.run)]
    chosen = [change for change in matching if change.id not in undone]
    if chosen:
        return chosen
    if matching:
        raise SensesError(f"{wanted} has been undone already. To have it back, undo the undo; the log gives its id.")
    raise NotFound(
        f"This device's journal has no change {one_line(wanted, 60)!r}. The log lists the ids; "
        "a change can be undone only on the device that made it, until the journal is pruned."
    )


def _refuse_hidden(vault: Vault, changes: Sequence[Change]) -> None:
    """Undoing would name the change's notes, even if it failed, and could bring their text back."""
    notes = NotePaths(vault)
    for change in changes:
        written = [edit.path for edit in journal.edits(vault, change.id) if edit.after is not None]
        if not all(notes.may_name(path, change.at) for path in written):
            raise Conflict(
                f"A note of {change.op} {change.id} is now hidden, excluded or gone, so nothing was undone. "
                "Put the note back first, or give the id of another change."
            )


def _refuse_masked(vault: Vault, changes: Sequence[Change]) -> None:
    masked = set(journal.masked(vault))
    for change in changes:
        if change in masked:
            raise SensesError(
                f"{change.op} {change.id} cannot be undone: a note of it held a secret, which the journal does not "
                "keep. Nothing was undone. Edit the note, or give the id of another change."
            )


def _reverse(memory: Memory, draft: Draft, change: Change) -> None:
    edits = journal.edits(memory.vault, change.id)
    moved_to = {edit.origin: edit.path for edit in edits if edit.origin}
    for edit in edits:
        if layout.is_instructions(edit.path) and change.op not in _REPAIRING and not memory.caller.is_person:
            raise SensesError(f"That changed {edit.path}, so only the person can undo it: `senses undo {change.id}`.")
        if _strike_outcome(draft, edit.path, change):
            continue
        if draft.data(edit.path) == edit.after:
            draft.put(edit.path, edit.before, origin=moved_to.get(edit.path, ""))
        else:
            raise Conflict(
                f"{edit.path} has changed since {change.op} {change.id}, so nothing was undone. "
                "Undo the later changes first, or edit the note."
            )


def _strike_outcome(draft: Draft, path: str, change: Change) -> bool:
    """If the file is a dream note, remove the outcome that this change recorded in it. Says whether it did.

    The proposal is unticked, or the next `dream apply` would carry it out again. The rest of the note stays:
    it changes whenever a proposal in it is ticked, which must not block undoing an earlier proposal.
    """
    if not layout.is_dream(path) or not draft.exists(path):
        return False
    text = dream_note.without_outcome(draft.text(path), change.id)
    if text is None:
        return False
    draft.write(path, text)
    return True


def _diff(memory: Memory, places: NotePaths, row: Row) -> str | None:
    """The person sees all of a change. A model sees only the lines that its notes still have."""
    vault = memory.vault
    edits = [_as_shown(vault, edit) for edit in journal.edits(vault, row.id)]
    if not edits:
        return None
    if memory.caller.is_person:
        return diff_of(edits)
    return diff_of(edits, withholding.standing_lines(vault, places, row.paths, parse_time(row.at) or 0))


def _as_shown(vault: Vault, edit: Edit) -> Edit:
    """A dream quotes other notes, which may have been hidden since."""
    if not layout.is_dream(edit.path):
        return edit

    def shown(data: bytes | None) -> bytes | None:
        return data and withholding.without_hidden(vault, "\n".join(_lines(data))).encode()

    return edit._replace(before=shown(edit.before), after=shown(edit.after))


def diff_of(edits: Sequence[Edit], standing: Container[str] | None = None) -> str:
    """A unified diff, in which a moved file shows only what changed in it. Lines not in `standing` are only counted."""
    befores = {edit.path: edit.before for edit in edits}
    origins = {edit.origin for edit in edits}
    lines: list[str] = []
    for edit in edits:
        if edit.after is None and edit.path in origins:
            continue  # The old place of a moved file.
        old = edit.origin or edit.path
        hunks = diffs.unified(_lines(befores.get(old)), _lines(edit.after))
        lines += [f"--- {old}", f"+++ {edit.path}", *(hunks if standing is None else diffs.only(standing, hunks))]
    if len(lines) > _MOST_DIFF_LINES:
        lines[_MOST_DIFF_LINES:] = [f"({len(lines) - _MOST_DIFF_LINES} more lines)"]
    return "\n".join(lines)


def _lines(data: bytes | None) -> list[str]:
    try:
        return decode(data or b"")[0].splitlines()
    except SensesError:
        return ["(not text)"]
