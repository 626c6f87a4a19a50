"""Rendering Home.md: what needs the person's attention, what changed, what holds, and how it is going.

It is rewritten after every change, so it opens no note and never looks at the clock.
"""

import os
from collections.abc import Iterable, Iterator
from itertools import groupby, islice
from urllib.parse import unquote

from senses.errors import SensesError
from senses.index import gate, queries
from senses.index.queries import Entry
from senses.index.scope import Scope
from senses.notes import okf, routes
from senses.notes.inline import escape
from senses.notes.links import markdown_link
from senses.notes.question_note import is_open
from senses.notes.text import counted, listed, one_line
from senses.notes.times import DAY, parse_time, timestamp
from senses.ops.memory import Memory
from senses.recall import opening
from senses.sources import backlog
from senses.upkeep import change_lines, trends, typed
from senses.vault import changelog, citations, layout, runs

PATH = "Home.md"
_MOST_OF_A_KIND = 5
_RECENT_CHANGES = 8
_MOST_RULES = 20
_MOST_OUTDATED = 10
_STEP_CHARS = 200
_RUNS_LOOKED_BACK = 100 * DAY
_DAY_LENGTH = len("YYYY-MM-DD")
_MONTH_LENGTH = len("YYYY-MM")
_RULE_TYPES = ("constraint", "preference")  # Decisions are many, and have a table of their own.
_LONGEST_RULE = 200
_LONGEST_ROUTE = 60
_MOST_ROUTES = 3


def render(memory: Memory) -> str:
    vault = memory.vault
    every = change_lines.newest_first(memory)
    rows = list(islice((row for row in every if row.op != "kpi"), _RECENT_CHANGES))
    latest = parse_time(rows[0].at) if rows else None
    ran = runs.since(vault, (latest or 0) - _RUNS_LOOKED_BACK)
    needs = [*_failed_jobs(memory, ran), *_conflicts(memory), *_dreams(memory), *_questions(memory)]
    needs += [*_backlog(memory), *_lint_report(ran), *_typed(memory)]
    rules = _first_few(_rules(memory), "rules, which `senses catalog` lists.", _MOST_RULES)
    outdated = _first_few(_outdated(memory, latest or 0), "notes.", _MOST_OUTDATED)
    return _template().format(
        marker=layout.MARKER,
        needs=_bullets(needs) or "Nothing.",
        steps=_bullets(_steps(memory)) or "None.",
        changes=_changes(memory, rows)
        or "Nothing yet. In Claude Code, start a prompt with `remember:` to keep something.",
        rules=_bullets(rules) or "None yet. Tell Claude what must always or never happen, and it keeps a rule.",
        outdated=_bullets(outdated) or "Nothing that the vault can tell.",
        figures=_figures(memory),
        jobs=_cost(ran),
    )


def _template() -> str:
    with open(os.path.join(os.path.dirname(__file__), "home.md"), encoding="utf-8") as file:
        return file.read()


def _bullets(lines: Iterable[str]) -> str:
    return "\n".join(f"- {line}" for line in lines)


def _link(path: str, label: str = "") -> str:
    return markdown_link(PATH, path, label or path)


def _first_few(lines: list[str], more: str, most: int = _MOST_OF_A_KIND) -> list[str]:
    left_out = len(lines) - most
    if left_out <= 0:
        return lines
    return [*lines[:most], f"… and {left_out} more {more}"]


def _changes(memory: Memory, rows: list[changelog.Row]) -> str:
    days = []
    for day, lines in groupby(change_lines.lines(memory, rows), key=lambda line: line.day):
        days.append(f"**{day}**\n\n" + _bullets(f"{line.what} · {line.who}" for line in lines))
    return "\n\n".join(days)


def _failed_jobs(memory: Memory, ran: list[runs.Run]) -> Iterator[str]:
    """A cause may name any project's files, so only the page of the whole vault gives it."""
    latest_runs = {run.job: run for run in ran}
    for job, run in sorted(latest_runs.items()):
        if run.outcome in (runs.FAILED, runs.SKIPPED):
            day = timestamp(run.started)[:_DAY_LENGTH]
            cause = escape(one_line(run.message).replace("`", '"')) if memory.vault.reach is None else ""
            yield f"**Job {run.outcome}:** {escape(job)}, on {day}. {cause}".rstrip()


def _backlog(memory: Memory) -> Iterator[str]:
    """The vault's own sources only: the ledger differs from one device to the next."""
    try:
        waiting = backlog.of(memory.vault, backlog.in_vault(memory))
    except SensesError:
        yield "**Waiting:** the sources cannot be counted. `senses scan` says why."
        return
    if waiting.sources:
        yield f"**Waiting:** {waiting.in_words()}. `senses job backlog --budget USD` does it now."


def _typed(memory: Memory) -> Iterator[str]:
    for page in (PATH, "index.md", "log.md"):
        if entry := queries.entry(memory.vault, memory.db, typed.note_for(page)):
            yield f"**Kept:** what you typed in {page} is in {_link(entry.path, entry.title)}."


def _lint_report(ran: list[runs.Run]) -> Iterator[str]:
    if run := runs.lint_report(ran):
        day = timestamp(run.started)[:_DAY_LENGTH]
        yield f"**Lint,** on {day}: {escape(one_line(run.message))} `senses lint` lists them."


def _conflicts(memory: Memory) -> list[str]:
    vault, db = memory.vault, memory.db
    # The index still has the copies of generated files that were removed just now.
    lines = [
        f"**Sync conflict:** {_link(path)}. Take what it adds into the note, then delete it."
        for path in queries.conflict_copies(vault, db)
        if not layout.is_external(path) and gate.shows(vault, db, path)
    ]
    in_vault = Scope().in_vault()
    for entry in queries.select(vault, db, in_vault.with_merge_markers()):
        lines.append(f"**Sync conflict:** {_link(entry.path, entry.title)} has a merge's markers in it.")
    for entry in queries.contested(vault, db):
        if not layout.is_external(entry.path):
            lines.append(f"**Settle:** {_link(entry.path, entry.title)} holds claims that contradict each other.")
    return _first_few(lines, "conflicts.")


def _dreams(memory: Memory) -> Iterator[str]:
    for entry, count in queries.waiting_dreams(memory.vault, memory.db):
        proposals = counted(count, "proposal")
        yield f"**Tick:** {proposals} in {_link(entry.path, entry.title)}, then run `/memory dream-apply`."


def _questions(memory: Memory) -> list[str]:
    entries = queries.entries(memory.vault, memory.db, folder="questions")
    asked = [entry for entry in entries if is_open(entry.meta)]
    # Ties go by path, because the times of files differ from one device to the next.
    asked.sort(key=lambda entry: (-okf.importance_of(entry.meta), entry.path))
    lines = [f"**Answer:** {_link(entry.path, entry.title)}" for entry in asked]
    return _first_few(lines, "questions, listed below.")


def _steps(memory: Memory) -> list[str]:
    lines = []
    for record in opening.all_open_steps(memory.vault, memory.db):
        place = [record.project.rpartition("/")[2], okf.text_of(record.meta, "branch")]
        where = ", ".join(filter(None, place))
        step = escape(one_line(okf.next_step(record.meta), _STEP_CHARS))
        source = _link(record.path, record.title)
        lines.append(f"**{escape(where)}:** {step} ({source})" if where else f"{step} ({source})")
    return lines


def _figures(memory: Memory) -> str:
    weeks = trends.weeks(memory)
    if not weeks:
        return "Figures and charts come with the first weekly review. `senses kpi --save` writes one now."
    review = _link(weeks[-1].path, "the latest weekly review")
    return f"From {review}.\n\n{trends.table(weeks)}\n\n{trends.drawn(weeks)}"


def _cost(ran: list[runs.Run]) -> str:
    if not ran:
        return "No job has run lately. `senses cron install` lets the vault look after itself."
    month = timestamp(ran[-1].started)[:_MONTH_LENGTH]
    costs = [run.cost_usd for run in ran if timestamp(run.started).startswith(month)]
    return f"Jobs have cost \\${sum(costs):,.2f} in {month}."


def _rules(memory: Memory) -> list[str]:
    """The pinned and important ones first, since Home may not have room for all."""
    entries = list(queries.select(memory.vault, memory.db, _current(memory).of_types(_RULE_TYPES)))
    entries.sort(key=_rule_order)
    return [_rule_line(entry) for entry in entries]


def _rule_order(entry: Entry) -> tuple[bool, float, str, str]:
    return not okf.flag_of(entry.meta, "pinned"), -okf.importance_of(entry.meta), entry.project, entry.path


def _rule_line(entry: Entry) -> str:
    parts = [_link(entry.path, entry.title)]
    if gist := change_lines.gist_of(entry):
        parts = [f"{parts[0]}:", escape(one_line(gist, _LONGEST_RULE))]
    if entry.project:
        parts.insert(0, f"**{escape(entry.project.rpartition('/')[2])}:**")
    cues = [one_line(cue, _LONGEST_ROUTE) for cue in (*routes.covers(entry.meta), *routes.commands(entry.meta))]
    if cues:
        parts.append(f"*Comes up at* {escape(listed(cues, _MOST_ROUTES))}")
    return " ".join(parts)


def _outdated(memory: Memory, latest_change: float) -> list[str]:
    """The notes that the vault itself casts doubt on. Its latest change stands in for the clock.

    Code and outside sources differ from one device to the next, so those are left to lint.
    """
    vault, db = memory.vault, memory.db
    doubts: dict[str, str] = {}
    for entry in queries.select(vault, db, _current(memory).mentioning_key("stale_after")):
        if "stale" in okf.labels(entry.path, entry.meta, latest_change):
            day = okf.text_of(entry.meta, "stale_after")[:_DAY_LENGTH]
            doubts[entry.path] = f"{_link(entry.path, entry.title)} was due for a check on {escape(day)}."
    for entry in queries.select(vault, db, _current(memory).mentioning_key("version")):
        if doubt := next(_doubts_about_sources(memory, entry), None):
            doubts[entry.path] = f"{_link(entry.path, entry.title)} rests on {doubt}."
    return [doubts[path] for path in sorted(doubts)]


def _doubts_about_sources(memory: Memory, note: Entry) -> Iterator[str]:
    """This runs after every change, so it takes versions from the index, and opens no source."""
    vault = memory.vault
    for citation in citations.entries(note.meta):
        resource, cited_version = okf.text_of(citation, "resource"), okf.text_of(citation, "version")
        path = unquote(resource.removeprefix("/"))
        is_in_vault = resource.startswith("/") and not layout.is_external(path) and "\0" not in path
        if not cited_version or not is_in_vault or vault.is_hidden(path):
            continue
        source = queries.entry(vault, memory.db, path)
        if source and source.version not in ("", cited_version):
            yield f"{_link(path, source.title)}, which has changed"
        elif not source and vault.is_source(path) and citations.is_gone(vault, path):
            yield f"{escape(path)}, which is gone"


def _current(memory: Memory) -> Scope:
    return Scope().current().in_vault().without_those_aside(memory.vault).without_sources(memory.vault)
