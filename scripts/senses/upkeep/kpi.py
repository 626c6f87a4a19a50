"""Measuring the weekly figures (KPIs) of the vault and its last seven days, and writing them into a review note."""

import datetime
import time
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from senses.errors import SensesError
from senses.index import queries
from senses.language import in_every_language, tr, translatable
from senses.notes import frontmatter, okf, routes, sections
from senses.notes.times import DAY, parse_time
from senses.ops import moving, questions, stamping
from senses.ops.draft import Draft
from senses.ops.memory import Memory, Written, refreshed, whole_vault
from senses.upkeep import lint, trends
from senses.vault import changelog, events, layout, note_paths, runs
from senses.vault.rule import rule_of

Event = dict[str, Any]

LOOKUP_EVENTS = ("miss", "lookup", "read", "write")  # The kinds that `failed_lookups` needs.
# A read this soon after a note was offered counts as following that, even under another conversation's id,
# because the MCP server may outlive the conversation whose id it was given.
_SOON_SECONDS = 600
_WEEK_SECONDS = 7 * DAY


@dataclass(frozen=True)
class Kpis:
    week: str
    figures: dict[str, float]
    history: list[trends.Week]  # The earlier weeks' notes, oldest first.


@refreshed
@whole_vault
def measure(memory: Memory) -> Kpis:
    """Today's figures. Writes nothing."""
    now = time.time()
    start = now - _WEEK_SECONDS
    figures = _health(memory, now) | _upkeep(memory, start) | _usage(events.since(memory.vault, start))
    year, number, _ = datetime.date.fromtimestamp(now).isocalendar()
    week = f"{year}-W{number:02}"
    earlier_weeks = [earlier for earlier in trends.weeks(memory) if earlier.name < week]
    return Kpis(week, figures, earlier_weeks)


@whole_vault
def write_review(memory: Memory) -> Written:
    """This week's note in reviews/. Writing it again updates its figures, and keeps what the person has added."""
    kpis = measure(memory)
    with memory.change("kpi") as draft:
        existing = {week.name: week.path for week in trends.weeks(memory)}
        path = existing.get(kpis.week) or _start_review(draft, kpis.week)
        history = [*kpis.history, trends.Week(kpis.week, path, kpis.figures)]
        text = _with_section(draft.text(path), translatable("Figures"), trends.table(history))
        text = _with_section(text, translatable("Trends"), trends.drawn(history))
        stamping.revise(memory, draft, path, text)
        stamping.set_keys(draft, path, kpis.figures)
        return stamping.written(draft, path)


def _start_review(draft: Draft, week: str) -> str:
    """Write an empty review note for the week, and return its path."""
    title = tr("KPIs {week}", week=week)
    path = f"reviews/{title}.md"
    if draft.exists(path):
        its_format = okf.text_of(stamping.meta_of(draft, path), trends.FORMAT_KEY)
        if its_format.isdecimal():
            raise SensesError(f"{path} is in a format that this senses cannot read. Upgrade senses, or remove it.")
    path = moving.vacant(draft, path)
    meta = {
        "type": trends.TYPE,
        "title": title,
        "description": tr("How the memory did in {week}.", week=week),
        trends.FORMAT_KEY: trends.FORMAT,
        "week": week,
    }
    draft.write(path, frontmatter.compose(meta, ""))
    return path


def _with_section(text: str, title: str, body: str) -> str:
    for section in sections.sections(text):
        if section.title in in_every_language(title):
            return sections.replace_section(text, section.title, body)
    return sections.append(text, f"## {tr(title)}\n\n{body}")


def _health(memory: Memory, now: float) -> dict[str, float]:
    notes = queries.knowledge(memory.vault, memory.db)
    # A source's links lead to the pages of its own site, before it is taken in and after.
    paths = {note.path for note in notes if not memory.vault.is_source(note.path)}
    findings = Counter(finding.code for finding in lint.lint(memory).findings if finding.path in paths)
    rules = [note.meta for note in notes if note.path in paths and _is_rule_in_force(note, now)]
    return {
        "notes": len(notes),
        "rules": len(rules),
        "rules_with_route": len([meta for meta in rules if routes.declared(meta)]),
        "rules_with_patterns": len([meta for meta in rules if rule_of("", meta)]),
        "lines": sum(note.lines for note in notes),
        "orphans": findings["orphan"],
        "broken_links": findings["broken-link"],
        "stale_notes": len([note for note in notes if "stale" in okf.labels(note.path, note.meta, now)]),
        "verified_notes": len([note for note in notes if _is_verified(memory, note)]),
    }


def _is_rule_in_force(note: queries.Entry, now: float) -> bool:
    return routes.is_rule(note.meta) and "deprecated" not in okf.labels(note.path, note.meta, now)


def _is_verified(memory: Memory, note: queries.Entry) -> bool:
    """The frontmatter rules out most notes. Only the rest are opened, to see whether the review fits the body."""
    if okf.trust(note.meta) == "unverified":
        return False
    try:
        body = frontmatter.parse(memory.view.text(note.path)).body
        return okf.trust(note.meta, body) != "unverified"
    except (SensesError, OSError):
        return False


def _upkeep(memory: Memory, start: float) -> dict[str, float]:
    vault = memory.vault
    recent = note_paths.visible_rows(vault, changelog.since(vault, start))
    changes = [row for row in recent if row.op != "kpi"]
    answered = 0
    for entry in queries.entries(vault, memory.db, folder="questions"):
        answered_at = parse_time(okf.text_of(entry.meta, "answered_at")) or 0
        if answered_at >= start:
            answered += 1
    return {
        "changes": len(changes),
        "questions_answered": answered,
        "questions_open": len(questions.listing(memory).questions),
        "job_cost_usd": round(sum(run.cost_usd for run in runs.since(vault, start)), 4),
    }


def _usage(happened: Sequence[Event]) -> dict[str, float]:
    kinds = defaultdict(list)
    recorded = {}  # By conversation: whether it wrote to the vault after it last changed files.
    for event in happened:
        kinds[event.get("kind")].append(event)
        if event.get("kind") in ("changed", "recorded"):
            recorded[event.get("session")] = event["kind"] == "recorded"
    reads = defaultdict(list)
    for event in kinds["read"]:
        reads[event.get("path")].append(event)
    pointers_shown = 0
    pointers_opened = 0
    by_cue = dict.fromkeys(trends.CUES, 0)
    for pointer in kinds["pointer"]:
        for path in pointer.get("paths", ()):
            pointers_shown += 1
            cue = pointer.get("cue", "prompt")
            by_cue[cue] = by_cue.get(cue, 0) + 1
            if any(_follows(read, pointer) for read in reads[path]):
                pointers_opened += 1
    return {
        "work_done": len(recorded),
        "work_recorded": list(recorded.values()).count(True),
        "pointers_shown": pointers_shown,
        "pointers_opened": pointers_opened,
        **{f"pointers_at_{cue}": count for cue, count in by_cue.items()},
        **_holds(happened),
        "lookups_failed": len(failed_lookups(happened)),
        "context_chars": sum(event.get("chars", 0) for event in kinds["context"]),
    }


def _holds(happened: Sequence[Event]) -> dict[str, float]:
    """A rule counts once for each file of a conversation, and once for all its shell lines.

    A hold changed the work unless it was passed, or the rule was later found broken by other means.
    """
    outcomes: dict[tuple[Any, Any, Any], str] = {}
    for event in happened:
        hold = (event.get("session"), event.get("path"), event.get("file"))
        if event.get("kind") == "hold":
            outcomes.setdefault(hold, "changed")
        elif event.get("kind") == "pass":
            outcomes[hold] = "passed"
        elif event.get("cue") == "change":
            for each, outcome in outcomes.items():
                if outcome == "changed" and each[0] == event.get("session") and each[1] in event.get("paths", ()):
                    outcomes[each] = "broken"
    counts = Counter(outcomes.values())
    return {"holds": len(outcomes), "holds_changed_work": counts["changed"], "holds_passed": counts["passed"]}


def failed_lookups(happened: Sequence[Event]) -> list[Event]:
    """The lookups that found nothing or only weak hits, or of whose hits none was opened.

    Each event has its `query` and `project`.
    """
    uses = _reads_and_writes(happened)
    found = []
    for event in happened:
        kind = event.get("kind")
        if kind == "miss" or (kind == "lookup" and not _was_opened(event, uses)):
            found.append(event)
    return found


def _follows(read: Event, offer: Event) -> bool:
    """Whether a note was read after a hook or a search offered it: soon, or in the same conversation."""
    delay = read["at"] - offer["at"]
    is_same_conversation = bool(read.get("session")) and read["session"] == offer.get("session")
    return bool(delay >= 0 and (delay < _SOON_SECONDS or is_same_conversation))


def _was_opened(lookup: Event, uses: dict[str, list[Event]]) -> bool:
    return any(_follows(use, lookup) for path in lookup.get("paths", ()) for use in uses.get(path, ()))


def _reads_and_writes(happened: Sequence[Event]) -> dict[str, list[Event]]:
    """By path, the reads and the writes. Whoever adds to a hit has found what they looked for."""
    uses = defaultdict(list)
    for event in happened:
        if event.get("kind") == "read":
            paths = [event.get("path", "")]
        elif event.get("kind") == "write" and not event.get("run"):
            paths = event.get("paths", [])
        else:
            continue
        for path in paths:
            uses[events.OUTSIDE if layout.is_external(path) else path].append(event)
    return uses
