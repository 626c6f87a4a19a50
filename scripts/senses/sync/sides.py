"""What one side of a merge has done since the two parted, and above all which notes it has moved.

git finds a move by likeness, and can take a short note that was deleted for another that is new. So a move counts only
if that side has logged it, or the file is unchanged.
"""

from typing import NamedTuple

from senses.sync.repository import Repository
from senses.vault import changelog
from senses.vault.note_paths import followed

_UNCHANGED = "R100"


class Blob(NamedTuple):
    mode: str
    id: str


class Side(NamedTuple):
    added: dict[str, Blob]  # With the new paths of those that moved.
    changed: set[str]
    removed: set[str]  # With the old paths of those that moved.
    moved: dict[str, str]  # From each old path to the new.
    mistakable: set[str]  # Removed files that git would take to have moved, to where nothing shows that they did.

    def has_touched(self, path: str) -> bool:
        return path in self.added or path in self.changed or path in self.removed


def since(repository: Repository, base: str, commit: str) -> Side:
    side = Side({}, set(), set(), {}, set())
    alike = {}
    fields = iter(repository.names("diff-tree", "-r", "--find-renames", base, commit, "--", repository.pathspec))
    for details in fields:  # A rename's details are followed by two paths, and any others by one.
        _, mode, _, blob_id, status = details.split()
        path = next(fields).removeprefix(repository.prefix)
        if status.startswith("R"):
            alike[path] = next(fields).removeprefix(repository.prefix)
            side.removed.add(path)
            side.added[alike[path]] = Blob(mode, blob_id)
            if status == _UNCHANGED:
                side.moved[path] = alike[path]
        elif status == "A":
            side.added[path] = Blob(mode, blob_id)
        elif status == "D":
            side.removed.add(path)
        else:
            side.changed.add(path)
    logged = _logged_moves(repository, base, commit) if side.removed else []
    for old in side.removed:
        if (new := followed(old, logged)) in side.added:
            side.moved[old] = new
    side.mistakable.update(old for old, new in alike.items() if side.moved.get(old) != new)
    return side


def _logged_moves(repository: Repository, base: str, commit: str) -> list[changelog.Row]:
    """Oldest first."""
    tables = f":(literal){repository.prefix}log"
    patch = repository.text("diff-tree", "-r", "--patch", "--unified=0", "--text", base, commit, "--", tables)
    rows = (changelog.row_in(line[1:]) for line in patch.split("\n") if line.startswith("+|"))
    return sorted((row for row in rows if row and row.moved), key=lambda row: row.at)
