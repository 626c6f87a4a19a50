"""Changes in words, one line each, for log.md and Home."""

import os
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from senses.index import gate, queries
from senses.language import retold, tr, translatable
from senses.notes.inline import escape
from senses.notes.links import markdown_link
from senses.notes.text import one_line
from senses.notes.times import DATE_LENGTH
from senses.ops.memory import Memory
from senses.vault import changelog, layout, note_paths
from senses.vault.changelog import Row

_PAGE = "log.md"  # Links are written for a page at the vault's root.
_MOST_NAMED = 5
_LONGEST_GIST = 200
# An operation that is in neither table is shown under its own name. These are about one note, and may touch others.
_VERBS_FOR_ONE = {
    "create": translatable("Added"),
    "record": translatable("Recorded"),
    "append": translatable("Added to"),
    "edit": translatable("Rewrote"),
    "set": translatable("Changed the properties of"),
    "move": translatable("Moved"),
    "rename": translatable("Renamed"),
    "archive": translatable("Archived"),
    "restore": translatable("Restored"),
    "split": translatable("Split off"),
    "merge": translatable("Merged"),
    "supersede": translatable("Replaced"),
    "confirm": translatable("Checked"),
    "verify": translatable("Reviewed"),
    "question": translatable("Asked"),
    "answer": translatable("Answered"),
    "dismiss": translatable("Dismissed"),
}
_VERBS_FOR_SEVERAL = {
    "link": translatable("Linked"),
    "unlink": translatable("Unlinked"),
    "lint": translatable("Mended"),
    "fold": translatable("Dealt with a sync conflict:"),
    "undo": translatable("Undid a change to"),
    "import": translatable("Imported"),
    "ingested": translatable("Updated the citations of"),
    "map": translatable("Mapped the code in"),
    "project-init": translatable("Started a project with"),
    "kpi": translatable("Saved the figures in"),
    "propose": translatable("Proposed changes in"),
    "dream": translatable("Applied a proposal to"),
    "decline": translatable("Declined a proposal in"),
    "refuse": translatable("Could not apply a proposal in"),
}
_WORD_BEFORE_SUCCESSOR = {"merge": translatable(" into {note}"), "supersede": translatable(" with {note}")}


class Line(NamedTuple):
    row: Row
    day: str
    what: str  # Markdown.
    who: str
    notes: tuple[str, ...]  # Those that it was about, where they are now.

    def with_id(self) -> str:
        return f"{self.what} · {self.who}, `{self.row.id}`"


def newest_first(memory: Memory) -> Iterator[Row]:
    """The changes that a page may tell of. Whether one to a shared bundle may be shown differs by device."""
    vault = memory.vault
    rows = gate.reached_changes(vault, memory.db, note_paths.visible_rows(vault, changelog.newest_first(vault)))
    return (row for row in rows if not any(map(layout.is_external, row.paths)))


def lines(memory: Memory, rows: Iterable[Row], *, each_gist_once: bool = True) -> Iterator[Line]:
    """A line for each row. The rows come newest first, so an old one can link to where its note has moved since."""
    describer = _Describer(memory)
    for row in rows:
        notes = tuple(map(describer.current_path, _subjects(row)))
        yield Line(row, row.at[:DATE_LENGTH], describer.what(row, notes), escape(name_of(row.actor)), notes)
        if not each_gist_once:
            describer.described.clear()
        describer.follow_moves(row)


def gist_of(entry: queries.Entry) -> str:
    """What a page says of a note besides its title.

    The description goes before `entry.gist`, which depends on what this device has seen: two devices that wrote
    different pages would never finish syncing.
    """
    gist = entry.description or entry.gist
    return "" if gist == entry.title else gist


def name_of(actor: str) -> str:
    """`human:mika` is mika, and `claude-code/2.1` is Claude."""
    if actor.startswith("claude-code/"):
        return "Claude"
    return actor.partition("/")[0].rpartition(":")[2] or actor


class _Describer:
    def __init__(self, memory: Memory) -> None:
        self.vault, self.db = memory.vault, memory.db
        self.moved_to: dict[str, str] = {}
        self.described: set[str] = set()  # What a note says is told once, at its latest change.

    def follow_moves(self, row: Row) -> None:
        self.moved_to |= {old: self.current_path(new) for new, old in row.moved.items()}

    def current_path(self, path: str) -> str:
        return self.moved_to.get(path, path)

    def what(self, row: Row, subjects: Sequence[str]) -> str:
        known = _VERBS_FOR_ONE.get(row.op) or _VERBS_FOR_SEVERAL.get(row.op)
        verb = tr(known) if known else escape(row.op)
        named = [self.mention(path) for path in subjects[:_MOST_NAMED]]
        if len(subjects) > len(named):
            named.append(tr("and {count} more", count=f"{len(subjects) - len(named):,}"))
        words = f"**{verb}** {', '.join(named)}"
        if len(subjects) == 1:
            words += self.outcome(row, subjects[0])
            words += self.gist(subjects[0])
        return words + tr(" (why: {reason})", reason=escape(retold(row.reason))) if row.reason else words

    def mention(self, path: str) -> str:
        """A link to the note, or its bare name if it is gone."""
        name = os.path.basename(path).removesuffix(".md")
        if not os.path.exists(self.vault.file(path)):
            return escape(name)
        entry = queries.entry(self.vault, self.db, path)
        return markdown_link(_PAGE, path, entry.title if entry else name)

    def outcome(self, row: Row, path: str) -> str:
        """Where a note came from, or what took its place."""
        if row.op in ("move", "rename") and row.moved:
            return tr(" from {path}", path=escape(next(iter(row.moved.values()))))
        entry = queries.entry(self.vault, self.db, path) if row.op in _WORD_BEFORE_SUCCESSOR else None
        successor = queries.successor(self.db, entry) if entry else None
        if successor and not layout.is_external(successor) and gate.shows(self.vault, self.db, successor):
            self.described.add(path)  # What it said no longer holds.
            return tr(_WORD_BEFORE_SUCCESSOR[row.op], note=self.mention(successor))
        return ""

    def gist(self, path: str) -> str:
        if path in self.described:
            return ""
        self.described.add(path)
        entry = queries.entry(self.vault, self.db, path)
        if not entry or not gist_of(entry):
            return ""
        return f": {escape(one_line(gist_of(entry), _LONGEST_GIST))}"


def _subjects(row: Row) -> list[str]:
    """The notes that a change was about, as against those whose links it repaired."""
    if row.op in _VERBS_FOR_ONE:
        return list(row.moved or row.paths)[:1]
    return row.paths
