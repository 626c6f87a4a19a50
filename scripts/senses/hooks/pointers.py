"""Pointers: the few lines that name notes to the model, each with the rule that it holds."""

import unicodedata
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from senses.hooks.call import Answer, Call
from senses.hooks.wording import as_context, clip, fitting, note_line, say, size
from senses.index.queries import Entry
from senses.notes.secrets import mask
from senses.notes.text import one_line
from senses.recall.cues import MAY_RELATE, MOST_NOTES, Match
from senses.vault import places

MOST_CHARS = 999
_HOLD_CHARS = 4000
_RULE_CHARS = 400
# With the client's own words before it, the user's line then fits a terminal of 100 columns.
_SHOWN_COLUMNS = 42


class Pointers(NamedTuple):
    text: str
    matches: list[Match]  # Those that the text names.

    @property
    def paths(self) -> list[str]:
        return [match.path for match in self.matches]


def compose(opening: str, notes: Sequence[tuple[Match, Entry]], labels: dict[str, list[str]]) -> Pointers:
    """As many of the notes as fit. The first always does, so that a long one cannot block those behind it."""
    text = opening
    named: list[Match] = []
    for match, note in notes[:MOST_NOTES]:
        doubt = [MAY_RELATE] if match.reason == MAY_RELATE else []
        longer = text + "\n" + note_line(note.path, [*doubt, *labels[note.path]], note.gist or note.title, _RULE_CHARS)
        if named and size(longer) > MOST_CHARS:
            break
        text = clip(longer, MOST_CHARS)
        named.append(match)
    return Pointers(as_context(text), named)


def compose_all(opening: str, notes: Sequence[tuple[Match, Entry]], labels: dict[str, list[str]]) -> Pointers:
    """For a hold, whose retry passes every rule. Those that do not fit even so are counted."""
    lines = [note_line(note.path, labels[note.path], note.gist or note.title, _RULE_CHARS) for _, note in notes]
    lines = fitting(lines, _HOLD_CHARS)
    said = Pointers(as_context("\n".join([opening, *lines])), [match for match, _ in notes[: len(lines)]])
    return with_more(said, len(notes) - len(lines))


def with_more(said: Pointers, count: int) -> Pointers:
    """With a line on the notes that are left for later steps."""
    return said._replace(text=f"{said.text}\n{say('recall', 'more', count=count)}") if count else said


def log(call: Call, matches: Iterable[Match]) -> None:
    """For the KPIs, which count pointers by cue."""
    by_cue: dict[str, list[str]] = {}
    for match in matches:
        by_cue.setdefault(match.cue, []).append(match.path)
    for cue, paths in by_cue.items():
        call.log("pointer", cue=cue, paths=paths)


def tell(call: Call, pointers: Pointers) -> Answer:
    """Give the model the lines, and the user one short line."""
    if not pointers.matches:
        return {}
    log(call, pointers.matches)
    return call.tell(pointers.text, user=say("recall", "for the user", paths=_in_brief(pointers.paths)))


def went_ahead(paths: list[str]) -> str:
    """The user's line on rules that were passed."""
    return as_context(say("recall", "went ahead", paths=_in_brief(paths)))


def _in_brief(paths: list[str]) -> str:
    """The first note, by its name alone if its path is long, and how many came with it."""
    others = f" (+{len(paths) - 1})" if len(paths) > 1 else ""
    room = _SHOWN_COLUMNS - len(others)
    shown = one_line(mask(places.shortened(paths[0])))
    if _columns(shown) > room:
        shown = shown.rpartition("/")[2].removesuffix(".md")
    while _columns(shown) > room:
        shown = one_line(shown, len(shown) - 1)
    return shown + others


def _columns(text: str) -> int:
    return sum(2 if unicodedata.east_asian_width(letter) in "WF" else 1 for letter in text)
