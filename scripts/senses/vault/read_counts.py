"""How often each note was read: a table in the vault for each device, plus this one's reads that are not in it yet."""

import itertools
import os
import time
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from senses.language import translatable_all
from senses.notes.inline import escape, unescape
from senses.notes.times import parse_time, timestamp
from senses.vault import changelog, events, files, journal, layout, tables
from senses.vault.state import device_id
from senses.vault.vault import Vault

_COLUMNS = translatable_all("note", "reads", "last read")
_RENAMES_LOOKED_BACK = 500


class Usage(NamedTuple):
    reads: int = 0
    last: float = 0.0


def counts(vault: Vault) -> dict[str, Usage]:
    total: dict[str, Usage] = {}
    for path in tables.names(vault, "reads"):
        for note, used in _read(vault, path).items():
            _add(total, note, used)
    _replay(total, _waiting(vault))
    _replay(total, _unfollowed_moves(vault, total))
    return total


def own_table() -> str:
    return f"log/reads-{device_id()}.md"


def note_of(cells: list[str]) -> str:
    """The path that a table's row counts the reads of."""
    return unescape(cells[0])


def adopted_at(vault: Vault) -> float:
    """When senses first met this vault, on any device. No note counts as idle from before then."""
    starts = []
    for path in tables.names(vault, "reads"):
        since = tables.read(vault, path, _COLUMNS).meta.get("since")
        if start := parse_time(since):
            starts.append(start)
    return min(starts, default=time.time())


def waiting_renames(vault: Vault) -> list[changelog.Row]:
    """Renames made in an editor that are not in the change log yet, oldest first."""
    renames = [event for event in _waiting(vault) if "was" in event and not event.get("is_logged")]
    if not renames:
        return []
    recent = list(itertools.islice(changelog.newest_first(vault), _RENAMES_LOOKED_BACK))
    # The last move from or to each path. An earlier one may well be made again.
    last = {path: move for row in reversed(recent) for move in row.moved.items() for path in move}
    rows = []
    for event in renames:
        new, old = move = event["path"], event["was"]
        if move not in (last.get(old), last.get(new)) and not layout.is_external(new):
            change = journal.new_change("process:editor", "rename")._replace(at=event["at"])
            rows.append(changelog.row_of(change, [journal.Edit(new, None, b"", old)]))
            last |= dict.fromkeys(move, move)
    return rows


def publish(vault: Vault, *, add: Mapping[str, Usage] | None = None, erase: Iterable[str] = ()) -> None:
    """Move what waits into this device's table. The caller holds the lock."""
    path = own_table()
    waiting = events.reads_file(vault)
    taken = _taken_file(vault)
    if os.path.exists(vault.file(path)) and not (add or erase or _waiting(vault)):
        return
    for row in waiting_renames(vault):
        changelog.append(vault, row)
    # Readers take no lock, so their file is moved aside and they start a new one.
    if os.path.exists(waiting) and not os.path.exists(taken):
        os.rename(waiting, taken)
    mine = _read(vault, path)
    _replay(mine, files.read_json_lines(taken))
    for note, used in (add or {}).items():
        _add(mine, note, used)
    for note in erase:
        mine.pop(note, None)
    since = tables.read(vault, path, _COLUMNS).meta.get("since") or timestamp(time.time())
    rows = ([escape(note), str(used.reads), timestamp(used.last)] for note, used in sorted(mine.items()))
    tables.write(vault, path, {"since": since}, _COLUMNS, rows)
    files.remove(taken)


def _unfollowed_moves(vault: Vault, total: Mapping[str, Usage]) -> list[dict[str, Any]]:
    """Logged moves that another device's table may not have followed yet, as when it is switched off. Oldest first."""
    if len(tables.names(vault, "reads")) < 2:
        return []
    gone = [used.last for note, used in total.items() if not os.path.exists(vault.file(note))]
    if not gone:
        return []
    rows = list(changelog.since(vault, min(gone)))
    moves = ({"path": new, "was": old} for row in reversed(rows) for new, old in row.moved.items())
    return [move for move in moves if not os.path.exists(vault.file(move["was"]))]


def _taken_file(vault: Vault) -> str:
    return events.reads_file(vault) + ".taken"


def _waiting(vault: Vault) -> list[dict[str, Any]]:
    return files.read_json_lines(_taken_file(vault)) + files.read_json_lines(events.reads_file(vault))


def _read(vault: Vault, path: str) -> dict[str, Usage]:
    found = {}
    for note, reads, last in tables.read(vault, path, _COLUMNS).rows:
        if reads.isdecimal():
            found[unescape(note)] = Usage(int(reads), parse_time(last) or 0)
    return found


def _replay(total: dict[str, Usage], waiting: Iterable[dict[str, Any]]) -> None:
    """Apply events to the counts: a read adds one, and a rename (which has "was") moves a count to the new path."""
    for event in waiting:
        if layout.is_external(event["path"]):
            continue  # The names of outside files stay on this machine.
        if "was" not in event:
            _add(total, event["path"], Usage(1, event["at"]))
        elif event["was"] in total:
            _add(total, event["path"], total.pop(event["was"]))


def _add(total: dict[str, Usage], note: str, used: Usage) -> None:
    known = total.get(note, Usage())
    total[note] = Usage(known.reads + used.reads, max(known.last, used.last))
