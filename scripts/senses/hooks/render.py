"""Turning a loaded briefing into text that keeps to its budget. Pure, but for reading the wording.

The catalog's room is spent in tiers: full lines for the first notes, and bare titles for many more.
"""

from collections.abc import Sequence
from typing import NamedTuple

from senses.hooks.briefing import Catalog, Instructions
from senses.hooks.call import Call
from senses.hooks.wording import clip, note_line, say, size
from senses.index.queries import Entry
from senses.notes import okf
from senses.notes.names import fold
from senses.notes.secrets import mask
from senses.notes.text import counted, one_line
from senses.recall.opening import ORDINARY, WITHOUT_ROUTE, Listed
from senses.vault import layout

# Past 10,000 the client gives the model only a preview.
MAX_CHARS = 8900
_INSTRUCTIONS_CHARS = 4500
_STEPS_SHOWN = 5
_STEPS_CHARS = 900
_QUESTION_CHARS = 400
_FOLDERS = 12
_TITLE_SEPARATOR = "; "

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


class _Layout(NamedTuple):
    lines: dict[str, str]  # By the note's path.
    titles: dict[str, str]


def budget_of(call: Call) -> int:
    return min(call.vault.settings.catalog_chars, MAX_CHARS)


def instructions(found: Sequence[Instructions]) -> list[str]:
    """Short ones are given whole, and long ones share what room is left."""
    room, blocks = _INSTRUCTIONS_CHARS, {}
    for place, each in enumerate(sorted(found, key=lambda each: len(each.text))):
        text, share = mask(each.text), room // (len(found) - place)
        if size(text) > share:
            text = clip(text, share) + "\n" + say("start", "cut", path=each.path)
        room -= size(text)
        piece = "shared instructions" if layout.is_external(each.path) else "instructions"
        blocks[each.path] = say("start", piece, path=each.path, text=text)
    return [blocks[each.path] for each in found]


def left_to_do(records: Sequence[Entry]) -> str:
    shown = records[:_STEPS_SHOWN]
    lines = []
    for record in shown:
        branch = okf.text_of(record.meta, "branch")
        labels = [f"branch {one_line(branch, 60)}"] if branch else []
        lines.append(note_line(record.path, labels, okf.next_step(record.meta), _STEPS_CHARS // len(shown)))
    if len(records) > len(shown):
        lines.append(say("start", "more steps", count=len(records) - len(shown)))
    return "\n".join([say("start", "steps"), *lines]) if lines else ""


def question(note: Entry | None) -> str:
    return say("start", "question", path=note.path, text=one_line(note.title, _QUESTION_CHARS)) if note else ""


def passed_rule(note: Entry, conversations: int) -> str:
    rule = one_line(note.gist or note.title, _QUESTION_CHARS)
    return say("start", "passed rule", path=one_line(note.path), count=conversations, rule=rule)


def fit(before: Sequence[str], loaded: Catalog, after: Sequence[str], budget: int, project: str, *, whole: bool) -> str:
    """The blocks with the catalog between them. Long instructions stretch the budget, so as not to starve it."""
    after = [_not_offered(loaded.not_offered) if whole else "", _decision_records(loaded), *after]
    taken = sum(size(block) + 2 for block in (*before, *after) if block)
    room = min(max(budget - taken, budget // 4), MAX_CHARS - taken)
    blocks = [*before, _catalog(loaded, room, project, whole), *after]
    return clip("\n\n".join(filter(None, blocks)), MAX_CHARS)


def _catalog(loaded: Catalog, room: int, project: str, whole: bool) -> str:
    """`whole` is false when only what is new is listed."""
    if not loaded.notes:
        return ""
    total = max(sum(loaded.folders.values()), len(loaded.notes)) if whole else len(loaded.notes)
    opening = say("start", "catalog")
    folders = _folders(loaded.folders) if whole else ""
    ours = [each.note.path for each in loaded.notes if each.is_ours]
    general = [each.note.path for each in loaded.notes if not each.is_ours]
    groups = [(say("start", "project notes", project=one_line(project, 80)), ours)] if ours else []
    if general:
        groups.append((say("start", "other notes") if ours else "", general))

    titles_opening = say("start", "titles", titles="") + " "
    fixed = [opening, folders, _left_out(total), *(heading + titles_opening for heading, _ in groups)]
    laid = _lay_out(loaded.notes, loaded.labels, room - sum(size(line) + 2 for line in fixed))
    lines = [opening]
    for heading, paths in groups:
        lines += _group(heading, paths, laid)
    left_out = total - len(laid.lines) - len(laid.titles)
    return "\n".join(filter(None, [*lines, folders, _left_out(left_out) if left_out > 0 else ""]))


def _not_offered(count: int) -> str:
    return say("start", "not offered", count=counted(count, "note")) if count else ""


def _decision_records(loaded: Catalog) -> str:
    if not loaded.records:
        return ""
    folder, count = loaded.records
    return say("start", "decision records", count=counted(count, "decision record"), folder=one_line(folder, 120))


def _group(heading: str, paths: list[str], laid: _Layout) -> list[str]:
    lines = [laid.lines[path] for path in paths if path in laid.lines]
    titles = [laid.titles[path] for path in paths if path in laid.titles]
    if titles:
        lines.append(say("start", "titles", titles=_TITLE_SEPARATOR.join(titles)))
    return [heading, *lines] if lines else []


def _folders(counts: dict[str, int]) -> str:
    named = [f"{one_line(folder, 30)}/ {count:,}" for folder, count in counts.items() if folder]
    more = [f"and {len(named) - _FOLDERS} more"] if len(named) > _FOLDERS else []
    return say("start", "folders", folders=", ".join(named[:_FOLDERS] + more)) if named else ""


def _left_out(count: int) -> str:
    return say("start", "left out", count=counted(count, "note"))


def _lay_out(notes: Sequence[Listed], labels: dict[str, list[str]], room: int) -> _Layout:
    """Only a note that has `labels`, even empty ones, can get a full line."""
    labelled = [each for each in notes if each.note.path in labels]
    if len(labelled) == len(notes):
        detailed = {each.note.path: _detailed_line(each, labels) for each in notes}
        if sum(size(line) + 1 for line in detailed.values()) <= room:
            return _Layout(detailed, {})

    # The index has masked them already.
    titles = {each.note.path: one_line(each.note.title, _TITLE_CHARS) for each in notes}
    costs = {path: size(title) + len(_TITLE_SEPARATOR) for path, title in titles.items()}
    lines = _full_lines(notes, labelled, labels, costs, room)
    room -= sum(size(line) + 1 for line in lines.values())
    named = {}
    for path, title in titles.items():
        if path not in lines:
            room -= costs[path]
            if room < 0:
                break
            named[path] = title
    return _Layout(lines, named)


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
