"""`audit`: the check of a change against the rules, for a person, a review, pre-commit or CI."""

import os
from collections import defaultdict
from dataclasses import dataclass
from typing import Any

from senses.errors import SensesError
from senses.notes import source_code
from senses.notes.text import counted, listed, one_line
from senses.ops.memory import Memory
from senses.projects.covers_rehearsal import Called, rehearse_covers
from senses.projects.rulebook import Rulebook
from senses.recall import rules as matching
from senses.recall.rules import Breach, FileChange, Rule
from senses.vault import git, git_changes
from senses.vault.git_changes import INDEX, NOTHING, WORKING_TREE, Entry

MOST_COMMITS = 10_000
_SHOWN_CHARS = 400
_FILES_AT_ONCE = 500  # Their texts are in memory together.
_FETCH_ALL = "Run `git fetch --unshallow`, or give actions/checkout `fetch-depth: 0`."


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
    # Rules that the base has in another form. Without them, a branch could delete the rule that it breaks.
    former = [] if all_files else book.differing_at(base)
    rules = book.rules + former
    if not rules:
        book.say_that_there_are_none()
    entries = _changed(book, rules, old, new)
    found = []
    # A line may move between any two files of a change, but nothing has moved in `all_files`.
    for group in _in_groups(entries) if all_files else [entries]:
        found += _breaches(book, book.rules, group)
    places = {(each.path, each.line, each.note) for each in found}
    escaped = [each for each in _breaches(book, former, entries) if (each.path, each.line, each.note) not in places]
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
    covers = rehearse_covers(memory, changed.values()) if memory else []
    if not book.rules and not covers:
        book.say_that_there_are_none()
    fired = defaultdict(list)
    for commit, entries in changed.items():
        found = _breaches(book, book.rules, book.covered(book.rules, entries))
        for note in {each.note for each in found if not each.waiver}:
            fired[note].append(commit[:12])
    notes = [Rehearsed(rule.note, len(fired[rule.note]), fired[rule.note]) for rule in book.rules]
    notes.sort(key=lambda each: -each.fired)
    return Rehearsal(len(ids), notes, covers, [*dict.fromkeys(book.unchecked)], [*dict.fromkeys(book.notices)])


def _changed(book: Rulebook, rules: list[Rule], old: str, new: str) -> list[Entry]:
    # `git commit -a` and `git commit FILE` give their hooks an index of their own.
    index_file = os.environ.get("GIT_INDEX_FILE", "") if new == INDEX else ""
    return book.covered(rules, git_changes.changed(book.root, old, new, index_file=index_file))


def _breaches(book: Rulebook, rules: list[Rule], entries: list[Entry]) -> list[Breach]:
    if not rules:
        return []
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
