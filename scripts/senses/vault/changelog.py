"""The change log: who changed what and why, kept in the vault for good, in a table for each device and month."""

import heapq
import itertools
import os
import time
from collections.abc import Iterator, Sequence
from operator import itemgetter
from typing import NamedTuple

from senses.language import translatable_all
from senses.notes.inline import escape, unescape
from senses.notes.text import version
from senses.notes.times import DAY, timestamp
from senses.vault import journal, tables
from senses.vault.journal import Change, Edit
from senses.vault.state import device_id
from senses.vault.vault import Vault

_COLUMNS = translatable_all("when", "change", "who", "what", "notes", "why")
_DIGEST_LENGTH = 12
_MONTH = slice(len("log/changes-"), len("log/changes-2000-01"))  # Where a table's path has its month.


class Step(NamedTuple):
    """One write to a file, by digests. With these, a device can tell what another's version of a note grew from."""

    before: str
    saved: str  # The time of the file that was replaced, which tells two saves of the same bytes apart.
    after: str


class Row(NamedTuple):
    at: str
    id: str
    actor: str
    op: str
    paths: list[str]
    moved: dict[str, str]  # From each new path to the one that it had before.
    reason: str
    steps: Sequence[Step] = ()


def digest(data: bytes) -> str:
    return version(data)[:_DIGEST_LENGTH]


def steps_of(vault: Vault, edits: Sequence[Edit]) -> list[Step]:
    """Call this before the files are replaced. Times are in milliseconds, which is all that some services carry."""
    return [
        Step(digest(edit.before), str(os.stat(vault.file(edit.path)).st_mtime_ns // 10**6), digest(edit.after))
        for edit in edits
        if edit.before is not None and edit.after is not None
    ]


def row_of(change: Change, edits: Sequence[Edit]) -> Row:
    moved = {edit.path: edit.origin for edit in edits if edit.origin}
    paths = [edit.path for edit in edits if edit.after is not None or edit.path not in moved.values()]
    return Row(timestamp(change.at), change.id, change.actor, change.op, paths, moved, change.reason)


def append(vault: Vault, row: Row) -> None:
    """Add to this device's table. The caller holds the lock."""
    month = row.at[: len("2000-01")]
    tables.append(vault, f"log/changes-{month}-{device_id()}.md", _COLUMNS, _cells(row))


def newest_first(vault: Vault) -> Iterator[Row]:
    """Every device's changes. Older months are read only if the caller gets that far."""
    return (row for _, row in _placed(vault))


def since(vault: Vault, start: float) -> Iterator[Row]:
    """Every device's changes from `start` on, newest first."""
    first = timestamp(start)
    return (row for _, row in itertools.takewhile(lambda placed: placed[0] >= first, _placed(vault)))


def _placed(vault: Vault) -> Iterator[tuple[str, Row]]:
    """Each row with the time that gives it its place: its own, unless a wrong clock dated it in the future."""
    latest = time.time() + DAY
    misdated = []
    rows = _by_date(vault)
    for row in rows:
        if row.at <= timestamp(latest):
            rows = itertools.chain([row], rows)
            break
        misdated.append(row)
    believed = _believed_times(vault, latest) if misdated else {}
    moved = [(believed.get(row.id, ""), row) for row in misdated]  # Another device's go last.
    moved.sort(key=itemgetter(0), reverse=True)
    yield from heapq.merge(moved, ((row.at, row) for row in rows), key=itemgetter(0), reverse=True)


def _believed_times(vault: Vault, latest: float) -> dict[str, str]:
    """For each of this device's changes that is dated after `latest`, the time of the sound one before it."""
    believed = {}
    last_sound = 0.0
    for change in reversed(journal.done(vault)):
        if change.at <= latest:
            last_sound = change.at
        else:
            believed[change.id] = timestamp(last_sound)
    return believed


def _by_date(vault: Vault) -> Iterator[Row]:
    newest_tables = reversed(tables.names(vault, "changes"))
    for _, paths in itertools.groupby(newest_tables, key=lambda path: path[_MONTH]):
        cells = [row for path in paths for row in tables.read(vault, path, _COLUMNS).rows]
        cells.sort(key=lambda row: row[0])  # Stable, so rows of one second keep their order.
        yield from map(_row, reversed(cells))


def erase(vault: Vault, ids: set[str]) -> None:
    """Drop the rows of these changes from this device's tables. The caller holds the lock."""
    for path in tables.names(vault, "changes"):
        if path.endswith(f"-{device_id()}.md"):
            table = tables.read(vault, path, _COLUMNS)
            kept = [cells for cells in table.rows if id_of(cells) not in ids]
            if len(kept) < len(table.rows):
                tables.write(vault, path, {}, _COLUMNS, kept)


def id_of(cells: list[str]) -> str:
    """The change that a table's row tells of. Empty if the row is damaged."""
    return _row(cells).id if len(cells) == len(_COLUMNS) else ""


def row_in(line: str) -> Row | None:
    """None unless the line has the cells of such a table."""
    cells = tables.cells_of(line.strip())
    return _row(cells) if len(cells) == len(_COLUMNS) else None


def _cells(row: Row) -> list[str]:
    # Values have their angle brackets escaped, so neither separator can occur in one.
    notes = []
    for path in row.paths:
        if path in row.moved:
            notes.append(f"{escape(row.moved[path])} -> {escape(path)}")
        else:
            notes.append(escape(path))
    # In a comment, the steps are out of a reader's way, and need no column that earlier tables lack.
    steps = " ".join(map(":".join, row.steps))
    change = f"{row.id} <!-- {steps} -->" if steps else row.id
    return [row.at, change, escape(row.actor), escape(row.op), "<br>".join(notes), escape(row.reason)]


def _row(cells: list[str]) -> Row:
    at, change, actor, op, notes, reason = cells
    change_id, _, comment = change.partition(" <!-- ")
    steps = tuple(Step(*word.split(":")) for word in comment.split() if word.count(":") == len(Step._fields) - 1)
    pairs = [item.rpartition(" -> ") for item in notes.split("<br>") if item]
    paths = [unescape(path) for _, _, path in pairs]
    moved = {unescape(path): unescape(origin) for origin, _, path in pairs if origin}
    return Row(at, change_id, unescape(actor), unescape(op), paths, moved, unescape(reason), steps)
