"""Reading Claude Code's built-in memory: one project's, or every project's."""

import os
import re
from contextlib import suppress

from senses.errors import SensesError
from senses.notes import okf
from senses.notes.links import find_links
from senses.notes.names import fold
from senses.notes.text import one_line
from senses.ops.importing.source import Note, Source, beneath, meta_of, project_at, stem_of
from senses.sources import projects
from senses.sources.projects import Project
from senses.store.vault import Vault

_INDEX = "MEMORY.md"


def read(vault: Vault, folder: str, project_folder: str = "") -> list[Source]:
    """`folder` is a `memory` folder, the one around it, `projects`, or Claude Code's configuration folder."""
    folders = [folder] if _is_memory(folder) else _memories_under(folder)
    if not folders:
        raise SensesError(
            f"{folder} holds none of Claude Code's memory. Give ~/.claude/projects/NAME/memory, or ~/.claude for all."
        )
    if project_folder and len(folders) > 1:
        raise SensesError(f"{folder} holds the memory of {len(folders)} projects. With --project, give just one.")
    return [_read_one(vault, each, project_folder) for each in folders]


def _is_memory(folder: str) -> bool:
    if os.path.isfile(os.path.join(folder, _INDEX)):
        return True
    has_notes = os.path.isdir(folder) and any(name.endswith(".md") for name in os.listdir(folder))
    return has_notes and folder.split("/")[-3::2] == ["projects", "memory"]


def _memories_under(folder: str) -> list[str]:
    above = f"{folder}/projects" if os.path.isdir(f"{folder}/projects") else folder
    places = [f"{folder}/memory", *(f"{above}/{name}/memory" for name in sorted(os.listdir(above)))]
    return [place for place in places if os.path.realpath(place) == place and _is_memory(place)]


def _read_one(vault: Vault, folder: str, project_folder: str) -> Source:
    source = Source(folder)
    project = project_at(vault, project_folder) if project_folder else _project_of(vault, source)
    source.project = project.id if project else ""
    home = projects.folder_of(vault, project) if project else "wiki"
    texts = source.texts()
    pointers, has_prose = _pointers(texts.get(_INDEX, ""), texts)
    for file, text in texts.items():
        meta = meta_of(text)
        title, cue = pointers.get(file, ("", ""))
        details = meta.get("metadata")
        description = okf.text_of(meta, "description") or cue
        defaults = {
            "type": okf.text_of(details, "type") if isinstance(details, dict) else None,
            "title": title or okf.text_of(meta, "name"),
            "description": description,
            "read_if": cue if cue != description else None,
        }
        if file != _INDEX:
            name = okf.text_of(meta, "name") or stem_of(file)
            source.notes.append(Note(file, name, text, beneath(home, file), stem_of(file), defaults))
        elif has_prose:  # Before there was a file for each fact, the facts stood here.
            title = f"{project.name if project else 'Claude Code'} memory"
            source.notes.append(Note(file, file, text, home, title, {"description": "From Claude Code's MEMORY.md"}))
    return source


def _pointers(index: str, files: dict[str, str]) -> tuple[dict[str, tuple[str, str]], bool]:
    """The title and the cue that the index gives each file, and whether it says anything besides."""
    pointers, has_prose = {}, False
    for line in (line.strip() for line in index.splitlines()):
        link = next(iter(find_links(line)), None)
        target = link.target.removeprefix("./").removesuffix(".md") + ".md" if link else ""
        if link and target in files and target not in pointers and not line[: link.start].strip("-*+ "):
            title = "" if link.label.endswith(".md") else link.label
            pointers[target] = title, one_line(line[link.end :]).lstrip("—–-: ")
        elif line and not line.startswith("#"):
            has_prose = True
    return pointers, has_prose


def _project_of(vault: Vault, source: Source) -> Project | None:
    slug = os.path.basename(os.path.dirname(source.root))
    if not slug.startswith("-"):
        source.notices.append(
            f"Nothing says which project {source.root} is from, so its notes are offered in every project. "
            "If they are one project's, undo this and import with --project DIR."
        )
        return None
    folders = _folders_named(slug, "/")
    if len(folders) == 1:
        return project_at(vault, folders[0])
    source.notices.append(
        f"No one folder on this machine is {slug}, so its notes can be searched but are offered in no project. "
        "To give them one, undo this and import that memory with --project DIR."
    )
    name = slug.strip("-")[-100:] or "unknown"
    return Project(name, name, "", (fold(name),))


def _folders_named(slug: str, parent: str) -> list[str]:
    """Claude Code names a project by its path with a hyphen for every other character, so only the disk can tell."""
    if not slug:
        return [parent]
    found = []
    with suppress(OSError):
        for name in os.listdir(parent):
            step = "-" + re.sub("[^A-Za-z0-9]", "-", name)
            if f"{slug}-".startswith(f"{step}-") and os.path.isdir(os.path.join(parent, name)):
                found += _folders_named(slug.removeprefix(step), os.path.join(parent, name))
    return sorted(set(map(os.path.realpath, found)))
