"""The `maintain` job: a model takes a batch of pending sources into notes.

A mark says that a source has been ingested. After a run, only the sources that it shows to be done stay marked.
"""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial

from senses import bundle
from senses.errors import SensesError
from senses.jobs import work
from senses.jobs.replies import Reply
from senses.jobs.work import Work
from senses.ops import confinement
from senses.ops.memory import Memory
from senses.ops.results import plain
from senses.sources import backlog, ingest_queue, scanning
from senses.vault import lock, mark_history, marks

_CONSIDERED = 1000  # How far down the queue a batch is looked for.


def prepare(memory: Memory) -> list[Work]:
    vault = memory.vault
    waiting = _waiting(memory)
    if not waiting:
        return []
    batch = work.next_batch(vault, waiting, backlog.BATCH)
    if not batch:
        raise SensesError(
            f"Sources that {work.MOST_TRIES} runs could not finish, and that wait for you: {len(waiting)}. "
            "`senses scan` lists them; run `/memory maintain` in Claude Code."
        )
    groups = work.by_project(vault, batch, lambda key: _project_of(memory, batch[key]))
    return [_turn(memory, project, {key: batch[key] for key in keys}) for project, keys in groups.items()]


def _project_of(memory: Memory, source: ingest_queue.Assignment) -> str:
    """The source's own project. One that has none goes with the pages that cite it, if those are all of one."""
    own = source.project or confinement.owner(memory.vault, memory.db, source.path)
    citing = work.by_project(memory.vault, source.cited_by, partial(confinement.owner, memory.vault, memory.db))
    return own or (next(iter(citing)) if len(citing) == 1 else "")


def _turn(memory: Memory, project: str, batch: Mapping[str, ingest_queue.Assignment]) -> Work:
    may_read = partial(confinement.may_read, memory.vault, memory.db, confinement.to(memory.vault, project))
    sources = [replace(each, project=project, cited_by=[*filter(may_read, each.cited_by)]) for each in batch.values()]
    with work.inside(memory, project):
        material = {"sources": plain(sources)}
        if wiki := ingest_queue.describe(memory):
            # The wiki's index and log are general pages, which a project's turn cannot write.
            material["wiki"] = plain(replace(wiki, index=None, index_sections=[], log=None) if project else wiki)
        prompt = work.as_prompt(memory, **material)
    return Work(
        prompt=prompt,
        judge=partial(_judge, sources),
        project=project,
        tried=lambda after: work.count_tries(after.vault, batch, _waiting(after)),
    )


def skill_reference() -> str:
    """The instructions for ingesting that a conversation follows too."""
    return bundle.text("skills", "memory", "references", "maintain.md")


def _judge(batch: Sequence[ingest_queue.Assignment], memory: Memory, reply: Reply) -> str:
    vault = memory.vault
    waiting = {each.path for each in scanning.for_the_job(vault)}
    marked = [each for each in batch if each.path not in waiting]
    done = [each.path for each in marked if each.path in reply.read or each.state in ("moved", "removed")]
    if not done:
        raise work.no_evidence(reply, "no source was both read and marked")
    # Following a move also marks the old place.
    moved_from = [
        path for path, mark in marks.load(vault).items() if mark.version == marks.GONE and mark.skipped == "moved"
    ]
    with lock.locked(vault):
        mark_history.take_back_run(vault, memory.caller.run, keep=[*done, *moved_from])
    notes = {edit.path for edit in work.edits_of(vault, memory.caller.run)}
    left = len(scanning.for_the_job(vault))
    return f"Sources done: {len(done)}. Notes written: {len(notes)}. Still pending: {left}."


def _waiting(memory: Memory) -> dict[str, ingest_queue.Assignment]:
    """The pending sources, each under the key that its tries are counted by."""
    waiting = {}
    queue = scanning.for_the_job(memory.vault)
    for each in ingest_queue.assignments(memory, queue[:_CONSIDERED]):
        file = memory.vault.file(each.path)
        modified = os.path.getmtime(file) if os.path.exists(file) else 0
        waiting[work.tries_key(file, modified)] = each
    return waiting
