"""Marks: the record of which version of each source has been ingested.

Marks of the vault's own sources are a table in the vault for each device, so that devices agree and a lost state
folder loses nothing. Those of external files stay on this machine, like the ledger and the names that it allows.
"""

import os
import re
import time
from collections.abc import Callable, Collection, Mapping
from typing import Any, NamedTuple

from senses import __version__
from senses.language import translatable_all
from senses.notes.inline import escape, unescape
from senses.notes.times import DAY, parse_time, timestamp
from senses.vault import files, layout, state, unchecked
from senses.vault.state import device_id
from senses.vault.vault import Vault

FORMAT = 1
GONE = "gone"  # The version of a source whose removal has been dealt with.
_UNREADABLE = f"unread-by-{__version__}"
_COLUMNS = translatable_all("source", "version", "when", "cited by", "skipped")
_READING_SECONDS = DAY


class Mark(NamedTuple):
    version: str
    at: float
    notes: list[str]
    skipped: str

    # A source that is not done has more after its version, so that to any release it differs from its mark.

    def up_to(self, offset: int) -> "Mark":
        """The mark of a source that has been ingested only so far."""
        return self._replace(version=f"{self.file_version}+{offset}")

    def unreadable(self) -> "Mark":
        """The mark of a source that could not be read. `skipped` says why. Another release tries again."""
        return self._replace(version=f"{self.file_version}+{_UNREADABLE}")

    @property
    def file_version(self) -> str:
        return self.version.partition("+")[0]

    @property
    def offset(self) -> int:
        """Where the next reading starts."""
        rest = self.version.partition("+")[2]
        return int(rest) if rest.isdecimal() else 0


class Shown(NamedTuple):
    """What one `read` gave of a source: a stretch of its text, or a page as a picture."""

    offset: int = 0
    until: int | None = 0  # None for the end.
    page: int = 0


def load(vault: Vault) -> dict[str, Mark]:
    """The latest mark of each source, on any device."""
    latest = _external(vault)
    for table in _tables(vault):
        for path, mark in _table(vault, table).items():
            if path not in latest or mark.at > latest[path].at:
                latest[path] = mark
    return latest


def stored_in(vault: Vault) -> list[str]:
    """The files that hold marks."""
    places = [state.path(state.EXTERNAL_MARKS, vault), *map(vault.file, _tables(vault))]
    return [place for place in places if os.path.exists(place)]


def save(vault: Vault, new: Mapping[str, Mark]) -> None:
    """The caller holds the lock."""
    from senses.vault import tables

    new = _later_than(load(vault), new)
    if inside := {path: mark for path, mark in new.items() if not layout.is_external(path)}:
        table = f"log/ingested-{device_id()}.md"
        merged = _table(vault, table) | inside
        rows = [_cells(path, mark) for path, mark in sorted(merged.items())]
        tables.write(vault, table, {}, _COLUMNS, rows)
    outside = {path: mark for path, mark in new.items() if layout.is_external(path)}
    _save_external(vault, {**_external(vault), **outside})
    _keep_readings(vault, lambda path: path not in new)


def _later_than(known: Mapping[str, Mark], new: Mapping[str, Mark]) -> dict[str, Mark]:
    """The new marks, each dated after the one that it replaces, even if another device's clock runs ahead."""
    dated = dict(new)
    for path, mark in new.items():
        if path in known:
            dated[path] = mark._replace(at=max(mark.at, known[path].at + 1))
    return dated


def keep_external(vault: Vault, keep: Callable[[str], bool]) -> None:
    """Forget the other external files, names and all. The caller holds the lock."""
    _save_external(vault, {path: mark for path, mark in _external(vault).items() if keep(path)})
    _keep_readings(vault, lambda path: not layout.is_external(path) or keep(path))
    unchecked.forget(vault, lambda path: layout.is_external(path) and not keep(path))
    files.filter_json_lines(history_file(vault), lambda row: not layout.is_external(row["path"]) or keep(row["path"]))


def erase(vault: Vault, paths: Collection[str]) -> None:
    """Forget these purged sources and pages, names and all. The caller holds the lock."""
    from senses.vault import tables

    def without(known: Mapping[str, Mark]) -> dict[str, Mark]:
        return {
            path: mark._replace(notes=[note for note in mark.notes if note not in paths])
            for path, mark in known.items()
            if path not in paths
        }

    def is_unrelated(row: Mapping[str, Any]) -> bool:
        named = [row["path"], *Mark(*row["before"]).notes, *Mark(*row["after"]).notes]
        return not any(path in paths for path in named)

    for table in _tables(vault):
        if (kept := without(known := _table(vault, table))) != known:
            tables.write(vault, table, {}, _COLUMNS, [_cells(path, mark) for path, mark in kept.items()])
    _save_external(vault, without(_external(vault)))
    _keep_readings(vault, lambda path: path not in paths)
    unchecked.forget(vault, paths.__contains__)
    files.filter_json_lines(history_file(vault), is_unrelated)


def history_file(vault: Vault) -> str:
    """Where `mark_history` keeps its rows."""
    return state.path(state.MARK_HISTORY, vault)


def note_reading(vault: Vault, path: str, version: str, shown: Shown) -> None:
    """Remember which version a reader was shown: that is the one to cite and to mark."""
    row = {"v": FORMAT, "at": time.time(), "path": path, "version": version, "shown": shown}
    files.append_if_writable(_readings_file(vault), row)


def shown_of(vault: Vault, path: str, version: str) -> list[Shown]:
    """What has been read of that version since it was last marked."""
    rows = files.read_json_lines(_readings_file(vault))
    return [Shown(*row["shown"]) for row in rows if (row["path"], row["version"]) == (path, version) and "shown" in row]


def readings(vault: Vault) -> dict[str, str]:
    """The version at which each source was last read, lately."""
    since = time.time() - _READING_SECONDS
    rows = files.read_json_lines(_readings_file(vault))
    return {row["path"]: row["version"] for row in rows if row["at"] > since}


def _keep_readings(vault: Vault, keep: Callable[[str], bool]) -> None:
    since = time.time() - _READING_SECONDS
    files.filter_json_lines(_readings_file(vault), lambda row: row["at"] > since and keep(row["path"]))


def _readings_file(vault: Vault) -> str:
    return state.path(state.SOURCE_READINGS, vault)


def _external(vault: Vault) -> dict[str, Mark]:
    stored = state.load(state.EXTERNAL_MARKS, vault)
    return {path: Mark(*mark) for path, mark in stored.get("marks", {}).items()}


def _save_external(vault: Vault, marks: Mapping[str, Mark]) -> None:
    state.save(state.EXTERNAL_MARKS, {"marks": marks}, vault)


def _tables(vault: Vault) -> list[str]:
    # Found without `tables`, which loads a YAML parser that an idle scan has no use for.
    return sorted(path for path, _ in vault.walk("log") if re.fullmatch(r"log/ingested-\w+\.md", path))


def _table(vault: Vault, table: str) -> dict[str, Mark]:
    from senses.vault import tables

    marks = {}
    for path, version, at, cited_by, skipped in tables.read(vault, table, _COLUMNS).rows:
        notes = [unescape(note) for note in cited_by.split("<br>") if note]
        marks[unescape(path)] = Mark(version, parse_time(at) or 0, notes, unescape(skipped))
    return marks


def _cells(path: str, mark: Mark) -> list[str]:
    notes = "<br>".join(escape(note) for note in mark.notes if not layout.is_external(note))
    return [escape(path), mark.version, timestamp(mark.at), notes, escape(mark.skipped)]
