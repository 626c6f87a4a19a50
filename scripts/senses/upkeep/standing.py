"""Two lists for Home: the rules in force, and the notes that may be outdated."""

from collections.abc import Iterator
from urllib.parse import unquote

from senses.index import queries
from senses.index.queries import Entry
from senses.index.scope import Scope
from senses.notes import okf, routes
from senses.notes.inline import escape
from senses.notes.links import markdown_link
from senses.notes.phrases import listed
from senses.notes.text import one_line
from senses.ops.memory import Memory
from senses.upkeep.change_lines import gist_of
from senses.vault import citations, layout

_PAGE = "Home.md"
_RULE_TYPES = ("constraint", "preference")  # Decisions are many, and have a table of their own.
_LONGEST_RULE = 200
_LONGEST_ROUTE = 60
_MOST_ROUTES = 3


def rules(memory: Memory) -> list[str]:
    """The pinned and important ones first, since Home may not have room for all."""
    entries = list(queries.select(memory.vault, memory.db, _current(memory).of_types(_RULE_TYPES)))
    entries.sort(key=_rule_order)
    return [_rule_line(entry) for entry in entries]


def _rule_order(entry: Entry) -> tuple[bool, float, str, str]:
    return not okf.flag_of(entry.meta, "pinned"), -okf.importance_of(entry.meta), entry.project, entry.path


def _rule_line(entry: Entry) -> str:
    parts = [markdown_link(_PAGE, entry.path, entry.title)]
    if gist := gist_of(entry):
        parts = [f"{parts[0]}:", escape(one_line(gist, _LONGEST_RULE))]
    if entry.project:
        parts.insert(0, f"**{escape(entry.project.rpartition('/')[2])}:**")
    cues = [one_line(cue, _LONGEST_ROUTE) for cue in (*routes.covers(entry.meta), *routes.commands(entry.meta))]
    if cues:
        parts.append(f"*Comes up at* {escape(listed(cues, _MOST_ROUTES))}")
    return " ".join(parts)


def outdated(memory: Memory, latest_change: float) -> list[str]:
    """The notes that the vault itself casts doubt on. Its latest change stands in for the clock.

    Code and outside sources differ from one device to the next, so those are left to lint.
    """
    vault, db = memory.vault, memory.db
    doubts: dict[str, str] = {}
    for entry in queries.select(vault, db, _current(memory).mentioning_key("stale_after")):
        if "stale" in okf.labels(entry.path, entry.meta, latest_change):
            day = okf.text_of(entry.meta, "stale_after")[: len("YYYY-MM-DD")]
            doubts[entry.path] = (
                f"{markdown_link(_PAGE, entry.path, entry.title)} was due for a check on {escape(day)}."
            )
    for entry in queries.select(vault, db, _current(memory).mentioning_key("version")):
        if doubt := next(_doubts_about_sources(memory, entry), None):
            doubts[entry.path] = f"{markdown_link(_PAGE, entry.path, entry.title)} rests on {doubt}."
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
            yield f"{markdown_link(_PAGE, path, source.title)}, which has changed"
        elif not source and vault.is_source(path) and citations.is_gone(vault, path):
            yield f"{escape(path)}, which is gone"


def _current(memory: Memory) -> Scope:
    return Scope().current().in_vault().without_those_aside(memory.vault).without_sources(memory.vault)
