"""`audit`: the check of a change against the rules, for a person, a review, pre-commit or CI."""

import os
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from typing import Any

from senses.errors import SensesError
from senses.index import queries
from senses.index.routes import COVERS, declaring
from senses.notes import line_patterns, okf, routes, source_code
from senses.notes.text import counted, decode_leniently, listed, one_line
from senses.ops.memory import Memory
from senses.projects import shared_rules
from senses.recall import rules as matching
from senses.recall.cues import Recall
from senses.recall.rules import Breach, FileChange, Rule, rule_of, rules_of
from senses.vault import external, files, git, git_changes, layout, ledger_line, places, renamed_covers
from senses.vault.git_changes import INDEX, NOTHING, WORKING_TREE, Entry
from senses.vault.git_files import top_of
from senses.vault.projects import BUNDLE

_GIT_SECONDS = 60
MOST_COMMITS = 10_000
_SHOWN_CHARS = 400
_FILES_AT_ONCE = 500  # Their texts are in memory together.
_FETCH_ALL = "Run `git fetch --unshallow`, or give actions/checkout `fetch-depth: 0`."


class Rulebook:
    """It also gathers what could not be checked, and what else the caller should know."""

    def __init__(self, memory: Memory | None, approved_only: bool) -> None:
        """With `approved_only`, which is for the model, the ledger decides what is read."""
        folder = places.absolute(memory.caller.folder if memory else ".")
        self.root = top_of(folder)
        if not self.root:
            raise SensesError(f"{folder} is not in a git repository, so there is no change to check.")
        self._has_vault = memory is not None
        self._guarded = memory.vault if memory and approved_only else None
        if self._is_private(""):
            raise SensesError("This folder is the vault, or is private in the ledger, so no change in it is read.")
        self.unchecked: list[str] = []
        self.notices: list[str] = []
        self.rules = self._shared() + (self._indexed(memory) if memory else [])
        # Rules that the base has in another form. Without them, a branch could delete the rule that it breaks.
        self.former: list[Rule] = []

    def differing_at(self, commit: str) -> list[Rule]:
        """The shared rules of a commit that would not find just what one of today's does."""
        if not git.commit_id(self.root, commit):
            return []
        notes = [note for note in shared_rules.at_commit(self.root, commit) if self._is_approved(note.path)]
        todays = [_routes(rule) for rule in self.rules]
        return [rule for rule in self._rules(notes) if _routes(rule) not in todays]

    def covered(self, rules: list[Rule], entries: list[Entry]) -> list[Entry]:
        return [entry for entry in entries if self._apply(rules, entry.path) or self._apply(rules, entry.source)]

    def crosses_border(self, rule: Rule, moved: Entry) -> bool:
        """Whether the file came under the rule, or left it. It did neither if `covers` was rewritten to follow it."""
        if not self._apply([rule], moved.path):
            return self._apply([rule], moved.source)
        return not self._apply([rule, *(each for each in self.former if each.note == rule.note)], moved.source)

    def _apply(self, rules: list[Rule], path: str) -> bool:
        return bool(path) and any(rule.applies_to(path) for rule in rules) and not self._is_private(path)

    def say_that_there_are_none(self) -> None:
        if self.unchecked:
            return
        if not self._has_vault and not external.bundle_notes(self.root):
            raise SensesError(f"There are no rules to check: no vault, and no notes in {self.root}/{BUNDLE}/.")
        self.notices.append("No rule here has `when_added` or `when_removed`, so there is nothing to check.")

    def _shared(self) -> list[Rule]:
        paths = [os.path.relpath(file, self.root) for file in external.bundle_notes(self.root)]
        approved = [path for path in paths if self._is_approved(path)]
        if f"{BUNDLE}/index.md" in paths and not approved:
            command = ledger_line.for_bundle(self.root)
            self.unchecked.append(f"{BUNDLE}/ is not read until the ledger allows it. The person can run `{command}`.")
        skipped = [row[2:] for row in git.names(self.root, "ls-files", "-t", "--", f"{BUNDLE}/") if row[0] == "S"]
        if any(layout.is_note(path) and not os.path.lexists(f"{self.root}/{path}") for path in skipped):
            self.unchecked.append(
                f"This checkout leaves out notes of {BUNDLE}/. Run `git sparse-checkout add {BUNDLE}`."
            )
        notes = shared_rules.read(self.root, approved)
        self.unchecked += [one_line(fault) for note in notes for fault in _faults(note.path, note.meta, note.problem)]
        if approved == paths and shared_rules.are_out_of_date(self.root, notes):
            self.notices.append("The generated files in .claude/rules/ are out of date. Run `senses project rules`.")
        return self._rules(notes)

    def _indexed(self, memory: Memory) -> list[Rule]:
        """All that the hooks go by, less the shared notes that this checkout has. CI will go by its copies."""
        memory.refresh()
        recall = Recall(memory.vault, memory.db, memory.project)
        for note in queries.select(memory.vault, memory.db, recall.by_path.perhaps_with_patterns()):
            if not self._has_copy(note.path) and not recall.is_of_another_checkout(note.path):
                is_lost = note.problem and _may_have_patterns(os.path.join(memory.vault.root, note.path))
                self.unchecked += map(one_line, _faults(note.path, note.meta, note.problem if is_lost else ""))
        return [rule for rule in rules_of(memory.vault, memory.db, memory.project) if not self._has_copy(rule.note)]

    def _has_copy(self, note: str) -> bool:
        bundle = external.bundle_of(note) if layout.is_external(note) else ""
        return bool(bundle) and os.path.isfile(f"{self.root}/{BUNDLE}{note.removeprefix(bundle)}")

    def _rules(self, notes: list[shared_rules.Shared]) -> list[Rule]:
        """Each also covers its files where git has renamed them."""
        ruling = [(note, rule) for note in notes if (rule := rule_of(note.path, note.meta))]
        written = {glob for _, rule in ruling for glob in rule.covers}
        now = (
            renamed_covers.followed(self.root, written, _GIT_SECONDS)
            if written and git.commit_id(self.root, "HEAD")
            else {}
        )
        rules = []
        for note, rule in ruling:
            path = f"{self.root}/{note.path}" if self._guarded else note.path  # The model opens it by its whole path.
            if widened := rule_of(path, {**note.meta, "covers": renamed_covers.beside_the_old(rule.covers, now)}):
                rules.append(widened._replace(description=note.gist))
        return rules

    def _is_approved(self, path: str) -> bool:
        return not self._guarded or external.allows(self._guarded, f"{self.root}/{path}")

    def _is_private(self, path: str) -> bool:
        vault, file = self._guarded, os.path.join(self.root, path)
        return vault is not None and external.is_vault_or_private(vault, file)


def _routes(rule: Rule) -> tuple[object, ...]:
    return rule.covers, rule.when_added, rule.when_removed


def _faults(path: str, meta: okf.Meta, unreadable: str) -> Iterator[str]:
    """What keeps a rule from being applied in full."""
    if unreadable:
        yield f"{path} cannot be read, and may hold a rule: {unreadable}"
    for key in routes.PATTERN_KEYS:
        for problem in line_patterns.problems(okf.value_of(meta, key)):
            yield f"{path}: in `{key}`, {problem}."


def _may_have_patterns(file: str) -> bool:
    with suppress(OSError, SensesError):
        return shared_rules.may_have_patterns(decode_leniently(files.read_bytes(file) or b""))
    return False


@dataclass(frozen=True)
class Called:
    note: str
    told: int
    patterns: dict[str, int]  # The commits for each that matched, the most first.


def _rehearse_covers(memory: Memory, commits: Iterable[list[Entry]]) -> list[Called]:
    """The most often told first. Other tools' rule files are left out, and so are records of work."""
    recall = Recall(memory.vault, memory.db, memory.project)
    covering = cache(recall.covering)
    told: Counter[str] = Counter()
    by_pattern: dict[str, Counter[str]] = defaultdict(Counter)
    for entries in commits:
        edited = [entry.path for entry in entries if entry.before != entry.after]
        matched = {(match.path, match.reason) for path in edited for match in covering(path)}
        told.update({note for note, _ in matched})
        for note, reason in sorted(matched):
            by_pattern[note][reason.removeprefix("covers ")] += 1
    notes = queries.select(memory.vault, memory.db, declaring(recall.by_path.listed(), [COVERS]))
    paths = [note.path for note in notes if note.type != routes.RECORD and not recall.is_of_another_checkout(note.path)]
    called = [Called(path, told[path], dict(by_pattern[path].most_common())) for path in paths]
    return sorted(called, key=lambda each: -each.told)


@dataclass(frozen=True)
class Finding:
    path: str  # From the top of the repository, as is a shared `note`.
    line: int
    note: str
    description: str
    pattern: str
    removed: bool  # Whether the line went, rather than came.
    reason: str  # A waiver's.

    def as_json(self) -> dict[str, Any]:
        shown = {"path": self.path, "line": self.line, "note": self.note, "description": self.description}
        return shown | _unless_empty(reason=self.reason)


@dataclass(frozen=True)
class Audit:
    breaches: list[Finding]
    waivers: list[Finding]
    unchecked: list[str]  # Why a rule could not be applied. With any of these, the change has not passed.
    notices: list[str]
    rules: int
    files: int  # The changed ones that some rule applies to.

    def as_json(self) -> dict[str, Any]:
        rest = _unless_empty(waivers=self.waivers, unchecked=self.unchecked, notices=self.notices)
        return {"breaches": self.breaches, **rest}


@dataclass(frozen=True)
class Rehearsed:
    note: str
    fired: int
    commits: list[str]  # Those in which it fired, the newest first.

    def as_json(self) -> dict[str, Any]:
        return {"note": self.note, "fired": self.fired}


@dataclass(frozen=True)
class Rehearsal:
    commits: int
    notes: list[Rehearsed]
    covers: list[Called]
    unchecked: list[str]
    notices: list[str]

    def as_json(self) -> dict[str, Any]:
        rest = _unless_empty(covers=self.covers, unchecked=self.unchecked, notices=self.notices)
        return {"commits": self.commits, "notes": self.notes, **rest}


def _unless_empty(**values: Any) -> dict[str, Any]:
    return {key: value for key, value in values.items() if value}


def audit(
    memory: Memory | None = None,
    *,
    staged: bool = False,
    diff: str | None = None,
    all_files: bool = False,
    approved_only: bool = False,
) -> Audit:
    """Check uncommitted work, the index, all since this branch left the commit `diff` (or a range), or every file.

    The rules are this checkout's shared ones, whatever the ledger says unless `approved_only`, and the vault's.
    Without a `memory`, the working folder's repository is checked against its shared rules, and nothing is written.
    """
    if staged + (diff is not None) + all_files > 1:
        raise SensesError("Give only one of --staged, --diff and --all.")
    book = Rulebook(memory, approved_only)
    base, old, new = "HEAD", (NOTHING if all_files else "HEAD"), (INDEX if staged else WORKING_TREE)
    if diff is not None:
        base, old, new = _ends_of(book.root, diff)
    book.former = [] if all_files else book.differing_at(base)
    rules = book.rules + book.former
    if not rules:
        book.say_that_there_are_none()
    entries = _changed(book, rules, old, new)
    found = []
    # A line may move between any two files of a change, but nothing has moved in `all_files`.
    for group in _in_groups(entries) if all_files else [entries]:
        found += _breaches(book, book.rules, group)
    places = {(each.path, each.line, each.note) for each in found}
    escaped = [
        each for each in _breaches(book, book.former, entries) if (each.path, each.line, each.note) not in places
    ]
    if notes := sorted({each.note for each in escaped if not each.waiver}):
        book.notices.append(
            f"This change breaks {one_line(listed(notes))} as the base has it, and its own copy differs or is gone. "
            "`--diff` goes by both, so merge a change to a rule before the code that needs it."
        )
    if diff is not None:
        found += escaped
    elif not all_files and git.commit_id(book.root, "MERGE_HEAD"):
        found = _less_merged(book, found, new)
    findings = [_finding(each) for each in sorted(found)]
    return Audit(
        [finding for finding in findings if not finding.reason],
        [finding for finding in findings if finding.reason],
        list(dict.fromkeys(book.unchecked)),
        list(dict.fromkeys(book.notices)),
        len({rule.note for rule in rules}),
        len(entries),
    )


def rehearse(memory: Memory | None = None, commits: int = 100, *, approved_only: bool = False) -> Rehearsal:
    """In how many of the last commits each of today's rules would have fired. Merges are passed over."""
    if not 0 < commits <= MOST_COMMITS:
        raise SensesError(f"Give between 1 and {MOST_COMMITS:,} commits.")
    book = Rulebook(memory, approved_only)
    ids = _last_commits(book.root, commits)
    changed = git_changes.of_commits(book.root, ids)
    covers = _rehearse_covers(memory, changed.values()) if memory else []
    if not book.rules and not covers:
        book.say_that_there_are_none()
    fired = defaultdict(list)
    for commit, entries in changed.items():
        found = _breaches(book, book.rules, entries)
        for note in {each.note for each in found if not each.waiver}:
            fired[note].append(commit[:12])
    notes = [Rehearsed(rule.note, len(fired[rule.note]), fired[rule.note]) for rule in book.rules]
    notes.sort(key=lambda each: -each.fired)
    return Rehearsal(len(ids), notes, covers, [*dict.fromkeys(book.unchecked)], [*dict.fromkeys(book.notices)])


def _changed(book: Rulebook, rules: list[Rule], old: str, new: str) -> list[Entry]:
    # `git commit -a` and `git commit FILE` give their hooks an index of their own.
    index_file = os.environ.get("GIT_INDEX_FILE", "") if new == INDEX else ""
    entries = book.covered(rules, git_changes.changed(book.root, old, new, index_file=index_file))
    if new == WORKING_TREE:
        entries = book.covered(rules, git_changes.with_plain_moves(book.root, old, entries))
    return entries


def _breaches(book: Rulebook, rules: list[Rule], entries: list[Entry]) -> list[Breach]:
    """To a rule, a file that moves into its `covers` is new, and one that moves out is deleted."""
    moved = [entry for entry in entries if entry.source]
    by_crossing: dict[frozenset[Entry], list[Rule]] = defaultdict(list)
    for rule in rules:
        by_crossing[frozenset(entry for entry in moved if book.crosses_border(rule, entry))].append(rule)
    found = []
    for crossing, alike in by_crossing.items():
        seen = [entry for entry in entries if entry not in crossing and entry.before != entry.after]
        for path, before, after, source in sorted(crossing):
            seen += [Entry(source, before, ""), Entry(path, "", after)]
        found += _matched(book, alike, book.covered(alike, seen))
    return found


def _matched(book: Rulebook, rules: list[Rule], entries: list[Entry]) -> list[Breach]:
    texts, too_large = git_changes.read(book.root, entries)
    for path in too_large:
        message = one_line(f"{path} is over {git_changes.MAX_FILE_BYTES >> 20} MiB, and was not read.")
        if source_code.syntax_of(path, ""):
            book.unchecked.append(f"{message} Leave it out of `covers`.")
        else:  # A picture or a data file must not fail a build.
            book.notices.append(message)
    changes = [FileChange(file.path, file.before, file.after) for file in texts]
    return matching.breaches(rules, changes, lambda why: book.unchecked.append(one_line(why)))


def _less_merged(book: Rulebook, found: list[Breach], new: str) -> list[Breach]:
    """While a merge is being committed, what the other branch brings is no part of the change."""
    against_it = _breaches(book, book.rules, _changed(book, book.rules, "MERGE_HEAD", new))
    own = {(each.path, each.note, each.text) for each in against_it}
    return [each for each in found if (each.path, each.note, each.text) in own]


def _finding(found: Breach) -> Finding:
    description, reason = one_line(found.description, _SHOWN_CHARS), one_line(found.waiver, _SHOWN_CHARS)
    return Finding(found.path, found.line, found.note, description, found.pattern, found.removed, reason)


def _in_groups(entries: list[Entry]) -> list[list[Entry]]:
    return [entries[start : start + _FILES_AT_ONCE] for start in range(0, len(entries), _FILES_AT_ONCE)]


def _ends_of(root: str, revision: str) -> tuple[str, str, str]:
    """The base, the merge base, and the working tree or the far end of a range such as `main...topic`."""
    base, dots, tip = revision.replace("...", "..").partition("..")
    if "\0" in revision or not revision:
        raise SensesError("--diff needs a commit or a branch, such as main.")
    ends = [_commit(root, name or "HEAD") for name in (base, tip)]
    start = git.execute(root, ["merge-base", *ends]).stdout.decode().strip()
    if not start and _is_shallow(root):
        raise SensesError(f"This clone is shallow, and lacks the commit at which the branch left {base}. {_FETCH_ALL}")
    if not start:
        raise SensesError(f"{base} and this branch have no commit in common. Give another, or use --all.")
    return ends[0], start, ends[1] if dots else WORKING_TREE


def _commit(root: str, name: str) -> str:
    if commit := git.commit_id(root, name):
        return commit
    if _is_shallow(root):
        raise SensesError(f"This clone is shallow, and lacks {one_line(name)}. {_FETCH_ALL}")
    raise SensesError(f"{one_line(name)} is no commit or branch of this clone. Give one, such as origin/main.")


def _last_commits(root: str, most: int) -> list[str]:
    if not git.commit_id(root, "HEAD"):
        return []
    rows = git.run(root, "rev-list", "--no-merges", "--parents", f"--max-count={most}", "HEAD", "--").splitlines()
    # Where a shallow clone ends, a commit has no parent, and seems to add every line of the repository.
    whole = [row for row in rows if " " in row]
    if len(whole) < len(rows) and _is_shallow(root):
        raise SensesError(
            f"This clone is shallow, and has the changes of only {counted(len(whole), 'commit')}. {_FETCH_ALL}"
        )
    return [row.partition(" ")[0] for row in rows]


def _is_shallow(root: str) -> bool:
    return git.run(root, "rev-parse", "--is-shallow-repository").strip() == "true"
