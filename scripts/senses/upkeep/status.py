"""The state of the vault at a glance, and the next useful step."""

import time
from dataclasses import dataclass, field

from senses.errors import SensesError
from senses.index import database, gate, queries
from senses.language import tr
from senses.notes.times import DATE_LENGTH, DAY, local_day
from senses.ops import history, questions
from senses.ops.memory import Memory, open_memory, refreshed
from senses.sources import backlog, scanning
from senses.upkeep.running import run_operation
from senses.vault import ledger, note_paths, notices, places, presence, runs, settings
from senses.vault.vault import chosen_root

_LINT_REPORT_SECONDS = 7 * DAY  # An older one says little of the vault as it is.


@dataclass(frozen=True)
class Status:
    next: str
    vault: str = ""
    notes: int = 0
    project: str = ""
    latest: str = ""
    waiting: list[str] = field(default_factory=list)
    sources: int = 0  # That wait to be taken in,
    days: int | None = None  # and how long that takes at the present schedule.


def status(*, installed: bool) -> Status:
    root = chosen_root(settings.load())
    if problem := presence.problem(root):
        return Status(problem)
    return run_operation(open_memory, lambda memory: _status(memory, installed))


@refreshed
def _status(memory: Memory, installed: bool) -> Status:
    vault = memory.vault
    notes = database.count_notes(memory.db)
    asked = questions.listing(memory, all_projects=memory.caller.is_person).questions
    dreams = [entry.path for entry, _ in queries.waiting_dreams(vault, memory.db)]
    trouble = [*vault.exclusions.news(), *notices.lines(vault)]
    ledger_problem = ledger.load().problem
    if ledger_problem:
        trouble.append(ledger_problem)
    sources = backlog.of(vault, 0)
    try:
        sources = backlog.of(vault, len(scanning.for_the_job(vault)))
    except SensesError as error:
        if not ledger_problem:
            trouble.append(str(error))
    backlog.leave_for_the_opening(memory)

    waiting = trouble + [tr("proposals in {path}", path=path) for path in dreams]
    if asked:
        waiting.append(tr("open questions: {count}", count=len(asked)))
    if sources.sources:
        waiting.append(sources.in_words())
    if linted := runs.lint_report(runs.since(vault, time.time() - _LINT_REPORT_SECONDS)):
        waiting.append(tr("`senses lint`, on {day}: {found}", day=local_day(linted.started), found=linted.in_words()))

    if not installed:
        step = tr("`senses install` connects Claude Code to this vault.")
    elif trouble:
        step = tr("`senses doctor` explains what went wrong.")
    elif dreams:
        step = tr("Tick the proposals that you want in Obsidian, then run `senses dream apply`.")
    elif asked:
        step = tr("Open Claude Code, which asks one question at the start; or see `senses question list`.")
    elif sources.sources > backlog.BATCH:
        step = tr("`senses job backlog --budget 5` takes the sources in now, for up to $5.")
    else:
        step = tr("Work in Claude Code. Start a prompt with `remember:` or `recall:` to reach the vault directly.")

    return Status(
        next=step,
        vault=places.shortened(vault.root),
        notes=notes,
        project=memory.project.id if memory.project else "",
        latest=_latest_change(memory),
        waiting=waiting,
        sources=sources.sources,
        days=sources.days,
    )


def _latest_change(memory: Memory) -> str:
    vault = memory.vault.whole() if memory.caller.is_person else memory.vault
    rows = note_paths.visible_rows(vault, history.all_rows(vault))
    row = next(gate.reached_changes(vault, memory.db, rows), None)
    if not row or not row.paths:
        return ""
    day = row.at[:DATE_LENGTH]
    return f"{row.op} {row.paths[0]} ({row.actor}, {day})"
