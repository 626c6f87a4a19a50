"""Turning a loaded briefing into text that keeps to its budget. Pure, but for reading the wording."""

from collections.abc import Sequence

from senses.hooks import tiers
from senses.hooks.briefing import Catalog, Instructions
from senses.hooks.wording import clip, note_line, say, size
from senses.index.queries import Entry
from senses.notes import okf, steps
from senses.notes.phrases import counted
from senses.notes.secrets import mask
from senses.notes.text import one_line
from senses.vault import layout

# Past 10,000 the client gives the model only a preview.
MAX_CHARS = 8900
_INSTRUCTIONS_CHARS = 4500
_STEPS_SHOWN = 5
_STEPS_CHARS = 900
_QUESTION_CHARS = 400
_FOLDERS = 12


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
        lines.append(note_line(record.path, labels, steps.text_of(record.meta), _STEPS_CHARS // len(shown)))
    if len(records) > len(shown):
        lines.append(say("start", "more steps", count=len(records) - len(shown)))
    return "\n".join([say("start", "steps"), *lines]) if lines else ""


def question(note: Entry | None) -> str:
    return say("start", "question", path=note.path, text=one_line(note.title, _QUESTION_CHARS)) if note else ""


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
    laid = tiers.lay_out(loaded.notes, loaded.labels, room - sum(size(line) + 2 for line in fixed))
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


def _group(heading: str, paths: list[str], laid: tiers.Layout) -> list[str]:
    lines = [laid.lines[path] for path in paths if path in laid.lines]
    titles = [laid.titles[path] for path in paths if path in laid.titles]
    if titles:
        lines.append(say("start", "titles", titles=tiers.TITLE_SEPARATOR.join(titles)))
    return [heading, *lines] if lines else []


def _folders(counts: dict[str, int]) -> str:
    named = [f"{one_line(folder, 30)}/ {count:,}" for folder, count in counts.items() if folder]
    more = [f"and {len(named) - _FOLDERS} more"] if len(named) > _FOLDERS else []
    return say("start", "folders", folders=", ".join(named[:_FOLDERS] + more)) if named else ""


def _left_out(count: int) -> str:
    return say("start", "left out", count=counted(count, "note"))
