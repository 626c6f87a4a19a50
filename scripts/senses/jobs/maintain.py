"""The `maintain` job: a model mends pages, takes pending sources into notes, and writes the pages that are missed.

A mark says how much of a source has been ingested. After a turn, it says no more than the model was seen to read.
"""

import os
import time
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from senses import bundle
from senses.errors import SensesError
from senses.jobs import mending, provenance, wanted, work
from senses.jobs.replies import Reply
from senses.jobs.work import Tally, Work
from senses.language import tr, translatable
from senses.ops import confinement
from senses.ops.memory import Memory, plain
from senses.sources import backlog, ingest_queue, progress, scanning
from senses.sources.ingest_queue import Assignment
from senses.vault import citations, lock, mark_history, marks
from senses.vault.unchecked import Passage

_CONSIDERED = 1000  # How far down the queue a batch is looked for.


class _Portion(NamedTuple):
    """As much of a source as one turn is to read."""

    source: Assignment
    text: progress.Text
    until: int | None = None


def prepare(memory: Memory) -> list[Work]:
    """What is wrong comes before what is missing."""
    works = [*mending.prepare(memory, may_retry=True), *_ingesting(memory, may_retry=True), *wanted.prepare(memory)]
    if not works and (waiting := _waiting(memory)):
        raise SensesError(
            f"Sources that {work.MOST_TRIES} runs could not finish, and that wait for you: {len(waiting)}. "
            "`senses scan` lists them; run `/memory maintain` in Claude Code."
        )
    return works


def more(memory: Memory) -> list[Work]:
    return [*mending.prepare(memory, may_retry=False), *_ingesting(memory, may_retry=False)]


def skill_reference() -> str:
    """The instructions for ingesting that a conversation follows too."""
    return bundle.text("skills", "memory", "references", "maintain.md")


def _ingesting(memory: Memory, *, may_retry: bool) -> list[Work]:
    vault = memory.vault
    waiting = _waiting(memory)
    batch: dict[str, _Portion] = {}
    while not batch and (chosen := work.next_batch(vault, waiting, backlog.BATCH, may_retry=may_retry)):
        batch = _portions(memory, chosen)
        waiting = {key: source for key, source in waiting.items() if key not in chosen}
    groups = work.by_project(vault, batch, lambda key: _project_of(memory, batch[key].source))
    return [_turn(memory, project, {key: batch[key] for key in keys}) for project, keys in groups.items()]


def _portions(memory: Memory, sources: Mapping[str, Assignment]) -> dict[str, _Portion]:
    """As many of the sources as fit in a turn, or the next part of a long one. The unreadable are set aside."""
    portions: dict[str, _Portion] = {}
    room = work.TURN_BYTES
    for key, source in sources.items():
        try:
            text = progress.text_of(memory, source.path) if source.state in scanning.TO_READ else progress.NOTHING
        except SensesError as error:
            _set_aside(memory, source.path, str(error))
            continue
        if (cost := text.cost(source.offset)) <= room:
            portions[key] = _Portion(source, text)
            room -= cost
        elif not portions:
            return {key: _Portion(source, text, text.end_of_part(source.offset, room))}
    return portions


def _set_aside(memory: Memory, path: str, cause: str) -> None:
    """It is then one of the scan's problems, until the file changes."""
    if not memory.caller.run:
        return  # A dry run.
    earlier = marks.load(memory.vault).get(path)
    notes = earlier.notes if earlier else []
    mark = marks.Mark(citations.current_version(memory.vault, path), time.time(), notes, cause)
    with lock.locked(memory.vault):
        marks.save(memory.vault, {path: mark.unreadable()})
    memory.changed = True  # Home names it.


def _project_of(memory: Memory, source: Assignment) -> str:
    """The source's own project. One that has none goes with the pages that cite it, if those are all of one."""
    own = source.project or confinement.owner(memory.vault, memory.db, source.path)
    citing = work.by_project(memory.vault, source.cited_by, partial(confinement.owner, memory.vault, memory.db))
    return own or (next(iter(citing)) if len(citing) == 1 else "")


def _turn(memory: Memory, project: str, batch: Mapping[str, _Portion]) -> Work:
    may_read = partial(confinement.may_read, memory.vault, memory.db, confinement.to(memory.vault, project))
    sources = [
        plain(replace(source, project=project, cited_by=[*filter(may_read, source.cited_by)]))
        | work.stretch(text, source.offset, until)
        for source, text, until in batch.values()
    ]
    with work.inside(memory, project):
        prompt = work.as_prompt(memory, sources=sources, **ingest_queue.for_a_prompt(memory, project))
    return Work(
        prompt=prompt,
        judge=partial(_judge, list(batch.values())),
        project=project,
        tried=lambda after: work.count_tries(after.vault, batch, _waiting(after)),
    )


def _judge(portions: Sequence[_Portion], memory: Memory, reply: Reply) -> Tally:
    batch = [each.source for each in portions]
    vault, turn = memory.vault, memory.caller.run
    waiting = {each.path for each in scanning.for_the_job(vault)}
    known = marks.load(vault)
    marked = [each for each in batch if each.path not in waiting and each.path in known]
    reached = {each.path: text.reached(each.offset, reply.shown(each.path)) for each, text, _ in portions}
    done = [each.path for each in marked if each.state not in scanning.TO_READ or reached[each.path] is None]
    begun = {each.path: end for each in marked if (end := reached[each.path] or 0) > each.offset}
    unseen = [each.path for each in batch if each.path in reply.unseen]
    if not (done or begun or unseen):
        raise work.no_evidence(reply, tr("no source was both read and marked"))
    # Following a move also marks the old place.
    moved_from = [path for path, mark in known.items() if mark.version == marks.GONE and mark.skipped == "moved"]
    with lock.locked(vault):
        mark_history.take_back_run(vault, turn, keep=[*done, *begun, *moved_from])
        if begun:
            mark_history.save(vault, {path: known[path].up_to(end) for path, end in begun.items()}, run=turn)
    for path in unseen:
        _set_aside(memory, path, tr("{path} holds a picture that cannot be shown. Save it again.", path=path))
    given = [
        Passage(each.path, citations.current_version(vault, each.path), each.offset, reached[each.path])
        for each in batch
        if reached[each.path] != each.offset
    ]
    written = provenance.record(memory, reply, given)
    counts = {translatable("Sources done: {count}."): len(done)}
    if begun:
        counts[translatable("Read in part: {count}.")] = len(begun)
    counts[translatable("Notes written: {count}.")] = len(written)
    return Tally(counts, pending=len(scanning.for_the_job(vault)))


def _waiting(memory: Memory) -> dict[str, Assignment]:
    """The pending sources, each under the key that its tries are counted by. Each part has tries of its own."""
    waiting = {}
    queue = scanning.for_the_job(memory.vault)
    for each in ingest_queue.assignments(memory, queue[:_CONSIDERED]):
        file = memory.vault.file(each.path)
        modified = os.path.getmtime(file) if os.path.exists(file) else 0
        waiting[work.tries_key(file, modified + each.offset)] = each
    return waiting
