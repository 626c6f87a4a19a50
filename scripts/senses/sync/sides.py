"""One side of a merge: its files, and where it has moved those of the common ancestor.

A move counts only if that side has logged it. git goes by likeness, and would take a short note that was deleted for
another that is new, or one page of a template for the next.
"""

from collections.abc import Iterator
from typing import NamedTuple

from senses.sync.repository import Blob, Repository
from senses.vault import changelog
from senses.vault.note_paths import CREATING


class Side(NamedTuple):
    files: dict[str, Blob]
    places: dict[str, str]  # Where each of the ancestor's files is now. One that was removed has no entry.

    def added(self) -> set[str]:
        return self.files.keys() - self.places.values()


def since(repository: Repository, base: str, ancestor: dict[str, Blob], commit: str) -> Side:
    """`ancestor` has the files of the commit `base`."""
    files = repository.blobs_of(commit)
    origins = {path: path for path in ancestor}  # By where each file has got to.
    for row in _rows_added(repository, base, commit) if ancestor else ():
        if row.op == "rename" and origins.keys() & row.moved.keys():
            continue  # A rename in an editor is logged when it is noticed, which can be after it was synced.
        arrived = {new: origins.pop(old) for new, old in row.moved.items() if old in origins}
        for path in row.paths[:1] if row.op in CREATING else row.moved:
            origins.pop(path, None)  # The place was free, so its file had been deleted.
        origins |= arrived
    return Side(files, {origin: path for path, origin in origins.items() if path in files})


def _rows_added(repository: Repository, base: str, commit: str) -> list[changelog.Row]:
    """Of the change log, oldest first. A row that an editor has only laid out anew is not one."""
    tables = f":(literal){repository.prefix}log"
    patch = repository.text("diff-tree", "-r", "--patch", "--unified=0", "--text", base, commit, "--", tables)

    def rows(sign: str) -> Iterator[changelog.Row]:
        lines = (line[1:] for line in patch.split("\n") if line.startswith(f"{sign}|"))
        return filter(None, map(changelog.row_in, lines))

    earlier = {row.id for row in rows("-")}
    return sorted((row for row in rows("+") if row.id not in earlier), key=lambda row: row.at)
