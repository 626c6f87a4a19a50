"""Settling the conflict copies that a file-syncing service leaves: folding them in, asking, and offering writes back.

Every device sees the same copies. So that two do not settle one in different ways, the device that wrote a copy goes
first, and the others leave alone whatever the change log shows as dealt with.

A service may also drop a write: Syncthing keeps only ten copies of a note. So after a conflict, this device's recent
writes that are in no file are saved as copies of their own.

Two texts cannot show whether a line that one lacks was removed there or added to the other. So a copy is folded only if
the change log accounts for both, write by write, from one version that the journal holds. Typing leaves a gap in that.
"""

import itertools
import math
import os
import time
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from senses.errors import Busy, Conflict, SensesError
from senses.index import queries
from senses.language import tr
from senses.notes import frontmatter, splice
from senses.notes.names import original_of
from senses.notes.text import decode, match_newlines, unix_newlines, version
from senses.notes.times import DAY, parse_time
from senses.ops.draft import Draft
from senses.ops.memory import Memory
from senses.sync import asking, texts
from senses.upkeep import pages
from senses.vault import changelog, journal, layout, syncthing, transaction
from senses.vault.changelog import Row, Step, digest
from senses.vault.conflict_times import REMEMBERED_SECONDS, ConflictTimes
from senses.vault.journal import Change, Edit
from senses.vault.vault import Vault

FOLD = "fold"  # The name of the change that folds a copy in, asks about it, or offers a write back.
QUIET_SECONDS = 10.0  # For this long a note and its copies must have been still: the service may have more to bring.
AUTHORS_TURN_SECONDS = 120.0  # For this long a copy is left to the device that wrote it.
_OFFERED_SECONDS = DAY  # How long before a conflict a write may have been made, to be offered back.
_CLOCKS_APART_SECONDS = 60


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


def _fold_in(draft: Draft, path: str, copy: Version, log: Sequence[Row]) -> bool:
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


@dataclass
class Settled:
    changes: list[str] = field(default_factory=list)  # One for each note.
    changed: list[str] = field(default_factory=list)
    questions: list[str] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)
    is_waiting: bool = False  # Whether something was left for a later call.


def settle(memory: Memory, *, patient: bool = False, only: str | None = None) -> Settled:
    """Settle the copies of every note, or `only` of one. A `patient` call waits its turn, as a job's always does."""
    memory.catch_up()
    caller = memory.caller._replace(actor=asking.ACTOR, session="", run="")
    own = Memory(memory.vault, memory.db, caller, watched=True)
    try:
        return _Settling(own, patient or bool(memory.caller.run)).run(only)
    finally:
        memory.changed = memory.changed or own.changed


def tend(memory: Memory) -> Settled:
    """What the server and the hourly tick do about other devices, unasked."""
    result = settle(memory, patient=True)
    if syncthing.carries(memory.vault.root):
        pages.regenerate(memory)  # These pages do not arrive with the notes.
    return result


class _Settling:
    def __init__(self, memory: Memory, patient: bool) -> None:
        self._memory = memory
        self._vault = memory.vault
        self._patient = patient
        self._result = Settled()
        self._copies = _copies_by_note(memory)
        self._log = list(changelog.since(self._vault, time.time() - REMEMBERED_SECONDS))
        folds = [row for row in self._log if row.op == FOLD]
        self._dealt_with = {path for row in folds for path in row.paths}
        self._times = ConflictTimes(self._vault)
        for copy in itertools.chain(*self._copies.values()):
            self._times.see(copy, _arrival(self._vault, copy))
        for row in folds:
            for path in row.paths:
                self._times.see(path, parse_time(row.at) or 0)

    def run(self, only: str | None) -> Settled:
        try:
            for path in sorted({*self._copies, *self._times.unchecked()}):
                if only in (None, path) and not self._vault.is_hidden(path):
                    self._try_note(path)
        finally:
            self._times.save()
        return self._result

    def _try_note(self, path: str) -> None:
        """One note that cannot be written must not hold up the others."""
        try:
            self._settle_note(path)
        except (Busy, Conflict):
            self._result.is_waiting = True
        except (SensesError, OSError) as error:
            self._result.notices.append(f"The conflict in {path} was not settled. {error}")

    def _settle_note(self, path: str) -> None:
        is_unchecked = path in self._times.unchecked()
        copies = self._copies.get(path, [])
        if not is_unchecked and all(self._is_raised(path, copy) for copy in copies):
            return
        still = self._seconds_still(path)
        if still < QUIET_SECONDS:
            self._result.is_waiting = True
            return
        with self._memory.change(FOLD) as draft:
            log = [row for row in self._log if path in row.paths]
            # Of several copies, one may have taken back what another added.
            provable = log if len([copy for copy in copies if not transaction.is_our_copy(copy)]) == 1 else []
            for copy in copies:
                losing = Version(draft.data(copy))
                if losing.data is None or layout.is_generated(losing.text) or self._is_raised(path, copy):
                    continue
                if still < AUTHORS_TURN_SECONDS and not self._wrote(path, losing):
                    self._result.is_waiting = True
                elif _fold_in(draft, path, losing, provable):
                    draft.put(copy, None)
                else:
                    _ask_about(draft, path, copy)
            offered = self._offer_back(draft, path, log) if is_unchecked else []
            draft.change = draft.change._replace(reason=_reason(draft))
        self._times.note_check(path, offered)
        if edits := draft.edits():
            self._result.changes.append(draft.change.id)
            self._result.changed += [edit.path for edit in edits]
            self._result.questions += _questions_in(draft)

    def _is_raised(self, path: str, copy: str) -> bool:
        """Whether the copy is left to the person. So is one that was folded in and is back: `undo` did that."""
        questions = asking.question_paths(path, _mark(copy))
        is_logged = any(each in self._dealt_with for each in (copy, *questions))
        return (
            is_logged
            or transaction.is_our_copy(copy)
            or any(os.path.exists(self._vault.file(each)) for each in questions)
        )

    def _seconds_still(self, path: str) -> float:
        if not self._patient:
            return math.inf
        moments = [_arrival(self._vault, each) for each in (path, *self._copies.get(path, []))]
        moments.append(self._times.seen.get(path, 0))
        return min(abs(time.time() - moment) for moment in moments)

    def _wrote(self, path: str, version: Version) -> bool:
        return any(edit.after == version.data for _, edit in journal.writes_to(self._vault, path))

    def _offer_back(self, draft: Draft, path: str, log: list[Row]) -> list[str]:
        """Save the recent writes that are in no file as conflict copies, and give the ids of those writes."""
        note = Version(draft.data(path))
        if note.data is None or layout.is_generated(note.text):
            return []  # What a missing note said may have moved with it.
        seen = self._times.seen[path]
        # As they were before this change: a fold has been checked to keep what both held.
        files = [Version(draft.original(each)) for each in (path, *self._copies.get(path, []))]
        writes = journal.writes_to(self._vault, path)
        recent = itertools.takewhile(lambda write: write[0].at > seen - _OFFERED_SECONDS, writes)
        offered = {}
        for change, data in _lost_writes([file for file in files if file.data], recent, log):
            if change.at < seen + _CLOCKS_APART_SECONDS and change.id not in self._times.offered:
                offered[change.id] = transaction.conflict_name(path, change.at, change.id)
                draft.put(offered[change.id], data)
        if saved := list(offered.values()):
            project = asking.project_of(path, note.data)
            draft.write(*asking.question("lost", [path, *saved], [], project, _mark(saved[0]), time.time()))
        return list(offered)


def _ask_about(draft: Draft, path: str, copy: str) -> None:
    note, losing = Version(draft.data(path)), Version(draft.data(copy))
    quotes = asking.differences(note.text, losing.text)
    # Dated by the copy and not by the clock, so that two devices that both ask write the same bytes.
    made = os.path.getmtime(draft.vault.file(copy))
    kind = "copied" if draft.exists(path) else "orphaned"
    project = asking.project_of(path, note.data or b"") or asking.project_of(path, losing.data or b"")
    draft.write(*asking.question(kind, [path, copy], quotes, project, _mark(copy), made))


def _mark(copy: str) -> str:
    """What sets the name of the question about this copy apart. It is the same on every device."""
    return version(copy.encode())[:6]


def _questions_in(draft: Draft) -> list[str]:
    return [edit.path for edit in draft.edits() if edit.before is None and not transaction.is_our_copy(edit.path)]


def _reason(draft: Draft) -> str:
    edits = draft.edits()
    counts = {
        tr("conflict copies folded in"): len([edit for edit in edits if edit.after is None]),
        tr("copies offered back from the journal"): len([edit for edit in edits if transaction.is_our_copy(edit.path)]),
        tr("questions asked"): len(_questions_in(draft)),
    }
    return "; ".join(f"{what}: {count}" for what, count in counts.items() if count)


def _copies_by_note(memory: Memory) -> dict[str, list[str]]:
    """The conflict copies in the vault, by the file that they are copies of."""
    found = defaultdict(list)
    for copy in queries.conflict_copies(memory.vault, memory.db):
        path = original_of(copy)
        if path and not layout.is_external(copy) and os.path.isfile(memory.vault.file(copy)):
            found[path].append(copy)
    return dict(found)


def _arrival(vault: Vault, path: str) -> float:
    """When the file last changed here, or 0. Not its mtime, which a service sets to that on the other device."""
    try:
        return os.stat(vault.file(path)).st_ctime
    except OSError:
        return 0


def _lost_writes(
    files: Sequence[Version], writes: Iterable[tuple[Change, Edit]], log: Sequence[Row]
) -> Iterator[tuple[Change, bytes]]:
    """The writes that none of these files shows and no later write took back, each with the note as it left it.

    `writes` are newest first. One that shows in a text already given is not given again.
    """
    arrived = {step.after for file in files for step in trail(file, log)}
    shown = [file.content for file in files]
    added_later: Counter[str] = Counter()
    removed_later: Counter[str] = Counter()
    newer = Version(None)
    for change, edit in writes:
        if change.op == FOLD or edit.after is None:
            continue  # A fold only carries what other writes said.
        after = newer if newer.data == edit.after else Version(edit.after)
        before = newer = Version(edit.before)
        added, removed = _gained(after.content, before.content), _gained(before.content, after.content)
        if digest(edit.after) not in arrived:
            is_absent = any(all(file[line] < after.content[line] for file in shown) for line in added - removed_later)
            is_back = any(all(file[line] > after.content[line] for file in shown) for line in removed - added_later)
            if is_absent or is_back:
                shown.append(after.content)
                yield change, edit.after
        added_later += added
        removed_later += removed


def _gained(new: Counter[str], old: Counter[str]) -> Counter[str]:
    """The same as `new - old`, and several times as quick where the two are long and much alike."""
    return Counter({line: count - old[line] for line, count in new.items() - old.items() if count > old[line]})
