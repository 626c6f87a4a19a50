"""Which project a new note belongs to. Where that is in doubt, the writer is asked."""

from collections.abc import Mapping
from typing import Any

from senses.errors import SensesError
from senses.notes import okf, routes
from senses.notes.names import fold
from senses.notes.text import listed
from senses.ops.memory import Memory
from senses.vault import external, layout, places, projects
from senses.vault.git_files import top_of
from senses.vault.projects import Project


def is_about_the_person(meta: Mapping[str, Any]) -> bool:
    """A preference holds wherever they work, unless it has a route, which speaks of one project's files or commands."""
    return okf.text_of(meta, "type").lower() == "preference" and not routes.declared(meta)


def on_gaining_a_route(memory: Memory, path: str, meta: Mapping[str, Any], keys: Mapping[str, Any]) -> dict[str, str]:
    """The `project` that a general preference takes with its first route, unless `keys` say otherwise."""
    after = {**meta, **keys}
    is_settled = layout.is_external(path) or projects.project_key(path, meta) or "project" in map(str.lower, keys)
    if is_settled or not is_about_the_person(meta) or is_about_the_person(after) or not memory.view.exists(path):
        return {}
    project = of_new_note(memory, keys)
    return {"project": project.id} if project else {}


def of_new_note(memory: Memory, keys: Mapping[str, Any], folder: str = "") -> Project | None:
    """`keys` and `folder` are those that the writer gave, and either may settle a doubt."""
    vault, project = memory.vault, memory.project
    if project is None or top_of(project.root):
        return project
    rivals = [each for each in projects.rivals(vault, project) if not external.is_private(vault, each.root)]
    chosen = fold(okf.text_of(keys, "project")) or projects.project_key(f"{folder}/note.md", {})
    if chosen and chosen not in project.keys:
        return next((each for each in rivals if chosen in each.keys), None)
    if rivals and not chosen:
        raise SensesError(_question(project, rivals))
    if not external.is_private(vault, project.root):
        projects.remember_plain_folder(vault, project.root)
    return project


def _question(above: Project, rivals: list[Project]) -> str:
    named = [f"{each.id} (in {places.shortened(each.root)})" for each in rivals]
    return (
        f"Which project is this for? {above.id} holds {listed(named)}. Nothing was written. "
        "`cd` into one and try again, or give its id as the `project` key, or mark the note `general`. "
        f"If {above.id} is itself one project, run `senses project init` there."
    )
