"""Rendering Home.md: the week, what needs the person's attention, what holds, and how it is going.

It is rewritten after every change, so it opens no note and never looks at the clock.
"""

from collections.abc import Iterable, Iterator
from itertools import islice
from urllib.parse import unquote

from senses.errors import SensesError
from senses.index import gate, queries
from senses.index.queries import Entry
from senses.index.scope import Scope
from senses.language import retold, tr, tr_count, translatable
from senses.notes import frontmatter, okf, routes
from senses.notes.inline import escape
from senses.notes.links import markdown_link
from senses.notes.question_note import is_open
from senses.notes.routes import STANDING_TYPES
from senses.notes.text import listed, one_line
from senses.notes.times import DATE_LENGTH, DAY, parse_time, timestamp
from senses.ops.memory import Memory
from senses.recall import opening
from senses.sources import backlog
from senses.upkeep import change_lines, digest, home_tables, trends, typed
from senses.vault import changelog, citations, layout, runs, unchecked

PATH = "Home.md"
_MOST_OF_A_KIND = 5
_RECENT_CHANGES = 200
_MOST_RULES = 20
_MOST_IN_THE_DIGEST = 10
_STEP_CHARS = 200
_RUNS_LOOKED_BACK = 100 * DAY
_MONTH_LENGTH = len("YYYY-MM")
_LONGEST_RULE = 200
_LONGEST_ROUTE = 60
_MOST_ROUTES = 3


def render(memory: Memory) -> str:
    """A section with nothing in it is left out."""
    every = change_lines.newest_first(memory)
    rows = list(islice((row for row in every if row.op != "kpi"), _RECENT_CHANGES))
    latest = (parse_time(rows[0].at) if rows else None) or 0
    ran = runs.since(memory.vault, latest - _RUNS_LOOKED_BACK)
    has_code = _has_any(memory, Scope().in_vault().of_projects(queries.project_keys(memory.db)))
    needs = [*_failed_jobs(memory, ran), *_conflicts(memory), *_dreams(memory), *_questions(memory)]
    needs += [*_backlog(memory), *_unreadable(memory), *_lint_report(ran), *_typed(memory)]
    steps = _bullets(_steps(memory))
    rules = _first_few(
        _rules(memory), translatable("… and {count} more rules, which `senses catalog` lists."), _MOST_RULES
    )
    sections = {
        tr("## This week"): _week(memory, rows, latest),
        tr("## Needs you"): _bullets(needs),
        tr("## Open steps"): steps and _paragraphs(steps, tr("To clear one, untick `next_open` in its record.")),
        tr("## Rules"): _bullets(rules),
        tr("## How it is going"): _paragraphs(_cost(ran), _figures(memory, has_code)),
        **{tr(heading): home_tables.block(heading) for heading in _tables(memory, latest, has_code)},
    }
    head = {"type": "dashboard", "description": tr(typed.HOME_DESCRIPTION)}
    filled = [_paragraphs(heading, text) for heading, text in sections.items() if text]
    return frontmatter.compose(head, _paragraphs(layout.MARKER, *filled) + "\n")


def _week(memory: Memory, rows: list[changelog.Row], latest: float) -> str:
    week = digest.of(memory, rows)
    doubts = [*_contested(memory), *_returned(memory), *_outdated(memory, latest)]
    parts = {
        tr("### New"): week.new[:_MOST_IN_THE_DIGEST],
        tr("### Changed"): week.changed[:_MOST_IN_THE_DIGEST],
        tr("### In doubt"): _first_few(doubts, translatable("… and {count} more notes."), _MOST_IN_THE_DIGEST),
        tr("### Reports"): week.reported,
    }
    filled = [_paragraphs(heading, _bullets(lines)) for heading, lines in parts.items() if lines]
    if not filled:
        return "" if rows else tr("Nothing yet. In Claude Code, start a prompt with `remember:` to keep something.")
    more = f"{_link('log.md', tr('More changes'))} · {_link('index.md', tr('All notes'))}"
    return _paragraphs(week.last_day and f"{week.first_day} – {week.last_day}", *filled, more)


def _tables(memory: Memory, latest: float, has_code: bool) -> Iterator[str]:
    """The headings of the live tables that have something to add to the page."""
    if _has_any(memory, _current(memory).of_types(["decision"])):
        yield home_tables.DECISIONS
    if len(_open_questions(memory)) > _MOST_OF_A_KIND:
        yield home_tables.QUESTIONS
    dated = queries.select(memory.vault, memory.db, _current(memory).mentioning_key("stale_after"))
    if any("stale" in okf.labels(entry.path, entry.meta, latest) for entry in dated):
        yield home_tables.STALE
    if has_code and _has_any(memory, _current(memory).mentioning_key("generated")):
        yield home_tables.WRITERS


def _has_any(memory: Memory, scope: Scope) -> bool:
    return bool(queries.first(memory.vault, memory.db, scope, "path", 1))


def _paragraphs(*texts: str) -> str:
    return "\n\n".join(filter(None, texts))


def _bullets(lines: Iterable[str]) -> str:
    return "\n".join(f"- {line}" for line in lines)


def _link(path: str, label: str = "") -> str:
    return markdown_link(PATH, path, label or path)


def _first_few(lines: list[str], more: str, most: int = _MOST_OF_A_KIND) -> list[str]:
    left_out = len(lines) - most
    if left_out <= 0:
        return lines
    return [*lines[:most], tr(more, count=left_out)]


def _failed_jobs(memory: Memory, ran: list[runs.Run]) -> Iterator[str]:
    """A cause may name any project's files, so only the page of the whole vault gives it."""
    latest_runs = {run.job: run for run in ran}
    for job, run in sorted(latest_runs.items()):
        if run.outcome in (runs.FAILED, runs.SKIPPED):
            day = timestamp(run.started)[:DATE_LENGTH]
            cause = escape(one_line(retold(run.message)).replace("`", '"')) if memory.vault.reach is None else ""
            if run.outcome == runs.FAILED:
                line = tr("**Job failed:** {job}, on {day}.{cause}", job=escape(job), day=day, cause=f" {cause}")
            else:
                line = tr("**Job skipped:** {job}, on {day}.{cause}", job=escape(job), day=day, cause=f" {cause}")
            yield line.rstrip()


def _backlog(memory: Memory) -> Iterator[str]:
    """The vault's own sources only: the ledger differs from one device to the next."""
    try:
        waiting = backlog.of(memory.vault, backlog.in_vault(memory))
    except SensesError:
        yield tr("**Waiting:** the sources cannot be counted. `senses scan` says why.")
        return
    if waiting.sources:
        yield tr("**Waiting:** {backlog}. `senses job backlog --budget USD` does it now.", backlog=waiting.in_words())


def _unreadable(memory: Memory) -> list[str]:
    try:
        problems = backlog.unreadable(memory)
    except SensesError:
        return []  # The line on the backlog says so.
    lines = [
        tr(
            "**Unreadable:** {source}: {cause}",
            source=_link(each.path),
            cause=escape(one_line(retold(each.message)).replace("`", '"')),
        )
        for each in problems
        if gate.reaches(memory.vault, memory.db, each.path)
    ]
    return _first_few(lines, translatable("… and {count} more sources."))


def _typed(memory: Memory) -> Iterator[str]:
    for page in (PATH, "index.md", "log.md"):
        for entry in filter(None, (queries.entry(memory.vault, memory.db, path) for path in typed.notes_for(page))):
            yield tr("**Kept:** what you typed in {page} is in {note}.", page=page, note=_link(entry.path, entry.title))


def _lint_report(ran: list[runs.Run]) -> Iterator[str]:
    if linted := runs.lint_report(ran):
        day = timestamp(linted.started)[:DATE_LENGTH]
        yield tr("**Lint,** on {day}: {found}. `senses lint` lists them.", day=day, found=linted.in_words())


def _conflicts(memory: Memory) -> list[str]:
    vault, db = memory.vault, memory.db
    # The index still has the copies of generated files that were removed just now.
    lines = [
        tr("**Sync conflict:** {copy}. Take what it adds into the note, then delete it.", copy=_link(path))
        for path in queries.conflict_copies(vault, db)
        if not layout.is_external(path) and gate.shows(vault, db, path)
    ]
    in_vault = Scope().in_vault()
    for entry in queries.select(vault, db, in_vault.with_merge_markers()):
        lines.append(tr("**Sync conflict:** {note} has a merge's markers in it.", note=_link(entry.path, entry.title)))
    return _first_few(lines, translatable("… and {count} more conflicts."))


def _contested(memory: Memory) -> Iterator[str]:
    for entry in queries.contested(memory.vault, memory.db):
        if not layout.is_external(entry.path):
            yield tr("**Settle:** {note} holds claims that contradict each other.", note=_link(entry.path, entry.title))


def _returned(memory: Memory) -> Iterator[str]:
    for path, version in unchecked.returned(memory.vault):
        entry = queries.entry(memory.vault, memory.db, path)
        if entry and entry.version == version:
            yield tr("{note} is at odds with its sources, and waits to be mended.", note=_link(path, entry.title))


def _dreams(memory: Memory) -> Iterator[str]:
    for entry, count in queries.waiting_dreams(memory.vault, memory.db):
        proposals = tr_count("{count} proposal", "{count} proposals", count)
        note = _link(entry.path, entry.title)
        yield tr("**Tick:** {proposals} in {note}, then run `/memory dream-apply`.", proposals=proposals, note=note)


def _open_questions(memory: Memory) -> list[Entry]:
    entries = queries.entries(memory.vault, memory.db, folder="questions")
    asked = [entry for entry in entries if is_open(entry.meta)]
    # Ties go by path, because the times of files differ from one device to the next.
    return sorted(asked, key=lambda entry: (-okf.importance_of(entry.meta), entry.path))


def _questions(memory: Memory) -> list[str]:
    lines = [tr("**Answer:** {note}", note=_link(entry.path, entry.title)) for entry in _open_questions(memory)]
    return _first_few(lines, translatable("… and {count} more questions, listed below."))


def _steps(memory: Memory) -> list[str]:
    lines = []
    for record in opening.all_open_steps(memory.vault, memory.db):
        place = [record.project.rpartition("/")[2], okf.text_of(record.meta, "branch")]
        where = ", ".join(filter(None, place))
        step = escape(one_line(okf.next_step(record.meta), _STEP_CHARS))
        source = _link(record.path, record.title)
        lines.append(f"**{escape(where)}:** {step} ({source})" if where else f"{step} ({source})")
    return lines


def _figures(memory: Memory, has_code: bool) -> str:
    """Most figures are about hooks at work on code. Where there is none, a link to them is enough."""
    weeks = trends.weeks(memory)
    if not weeks:
        return ""
    source = tr("Figures from {review}.", review=_link(weeks[-1].path, tr("the latest weekly review")))
    return _paragraphs(source, trends.table(weeks), trends.drawn(weeks)) if has_code else source


def _cost(ran: list[runs.Run]) -> str:
    if not ran:
        return tr("No job has run lately. `senses cron install` lets the vault look after itself.")
    month = timestamp(ran[-1].started)[:_MONTH_LENGTH]
    costs = [run.cost_usd for run in ran if timestamp(run.started).startswith(month)]
    return tr("Jobs have cost {cost} in {month}.", cost=f"\\${sum(costs):,.2f}", month=month)


def _rules(memory: Memory) -> list[str]:
    """The pinned and important ones first, since Home may not have room for all."""
    entries = list(queries.select(memory.vault, memory.db, _current(memory).of_types(STANDING_TYPES)))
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
    covers, patterns = routes.covers(entry.meta), (routes.when_added(entry.meta), routes.when_removed(entry.meta))
    sentences = {
        translatable("*Watches for adding* {routes}"): patterns[0],
        translatable("*Watches for removing* {routes}"): patterns[1],
        translatable("*in* {routes}"): covers if any(patterns) else [],
        translatable("*Comes up at* {routes}"): [*([] if any(patterns) else covers), *routes.commands(entry.meta)],
    }
    for sentence, items in sentences.items():
        if items:
            shown = listed([one_line(item, _LONGEST_ROUTE) for item in items], _MOST_ROUTES)
            parts.append(tr(sentence, routes=escape(shown)))
    return " ".join(parts)


def _outdated(memory: Memory, latest_change: float) -> list[str]:
    """The notes that the vault itself casts doubt on. Its latest change stands in for the clock.

    Code and outside sources differ from one device to the next, so those are left to lint.
    """
    vault, db = memory.vault, memory.db
    doubts: dict[str, str] = {}
    for entry in queries.select(vault, db, _current(memory).mentioning_key("stale_after")):
        if "stale" in okf.labels(entry.path, entry.meta, latest_change):
            day = okf.text_of(entry.meta, "stale_after")[:DATE_LENGTH]
            note = _link(entry.path, entry.title)
            doubts[entry.path] = tr("{note} was due for a check on {day}.", note=note, day=escape(day))
    for entry in queries.select(vault, db, _current(memory).mentioning_key("version")):
        if doubt := next(_doubts_about_sources(memory, entry), None):
            doubts[entry.path] = doubt
    return [doubts[path] for path in sorted(doubts)]


def _doubts_about_sources(memory: Memory, note: Entry) -> Iterator[str]:
    """This runs after every change, so it takes versions from the index, and opens no source."""
    vault = memory.vault
    link = _link(note.path, note.title)
    for citation in citations.entries(note.meta):
        resource, cited_version = okf.text_of(citation, "resource"), okf.text_of(citation, "version")
        path = unquote(resource.removeprefix("/"))
        is_in_vault = resource.startswith("/") and not layout.is_external(path) and "\0" not in path
        if not cited_version or not is_in_vault or vault.is_hidden(path):
            continue
        source = queries.entry(vault, memory.db, path)
        if source and source.version not in ("", cited_version):
            yield tr("{note} rests on {source}, which has changed.", note=link, source=_link(path, source.title))
        elif not source and vault.is_source(path) and citations.is_gone(vault, path):
            yield tr("{note} rests on {source}, which is gone.", note=link, source=escape(path))


def _current(memory: Memory) -> Scope:
    return Scope().current().in_vault().without_those_aside(memory.vault).without_sources(memory.vault)
