"""Creating notes: `create` for any note, and `record` for a record of work done, with its open next step.

The result advises the writer of what the note may contradict, and of how its routes would fare.
"""

import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from senses.errors import SensesError
from senses.language import tr, translatable
from senses.notes import frontmatter, okf, sections
from senses.notes.links import markdown_link
from senses.notes.text import one_line
from senses.ops import checks, footnotes, paths, properties, route_checks, stamping, wiki_style
from senses.ops.draft import Draft
from senses.ops.memory import Memory, Written
from senses.recall import opening, similar
from senses.vault import layout, projects
from senses.vault.git_files import branch_of
from senses.vault.projects import Project

MAX_TITLE = 300
MAX_DESCRIPTION = 1000
_MAX_TYPE = 100
_LONGEST_QUOTE = 200
_LONGEST_FIRST_SENTENCE = 160
_FOLDER_OF_TYPE = {"qa": "qa", "artifact": "artifacts", "question": "questions", "review": "reviews"}
# Up to the first . ! or ? that ends a word, the first Japanese full stop or mark, or else the end of the text.
_FIRST_SENTENCE = re.compile(r".+?(?:[.!?](?=\s|$)|[。！？]|$)")


def create(
    memory: Memory,
    title: str,
    type: str,
    description: str,
    body: str = "",
    *,
    folder: str = "",
    general: bool = False,
    keys: Mapping[str, Any] | None = None,
    sources: Sequence[str] = (),
    reason: str = "",
) -> Written:
    """Write a new note, never over another. It belongs to the current project unless it is `general`."""
    memory.catch_up()
    title = required_line("title", title, MAX_TITLE)
    type = required_line("type", type, _MAX_TYPE)
    meta = {
        "type": type,
        "title": title,
        "description": required_line("description", description, MAX_DESCRIPTION),
    }
    checks.refuse_secrets(body, "the body")
    if frontmatter.parse(body).meta:
        raise SensesError("The body starts with frontmatter. Give only the text; senses writes the frontmatter.")
    duplicates = similar.duplicates(memory.vault, memory.db, title, description)
    with memory.change("create", reason) as draft:
        is_general = general or properties.is_about_the_person({**meta, **(keys or {})})
        project = None if is_general else properties.project_of_new_note(memory, keys or {}, folder)
        if memory.caller.confined_to and memory.caller.confined_to.id:
            project = memory.caller.confined_to  # Whatever it says is made of that project's material.
        path = paths.free_path(memory, folder or _usual_folder(memory, type, project), title)
        is_wiki_page = wiki_style.is_a_page_of_the_wiki(memory.vault, path, type, folder_given=bool(folder))
        if is_wiki_page:
            wiki_style.refuse_our_citations(memory.vault, path, sources)
            meta = wiki_style.keys_like_its_pages(memory, os.path.dirname(path), meta)
        if project and _takes_project_key(path, project):
            meta["project"] = project.id
        values = meta | properties.checked(memory, path, meta, keys or {})
        values |= stamping.cited(memory, path, values, sources)
        values |= stamping.code_stamp(memory, path, values)
        if not is_wiki_page:
            values |= stamping.generated(draft, {})
        text = body.strip("\n") + "\n" if body.strip() else ""
        draft.write(path, frontmatter.compose(values, text) if values else text)
        footnotes.update(draft, path)
        stamping.stamp_description(draft, path)
        advice = [*_conflict_notices(memory, path, values), *route_checks.missing(memory, values, text)]
        if is_wiki_page:
            advice.append(wiki_style.reminder(memory))
        written = stamping.written(draft, path, *advice, similar=[each for each in duplicates if each not in sources])
    return replace(written, notices=[*written.notices, *route_checks.advice(memory, path, values)])


def record(
    memory: Memory,
    title: str,
    what: str,
    why: str,
    where: str,
    overcame: str,
    next: str = "",
    *,
    closes: str | Sequence[str] = (),
    keys: Mapping[str, Any] | None = None,
    reason: str = "",
) -> Written:
    """Keep a record of work done in the current project. Its `next` stays open until a later record `closes` it."""
    memory.catch_up()
    parts = {
        translatable("What"): what,
        translatable("Why"): why,
        translatable("Where"): where,
        translatable("Overcame"): overcame,
        translatable("Next"): next,
    }
    for name, text in parts.items():
        checks.refuse_secrets(text, f"`{name.lower()}`")
    if not what.strip():
        raise SensesError("`what` is empty. Say what was done or decided.")
    values: dict[str, Any] = {}
    if next.strip():
        branch = branch_of(memory.project.root) if memory.project else ""
        values = {"next": one_line(next, MAX_DESCRIPTION), okf.NEXT_OPEN: True, "branch": branch or None}
    with memory.change("record", reason) as draft:
        body = ""
        for name, text in parts.items():
            if text.strip():
                body = sections.append(body, f"## {tr(name)}\n\n{text.strip()}")
        written = create(memory, title, "artifact", first_sentence(what), body, keys={**values, **(keys or {})})
        _keep_steps_open(memory, draft)
        _close_steps(memory, draft, [closes] if isinstance(closes, str) else closes, by=written.path)
        return stamping.written(draft, written.path, *written.notices, similar=written.similar)


def required_line(name: str, text: str, limit: int) -> str:
    """The text on one line. It is refused, under this name, if it is empty, too long or holds a secret."""
    checks.refuse_secrets(text, f"the {name}")
    line = one_line(text)
    if not line:
        raise SensesError(f"The {name} is empty. Give one.")
    if len(line) > limit:
        raise SensesError(f"The {name} is over {limit} characters. Shorten it, and put the rest in the body.")
    return line


def first_sentence(text: str) -> str:
    found = _FIRST_SENTENCE.match(one_line(text, _LONGEST_FIRST_SENTENCE))
    return found.group() if found else ""


def _usual_folder(memory: Memory, type: str, project: Project | None) -> str:
    """The folder for this type of note, else the project's folder if it exists, else wiki/."""
    if type.lower() in _FOLDER_OF_TYPE:
        return _FOLDER_OF_TYPE[type.lower()]
    if type.lower() in memory.vault.settings.folders:
        return memory.vault.settings.folders[type.lower()]
    if project:
        project_folder = projects.folder_of(memory.vault, project)
        if project_folder and os.path.isdir(memory.vault.file(project_folder)):
            return project_folder
    return "wiki"


def _takes_project_key(path: str, project: Project) -> bool:
    """A note in a shared bundle, or in another project's folder, belongs where it lies and gets no `project` key."""
    if layout.is_external(path):
        return False
    if layout.project_folder_name(path):
        return projects.project_key(path, {}) in project.keys
    return True


def _conflict_notices(memory: Memory, path: str, meta: Mapping[str, Any]) -> list[str]:
    conflict = similar.conflict(memory.vault, memory.db, meta, memory.project.keys if memory.project else ())
    if not conflict:
        return []
    return [
        f'This may contradict or replace {conflict.path}, which says: "{one_line(conflict.says, _LONGEST_QUOTE)}" '
        f'If that no longer holds, `supersede` it (`reorganise` with note="{conflict.path}", to="{path}"). '
        "If only a part has changed, `edit` it."
    ]


def _keep_steps_open(memory: Memory, draft: Draft) -> None:
    """A step that is open only because its record is the latest would now vanish, so it is marked as open."""
    keys = memory.project.keys if memory.project else [""]
    for record in opening.unmarked_latest(memory.vault, memory.db, keys):
        if draft.exists(record.path) and not record.problem:
            stamping.set_keys(draft, record.path, {okf.NEXT_OPEN: True})


def _close_steps(memory: Memory, draft: Draft, records: Sequence[str], by: str) -> None:
    links = []
    for path in dict.fromkeys(_record_with_step(memory, draft, name, by) for name in records if name):
        stamping.set_keys(draft, path, {okf.NEXT_OPEN: False})
        links.append(markdown_link(by, path, stamping.title_of(draft, path)))
    if links:
        stamping.set_keys(draft, by, {"closes": links})


def _record_with_step(memory: Memory, draft: Draft, name: str, new_record: str) -> str:
    path = paths.find_writable(memory, name)
    if path == new_record or not okf.next_step(stamping.meta_of(draft, path)):
        raise SensesError(
            f"{path} has no `next` to close. Nothing was written. "
            "`closes` takes the path of the record that left the step, such as artifacts/Retry queue.md."
        )
    return path
