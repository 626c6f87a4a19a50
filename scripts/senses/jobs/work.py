"""What the jobs with a model share: building the prompt, listing what a run wrote, and giving new notes a project."""

import json
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from senses.change.memory import Memory
from senses.errors import SensesError
from senses.index import queries
from senses.jobs.replies import Reply
from senses.ops import properties, questions
from senses.sources import citations, external
from senses.store import journal, layout
from senses.store.journal import Edit
from senses.store.runs import SAID
from senses.store.vault import Vault

_QUESTIONS_SHOWN = 100


class Work(NamedTuple):
    prompt: str
    # After a run that the client calls a success: says what was done, or raises if nothing shows that it was.
    judge: Callable[[Memory, Reply], str]
    projects: Mapping[str, str] = {}  # The project of each path or name in the prompt.
    # Called after a run that cost money, whether it succeeded or not, unless the API was down.
    tried: Callable[[Memory], None] = lambda memory: None


def as_prompt(memory: Memory, **lists: Any) -> str:
    """The lists, and the questions asked so far, as JSON: then no file name or query can pass for an instruction."""
    known = questions.listing(memory, everything=True).questions
    open_first = sorted(known, key=lambda each: each.state != "open")
    asked = [each.text for each in open_first[:_QUESTIONS_SHOWN]]
    return json.dumps({**lists, "asked": asked}, ensure_ascii=False, indent=1)


def edits_of(vault: Vault, run_id: str) -> list[Edit]:
    changes = [change for change in reversed(journal.done(vault)) if change.run == run_id]
    return [edit for change in changes for edit in journal.edits(vault, change.id)]


def created(memory: Memory, folder: str = "") -> list[str]:
    """The notes that this run made."""
    edits = edits_of(memory.vault, memory.caller.run)
    return [edit.path for edit in edits if edit.before is None and edit.path.startswith(folder)]


def no_evidence(reply: Reply, missing: str) -> SensesError:
    return SensesError(f"Claude Code reported success, but {missing}.{SAID}{reply.text or 'nothing'}")


def assign_projects(memory: Memory, work: Work) -> None:
    """Give each note that the run made the project of the material that it was made from.

    A job runs in no project, and a note without one would be shown in every project.
    """
    for path in created(memory):
        entry = queries.entry(memory.vault, memory.db, path)
        if not entry or entry.project:
            continue
        if layout.is_external(path) or layout.is_review(path) or layout.is_dream(path):
            continue
        if project := _project_of_material(memory, work, entry):
            properties.set_properties(memory, path, {"project": project}, reason="made from this project's material")


def _project_of_material(memory: Memory, work: Work, note: queries.Entry) -> str:
    """The project of an outside file that the note cites, or else of something from the prompt that it names."""
    vault = memory.vault
    for file, _ in citations.cited_files(vault, note.path, note.meta, memory.view.named):
        if layout.is_external(file) and (project := external.project_key_of(vault, file)):
            return project
    text = memory.view.text(note.path)
    # The longest first, as one project's name may be the start of another's.
    for name in sorted(work.projects, key=len, reverse=True):
        if name in text and work.projects[name]:
            return work.projects[name]
    return ""
