"""What the jobs with a model share: choosing a batch, dividing it by project, the prompt, and what a run wrote."""

import json
import os
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from functools import cache
from typing import Any, NamedTuple, TypeVar

from senses.errors import SensesError
from senses.jobs.replies import Reply
from senses.language import tr
from senses.notes.text import version
from senses.ops import confinement, questions
from senses.ops.memory import Memory
from senses.sources.progress import Text
from senses.vault import journal, runs, state
from senses.vault.journal import Change, Edit
from senses.vault.runs import SAID
from senses.vault.vault import Vault

MOST_TRIES = 3  # At one source or page, so that a hard one cannot use up the month's money.
TURN_BYTES = 60_000  # What the sources of one turn may cost, as `progress` counts it.
_QUESTIONS_SHOWN = 100

Item = TypeVar("Item")


@dataclass
class Tally:
    """What a turn has done, or all the turns of a run."""

    counts: dict[str, int] = field(default_factory=dict)  # Each under a message with a `{count}`.
    remark: str = ""
    pending: int | None = None  # What is left for later turns.

    def add(self, later: "Tally") -> None:
        for message, count in later.counts.items():
            self.counts[message] = self.counts.get(message, 0) + count
        self.remark = later.remark or self.remark
        if later.pending is not None:
            self.pending = later.pending

    def in_words(self) -> str:
        counts = [tr(message, count=count) for message, count in self.counts.items()]
        pending = "" if self.pending is None else tr("Still pending: {count}.", count=self.pending)
        return " ".join(filter(None, [self.remark, *counts, pending]))


class Work(NamedTuple):
    """One turn of a run."""

    prompt: str
    # After a turn that the client calls a success: says what was done, or raises if nothing shows that it was.
    judge: Callable[[Memory, Reply], Tally]
    # The project that the server keeps the turn in: empty for the general notes, None for the whole vault.
    project: str | None = None
    # Called after a turn that cost money, whether it succeeded or not, unless the API was down.
    tried: Callable[[Memory], None] = lambda memory: None
    # Called for a turn that succeeded, once it can no longer be taken back by an interruption.
    kept: Callable[[], None] = lambda: None


def tries_key(path: str, condition: object) -> str:
    """The key that an item's tries are counted under. When its `condition` changes, the count starts again.

    It is a hash, so that no file name stays behind when a folder leaves the ledger.
    """
    return version(os.fsencode(f"{path} {condition}"))


def next_batch(vault: Vault, waiting: Mapping[str, Item], size: int, *, may_retry: bool = True) -> dict[str, Item]:
    """Up to `size` untried items. If there are none, the least tried one alone, so that it cannot fail others too.

    A run retries only at its start, or it would spend all of an item's tries at once.
    """
    counts = _tries(vault)
    untried = [each for each in waiting if each not in counts]
    retries = [each for each in waiting if 0 < counts.get(each, 0) < MOST_TRIES]
    retries.sort(key=lambda each: counts[each])
    batch = untried[:size] if untried or not may_retry else retries[:1]
    return {each: waiting[each] for each in batch}


def count_tries(vault: Vault, batch: Collection[str], still_waiting: Collection[str]) -> None:
    """Add a try to each item of the batch that is still waiting, and forget those that are done."""
    counts = _tries(vault)
    for each in batch:
        before = counts.pop(each, 0)
        if each in still_waiting:
            counts[each] = before + 1
    state.update(state.JOBS, {"tries": counts}, vault)


def give_up(vault: Vault, keys: Iterable[str]) -> None:
    state.update(state.JOBS, {"tries": _tries(vault) | dict.fromkeys(keys, MOST_TRIES)}, vault)


def is_given_up(vault: Vault, key: str) -> bool:
    return _tries(vault).get(key, 0) >= MOST_TRIES


def _tries(vault: Vault) -> dict[str, int]:
    return dict(state.load(state.JOBS, vault).get("tries", {}))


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


def stretch(text: Text, offset: int, until: int | None) -> dict[str, Any]:
    """How a prompt says which part of a source to read. For the whole of a plain text, it says nothing."""
    part = {"offset": offset, "until": until, "pictures": text.pictures_in(offset, until)}
    return {key: value for key, value in part.items() if value}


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
    return SensesError(
        tr("Claude Code reported success, but {missing}.", missing=missing) + SAID + (reply.text or "nothing")
    )
