"""Where the notes that the log and the dreams name are now, so that `visibility` can judge them.

A note is followed through its logged moves, and is named only if it is visible at the end of them. One that has
vanished may have been deleted, or dragged somewhere hidden. Nothing tells the two apart, so both count as hidden.
"""

from collections.abc import Iterable, Iterator
from functools import cached_property

from senses.notes.names import original_of
from senses.notes.times import parse_time, timestamp
from senses.vault import changelog, external, journal, layout, read_counts, visibility
from senses.vault.changelog import Row
from senses.vault.vault import Vault

CREATING = ("create", "record", "question")  # The first path of such a change had no note before it.


def visible_rows(vault: Vault, rows: Iterable[Row], *, with_removed: bool = False) -> Iterator[Row]:
    """The changes all of whose notes may be named. `rows` run back from the newest, with none left out.

    `with_removed` adds the notes that senses itself took away, which only this device's journal knows.
    """
    return filter(_Rewinder(vault, with_removed).step_back, rows)


def rows_about(rows: Iterable[Row], paths: Iterable[str]) -> Iterator[tuple[Row, set[str]]]:
    """The changes to the notes now at `paths` or to their conflict copies, newest first, with the names used."""
    names = set(paths)
    for row in rows:
        own = {path for path in row.paths if path in names or original_of(path) in names}
        earlier_names = {old for new, old in row.moved.items() if new in own}
        if own:
            yield row, own | earlier_names
        # Before a move, either of its paths may have been another note's.
        names -= {path for new, old in row.moved.items() if original_of(old) != new for path in (new, old)}
        names |= earlier_names


class NotePaths:
    """One reading of the log, which is remembered: make a new one for each request."""

    def __init__(self, vault: Vault) -> None:
        self._vault = vault
        self._unread = changelog.newest_first(vault)
        self._read_back_to: str | None = None

    def may_name(self, path: str, seen: float) -> bool:
        """Whether the note that was at `path` at the time `seen` may be named."""
        vault = self._vault
        return visibility.is_open(vault, path) and visibility.is_visible(vault, self.path_now(path, seen))

    def path_now(self, path: str, seen: float) -> str:
        """Where the note that was at `path` at the time `seen` has been moved to. It need not be there still."""
        start = timestamp(seen)
        while (self._read_back_to is None or self._read_back_to >= start) and (row := next(self._unread, None)):
            self._read_back_to = row.at
            if row.moved:
                self._moves.append(row)
        return _followed(path, (move for move in reversed(self._moves) if move.at >= start))

    @cached_property
    def _moves(self) -> list[Row]:
        """Newest first. It starts with those that are not in the log yet, and grows as the log is read."""
        return read_counts.waiting_renames(self._vault)[::-1]


class _Rewinder:
    """Goes back through the log, and knows at each moment whether the note at a path may be named."""

    def __init__(self, vault: Vault, with_removed: bool) -> None:
        self._vault = vault
        self._with_removed = with_removed
        self._whereabouts = NotePaths(vault)
        self._verdicts: dict[str, bool] = {}
        self._creations: dict[str, Row] = {}  # The change that has brought a note to a path since.

    def step_back(self, row: Row) -> bool:
        """Whether the next older change may be shown."""
        for path in row.paths:
            if path in self._creations and self._came_before(row, self._creations[path]):
                del self._creations[path]
                self._verdicts[path] = self._judge(path, row, is_replaced=True)
            elif path not in self._verdicts:
                self._verdicts[path] = self._judge(path, row, is_replaced=False)
        is_shown = all(self._verdicts[path] for path in row.paths)
        earlier_names = {old: self._verdicts[new] for new, old in row.moved.items()}
        self._creations |= dict.fromkeys(row.moved, row)
        for old, verdict in earlier_names.items():
            self._verdicts[old] = verdict and visibility.is_open(self._vault, old)
            self._creations.pop(old, None)
        if row.op in CREATING and row.paths:
            self._creations[row.paths[0]] = row
        return is_shown

    def _came_before(self, row: Row, creation: Row) -> bool:
        """Within one second, the order of the log holds only for changes that were made on the same device."""
        return row.at < creation.at or all(journal.edits(self._vault, each.id) for each in (row, creation))

    def _judge(self, path: str, last_row: Row, *, is_replaced: bool) -> bool:
        vault = self._vault
        if not visibility.is_open(vault, path):
            return False
        if layout.is_external(path) and not external.is_shared(vault, path):
            return False
        if original := original_of(path):
            return self._whereabouts.may_name(original, parse_time(last_row.at) or 0)
        if not is_replaced and visibility.is_visible(vault, path):
            return True
        if self._with_removed and self._was_removed(path, last_row):
            return True
        now = _followed(path, self._unlogged_renames)
        return now != path and visibility.is_visible(vault, now)

    @cached_property
    def _unlogged_renames(self) -> list[Row]:
        return read_counts.waiting_renames(self._vault)

    def _was_removed(self, path: str, row: Row) -> bool:
        """Whether senses itself took the note away, in this change."""
        return any(edit.path == path and edit.after is None for edit in journal.edits(self._vault, row.id))


def _followed(path: str, oldest_first: Iterable[Row]) -> str:
    for row in oldest_first:
        path = next((new for new, old in row.moved.items() if old == path), path)
    return path
