"""Putting the changes of a conflict copy into its note, where it is certain what each side changed.

Two texts cannot show whether a line that one lacks was removed there or added to the other. So a copy is folded only if
the change log accounts for both, write by write, from one version that the journal holds. Typing leaves a gap in that.
"""

from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cached_property

from senses.errors import SensesError
from senses.notes import frontmatter, splice
from senses.notes.text import decode, match_newlines, unix_newlines
from senses.ops.draft import Draft
from senses.sync import texts
from senses.vault import journal, layout
from senses.vault.changelog import Row, Step, digest

FOLD = "fold"  # The name of the change that folds a copy in, asks about it, or offers a write back.


class Version:
    """One content of a note. That of a missing file, or of one that is not text, is empty."""

    def __init__(self, data: bytes | None) -> None:
        self.data = data

    @cached_property
    def text(self) -> str:
        try:
            return unix_newlines(decode(self.data or b"")[0])
        except SensesError:
            return ""

    @cached_property
    def parsed(self) -> frontmatter.Parsed:
        return frontmatter.parse(self.text)

    @cached_property
    def content(self) -> Counter[str]:
        """What it says, for comparing: its lines that are not blank, and each value of its keys other than stamps."""
        said = Counter(line.strip() for line in self.parsed.body.split("\n") if line.strip())
        for key, value in self.parsed.meta.items():
            if key not in texts.STAMPS:
                said.update(f"{key}: {item}" for item in (value if isinstance(value, list) else [value]))
        return said


def fold_in(draft: Draft, path: str, copy: Version, log: Sequence[Row]) -> bool:
    """Whether the note now has all that the copy changed. If not, the note is left as it was."""
    vault = draft.vault
    note = Version(draft.data(path))
    if not vault.is_writable(path) or vault.is_source(path) or layout.is_instructions(path):
        return False
    if note.data == copy.data:
        return True
    if not (layout.is_note(path) and note.text and copy.text) or note.parsed.problem or copy.parsed.problem:
        return False
    try:
        if _without_stamps(note) == _without_stamps(copy):
            return True
        start = _common_ancestor(trail(note, log), trail(copy, log), log)
        if start is None:
            return False
        sides = (side for _, edit in journal.writes_to(vault, path) for side in (edit.after, edit.before))
        base = next((side for side in sides if side is not None and digest(side) == start), None)
        text = None if base is None else _merged(note, Version(base), copy)
        if text is None:
            return False
        draft.write(path, match_newlines(text, draft.text(path)))
    except SensesError:  # The copy may have a character that the note's encoding lacks.
        return False
    return True


def trail(version: Version, log: Iterable[Row]) -> list[Step]:
    """The unbroken run of writes, on any device, that ended in this version. It is newest first, as `log` is.

    A fold ends the run, since it brings in text that has a past of its own.
    """
    steps = []
    wanted = digest(version.data or b"")
    for row in log:
        if step := next((step for step in row.steps if step.after == wanted), None):
            if row.op == FOLD:
                break
            steps.append(step)
            wanted = step.before
    return steps


def _common_ancestor(of_note: list[Step], of_copy: list[Step], log: Sequence[Row]) -> str | None:
    """The digest of the version after which neither side saw what the other wrote, if the two trails prove one."""
    ours, theirs = _since_shared(of_note, of_copy), _since_shared(of_copy, of_note)
    if not (ours and theirs) or ours[-1].before != theirs[-1].before:
        return None
    if any(step.before == theirs[0].after for row in log for step in row.steps):
        return None  # A device went on from the copy's text, and may have taken some of it back.
    # A side's last write never reached the other, or there would be no conflict. An earlier one may have, and been
    # taken back by hand to the same bytes. The file would then have been saved anew.
    is_certain = len(ours) == len(theirs) == 1 or ours[-1].saved == theirs[-1].saved
    return ours[-1].before if is_certain else None


def _since_shared(steps: list[Step], other: list[Step]) -> list[Step]:
    """The steps since the latest version that the other trail also went on from."""
    shared = {step.before for step in other}
    for count, step in enumerate(steps, start=1):
        if step.after in shared:
            break
        if step.before in shared:
            return steps[:count]
    return []


def _without_stamps(version: Version) -> str:
    return splice.remove_keys(version.text, [key for key in texts.STAMPS if key in version.parsed.meta])


def _merged(note: Version, base: Version, copy: Version) -> str | None:
    body = texts.merge_if_certain(note.parsed.body, base.parsed.body, copy.parsed.body)
    if body is None or texts.changed_while_retired(note.text, base.text, copy.text):
        return None
    merged = texts.with_merged_keys(note.parsed.head, body, note.parsed, base.parsed, copy.parsed)
    # A merge by passages can still undo a change, as when one side moves a line that the other removes.
    old, new = base.content, Version(merged.text.encode()).content
    keeps_both = all(side.content - old <= new - old and old - side.content <= old - new for side in (note, copy))
    return merged.text if keeps_both and not merged.clashes else None
