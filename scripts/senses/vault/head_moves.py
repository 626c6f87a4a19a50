"""What git did between two snapshots of a checkout: which commits were made there, and which came from others."""

import re
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from senses.vault import files, git
from senses.vault.git_files import reflogs
from senses.vault.snapshots import Snapshot

_MOST_MOVES = 200
_MOST_STASHES = 20
# How the reflog begins a commit of the work at hand. "commit (cherry-pick)" and all the rest bring in other work.
_OWN = ("commit:", "commit (initial):", "commit (amend):", "commit (merge):")
_RESOLVED = ("rebase (continue):", "commit (cherry-pick):")  # The work at hand, and with it a commit that conflicted.
# While one of these exists, its commit is being worked into the files.
_UNDER_WAY = ("MERGE_HEAD", "CHERRY_PICK_HEAD", "REBASE_HEAD", "REVERT_HEAD^", "MERGE_AUTOSTASH")
# Subcommands that can put a commit's lines into files without moving HEAD.
_BRINGING = frozenset(
    {"checkout", "switch", "restore", "reset", "clean", "merge", "pull", "rebase", "cherry-pick", "revert", "stash"}
)


class Aside(NamedTuple):
    """Commits whose lines may come into the files later."""

    stashes: list[str]
    under_way: list[str]


class Moves(NamedTuple):
    """Each pair is HEAD before and after."""

    own: list[tuple[str, str]]
    foreign: list[tuple[str, str]]
    sources: list[str]  # Commits from which lines may have come, though HEAD never went there.
    shelf: str = ""  # A stash or a commit that took the work at hand out of the files.


class _Step(NamedTuple):
    before: str
    after: str
    how: str  # In the reflog's words.


def aside(root: str) -> Aside:
    found = _commits(root, ["refs/stash", *_UNDER_WAY])
    stashes = [commit for commit, _ in _reflog(root, "refs/stash")] if found.pop("refs/stash", "") else []
    return Aside(stashes[:_MOST_STASHES], list(found.values()))


def first_head(root: str) -> str:
    """Where a worktree began. Empty if git keeps no reflog."""
    return next((commit for commit, _ in reversed(_reflog(root, "HEAD"))), "")


def bringing(subcommand: str, arguments: list[str]) -> list[str]:
    """A subcommand that can put a commit's lines into files, and those words that may name the commit. Else nothing."""
    if subcommand not in _BRINGING:
        return []
    words = [word.removeprefix("--source=").rpartition("..")[2] for word in arguments if subcommand != "stash"]
    names = [word for word in words if re.fullmatch(r"[\w@][\w@/.^~{}+-]*", word)]
    if subcommand == "revert":
        names = [f"{name}^" for name in names]
    return [subcommand, *names, *(["FETCH_HEAD"] if subcommand == "pull" else [])]


def between(root: str, old: Snapshot, new: Snapshot, then: Aside, now: Aside, ran: Sequence[list[str]]) -> Moves:
    """`ran` has what `bringing` made of each git command that is known to have run meanwhile."""
    moves = Moves([], [], [])
    subcommands = {subcommand for subcommand, *_ in ran}
    steps = _steps(root, old, new, has_reset="reset" in subcommands)
    built_on: dict[str, str] = {}  # For each commit that was made here, the last one before it that was not.
    for step in steps:
        is_own = step.how.startswith(_OWN) or _resolves(root, step, then.under_way)
        if is_own:
            built_on[step.after] = built_on.get(step.before, step.before)
        runs = moves.own if is_own else moves.foreign
        runs.append((runs.pop()[0] if runs and runs[-1][1] == step.before else step.before, step.after))

    names = [f"{after}^2" for _, after, message in steps if message.startswith("commit (merge)")]
    names += [*then.under_way, *now.under_way]
    for stash in then.stashes:
        if "stash" in subcommands or stash not in now.stashes:
            names += [stash, f"{stash}^3"]  # The third parent has the untracked files.
    names += [name for _, *named in ran for name in named]
    # A name is looked up after the line has run, so it may by now stand for the line's own work.
    sources = [built_on.get(commit, commit) for commit in _commits(root, names).values()]
    sources = [commit for commit in sources if commit and not (steps and commit == new.head)]
    for (_, reached, how), (_, _, then_how) in pairwise(steps):
        if then_how.startswith("reset:") and not how.startswith(_OWN):
            sources.append(reached)  # A reset may leave its files behind.
    if old.head and (then.stashes != now.stashes or ran):
        sources.append(old.head)  # Uncommitted work may have been put away, or thrown away.

    shelves = []
    if ran and old.head == new.head:
        shelves = [end for start, end in moves.own if start == old.head]
        if "stash" in subcommands and old.stash_log != new.stash_log:
            made = [stash for stash in now.stashes[:1] if stash not in then.stashes]
            shelves += [stash for stash in made if old.head in _commits(root, [f"{stash}^"]).values()]
    return moves._replace(sources=list(dict.fromkeys(sources)), shelf=shelves[0] if len(shelves) == 1 else "")


def names_changed(root: str, before: str, after: str) -> list[str]:
    commits = (before, after) if before else ("--root", "--no-commit-id", after)
    return git.names(root, "diff-tree", "-r", "--name-only", *commits)


def _steps(root: str, old: Snapshot, new: Snapshot, *, has_reset: bool) -> list[_Step]:
    """The moves of HEAD, the oldest first."""
    logged = 0
    if old.head_log and old.head_log != new.head_log:
        added = (files.read_bytes(reflogs(root)[0]) or b"")[int(old.head_log[1]) :]
        # Renaming a branch logs a move to no commit, which `git log` leaves out.
        logged = len(re.findall(rb"(?m)^\w+ (?!0+ )", added))
    if old.head == new.head and not (logged or has_reset):
        return []
    steps = []
    entries = [*_reflog(root, "HEAD"), ("", "")] if new.head else []
    for (after, message), (before, _) in pairwise(entries):
        steps.append(_Step(before, after, message))
        if before == old.head and len(steps) >= logged:
            return steps[::-1]
    return [_Step(old.head, new.head, "")]  # Without a reflog, nothing shows that the move was a commit.


def _resolves(root: str, step: _Step, under_way: list[str]) -> bool:
    """Whether it commits a conflict that was there before, so that the commit which brought other lines is known."""
    if not (under_way and step.how.startswith(_RESOLVED)):
        return False
    options = ("--no-walk=unsorted", "--no-show-signature", "--format=%ae %at %s")
    made, *picked = git.names(root, "log", *options, step.after, *under_way, "--")
    return made in picked


def _reflog(root: str, name: str) -> list[tuple[str, str]]:
    options = ("--walk-reflogs", f"--max-count={_MOST_MOVES}", "--no-show-signature", "--format=%H %gs")
    rows = git.names(root, "log", *options, name, "--")
    return [(commit, message) for commit, _, message in (row.partition(" ") for row in rows)]


def _commits(root: str, names: list[str]) -> dict[str, str]:
    """Those of the names that stand for a commit, each with its id."""
    if not names:
        return {}
    asked = "".join(f"{name}^{{commit}}\n" for name in names)
    done = git.execute(root, ["cat-file", "--batch-check=%(objectname)"], stdin=asked.encode())
    rows = done.stdout.decode(errors="replace").splitlines()
    return {name: row for name, row in zip(names, rows, strict=False) if " " not in row}
