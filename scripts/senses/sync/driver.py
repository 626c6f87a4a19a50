"""`senses sync`: commit, fetch, merge and push.

The vault's lock is held while the work tree is read or changed, and never during a call over the network.
"""

import os
from collections.abc import Iterable
from dataclasses import dataclass, field

from senses.errors import SensesError
from senses.language import ENGLISH, NAMES
from senses.ops import withholding
from senses.ops.memory import Memory
from senses.sync import copies, crossed_links, outgoing
from senses.sync.merging import Merge
from senses.sync.repository import Repository, as_input
from senses.upkeep import pages
from senses.vault import layout, lock, own_language, state
from senses.vault.layout import HIDDEN_COPIES
from senses.vault.state import device_id

_ATTEMPTS = 5
_USUAL_BRANCHES = ("main", "master")
_UNFINISHED = ("MERGE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD", "rebase-merge", "rebase-apply")


@dataclass
class Synced:
    remote: str
    branch: str
    pushed: bool = False
    received: list[str] = field(default_factory=list)
    removed: list[str] = field(default_factory=list)
    held_back: list[str] = field(default_factory=list)  # For a secret.
    questions: list[str] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)


def sync(memory: Memory) -> Synced:
    """Each step can be repeated, so running it again finishes a sync that was cut short."""
    # One at a time, or a run would take the other's git for a killed one.
    with state.Lock(state.path(state.SYNC_LOCK, memory.vault)):
        return _sync(memory, Repository(memory.vault))


def _sync(memory: Memory, repository: Repository) -> Synced:
    branch = _current_branch(repository)
    upstream = repository.answer("config", f"branch.{branch}.merge").removeprefix("refs/heads/")
    result = Synced(_remote(repository, branch), upstream or branch)
    settled = copies.settle(memory)
    result.questions += settled.questions
    result.notices += settled.notices
    committed = _save(memory, repository)
    theirs = _fetch(repository, result)
    for attempts_left in reversed(range(_ATTEMPTS)):
        _refuse_other_work(repository, theirs or f"--remotes={result.remote}")
        if theirs and _take_in(memory, repository, theirs, result):
            _save(memory, repository)
        with lock.locked(memory.vault):
            if outgoing.take_back_unfit(repository, theirs, result.remote):
                committed = outgoing.commit(repository)
        if repository.text("rev-parse", "HEAD") == theirs:
            break
        try:
            refspec = f"refs/heads/{branch}:refs/heads/{result.branch}"
            repository.run("push", "--quiet", "--set-upstream", "--no-follow-tags", result.remote, refspec)
        except SensesError as error:
            earlier = theirs
            theirs = _fetch(repository, result)
            if theirs == earlier or not attempts_left:  # Otherwise another device pushed just before us.
                raise SensesError(f"{result.remote} refused the push; your changes are committed. {error}") from error
        else:
            result.pushed = True
            break
    result.held_back = committed.with_secrets
    result.notices += outgoing.notices(committed)
    return result


def _current_branch(repository: Repository) -> str:
    git_folder = repository.git_file("")
    if any(os.path.exists(os.path.join(git_folder, name)) for name in _UNFINISHED):
        raise SensesError(
            f"A merge or a rebase is unfinished in {repository.top}. Finish or abort it (`git status` says how), "
            "then sync again."
        )
    branch = repository.answer("symbolic-ref", "--quiet", "HEAD")
    if not branch:
        raise SensesError(f"{repository.top} is on no branch (a detached HEAD). Run `git switch BRANCH` there first.")
    return branch.removeprefix("refs/heads/")


def _remote(repository: Repository, branch: str) -> str:
    remotes = repository.text("remote").split()
    configured = repository.answer("config", f"branch.{branch}.remote")
    for name in (configured, "origin"):
        if name in remotes:
            return name
    if len(remotes) == 1:
        return remotes[0]
    raise SensesError(
        f"{repository.top} has no remote to sync with. There, run `git remote add origin URL`, "
        "with the address of a private repository."
    )


def _fetch(repository: Repository, result: Synced) -> str:
    """The remote's commit, or nothing if it has no such branch yet."""
    tracking = f"refs/remotes/{result.remote}/"
    try:
        repository.run("fetch", "--quiet", "--prune", result.remote, f"+refs/heads/*:{tracking}*")
    except SensesError as error:
        raise SensesError(f"{result.remote} could not be reached; your changes are committed. {error}") from error
    # One device's git may call its first branch main, and another's master.
    branches = [result.branch]
    if result.branch in _USUAL_BRANCHES:
        branches += _USUAL_BRANCHES
    for branch in branches:
        if commit := repository.answer("rev-parse", "--quiet", "--verify", tracking + branch):
            result.branch = branch
            return commit
    return ""


def _refuse_other_work(repository: Repository, pushed: str) -> None:
    """A push takes the whole branch, and what lies outside the vault is not ours to publish or to merge."""
    unpushed = ("rev-list", "-1", "--no-merges", "--full-history", "HEAD", "--not", pushed)
    if repository.prefix and repository.text(*unpushed, "--", ".", f":(exclude,literal){repository.prefix}"):
        raise SensesError(
            f"{repository.top} has unpushed commits that change files outside the vault. The vault's changes are "
            "committed; push the branch yourself, then sync again."
        )


def _save(memory: Memory, repository: Repository) -> outgoing.Committed:
    memory.refresh()
    withholding.forget_hidden(memory)
    pages.regenerate(memory)
    with lock.locked(repository.vault):
        return outgoing.commit(repository)


def _take_in(memory: Memory, repository: Repository, theirs: str, result: Synced) -> bool:
    """Bring the remote's changes into the work tree, if it has any."""
    base = repository.answer("merge-base", "HEAD", theirs)
    if base == theirs:
        return False
    if not base:
        _require_vault(repository, theirs, result.remote)
    with lock.locked(repository.vault):
        if not base:
            _take_their_language(repository, theirs, result)
        committed = outgoing.commit(repository)  # Whatever was written while we waited on the network.
        ours = repository.text("rev-parse", "HEAD")
        merges = [] if ours == base else [Merge(repository, ours, theirs)]
        merged = merges[0].commit(f"Merge notes on device {device_id()}") if merges else theirs
        fields = repository.names("diff", "--name-status", "--no-renames", ours, merged)
        states = dict(zip(fields[1::2], fields[::2], strict=True))
        if any(repository.prefix + path in states for path in (*committed.with_secrets, *committed.excluded)):
            merges.append(_merge_under_uncommitted(repository, ours, merged, list(states)))
        else:
            repository.run("merge", "--quiet", "--ff-only", "--no-autostash", "--no-overwrite-ignore", merged)
    for merge in merges:
        crossed_links.repair(memory, repository, merge)
    result.questions += [path for each in merges for path in each.questions]
    names = {name.removeprefix(repository.prefix) for name in states if name.startswith(repository.prefix)}
    paths = {*result.received, *result.removed, *names} - {*pages.PAGES, *result.questions}
    shown = sorted(path for path in paths if not layout.is_log(path) and not repository.vault.is_hidden(path))
    result.received = [path for path in shown if os.path.lexists(repository.vault.file(path))]
    result.removed = [path for path in shown if not os.path.lexists(repository.vault.file(path))]
    if count := sum(each.hidden_copies for each in merges):
        result.notices.append(
            f"Hidden files that both sides changed: {count}. This device's texts are in {HIDDEN_COPIES}."
        )
    return True


def _merge_under_uncommitted(repository: Repository, ours: str, merged: str, names: list[str]) -> Merge:
    """Move from `ours` to `merged`, which changes these files, though some have changes that must stay uncommitted.

    Those are merged through commits that no branch leads to, and the outcome goes to the work tree alone.
    """
    with repository.scratch_index(ours) as index:
        in_vault = as_input(name for name in names if name.startswith(repository.prefix))
        repository.run("update-index", "--add", "--remove", "-z", "--stdin", stdin=in_vault, env=index)
        repository.run("update-index", "-q", "--refresh", env=index, highest=1)  # Or git doubts the files outside it.
        local = repository.text("commit-tree", repository.text("write-tree", env=index), "-p", ours, "-m", "Held back")
        merge = Merge(repository, local, merged)
        repository.run("read-tree", "-m", "-u", local, merge.commit("Held back"), env=index)
    repository.run("read-tree", "-m", "-i", ours, merged)
    repository.run("update-ref", "HEAD", merged, ours)
    return merge


def _take_their_language(repository: Repository, theirs: str, result: Synced) -> None:
    """Joining a vault never changes its language."""
    named = repository.answer("show", f"{theirs}:{repository.prefix}{own_language.FILE}")
    language = own_language.named_in(named.encode(errors="replace")) or ENGLISH
    if language != repository.vault.language and _is_vault(repository.blobs_of(theirs)):
        own_language.give_way(repository.vault.root, language)
        result.notices.append(f"The vault is in {NAMES[language]}. `senses init --language` changes that everywhere.")


def _is_vault(paths: Iterable[str]) -> bool:
    return any(path.startswith("log/reads-") for path in paths)


def _require_vault(repository: Repository, theirs: str, remote: str) -> None:
    """Refuse a remote that does not look like a vault, so that a mistyped address publishes no notes."""
    paths = repository.blobs_of(theirs)
    if not _is_vault(paths) and not all(layout.is_note(path) or path.startswith((".", "LICENSE")) for path in paths):
        raise SensesError(
            f"{remote} shares no history with this vault, and does not look like one. Check its address. "
            "If it is right, join the two once with `git pull --allow-unrelated-histories`."
        )
