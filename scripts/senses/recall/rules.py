"""The one matcher: which rules a change breaks. Holds, the check after a step and `senses audit` all ask here."""

import re
import signal
import sqlite3
import sys
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from typing import NamedTuple, NoReturn

from senses.errors import SensesError
from senses.index import routes
from senses.notes import hits, line_patterns, source_code
from senses.notes.hits import Hit
from senses.notes.line_patterns import Pattern
from senses.notes.source_code import Source
from senses.vault import errorlog
from senses.vault.projects import Project
from senses.vault.rule import Rule as Rule
from senses.vault.rule import rule_of as rule_of
from senses.vault.rule import unpacked
from senses.vault.vault import Vault

LONGEST_TEXT = 2_000_000  # In characters.
_CPU_SECONDS = 0.25  # For one pattern in one file.
_LEAST_CPU_SECONDS = 0.01
_MOST_OVERRUNS = 2  # After so many files, a slow pattern is tried on no more.
_WAIVER = "senses-allow:"
_CHILD = "import sys; sys.path[:] = sys.argv[1:]; from senses.recall.rules import answer_parent; answer_parent()"


class FileChange(NamedTuple):
    path: str  # From the top of the project.
    before: str  # Whole texts, and "" where there is no file.
    after: str


class Breach(NamedTuple):
    path: str
    line: int  # From 1. Of a line that is gone and has no successor, where it was.
    note: str
    description: str
    type: str
    pattern: str
    waiver: str = ""  # The reason that follows `senses-allow:`.
    removed: bool = False  # Whether the pattern is one of `when_removed`.
    text: str = ""  # The line that came, or went.


def rules_of(vault: Vault, db: sqlite3.Connection, project: Project | None) -> list[Rule]:
    """The current notes with patterns that hold in this project, by path."""
    from senses.index.gate import is_visible, within
    from senses.recall.cues import Recall

    recall = Recall(vault, db, project)
    rows = routes.with_patterns(db, within(vault, recall.by_path))
    rows = [(path, type, about, recall.followed.rules.get(path, rule)) for path, type, about, rule in rows]
    return [unpacked(*row) for row in rows if is_visible(vault, row[0]) and not recall.is_of_another_checkout(row[0])]


def log_unchecked(message: str) -> None:
    errorlog.log("checking a change", SensesError(message))


def breaches(
    rules: Sequence[Rule],
    changes: Iterable[FileChange],
    unchecked: Callable[[str], None] = log_unchecked,
    overruns: Counter[tuple[str, str]] | None = None,
) -> list[Breach]:
    """By path and line, waived ones included. A line may move between any of the files that its rule applies to.

    A file that is too large, or a pattern that is too slow in it, is passed over. `unchecked` gets a sentence on each.
    Calls that share a deadline share `overruns`, which counts those files by note and pattern.
    """
    try:
        signal.signal(signal.SIGVTALRM, _raise_timeout)
    except ValueError:  # Only the main thread may, and the server works in others.
        return _in_own_process(rules, changes, unchecked)
    compared: list[list[_Comparison]] = [[] for _ in rules]
    overruns = Counter() if overruns is None else overruns
    for change in changes:
        if change.before == change.after:
            continue
        file = _File(change)
        for rule, comparisons in zip(rules, compared, strict=True):
            if not file.concerns(rule):
                continue
            if file.is_too_large:
                unchecked(f"{change.path} is too large to check against {rule.note}. Leave it out of `covers`.")
                break
            for removed, patterns in ((False, rule.when_added), (True, rule.when_removed)):
                tried = [each for each in patterns if overruns[rule.note, each.written] < _MOST_OVERRUNS]
                comparison, too_slow = file.compare(tried, removed, has_overrun=bool(overruns))
                if comparison.gone or comparison.new:
                    comparisons.append(comparison)
                for written in too_slow:
                    overruns[rule.note, written] += 1
                    unchecked(
                        f"In {rule.note}, `{written}` took too long on {change.path}, and was skipped. Simplify it."
                    )
    found = [breach for rule, each in zip(rules, compared, strict=True) if each for breach in _judge(rule, each)]
    return sorted(found)


def _in_own_process(
    rules: Sequence[Rule], changes: Iterable[FileChange], unchecked: Callable[[str], None]
) -> list[Breach]:
    import pickle
    import subprocess

    question = pickle.dumps((rules, [FileChange(*change) for change in changes]))
    command = [sys.executable, "-I", "-c", _CHILD, *sys.path]
    found, messages = pickle.loads(subprocess.run(command, input=question, capture_output=True, check=True).stdout)
    for message in messages:
        unchecked(message)
    return list(found)


def answer_parent() -> None:
    """The body of the process that `_in_own_process` starts."""
    import pickle

    rules, changes = pickle.load(sys.stdin.buffer)
    messages: list[str] = []
    pickle.dump((breaches(rules, changes, messages.append), messages), sys.stdout.buffer)


class _File:
    """A change, whose texts are read no further than some rule needs."""

    def __init__(self, change: FileChange) -> None:
        self.path = change.path
        self._texts = [source_code.plain(change.path, text) for text in (change.before, change.after)]
        self._size = max(map(len, self._texts))  # A notebook's outputs are not counted.
        self.is_too_large = self._size > LONGEST_TEXT
        self._syntax = source_code.syntax_of(change.path, self._texts[1] or self._texts[0])
        # Every rule's needles are looked for in this, so a line that both texts have is kept once.
        self._folded = "\n".join(set("\n".join(self._texts).casefold().split("\n")))

    @cached_property
    def before(self) -> Source:
        return source_code.split(self._texts[0], self._syntax)

    @cached_property
    def after(self) -> Source:
        return source_code.split(self._texts[1], self._syntax)

    def concerns(self, rule: Rule) -> bool:
        return bool(self._present(rule.when_added + rule.when_removed)) and rule.applies_to(self.path)

    def compare(self, patterns: list[Pattern], removed: bool, has_overrun: bool) -> tuple["_Comparison", list[str]]:
        """With the patterns that took too long, and were left out.

        Once one has, the others get only what the file's size calls for, or a few would use up a hook's deadline.
        """
        before, after = self.before, self.after
        waived, now_waived = self._waivers
        patterns = self._present(patterns)
        old: list[Hit] = []
        new: list[Hit] = []
        too_slow: list[str] = []
        by_size = _LEAST_CPU_SECONDS + _CPU_SECONDS * self._size / LONGEST_TEXT
        for pattern in patterns:
            try:
                with _TimeLimit(by_size if has_overrun or too_slow else _CPU_SECONDS):
                    old, new = old + self._hits(before, waived, pattern), new + self._hits(after, now_waived, pattern)
            except TimeoutError:
                too_slow.append(pattern.written)
        old, new = hits.differing(before, old, after, new, removed=removed)
        if removed:
            old = self._less_reformatted(old, any(map(self._reads_comments, patterns)))
        return _Comparison(self, removed, old, new), too_slow

    def _less_reformatted(self, gone: list[Hit], with_comments: bool) -> list[Hit]:
        if gone:
            from senses.notes.reformatting import Tokens

            with suppress(TimeoutError), _TimeLimit():
                old, new = (Tokens(each.whole if with_comments else each.code) for each in (self.before, self.after))
                return [hit for hit in gone if not old.is_kept_in(new, hit.number)]
        return gone

    def waiver_in_place_of(self, number: int) -> str:
        """The reason of a waiver on the first of the lines that replaced an old one."""
        return next((reason for lines, reason in self._new_waivers if number in lines), "")

    @cached_property
    def _new_waivers(self) -> list[tuple[range, str]]:
        if self._texts[1].count(_WAIVER) <= self._texts[0].count(_WAIVER):
            return []
        from difflib import SequenceMatcher

        found = []
        with suppress(TimeoutError), _TimeLimit():  # Many equal lines take difflib minutes.
            for kind, start, end, first, _ in SequenceMatcher(None, self.before.whole, self.after.whole).get_opcodes():
                if kind == "replace":
                    found.append((range(start, end), self._reason(self.after, first)))
        return [(lines, reason) for lines, reason in found if reason]

    def _present(self, patterns: list[Pattern]) -> list[Pattern]:
        return [pattern for pattern in patterns if any(needle in self._folded for needle in pattern.needles)]

    def _hits(self, source: Source, waivers: dict[int, str], pattern: Pattern) -> list[Hit]:
        regex = re.compile(pattern.regex)
        lines = source.whole if self._reads_comments(pattern) else source.code
        found = []
        for number in [number for number, match in enumerate(map(regex.search, lines)) if match]:
            times, key = len(regex.findall(lines[number])), hits.squeezed(lines[number])
            found.append(Hit(number, pattern.written, times, key, waivers.get(number, "")))
        return found

    def _reads_comments(self, pattern: Pattern) -> bool:
        spelled = line_patterns.spelled(pattern).replace("://", "")
        return self._syntax is not None and any(mark in spelled for mark in self._syntax.marks)

    @cached_property
    def _waivers(self) -> tuple[dict[int, str], dict[int, str]]:
        return self._waivers_in(self.before), self._waivers_in(self.after)

    def _waivers_in(self, source: Source) -> dict[int, str]:
        """The reason for each line that has a waiver, on itself or on the statement that it is wrapped in."""
        marked = [number for number, line in enumerate(source.whole) if _WAIVER in line]
        own = {number: reason for number in marked if (reason := self._reason(source, number))}
        if not own:
            return {}
        from senses.notes.reformatting import Wrapping

        wrapping = Wrapping(source.code, self._syntax)
        reasons: dict[int, str] = {}
        for number, reason in own.items():
            code = source.code[number] if self._syntax else source.whole[number].partition(_WAIVER)[0]
            # JSX puts braces around a comment, and a language that we do not know has marks of its own.
            is_alone = not code.strip(" \t{}") if self._syntax else not any(map(str.isalnum, code))
            if is_alone:
                reasons |= dict.fromkeys(wrapping.starting_at(number + 1), reason)
            else:
                reasons |= dict.fromkeys([*wrapping.ending_at(number), *wrapping.starting_at(number)], reason)
        return reasons | own

    def _reason(self, source: Source, number: int) -> str:
        comment = (source.comments if self._syntax else source.whole)[number]
        return comment.partition(_WAIVER)[2].strip().removesuffix("*/").removesuffix("-->").strip()


class _Comparison(NamedTuple):
    """One file's matching lines under one key of a rule, less those that both texts have."""

    file: _File
    removed: bool
    gone: list[Hit]
    new: list[Hit]


def _judge(rule: Rule, comparisons: list[_Comparison]) -> Iterator[Breach]:
    about = (rule.note, rule.description, rule.type)
    for file, removed, gone, new in _less_moved(comparisons):
        if removed:
            successors = hits.successors(gone, new)
            for hit in gone:
                now = successors.get(hit, hit)
                waiver = now.waiver or hit.waiver or file.waiver_in_place_of(hit.number)
                text = file.before.whole[hit.number].strip()
                yield Breach(file.path, now.number + 1, *about, hit.pattern, waiver, True, text)
        else:
            for hit in hits.rise(gone, new):
                text = file.after.whole[hit.number].strip()
                yield Breach(file.path, hit.number + 1, *about, hit.pattern, hit.waiver, False, text)


def _less_moved(comparisons: list[_Comparison]) -> Iterator[_Comparison]:
    """Without the lines that left one file and came to another."""
    for removed in (False, True):
        alike = [each for each in comparisons if each.removed == removed]
        left = Counter(hit.identity for each in alike for hit in each.gone)
        came = Counter(hit.identity for each in alike for hit in each.new)
        for each in alike:
            gone = [hit for hit in each.gone if not hits.take(came, hit.identity)]
            new = [hit for hit in each.new if not hits.take(left, hit.identity)]
            yield each._replace(gone=gone, new=new)


class _TimeLimit:
    """Raises TimeoutError in its block after so much CPU time. Only a signal interrupts a regular expression."""

    def __init__(self, seconds: float = _CPU_SECONDS) -> None:
        self._seconds = seconds

    def __enter__(self) -> None:
        signal.setitimer(signal.ITIMER_VIRTUAL, self._seconds)

    def __exit__(self, *_: object) -> None:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)


def _raise_timeout(*_: object) -> NoReturn:
    raise TimeoutError
