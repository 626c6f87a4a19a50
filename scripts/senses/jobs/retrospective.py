"""The `retrospective` job: a model reviews what people and conversations did, one project at a time."""

import itertools
import time
from collections import defaultdict
from functools import cache, partial
from typing import Any

from senses.errors import SensesError
from senses.index import queries
from senses.jobs.replies import Reply
from senses.jobs.work import Tally, Work, as_prompt, by_project, created, inside, no_evidence
from senses.language import speaking, tr, translatable
from senses.notes.times import DAY, parse_time
from senses.ops.memory import Memory
from senses.vault import changelog, events, journal, layout, note_paths, projects, runs, state
from senses.vault.vault import Vault

_REVIEWED_DAYS = 7
_MOST_CHANGES = 100
_MOST_LISTED = 30

Item = dict[str, Any]


def prepare(memory: Memory, now: float) -> list[Work]:
    """A turn for each project with news, starting with the one that has waited longest."""
    vault = memory.vault
    earliest = now - _REVIEWED_DAYS * DAY
    last_run = _last_run(vault, earliest, now)
    # A run may not get to every project, so each is reviewed from its own last review.
    reviewed: dict[str, float] = state.load(state.JOBS, vault).get("until", {})
    changes = _changes(memory, earliest)
    unrecorded = by_project(vault, _unrecorded(vault, earliest), lambda event: event.get("project") or "")
    starts = {}
    for project in {*changes, *unrecorded}:
        starts[project] = reviewed[project] if reviewed.get(project, now + 1) <= now else last_run
    works = []
    for project in sorted(starts, key=lambda each: (starts[each], each)):
        start = starts[project]
        rows = [row for row in changes.get(project, ()) if (parse_time(row["at"]) or 0) >= int(start)]
        work_done = [event for event in unrecorded.get(project, ()) if event["at"] >= start]
        files = sorted({name for event in work_done for name in event["files"]})
        if rows or files:
            with speaking(vault.language):
                title = tr("Retrospective {day}", day=time.strftime("%Y-%m-%d", time.localtime(now)))
            with inside(memory, project):
                prompt = as_prompt(
                    memory,
                    title=f"{title} {projects.name_of(project)}" if project else title,
                    project=project,
                    changes=rows[:_MOST_CHANGES][::-1],
                    unrecorded=files[:_MOST_LISTED],
                )
            works.append(Work(prompt, _judge, project, kept=partial(_remember, vault, starts, project, now)))
    return works


def _remember(vault: Vault, starts: dict[str, float], project: str, now: float) -> None:
    """`starts` is shared by the turns of a run, and so also keeps the place of the projects that it did not get to."""
    starts[project] = now
    state.update(state.JOBS, {"until": starts}, vault)


def _last_run(vault: Vault, earliest: float, now: float) -> float:
    """When the latest successful retrospective started, on any device."""
    succeeded = [run for run in runs.known(vault, earliest) if run.job == "retrospective" and run.outcome == runs.DONE]
    return max((run.started for run in succeeded if run.started <= now), default=earliest)


def _changes(memory: Memory, start: float) -> dict[str, list[Item]]:
    """By project, newest first. The jobs' own changes are no news."""
    vault = memory.vault
    by_jobs = {change.id for change in journal.done(vault) if change.run}
    entry_at = cache(partial(queries.entry, vault, memory.db))
    changes = defaultdict(list)
    for row in note_paths.visible_rows(vault, changelog.since(vault, start)):
        if row.id in by_jobs:
            continue
        groups = by_project(vault, filter(None, map(entry_at, row.paths)), lambda note: note.project)
        reason = row.reason if len(groups) == 1 else ""  # It may speak of any of them.
        for project, notes in groups.items():
            paths = [note.path for note in notes if not (layout.is_dream(note.path) or layout.is_review(note.path))]
            if paths:
                item = {"at": row.at, "by": row.actor, "op": row.op, "notes": paths[:_MOST_LISTED], "reason": reason}
                changes[project].append(item)
    return changes


def _unrecorded(vault: Vault, start: float) -> list[Item]:
    """The events of files that a conversation changed with no write to the vault after it."""
    sessions = defaultdict(list)
    for event in events.since(vault, start, "changed", "recorded"):
        if event["kind"] == "changed":
            sessions[event.get("session")].append(event)
        else:
            sessions.pop(event.get("session"), None)
    return list(itertools.chain(*sessions.values()))


def _judge(memory: Memory, reply: Reply) -> Tally:
    if not created(memory, "reviews/"):
        raise no_evidence(reply, tr("no review was written"))
    if not all(path.startswith(("reviews/", "questions/")) for path in created(memory)):
        raise SensesError("It wrote a page besides its review, and had no source against which that could be checked.")
    asked = created(memory, "questions/")
    return Tally({translatable("New questions: {count}."): len(asked)}, remark=tr("Wrote a review."))
