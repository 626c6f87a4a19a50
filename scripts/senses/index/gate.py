"""The one gate: which notes a caller is shown.

Two things decide it. The note must be visible where it is now (`vault/visibility.py`), and it must be within the
`reach` of the caller's `Vault`: in a project, that project's notes and the general ones. Hooks and `open_memory` set
the reach once, with `seen_from`. Every listing of `queries` then obeys it, so code above need not ask.
Code that opens a file without the index asks `is_open` or `is_visible` here.

A note that is asked for by its exact path need only be visible. Work on the vault as a whole takes `Vault.whole()`.
What a hook names unasked must also be `offered`, so that a diary stays out of a work repository.
"""

import posixpath
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

from senses.index.scope import Scope, marks, storable
from senses.notes.names import fold, original_of
from senses.notes.text import counted
from senses.vault import external, layout
from senses.vault.projects import BUNDLE, Project
from senses.vault.projects import seen_from as seen_from
from senses.vault.vault import Vault
from senses.vault.visibility import is_open as is_open
from senses.vault.visibility import is_visible as is_visible

if TYPE_CHECKING:
    from sqlite3 import Connection  # Every hook loads this module, and some never open the index.

    from senses.vault.changelog import Row

# Dreams, and reviews that have no project, name and quote the notes of every project. They are within reach of none.
_NOT_OF_EVERY_PROJECT = "folder != 'dreams' AND (folder != 'reviews' OR +notes.project != '')"


def within(vault: Vault, scope: Scope) -> Scope:
    """The part of a scope that is within reach."""
    if vault.reach is None:
        return scope
    for worktree in vault.other_worktrees:
        scope = scope.where("instr(path, ?) != 1", f"{worktree}/{BUNDLE}/")
    return scope.of_projects(vault.reach).where(_NOT_OF_EVERY_PROJECT)


def beyond(vault: Vault, scope: Scope) -> Scope:
    """The part of a scope that belongs to other projects."""
    if vault.reach is None:
        return scope.where("0")
    return scope.where(f"+notes.project NOT IN ({marks(vault.reach)})", *vault.reach)


def offered(vault: Vault, project: Project | None, scope: Scope) -> Scope:
    """The part of a scope that hooks may volunteer. In a project, that leaves out the person's own folders."""
    if project is None:
        return scope
    is_offered, values = _offering(vault)
    return scope.where(is_offered, *values)


def not_offered(vault: Vault) -> Scope:
    """The person's own notes that a search finds, and that hooks volunteer in no project."""
    is_offered, values = _offering(vault)
    return Scope().where(f"NOT {is_offered}", *values).current().without_those_aside(vault)


def count_not_offered(vault: Vault, db: "Connection") -> int:
    scope = not_offered(vault)
    return int(db.execute(f"SELECT count(*) FROM notes WHERE {scope.sql}", scope.values).fetchone()[0])


def _offering(vault: Vault) -> tuple[str, list[str]]:
    """An SQL condition and its values. A file or an error that a note merely mentions is no route here: diaries do."""
    opened = {fold(posixpath.normpath(name)).strip("/") for name in (*vault.settings.offer, *vault.settings.writable)}
    if opened & {"", "."}:
        return "1", []
    reasons = [
        f"folder IN ({marks(layout.KEPT_FOLDERS)})",
        "path LIKE '/%'",
        "+notes.project != ''",
        "path = ?",
        "routed",  # It has `covers`, `commands`, patterns or `read_if`.
    ]
    values = [*layout.KEPT_FOLDERS, layout.INSTRUCTIONS]
    for name in sorted(opened):
        # `fold` calls back into Python for each note, so it is kept for the names that SQLite cannot compare.
        folded = "lower(path)" if name.isascii() else "fold(path)"
        reasons.append(f"instr({folded} || '/', ?) = 1 OR {folded} = ?")
        values += [f"{name}/", f"{name}.md"]
    return f"({' OR '.join(reasons)})", values


def shows(vault: Vault, db: "Connection", path: str) -> bool:
    """Whether a file that the caller did not name, such as the target of a link, may be named."""
    return is_visible(vault, path) and reaches(vault, db, path)


def reaches(vault: Vault, db: "Connection", path: str) -> bool:
    """Whether a file is within reach. A conflict copy goes with its note, and an unindexed file with its folder."""
    if vault.reach is None:
        return True
    original = original_of(path)
    if original and not is_visible(vault, original):
        return False  # Its note may have been dragged out of sight, and nothing says whose it was.
    query = f"SELECT project, {_NOT_OF_EVERY_PROJECT} FROM notes WHERE path = ?"
    if row := db.execute(query, (storable(original or path),)).fetchone():
        return bool(row[1]) and row[0] in vault.reach
    if layout.is_dream(path) or layout.is_review(path):
        return False
    if layout.is_external(path):
        return external.project_key_of(vault, path) in vault.reach
    return fold(layout.project_folder_name(path)) in vault.reach


def names_only_visible(vault: Vault, page: str, text: str) -> bool:
    """Whether all that this text of a generated page links to may still be shown."""
    # Hooks import this module, and seldom come here.
    import re
    from urllib.parse import unquote

    for target in re.findall(r"(?<!\\)\]\(([^()\s]+)\)", text):
        if not is_visible(vault, posixpath.normpath(posixpath.join(posixpath.dirname(page), unquote(target)))):
            return False
    return True


def reached_changes(vault: Vault, db: "Connection", rows: Iterable["Row"]) -> Iterator["Row"]:
    """The changes whose notes are all within reach now. `rows` run back from the newest.

    Of a note that is gone, only a project's folder tells whose it was, so any other is left out.
    """
    if vault.reach is None:
        yield from rows
        return
    verdicts: dict[str, bool] = {}
    for row in rows:
        for path in set(row.paths) - verdicts.keys():
            is_known = is_visible(vault, original_of(path) or path) or bool(layout.project_folder_name(path))
            verdicts[path] = is_known and reaches(vault, db, path)
        if all(verdicts[path] for path in row.paths):
            yield row
        verdicts |= {old: verdicts[new] for new, old in row.moved.items()}


def left_out(count: int, noun: str) -> list[str]:
    """The notice of a lookup that has passed over other projects' notes, if it has."""
    if not count:
        return []
    return [f"Not shown: {counted(count, noun)} in other projects. `--all-projects` (`all_projects`) includes those."]
