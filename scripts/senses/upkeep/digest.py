"""The digest that Home opens with: what is new this week, what changed, and what the jobs reported.

The week ends at the vault's latest change or report, since a generated page never looks at the clock.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from senses.language import tr
from senses.notes.inline import escape
from senses.notes.links import markdown_link
from senses.notes.text import one_line
from senses.notes.times import DATE_LENGTH, DAY, parse_time, timestamp
from senses.ops.memory import Memory
from senses.upkeep import change_lines
from senses.vault import layout, reports
from senses.vault.changelog import Row
from senses.vault.note_paths import NotePaths

_PAGE = "Home.md"
_MOST_REPORTS = 7
_LONGEST_SUMMARY = 300
_MAKING = ("create", "record")
_RETIRING = ("archive", "merge", "supersede")
# These leave what a note says as it was, so they would bury the change that a reader cares about.
_ROUTINE = ("confirm", "verify", "lint", "ingested", "link", "unlink")


class Digest(NamedTuple):
    first_day: str
    last_day: str
    new: list[str]  # Lines of Markdown, newest first.
    changed: list[str]
    reported: list[str]


def of(memory: Memory, rows: Sequence[Row]) -> Digest:
    """`rows` are the latest changes, newest first."""
    written = reports.names(memory.vault)
    days = [*(row.at[:DATE_LENGTH] for row in rows[:1]), *map(reports.day_of, written)]
    last_day = max(filter(parse_time, set(days)), default="")
    if not last_day:
        return Digest("", "", [], [], [])
    first_day = timestamp((parse_time(f"{last_day}T12:00:00Z") or 0) - 6 * DAY)[:DATE_LENGTH]
    new, changed = _notes(memory, [row for row in rows if row.at >= first_day])
    recent = [path for path in written if first_day <= reports.day_of(path) <= last_day]
    return Digest(first_day, last_day, new, changed, list(_reported(memory, recent)))


def _notes(memory: Memory, rows: Sequence[Row]) -> tuple[list[str], list[str]]:
    """A note is listed once: as new if it was made this week, and otherwise at its latest change."""
    new: dict[tuple[str, ...], str] = {}
    changed: dict[tuple[str, ...], str] = {}
    retired = set()
    for line in change_lines.lines(memory, rows, each_gist_once=False):
        if line.row.op in _ROUTINE or all(map(_is_no_news, line.notes)):
            continue
        if line.row.op in _RETIRING:
            retired.add(line.notes)
        if line.row.op in _MAKING and line.notes not in retired:
            new.setdefault(line.notes, f"{line.what} · {line.who}")
        else:
            changed.setdefault(line.notes, f"{line.what} · {line.who}")
    return list(new.values()), [line for notes, line in changed.items() if notes not in new]


def _is_no_news(path: str) -> bool:
    return layout.is_about_the_vault(path) or layout.is_housekeeping(path)


def _reported(memory: Memory, paths: Sequence[str]) -> Iterator[str]:
    vault = memory.vault
    places = NotePaths(vault)
    found = [report for path in paths if (report := reports.read(vault, path))]
    for report in sorted(found, key=lambda report: (report.at, report.path), reverse=True)[:_MOST_REPORTS]:
        title = tr("{job}, on {day}", job=report.job, day=reports.day_of(report.path))
        link = markdown_link(_PAGE, report.path, title)
        # Whether an outside file may be shown differs by device, and all devices must write the same page.
        if any(map(layout.is_external, report.seen)):
            yield link
        elif report.may_quote(places):
            yield f"{link}: {escape(one_line(report.text, _LONGEST_SUMMARY))}"
