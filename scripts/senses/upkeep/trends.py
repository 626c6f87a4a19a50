"""The weekly figures: how the notes in reviews/ keep them, and how they are shown.

The charts are Mermaid's, which Obsidian draws without a plugin.
"""

import json
import math
import re
from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple

from senses.index import queries
from senses.language import tr, translatable
from senses.notes import okf
from senses.notes.inline import escape
from senses.ops.memory import Memory, whole_vault

FORMAT = 1
FORMAT_KEY = "kpi_format"
TYPE = "kpi"
_CHARTED_WEEKS = 26
_NO_TREND = translatable("Trends appear once there are two weeks to compare.")
_WEEK_NAME = r"\d{4}-W\d\d"  # An ISO week, such as 2026-W09.
_FIGURE_LIMIT = 1e15  # A figure this large is ignored, like a negative one.

Figures = Mapping[str, float]


class Week(NamedTuple):
    name: str  # As 2026-W09.
    path: str
    figures: Figures


class Measure(NamedTuple):
    label: str
    key: str
    out_of: str = ""  # The key of the whole, if this is a share.
    pattern: str = "{count}"
    decimals: int = 0

    def value(self, figures: Figures) -> float | None:
        """The figure, as a percentage if it is a share. None if it is unknown, or a share of nothing."""
        if self.key not in figures:
            return None
        if not self.out_of:
            return figures[self.key]
        whole = figures.get(self.out_of)
        if not whole:
            return None
        return 100 * figures[self.key] / whole

    def shown(self, figures: Figures) -> str:
        value = self.value(figures)
        if value is None:
            return "-"
        if self.out_of:
            return tr(
                "{share}% ({part} of {whole})",
                share=f"{value:.0f}",
                part=f"{figures[self.key]:,.0f}",
                whole=f"{figures[self.out_of]:,.0f}",
            )
        return tr(self.pattern, count=f"{value:,.{self.decimals}f}")


# What brought a pointer, as the hooks log it, and the label of its figure.
CUES = {
    "prompt": translatable("Pointers at a prompt"),
    "task": translatable("Pointers at a task"),
    "plan": translatable("Pointers at a plan"),
    "file": translatable("Pointers at a file"),
    "command": translatable("Pointers at a command"),
    "error": translatable("Pointers at an error"),
    "edit": translatable("Pointers at an edit"),
    "change": translatable("Pointers at a change"),
}
MEASURES = {
    measure.key: measure
    for measure in (
        Measure(translatable("Notes"), "notes"),
        Measure(translatable("Lines"), "lines"),
        Measure(translatable("Changes"), "changes"),
        Measure(translatable("Orphans"), "orphans"),
        Measure(translatable("Broken links"), "broken_links"),
        Measure(translatable("Stale notes"), "stale_notes", out_of="notes"),
        Measure(translatable("Verified notes"), "verified_notes", out_of="notes"),
        Measure(translatable("Rules with a route"), "rules_with_route", out_of="rules"),
        Measure(translatable("Rules with patterns"), "rules_with_patterns", out_of="rules"),
        Measure(translatable("Work recorded"), "work_recorded", out_of="work_done"),
        Measure(translatable("Pointers opened"), "pointers_opened", out_of="pointers_shown"),
        *(Measure(words, f"pointers_at_{cue}") for cue, words in CUES.items()),
        Measure(translatable("Holds heeded"), "holds_changed_work", out_of="holds"),
        Measure(translatable("Holds passed"), "holds_passed", out_of="holds"),
        Measure(translatable("Lookups that failed"), "lookups_failed"),
        Measure(translatable("Questions answered"), "questions_answered"),
        Measure(translatable("Questions open"), "questions_open"),
        Measure(translatable("Context injected"), "context_chars", pattern=translatable("{count} characters")),
        Measure(translatable("Job cost"), "job_cost_usd", pattern="${count}", decimals=2),
    )
}
# The measures that get a chart: its title, and the least height of its axis.
# Counts get at least ten, because below that Mermaid would mark fractions of a note.
_CHARTS = {
    "notes": (translatable("Notes"), 10),
    "orphans": (translatable("Orphans"), 10),
    "broken_links": (translatable("Broken links"), 10),
    "work_recorded": (translatable("Work recorded, per cent"), 100),
    "pointers_opened": (translatable("Pointers opened, per cent"), 100),
    "job_cost_usd": (translatable("Job cost, USD"), 1),
}

# The theme's own first colour is too pale to see. This one shows on both light and dark.
_LOOK = {"xyChart": {"width": 700, "height": 220, "titleFontSize": 16, "yAxis": {"labelFontSize": 11}}}
_COLOURS = {"xyChart": {"plotColorPalette": "#7c6fe0"}}


@whole_vault
def weeks(memory: Memory) -> list[Week]:
    """The weekly notes that this version can read, oldest first."""
    found = {}
    entries = queries.entries(memory.vault, memory.db, folder="reviews", type=TYPE)
    for entry in sorted(entries, key=lambda entry: entry.path):
        name = okf.text_of(entry.meta, "week").upper()
        if re.fullmatch(_WEEK_NAME, name) and okf.text_of(entry.meta, FORMAT_KEY) == str(FORMAT):
            found[name] = Week(name, entry.path, _figures(entry.meta))
    return sorted(found.values())


def _figures(meta: okf.Meta) -> Figures:
    """The figures in a review note's frontmatter. Any that is not a usable number is left out."""
    keys = set(MEASURES)
    keys.update(measure.out_of for measure in MEASURES.values() if measure.out_of)
    figures = {}
    for key in keys:
        try:
            value = float(okf.text_of(meta, key))
        except ValueError:
            continue
        if 0 <= value < _FIGURE_LIMIT:
            figures[key] = value
    return figures


def table(history: Sequence[Week]) -> str:
    """The last week beside the one before it."""
    shown = list(reversed(history[-2:]))
    header = ["", *(week.name for week in shown)]
    alignment = [":--"] + ["--:"] * len(shown)
    rows = [header, alignment]
    for measure in MEASURES.values():
        cells = [escape(measure.shown(week.figures)) for week in shown]
        rows.append([tr(measure.label), *cells])
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def drawn(history: Sequence[Week]) -> str:
    """A chart of each main measure that has something to show. One week is no trend, so it gets bars instead."""
    if len(history) == 1:
        return _first_week(history[0])
    blocks = []
    for key, (title, least_top) in _CHARTS.items():
        measure = MEASURES[key]
        values = {week.name: measure.value(week.figures) for week in history[-_CHARTED_WEEKS:]}
        known = {name: value for name, value in values.items() if value is not None}
        if len(known) > 1 and any(known.values()):
            # Week numbers alone fit the axis, but repeat after a gap of a year.
            points = {name[-2:]: value for name, value in known.items()}
            if len(points) < len(known):
                points = known
            blocks.append(chart(tr("{title}, by week", title=tr(title)), points, least_top))
    return "\n\n".join(blocks) or tr(_NO_TREND)


def _first_week(week: Week) -> str:
    keys = ("notes", "verified_notes", "stale_notes", "orphans", "broken_links", "questions_open")
    counts = {tr(MEASURES[key].label): week.figures[key] for key in keys if week.figures.get(key)}
    if not counts:
        return tr(_NO_TREND)
    bars = chart(week.name, counts, least_top=10, kind="bar")
    return f"{bars}\n\n{tr(_NO_TREND)}"


def chart(title: str, points: Mapping[str, float], least_top: float, kind: Literal["line", "bar"] = "line") -> str:
    """A code block. The axis runs from zero to a round number above the values, and `least_top` at least.

    Leave zeros out of a bar chart: Mermaid starts its bars below the axis, so a zero would show as a short bar.
    """
    settings = json.dumps({**_LOOK, "themeVariables": _COLOURS})
    labels = ", ".join(map(_quoted, points))
    values = ", ".join(map(_number, points.values()))
    top = _round_up(max(least_top, *points.values()))
    lines = [
        "```mermaid",
        "%%{init: " + settings + "}%%",
        "xychart-beta",
        f"    title {_quoted(title)}",
        f"    x-axis [{labels}]",
        f"    y-axis 0 --> {_number(top)}",
        f"    {kind} [{values}]",
        "```",
    ]
    return "\n".join(lines)


def _round_up(value: float) -> float:
    power = 10.0 ** math.floor(math.log10(max(value, 1)))
    return next(step * power for step in (1, 1.5, 2, 4, 5, 8, 10) if step * power >= value)


def _number(value: float) -> str:
    return f"{value:.2f}".rstrip("0").rstrip(".")  # Mermaid reads no exponents.


def _quoted(text: str) -> str:
    """A label in quotes, with a space for each character that Mermaid might read as syntax."""
    return '"' + re.sub(r"[^\w ,.()/-]", " ", text) + '"'
