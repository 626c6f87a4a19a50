"""One side of a merge: its files, and where it has moved those of the common ancestor.

git finds moves by likeness, and would take a short note that was deleted for another that is new. Here a move counts
if a commit both logs it and shows it, or takes a file to another folder under the same name.
"""

import posixpath
from collections import defaultdict
from collections.abc import Iterator, Mapping
from itertools import pairwise
from typing import NamedTuple

from senses.sync.repository import Blob, Repository
from senses.vault import changelog, layout
from senses.vault.changelog import Row
from senses.vault.note_paths import CREATING

_ADDED = "A"
_CHANGED = "M"
_DELETED = "D"


class Side(NamedTuple):
    files: dict[str, Blob]
    places: dict[str, str]  # Where each of the ancestor's files is now. One that was removed has no entry.

    def added(self) -> set[str]:
        return self.files.keys() - self.places.values()


class _Step(NamedTuple):
    """What one commit has changed."""

    states: dict[str, str]  # git's letter for each file.
    blob_ids: dict[str, str]  # What each file held or, if it is new, holds.
    rows: list[Row]  # Those that it adds to the change log.
    is_merge: bool


def since(repository: Repository, base: str, ancestor: Mapping[str, Blob], commit: str) -> Side:
    """`ancestor` has the files of the commit `base`."""
    places = {path: path for path in ancestor}
    for step in _steps(repository, base, commit) if ancestor else ():
        places = dict(_after(step, places))
    return Side(repository.blobs_of(commit), places)


def aside_path(path: str, blob_id: str) -> str:
    """Where a merge keeps a file whose place another has taken."""
    stem, extension = posixpath.splitext(path)
    return f"{stem} ({blob_id[:7]}){extension}"


def _after(step: _Step, places: Mapping[str, str]) -> Iterator[tuple[str, str]]:
    """The log alone is not enough: a merge brings in rows about files that were another device's at the time."""
    logged = _as_logged(step.rows, places)
    carried = _carried(step)
    for origin, old in places.items():
        new = logged.get(origin, "")
        if old in step.states and step.states.get(aside := aside_path(old, step.blob_ids[old])) == _ADDED:
            yield origin, aside
        elif new != old and (old in step.states or step.states.get(new) == _ADDED):
            # In a merge, a file that was at the new place already keeps it.
            if step.states.get(new) == _ADDED or (step.states.get(new) == _CHANGED and not step.is_merge):
                yield origin, new
        elif step.states.get(old) != _DELETED:
            yield origin, old
        elif old in carried:
            yield origin, carried[old]


def _as_logged(rows: list[Row], places: Mapping[str, str]) -> dict[str, str]:
    origins = {path: origin for origin, path in places.items()}
    for row in sorted(rows, key=lambda row: row.at):
        if row.op == "rename" and origins.keys() & row.moved.keys():
            continue  # A rename in an editor is logged when it is noticed, which can be after it was synced.
        arrived = {new: origins.pop(old) for new, old in row.moved.items() if old in origins}
        for path in row.paths[:1] if row.op in CREATING else row.moved:
            origins.pop(path, None)  # The place was free, so its file had been deleted.
        origins |= arrived
    return {origin: path for path, origin in origins.items()}


def _carried(step: _Step) -> dict[str, str]:
    """Unlogged moves to another folder, such as an attachment's. A note must be unchanged, as names recur."""
    named_in_rows = {path for row in step.rows for path in row.paths}
    alike = defaultdict(list)
    for path, state in step.states.items():
        if state in (_ADDED, _DELETED) and path not in named_in_rows:
            alike[posixpath.basename(path), step.blob_ids[path] if layout.is_note(path) else ""].append((state, path))
    pairs = (dict(each) for each in alike.values() if len(each) == 2)
    return {pair[_DELETED]: pair[_ADDED] for pair in pairs if len(pair) == 2}


def _steps(repository: Repository, base: str, tip: str) -> list[_Step]:
    """Along one line of descent from `base`, the oldest first."""
    listed = repository.text("rev-list", "--ancestry-path", "--parents", f"{base}..{tip}").splitlines()
    parents = {commit: others for commit, *others in map(str.split, listed)}
    line = [tip]
    while line[-1] != base:
        line.append(next(each for each in parents[line[-1]] if each == base or each in parents))
    steps = {commit: _Step({}, {}, [], is_merge=len(parents[commit]) > 1) for commit in reversed(line[:-1])}
    pairs = "".join(f"{commit} {parent}\n" for commit, parent in pairwise(line)).encode()

    def compare(pathspec: str, *options: str) -> str:
        """Each commit's id comes before its differences."""
        return repository.text("diff-tree", "--stdin", "-r", *options, "--", pathspec, stdin=pairs)

    fields = iter(compare(repository.pathspec, "-z").split("\0")[:-1])
    for field in fields:
        if field in steps:
            step = steps[field]
        else:
            _, _, before, after, state = field.split()
            path = next(fields).removeprefix(repository.prefix)
            step.states[path], step.blob_ids[path] = state, after if state == _ADDED else before

    earlier = set()  # An editor that lays a table out anew takes its rows away, and adds them again.
    for text in compare(f":(literal){repository.prefix}log", "--patch", "--unified=0", "--text").split("\n"):
        if text in steps:
            step = steps[text]
        elif text.startswith(("-|", "+|")) and (row := changelog.row_in(text[1:])):
            if text.startswith("-"):
                earlier.add(row.id)
            elif row.id not in earlier:
                step.rows.append(row)
    return list(steps.values())
