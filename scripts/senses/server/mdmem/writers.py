"""The tools of the mdmem profile that change notes. Each is one change, and answers with the note as it left it."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated

from pydantic import Field

from senses.errors import SensesError
from senses.notes.text import one_line
from senses.notes.times import local_day
from senses.ops import checks, creating, editing, linking, moving, properties, restructuring, rules, stamping
from senses.ops.memory import Memory
from senses.server.mdmem.notes import Json, Notes
from senses.server.mdmem.readers import ACTOR_SUFFIX, list_dirs, search_memory
from senses.vault import layout

Importance = Annotated[float, Field(allow_inf_nan=False)]

_MOST_SIMILAR = 3
_LONGEST_ACTOR = 100
_VALID_ID = re.compile(r"[\w-]{1,150}")


def create_memory_file(
    memory: Memory,
    id: str,
    dir: str,
    type: str,
    content: str,
    description: str,
    tags: list[str] | None = None,
    importance: Importance = 0.5,
    pinned: bool = False,
    parent: list[str] | None = None,
    actor: str | None = None,
    rationale: str = "",
) -> Json:
    """Create a note under an unused id. Look at `similar_existing` in the result for what it may duplicate."""
    hits = search_memory(memory, description, hop=0, max_results=_MOST_SIMILAR)
    similar = [{key: hit[key] for key in ("id", "score", "snippet")} for hit in hits]
    with _change(memory, "create", actor, rationale) as notes:
        keys = _new_keys(notes, id, tags, importance) | {"pinned": pinned or None}
        folder = _folder(memory, dir)
        path = creating.create(memory, id, type, description, content, folder=folder, general=True, keys=keys).path
        if parent:
            paths = {name: path for path, name in notes.ids.items()}
            links = [notes.wikilink(path, paths[name]) if name in paths else name for name in parent]
            stamping.set_keys(notes.view, path, {"parent": links})
        notes.ids[path] = id
        return notes.grown(path) | {"similar_existing": similar}


def append_to_memory_file(
    memory: Memory,
    id: str,
    content: str,
    section: str | None = None,
    expected_updated: str | None = None,
    actor: str | None = None,
    rationale: str = "",
) -> Json:
    """Add text at the end of a note, or of one section. The result has `attention` if the note has grown too large."""
    with _change(memory, "append", actor, rationale) as notes:
        path = notes.find(id, expected_updated)
        written = editing.append(memory, path, content, section=section)
        return notes.grown(written.path)


def update_metadata(
    memory: Memory,
    id: str,
    type: str | None = None,
    tags: list[str] | None = None,
    importance: Importance | None = None,
    pinned: bool | None = None,
    dir: str | None = None,
    expected_updated: str | None = None,
    actor: str | None = None,
    rationale: str = "",
) -> Json:
    """Set a note's type, tags, importance or pin, or move it to another `dir`. What is left out stays as it is."""
    with _change(memory, "set", actor, rationale) as notes:
        path = notes.find(id, expected_updated)
        given = {"type": type, "tags": tags, "importance": importance, "pinned": pinned}
        if keys := {key: value for key, value in given.items() if value is not None}:
            properties.set_properties(memory, path, keys)
        if dir is not None:
            path = moving.move(memory, path, _folder(memory, dir) + "/").path
            notes.ids[path] = id
        return notes.describe(path)


def link_memory_files(
    memory: Memory,
    from_id: str,
    to_id: str,
    section: str | None = None,
    expected_updated_from: str | None = None,
    expected_updated_to: str | None = None,
    actor: str | None = None,
    rationale: str = "",
) -> Json:
    """Link both ways at once: a `- [[to_id]]` item in from_id, and from_id in to_id's `parent`."""
    with _change(memory, "link", actor, rationale) as notes:
        ends = notes.find(from_id, expected_updated_from), notes.find(to_id, expected_updated_to)
        parent, child = linking.pair(memory, *ends, None)
        notes.link(parent, child, section)
        return {"from": notes.describe(parent), "to": notes.describe(child)}


def unlink_memory_files(
    memory: Memory,
    from_id: str,
    to_id: str,
    expected_updated_from: str | None = None,
    expected_updated_to: str | None = None,
    actor: str | None = None,
    rationale: str = "",
) -> Json:
    """Remove both halves of a link that link_memory_files made."""
    with _change(memory, "unlink", actor, rationale) as notes:
        ends = notes.find(from_id, expected_updated_from), notes.find(to_id, expected_updated_to)
        parent, child = linking.pair(memory, *ends, None)
        notes.unlink(parent, child)
        return {"from": notes.describe(parent), "to": notes.describe(child)}


def split_memory_file(
    memory: Memory,
    source_id: str,
    new_id: str,
    new_dir: str,
    new_type: str,
    new_description: str,
    section_to_extract: str | None = None,
    extracted_content: str | None = None,
    new_tags: list[str] | None = None,
    importance: Importance = 0.5,
    expected_updated: str | None = None,
    actor: str | None = None,
    rationale: str = "",
    sections_to_extract: list[str] | None = None,
) -> Json:
    """Move sections, named by heading, into a new linked note. `extracted_content` gives the new note's text instead;
    with no heading, the source keeps all of its own."""
    headings = list(filter(None, [section_to_extract, *(sections_to_extract or ())]))
    if not headings and not extracted_content:
        raise SensesError("Give section_to_extract, sections_to_extract or extracted_content.")
    with _change(memory, "split", actor, rationale) as notes:
        source = moving.movable(memory, notes.find(source_id, expected_updated), None)
        keys = _new_keys(notes, new_id, new_tags, importance)
        folder = _folder(memory, new_dir)
        project = stamping.meta_of(notes.view, source).get("project") or layout.project_folder_name(source)
        keys["project"] = project or None
        if headings:
            new = restructuring.split(
                memory, source, headings, new_id, description=new_description, type=new_type, folder=folder
            )
            if extracted_content:
                editing.edit(memory, new.path, extracted_content, expect=new.version)
            properties.set_properties(memory, new.path, keys)
        else:
            body = extracted_content or ""
            new = creating.create(
                memory, new_id, new_type, new_description, body, folder=folder, general=True, keys=keys
            )
        notes.ids[new.path] = new_id
        notes.link(source, new.path, None)
        return {"source": notes.grown(source), "new": notes.grown(new.path)}


def summarize_and_archive_memory_file(
    memory: Memory,
    id: str,
    summary_content: str,
    description_for_index: str,
    expected_updated: str | None = None,
    actor: str | None = None,
    rationale: str = "",
) -> Json:
    """Archive a note under a summary. The full text is kept beside it. Ask the user first."""
    if not summary_content.strip():
        raise SensesError("The summary is empty. Give one, or use move_to_archive.")
    with _change(memory, "archive", actor, rationale) as notes:
        old = notes.find(id, expected_updated)
        rules.refuse_archiving(notes.view, old)
        parents = notes.parents(old)
        path = moving.archive(memory, old, summary=summary_content).path
        description = creating.required_line("description", description_for_index, creating.MAX_DESCRIPTION)
        links = [notes.wikilink(path, parent) for parent in parents]
        stamping.set_keys(notes.view, path, {"description": description, "parent": links or None})
        notes.ids[path] = id
        return notes.describe(path)


def move_to_archive(
    memory: Memory, id: str, expected_updated: str | None = None, actor: str | None = None, rationale: str = ""
) -> Json:
    """Archive a note as it is. It keeps its id and its links."""
    with _change(memory, "archive", actor, rationale) as notes:
        path = notes.find(id, expected_updated)
        if not layout.is_archived(path):
            rules.refuse_archiving(notes.view, path)
            path = moving.archive(memory, path).path
            notes.ids[path] = id
        return notes.describe(path)


def act_as(memory: Memory, actor: str | None) -> None:
    """Log changes under the name that a client gives. Colons become hyphens, so it cannot claim to be `human:`."""
    if actor and actor.strip():
        checks.refuse_secrets(actor, "the actor")
        name = re.sub(r"[\s:]+", "-", one_line(actor, _LONGEST_ACTOR)).strip("/") or "unspecified"
        memory.caller = memory.caller._replace(actor=name if "/" in name else name + ACTOR_SUFFIX)


@contextmanager
def _change(memory: Memory, op: str, actor: str | None, rationale: str) -> Iterator[Notes]:
    act_as(memory, actor)
    with memory.change(op, rationale):
        yield Notes(memory)


def _new_keys(notes: Notes, id: str, tags: list[str] | None, importance: float) -> Json:
    if not _VALID_ID.fullmatch(id):
        raise SensesError("An id is made of letters, digits, `_` and `-`, such as rate_limit.")
    if id in notes.ids.values():
        raise SensesError(f"The id {id!r} already exists. Append to that note, or choose another id.")
    return {"id": id, "tags": tags or None, "importance": importance, "created": local_day()}


def _folder(memory: Memory, dir: str) -> str:
    allowed = list_dirs(memory)
    if dir not in allowed:
        raise SensesError(f"`dir` must be one of {', '.join(allowed)}.")
    return f"wiki/{dir}"
