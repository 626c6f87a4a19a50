"""Spending the opening's room in tiers: full lines for the first notes, bare titles for many more. Pure."""

from collections.abc import Sequence
from typing import NamedTuple

from senses.hooks.wording import note_line, size
from senses.notes import okf
from senses.notes.names import fold
from senses.notes.text import one_line
from senses.recall.opening import ORDINARY, WITHOUT_ROUTE, Listed

TITLE_SEPARATOR = "; "

# Titles are given room for so many notes before any ordinary note gets a full line.
_NOTES_TO_NAME = 100
# Rules without a route and important notes get this share of the room for full lines, even at the cost of titles.
_SHARE_FOR_LINES = 0.3
# So do the leading pages of an adopted wiki, or this larger one where no project needs the room.
_SHARE_FOR_A_WIKI = 0.6
_DESCRIPTION_CHARS = 160
_REWORDED_CHARS = 400
_READ_IF_CHARS = 120
_TITLE_CHARS = 70


class Layout(NamedTuple):
    lines: dict[str, str]  # By the note's path.
    titles: dict[str, str]


def lay_out(notes: Sequence[Listed], labels: dict[str, list[str]], room: int) -> Layout:
    """Only a note that has `labels`, even empty ones, can get a full line."""
    labelled = [each for each in notes if each.note.path in labels]
    if len(labelled) == len(notes):
        detailed = {each.note.path: _detailed_line(each, labels) for each in notes}
        if sum(size(line) + 1 for line in detailed.values()) <= room:
            return Layout(detailed, {})

    # The index has masked them already.
    titles = {each.note.path: one_line(each.note.title, _TITLE_CHARS) for each in notes}
    costs = {path: size(title) + len(TITLE_SEPARATOR) for path, title in titles.items()}
    lines = _full_lines(notes, labelled, labels, costs, room)
    room -= sum(size(line) + 1 for line in lines.values())
    named = {}
    for path, title in titles.items():
        if path not in lines:
            room -= costs[path]
            if room < 0:
                break
            named[path] = title
    return Layout(lines, named)


def _full_lines(
    notes: Sequence[Listed], labelled: list[Listed], labels: dict[str, list[str]], costs: dict[str, int], room: int
) -> dict[str, str]:
    """A note's line costs what it adds to its title. None but a pinned one may cost a rule its title."""
    spare = room - sum(costs[each.note.path] for each in notes[:_NOTES_TO_NAME])
    beside_rules = room - sum(costs[each.note.path] for each in notes if each.tier == WITHOUT_ROUTE)
    spare = min(spare, beside_rules)
    share = int(_SHARE_FOR_LINES * room)
    wiki_share = share if any(each.is_ours for each in notes) else int(_SHARE_FOR_A_WIKI * room)
    lines: dict[str, str] = {}
    spent = 0
    for each in sorted(labelled, key=lambda each: not _is_pinned(each)):
        if _is_pinned(each):
            allowance = max(spare, share)
        elif each.tier != ORDINARY:
            allowance = max(spare, min(share, beside_rules))
        elif each.leads_folder:
            allowance = max(spare, min(wiki_share, beside_rules))
        else:
            allowance = spare
        line = _line(each, labels)
        cost = size(line) + 1 - costs[each.note.path]
        if spent + cost <= allowance and sum(map(size, lines.values())) + len(lines) + size(line) < room:
            lines[each.note.path] = line
            spent += cost
    return lines


def _is_pinned(listed: Listed) -> bool:
    return okf.flag_of(listed.note.meta, "pinned")


def _line(listed: Listed, labels: dict[str, list[str]]) -> str:
    note = listed.note
    title = "" if fold(note.title) in fold(note.path) else note.title
    is_reworded = note.description and note.gist != note.description  # Then it has the body's sentence as well.
    limit = _REWORDED_CHARS if is_reworded else _DESCRIPTION_CHARS
    return note_line(note.path, labels[note.path], note.gist or title, limit)


def _detailed_line(listed: Listed, labels: dict[str, list[str]]) -> str:
    read_if = "; ".join(okf.list_of(listed.note.meta, "read_if"))
    line = _line(listed, labels)
    return f"{line} (read if: {one_line(read_if, _READ_IF_CHARS)})" if read_if else line
