"""What the jobs with a model share: dividing the work by project, the prompt, and listing what a run wrote."""

import json
from collections import defaultdict
from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager
from functools import cache
from typing import Any, NamedTuple, TypeVar

from senses.errors import SensesError
from senses.jobs.replies import Reply
from senses.ops import confinement, questions
from senses.ops.memory import Memory
from senses.vault import journal, runs
from senses.vault.journal import Change, Edit
from senses.vault.runs import SAID
from senses.vault.vault import Vault

_QUESTIONS_SHOWN = 100


Item = TypeVar("Item")


class Work(NamedTuple):
    """One turn of a run."""

    prompt: str
    # After a turn that the client calls a success: says what was done, or raises if nothing shows that it was.
    judge: Callable[[Memory, Reply], str]
    # The project that the server keeps the turn in: empty for the general notes, None for the whole vault.
    project: str | None = None
    # Called after a turn that cost money, whether it succeeded or not, unless the API was down.
    tried: Callable[[Memory], None] = lambda memory: None
    # Called for a turn that succeeded, once the run has ended and can no longer be interrupted.
    kept: Callable[[], None] = lambda: None


def by_project(vault: Vault, items: Iterable[Item], key_of: Callable[[Item], str]) -> dict[str, list[Item]]:
    """The items under the id of their project, whichever of its keys they have."""
    id_of = cache(lambda key: confinement.to(vault, key).id)
    groups = defaultdict(list)
    for item in items:
        groups[id_of(key_of(item))].append(item)
    return groups


def inside(memory: Memory, project: str) -> AbstractContextManager[None]:
    """See no more than the model will, while its prompt is put together."""
    return memory.seeing(confinement.seen_in(memory.vault, confinement.to(memory.vault, project)))


def as_prompt(memory: Memory, **lists: Any) -> str:
    """The lists, and the questions asked so far, as JSON: then no file name or query can pass for an instruction."""
    known = questions.listing(memory, everything=True).questions
    open_first = sorted(known, key=lambda each: each.state != "open")
    asked = [each.text for each in open_first[:_QUESTIONS_SHOWN]]
    return json.dumps({**lists, "asked": asked}, ensure_ascii=False, indent=1)


def changes_of(vault: Vault, run_id: str) -> list[Change]:
    """Oldest first."""
    return [change for change in reversed(journal.done(vault)) if runs.includes(run_id, change.run)]


def edits_of(vault: Vault, run_id: str) -> list[Edit]:
    return [edit for change in changes_of(vault, run_id) for edit in journal.edits(vault, change.id)]


def created(memory: Memory, folder: str = "") -> list[str]:
    """The notes that this turn made."""
    edits = edits_of(memory.vault, memory.caller.run)
    return [edit.path for edit in edits if edit.before is None and edit.path.startswith(folder)]


def no_evidence(reply: Reply, missing: str) -> SensesError:
    return SensesError(f"Claude Code reported success, but {missing}.{SAID}{reply.text or 'nothing'}")
