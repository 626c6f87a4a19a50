"""Which lines of a checkout are Claude's, and so which breaches are. Lines are known only by their hashes."""

from collections import Counter
from collections.abc import Container, Iterable, Mapping, Sequence
from functools import cache
from typing import Any, NamedTuple

from senses.notes import source_code
from senses.notes.text import checksum
from senses.recall import rules
from senses.recall.rules import Breach, FileChange, Rule

_CONFLICT_MARKS = ("<<<<<<<", "|||||||", "=======", ">>>>>>>")
_overruns: Counter[tuple[str, str]] = Counter()  # One hook matches many times, and is one process.


# By a line's hash: hashes of each note and pattern that match it, and whether that is one of `when_removed`.
Marks = dict[str, list[list[Any]]]


class Version(NamedTuple):
    """A file's text, as far as it may be stored."""

    lines: list[str]  # A hash for each, which is empty for a blank one.
    marks: Marks


class Entry(NamedTuple):
    """A line that Claude has added to a file, or removed from it."""

    rise: int = 0  # In copies.
    otherwise: int = 0  # How many copies the file would have without Claude.
    number: int = 0  # Where it is, or was.
    marks: Sequence[list[Any]] = ()  # Of a removed line, which git may never have had.

    def standing(self, copies: int) -> int:
        """How much of the rise or fall is left, now that the file has so many copies."""
        return min(max(copies - self.otherwise, min(self.rise, 0)), max(self.rise, 0))


Entries = dict[str, Sequence[Any]]  # By hash. JSON makes lists of them.
Account = dict[str, Entries]  # By path.


def hashes(path: str, text: str) -> list[str]:
    return [hash_of(line) for line in source_code.plain(path, text).split("\n")]


@cache  # A line is asked about several times.
def hash_of(line: str) -> str:
    """White space does not count."""
    squeezed = "".join(line.split())
    if not squeezed or squeezed.startswith(_CONFLICT_MARKS):
        return ""
    return checksum(squeezed)


def marks(path: str, text: str, among: Container[str], in_force: Sequence[Rule]) -> Marks:
    """For the lines of a text that have these hashes."""
    found: Marks = {}
    concerned = _concerned(in_force, FileChange(path, "", text), among)
    for change in (FileChange(path, "", text), FileChange(path, text, "")) if concerned else ():
        for breach in rules.breaches(concerned, [change], overruns=_overruns):
            line, mark = hash_of(breach.text), [hash_of(breach.note), hash_of(breach.pattern), breach.removed]
            if not breach.waiver and line in among and mark not in found.setdefault(line, []):
                found[line].append(mark)
    return found


def _concerned(in_force: Sequence[Rule], change: FileChange, among: Container[str]) -> list[Rule]:
    """The rules that may match a line with one of these hashes. Trying them all on whole files takes too long."""
    path, *texts = change
    lines = {line for text in texts for line in source_code.plain(path, text).split("\n")} if among else ()
    folded = "\n".join(line for line in lines if hash_of(line) in among).casefold()
    return [
        rule
        for rule in (in_force if folded else ())
        if any(needle in folded for pattern in rule.when_added + rule.when_removed for needle in pattern.needles)
    ]


def own_change(
    old: list[str], new: list[str], moves: Iterable[tuple[list[str], list[str]]], sources: Iterable[list[str]]
) -> dict[str, int]:
    """By how many copies each line has risen or fallen, less what git accounts for.

    `moves` has the file before and after each move of HEAD to other work, and `sources` as other commits have it.
    """
    now = Counter(new)
    change = now.copy()
    change.subtract(Counter(old))
    brought: Counter[str] = Counter()
    for before, after in moves:
        brought.update(after)
        brought.subtract(before)
    others = [Counter(source) for source in sources]
    own = {}
    for line, rise in change.items():
        if rise > 0 and not any(other[line] for other in others):
            own[line] = max(rise - max(brought[line], 0), 0)
        elif rise < 0 and all(other[line] > now[line] for other in others):
            own[line] = min(rise - min(brought[line], 0), 0)
    return {line: rise for line, rise in own.items() if line and rise}


def enter(account: Account, path: str, old: Version, new: list[str], change: Mapping[str, int]) -> dict[str, Entry]:
    """Add one step's change of a file to the account. Gives the entries that it undid."""
    undone = {}
    entries = account.setdefault(path, {})
    then, now = Counter(old.lines), Counter(new)
    added_at, removed_at = _places(new, old.lines), _places(old.lines, new)
    for line, step in change.items():
        earlier = Entry(*entries.pop(line, ()))
        rise = earlier.standing(then[line]) + step
        if rise > 0:
            entries[line] = Entry(rise, now[line] - rise, added_at.get(line, 0))
        elif rise < 0:
            entries[line] = Entry(rise, now[line] - rise, removed_at.get(line, 0), old.marks.get(line) or earlier.marks)
        else:
            undone[line] = earlier
    return undone


def renames(emptied: Mapping[str, set[str]], filled: Mapping[str, set[str]]) -> dict[str, str]:
    """The new name of each file that lost its lines to a new one. As for git, half of them must be the same."""
    files_with = Counter(line for lines in emptied.values() for line in lines)
    origin = {line: name for name, lines in emptied.items() for line in lines if files_with[line] == 1}
    found = {}
    for new, lines in filled.items():
        for old, _ in Counter(origin[line] for line in lines if line in origin).most_common(1):
            if 2 * len(lines & emptied[old]) >= max(len(lines), len(emptied[old])):
                found[old] = new
    return found


def joined(old: Entries, new: Entries) -> Entries:
    """A renamed file's entries under both its names, as those of one file. The lines that only moved cancel out."""
    entries: Entries = {}
    for line in old | new:
        first, last = Entry(*old.get(line, ())), Entry(*new.get(line, ()))
        if rise := first.rise + last.rise:
            otherwise = first.otherwise + last.otherwise
            entries[line] = Entry(rise, otherwise, last.number or first.number, last.marks or first.marks)
    return entries


def still_in(entries: Entries, lines: list[str]) -> Entries:
    """As much of each entry as a version with these lines shows."""
    copies = Counter(lines)
    read = {line: Entry(*entry) for line, entry in entries.items()}
    return {line: entry._replace(rise=rise) for line, entry in read.items() if (rise := entry.standing(copies[line]))}


def breaches(account: Account, changes: Sequence[FileChange], in_force: Sequence[Rule]) -> list[Breach]:
    """Those breaches of the changes that are Claude's, less the waived ones. Each change starts from a commit."""
    overall: Counter[str] = Counter()  # A line that only moved to another file sums to nothing.
    for entries in account.values():
        overall.update({line: entry[0] for line, entry in entries.items()})
    files = {change.path: _File(change, account[change.path], overall) for change in changes}
    # A file that is gone may live on in others, however unlike it, with its breaches reworded.
    renamed = sum((file.reworded for file in files.values() if not file.exists), Counter[str]())
    found = []
    concerned = {change: _concerned(in_force, change, account[change.path]) for change in changes}
    tried = list({rule.note: rule for each in concerned.values() for rule in each}.values())
    own_parts = [files[change.path].own_part(change) for change in changes if concerned[change]]
    candidates = [breach for breach in rules.breaches(tried, own_parts, overruns=_overruns) if not breach.waiver]
    for breach in sorted(candidates, key=lambda breach: files[breach.path].distance(breach)):
        file = files[breach.path]
        if not file.take(breach):
            continue
        note = hash_of(breach.note)
        allowance = file.reworded if file.reworded[note] else renamed
        if allowance[note] and not breach.removed:
            allowance[note] -= 1
        else:
            found.append(breach)
    required = {
        (hash_of(rule.note), hash_of(pattern.written)): (rule, pattern.written)
        for rule in in_force
        for pattern in rule.when_removed
    }
    for path, file in files.items():
        for number, (note, pattern, removed) in file.unseen:
            if removed and (note, pattern) in required:
                rule, written = required[note, pattern]
                found.append(Breach(path, number, rule.note, rule.description, rule.type, written, removed=True))
    return sorted(found)


class _File:
    """What still stands of Claude's change to one file."""

    def __init__(self, change: FileChange, stored: Mapping[str, Sequence[Any]], overall: Counter[str]) -> None:
        self.exists = bool(change.after)
        self._entries = {line: Entry(*entry) for line, entry in stored.items()}
        self._now = Counter(hashes(change.path, change.after))
        self._own = {line: entry.standing(self._now[line]) for line, entry in self._entries.items()}
        self._overall = overall
        self._taken: Counter[tuple[str, str]] = Counter()
        # Comparing with the commit cannot show the loss of a line that came after it, or to a file that is gone.
        lost = [line for line in self._entries if self._copies(line, removed=True)]
        committed = set(hashes(change.path, change.before)) if lost else set()
        marks = [(line, mark) for line in lost for mark in self._entries[line].marks]
        self.unseen = [(self._entries[line].number, mark) for line, mark in marks if line not in committed]
        self.reworded: Counter[str] = Counter()  # By note: the old breaches that a new one may stand for.
        for line, (note, _, removed) in marks:
            if not removed and (line not in committed or not self.exists):
                self.reworded[note] += self._copies(line, removed=True)

    def own_part(self, change: FileChange) -> FileChange:
        """Less the lines that others removed. A breach of Claude's would pass for a rewording of one of those."""
        if change.path.endswith(".ipynb"):
            return change
        known = {*self._now, *self._entries}
        lines = [line if hash_of(line) in known else "" for line in source_code.plain("", change.before).split("\n")]
        return change._replace(before="\n".join(lines))

    def distance(self, breach: Breach) -> int:
        """Of equal lines, Claude's is the one that is nearest to where it put one."""
        return abs(breach.line - self._entries.get(hash_of(breach.text), Entry()).number)

    def take(self, breach: Breach) -> bool:
        """Whether one more copy of this breach's line is Claude's doing."""
        line = hash_of(breach.text)
        self._taken[breach.note, line] += 1
        return self._taken[breach.note, line] <= self._copies(line, removed=breach.removed)

    def _copies(self, line: str, *, removed: bool) -> int:
        sign = -1 if removed else 1
        return max(min(sign * self._own.get(line, 0), sign * self._overall[line]), 0)


def _places(lines: list[str], other: list[str]) -> dict[str, int]:
    """Each line's number. Of equal lines, the one that changed has neighbours that it had not in the other version."""
    known = set(zip(["", *other], other, [*other[1:], ""], strict=False))
    places: dict[str, int] = {}
    for number, around in enumerate(zip(["", *lines], lines, [*lines[1:], ""], strict=False), 1):
        if around not in known or around[1] not in places:
            places[around[1]] = number
    return places
