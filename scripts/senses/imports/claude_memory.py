"""Reading Claude Code's built-in memory: one project's, or every project's."""

import os
import re
from contextlib import suppress

from senses.errors import SensesError
from senses.imports.source import Note, Source, beneath, meta_of, project_at, stem_of
from senses.language import tr
from senses.notes import okf
from senses.notes.links import Link, find_links
from senses.notes.names import fold
from senses.notes.text import one_line
from senses.vault import projects
from senses.vault.projects import Project
from senses.vault.vault import Vault

_INDEX = "MEMORY.md"
_LONGEST_PROJECT_NAME = 100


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
    parts = folder.split("/")
    is_in_the_usual_place = len(parts) >= 3 and parts[-3] == "projects" and parts[-1] == "memory"
    return has_notes and is_in_the_usual_place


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
            note = Note(file, name, text, folder=beneath(home, file), title=stem_of(file), defaults=defaults)
            source.notes.append(note)
        elif has_prose:  # Older versions of Claude Code kept the facts in the index itself.
            title = tr("{name} memory", name=project.name if project else "Claude Code")
            defaults = {"description": tr("From Claude Code's MEMORY.md")}
            source.notes.append(Note(file, name=file, text=text, folder=home, title=title, defaults=defaults))
    return source


def _pointers(index: str, files: dict[str, str]) -> tuple[dict[str, tuple[str, str]], bool]:
    """Read the lines of MEMORY.md, which look like `- [Title](file.md) - cue`.

    Gives the title and the cue of each file, and whether the index has any other text besides headings.
    """
    pointers = {}
    has_prose = False
    for line in map(str.strip, index.splitlines()):
        link = _leading_link(line)
        target = link.target.removeprefix("./").removesuffix(".md") + ".md" if link else ""
        if link and target in files and target not in pointers:
            title = "" if link.label.endswith(".md") else link.label
            cue = one_line(line[link.end :]).lstrip("—–-: ")
            pointers[target] = title, cue
        elif line and not line.startswith("#"):
            has_prose = True
    return pointers, has_prose


def _leading_link(line: str) -> Link | None:
    """The line's first link, if nothing but a bullet comes before it."""
    links = find_links(line)
    if links and not line[: links[0].start].strip("-*+ "):
        return links[0]
    return None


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
    name = slug.strip("-")[-_LONGEST_PROJECT_NAME:] or "unknown"
    return Project(name, name, "", (fold(name),))


def _folders_named(slug: str, parent: str) -> list[str]:
    """The folders under `parent` that a slug such as `-home-me-my-app` may stand for.

    Claude Code turns every character of a path but letters and digits into a hyphen, so the disk has to be searched.
    """
    if not slug:
        return [parent]
    found = []
    with suppress(OSError):
        for name in os.listdir(parent):
            step = "-" + re.sub("[^A-Za-z0-9]", "-", name)
            if f"{slug}-".startswith(f"{step}-") and os.path.isdir(os.path.join(parent, name)):
                found += _folders_named(slug.removeprefix(step), os.path.join(parent, name))
    return sorted(set(map(os.path.realpath, found)))
