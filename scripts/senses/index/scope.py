"""Filters on the indexed notes: by project, type, tag, folder and the like. A query takes them as one `Scope`."""

import json
from collections.abc import Sequence
from typing import Any, NamedTuple

from senses.notes.names import fold
from senses.vault.vault import Vault

CONFLICTED = "has unresolved merge conflict markers"


class Scope(NamedTuple):
    """An SQL condition on the table `notes`, with its parameters. Each method returns a narrower scope."""

    sql: str = "1"
    values: tuple[Any, ...] = ()

    def where(self, sql: str, *values: Any) -> "Scope":
        """Add any condition. This is for `index/` alone: other packages use the named methods."""
        return Scope(f"{self.sql} AND {sql}", (*self.values, *map(storable, values)))

    def listed(self) -> "Scope":
        """Notes of the vault and of shared bundles, but no other files that the ledger lets us read."""
        return self.where("listed")

    def current(self) -> "Scope":
        """Notes that are neither archived nor deprecated."""
        return self.where("current")

    def current_or_replaced(self) -> "Scope":
        """Current notes, and those that name a successor."""
        return self.where("""(current OR meta LIKE '%"superseded_by"%')""")

    def saying_something(self) -> "Scope":
        """All but the pages of a code map that nobody has written on yet."""
        return self.where("NOT blank")

    def adopted_and_described(self) -> "Scope":
        """Notes that senses did not write, and that have a description or a first sentence."""
        return self.where("""gist != '' AND meta NOT LIKE '%"generated"%'""")

    def with_open_step(self) -> "Scope":
        return self.where("id IN (SELECT id FROM notes WHERE open_step)")

    def own(self) -> "Scope":
        """What the person and the model wrote down, and decision records. No clippings, manuals or code maps."""
        return self.where("own")

    def reference(self) -> "Scope":
        """All that `own` leaves out."""
        return self.where("NOT own")

    def own_in(self, projects: Sequence[str]) -> "Scope":
        """As `own`, but of the decision records in repositories only those of these projects."""
        return self.where(f"own AND (listed OR +notes.project IN ({marks(projects)}))", *projects)

    def reference_in(self, projects: Sequence[str]) -> "Scope":
        """All that `own_in` leaves out."""
        return self.where(f"NOT (own AND listed) AND NOT (own AND +notes.project IN ({marks(projects)}))", *projects)

    def of_types(self, types: Sequence[str]) -> "Scope":
        return self.where(f"notes.kind IN ({marks(types)})", *types)

    def of_projects(self, projects: Sequence[str]) -> "Scope":
        # The "+" keeps SQLite from choosing an index for the sake of this condition.
        return self.where(f"+notes.project IN ({marks(projects)})", *map(fold, projects))

    def in_vault(self) -> "Scope":
        return self.where("path NOT LIKE '/%'")

    def with_merge_markers(self) -> "Scope":
        return self.where("problem = ?", CONFLICTED)

    def perhaps_with_patterns(self) -> "Scope":
        """Notes that name `when_added` or `when_removed`, and those that could not be read."""
        return self.where("""(problem != '' OR meta LIKE '%"when_added"%' OR meta LIKE '%"when_removed"%')""")

    def mentioning_key(self, key: str) -> "Scope":
        """Notes that may have this key, in any letter case. One that only quotes it in a value can be among them."""
        return self.where("meta LIKE ?", f'%"{key}"%')

    def citing(self, ending: str) -> "Scope":
        """Notes whose frontmatter has a path that ends so, as it is or as a link spells it."""
        from urllib.parse import quote

        spellings = (json.dumps(ending.replace(" ", "%20"))[1:-1], quote(ending))
        return self.where("(instr(meta, ?) OR instr(meta, ?))", *spellings)

    def modified_after(self, moment: float) -> "Scope":
        return self.where("mtime > ?", moment)

    def at(self, path: str) -> "Scope":
        return self.where("path = ?", path)

    def among(self, paths: Sequence[str]) -> "Scope":
        return self.where(f"path IN ({marks(paths)})", *paths)

    def under(self, folder: str) -> "Scope":
        # "0" is the character after "/", so this range is every path that starts with the folder.
        return self.where("path > ? AND path < ?", folder + "/", folder + "0")

    def outside(self, folders: Sequence[str]) -> "Scope":
        """Notes that are in none of these top folders."""
        return self.where(f"folder NOT IN ({marks(folders)})", *folders)

    def records_of(self, projects: Sequence[str]) -> "Scope":
        """The records (notes of the type `artifact`) of these projects."""
        # Naming both the projects and the folders lets SQLite use the index `notes_by_project`.
        places = f"project IN ({marks(projects)}) AND folder IN ('artifacts', 'projects')"
        return self.where(f"kind = 'artifact' AND {places}", *projects)

    def without_unpinned_records(self) -> "Scope":
        return self.where("(kind != 'artifact' OR pinned)")

    def without_those_aside(self, vault: Vault) -> "Scope":
        """Leave out what `Vault.aside_as` names. The index stores only the part that no setting can change."""
        scope = self.where("NOT aside")
        for start in (*vault.obsidian.templates, *vault.obsidian.excluded_starts):
            scope = scope._not_starting(start)
        for pattern in vault.obsidian.excluded_patterns:
            scope = scope.where("(path LIKE '/%' OR path NOT REGEXP ?)", pattern)
        return scope.where("path != ? COLLATE NOCASE", vault.schema) if vault.schema else scope

    def without_sources(self, vault: Vault) -> "Scope":
        """Leave out raw/ and Web Clipper's folder, which hold other people's words."""
        scope = self.outside(["raw"])
        for folder in vault.clippings:
            scope = scope._not_starting(folder + "/")
        return scope

    def only_sources(self, vault: Vault) -> "Scope":
        others = Scope().without_sources(vault)
        return self.where(f"NOT ({others.sql})", *others.values)

    def _not_starting(self, start: str) -> "Scope":
        if start.isascii():
            return self.where("substr(path, 1, ?) != ? COLLATE NOCASE", len(start), start)
        # SQLite knows neither the letter case of other scripts nor the decomposed names that macOS writes.
        return self.where("instr(fold(path), ?) != 1", fold(start))


def scope_of(*, type: str = "", tag: str = "", projects: Sequence[str] | None = None) -> Scope:
    """The notes of this type, with this tag and of these projects. The project "" stands for notes of no project."""
    scope = Scope()
    if type:
        scope = scope.where("notes.kind = ?", fold(type).strip())
    if tag:
        key = fold(tag).strip().lstrip("#")
        # As in Obsidian, a tag includes those nested under it: "a" matches "a/b". "0" is the character after "/".
        tagged = "SELECT id FROM handles WHERE kind = 'tag' AND key >= ? AND key < ? AND (key = ? OR key > ?)"
        scope = scope.where(f"notes.id IN ({tagged})", key, key + "0", key, key + "/")
    if projects is not None and "" in projects:
        scope = scope.of_projects(projects)
    elif projects is not None:
        # Whoever asks for "Apollo" means the notes with that `project`, even if it is no project that we know.
        keys = [fold(key) for key in projects]
        scope = scope.where(f"(+notes.project IN ({marks(keys)}) OR +label IN ({marks(keys)}))", *keys, *keys)
    return scope


def marks(values: Sequence[Any]) -> str:
    """An SQL placeholder for each value: "?, ?, ?"."""
    return ", ".join("?" * len(values))


def storable(value: Any) -> Any:
    """The value with any lone surrogates replaced. SQLite refuses them, and they come from JSON and file names."""
    return value.encode(errors="replace").decode() if isinstance(value, str) else value
