"""`senses sync`: commit, fetch, merge and push.

The vault's lock is held while the work tree is read or changed, and never during a call over the network.
"""

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from senses.change.memory import Memory
from senses.errors import SensesError
from senses.ops.pages import generated
from senses.ops.syncing import copies
from senses.ops.syncing.merging import HIDDEN_COPIES, Merge
from senses.ops.syncing.repository import Repository
from senses.store import exclude_file, files, layout, lock
from senses.store.device import device_id

_ATTEMPTS = 5
_USUAL_BRANCHES = ("main", "master")
_GIT_FILES = (".gitignore", ".gitattributes")
_UNFINISHED = ("MERGE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD", "rebase-merge", "rebase-apply")
_STEP_SECONDS = 60  # A git lock that was made within this time of the start of a killed step belongs to that step.
_ORPHAN_SECONDS = 2  # How long to wait for a git that outlived a killed sync.


@dataclass
class Synced:
    remote: str
    branch: str
    pushed: bool = False
    received: list[str] = field(default_factory=list)
    questions: list[str] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)


def sync(memory: Memory) -> Synced:
    """Each step can be repeated, so running it again finishes a sync that was cut short."""
    repository = Repository(memory.vault)
    branch = _current_branch(repository)
    upstream = repository.answer("config", f"branch.{branch}.merge").removeprefix("refs/heads/")
    result = Synced(_remote(repository, branch), upstream or branch)
    settled = copies.settle(memory)
    result.questions += settled.questions
    result.notices += settled.notices
    _save(memory, repository)
    theirs = _fetch(repository, result)
    for attempts_left in reversed(range(_ATTEMPTS)):
        _refuse_other_work(repository, theirs or f"--remotes={result.remote}")
        if theirs and _take_in(repository, theirs, result):
            _save(memory, repository)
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
    result.notices += _about_excluded(repository)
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


def _save(memory: Memory, repository: Repository) -> None:
    memory.refresh()
    generated.regenerate(memory)
    with _working(repository):
        _commit(repository)


def _commit(repository: Repository) -> None:
    """Commit the vault and nothing else. As with .gitignore, a hidden file is left out unless it is tracked already."""
    wanted = []
    for row in repository.names("status", "--porcelain", "--untracked-files=all", "--no-renames", repository.pathspec):
        state, name = row[:2], row[3:]  # A row is two letters of state, a space, and the name.
        path = name.removeprefix(repository.prefix)
        is_tracked = state != "??"
        is_nested_repository = path.endswith("/")
        is_carried = path in _GIT_FILES or exclude_file.is_one(path)
        if is_tracked or is_carried or not (repository.vault.is_hidden(path) or is_nested_repository):
            wanted.append(os.fsencode(name) + b"\0")
    if wanted:
        repository.run("update-index", "--add", "--remove", "--replace", "-z", "--stdin", stdin=b"".join(wanted))
        has_changes = repository.run("diff", "--cached", "--quiet", "--", repository.pathspec, highest=1).returncode
        if has_changes:
            message = f"Update notes on device {device_id()}"
            repository.run("commit", "--quiet", "-m", message, "--", repository.pathspec)


def _take_in(repository: Repository, theirs: str, result: Synced) -> bool:
    """Bring the remote's changes into the work tree, if it has any."""
    base = repository.answer("merge-base", "HEAD", theirs)
    if base == theirs:
        return False
    if not base:
        _require_vault(repository, theirs, result.remote)
    with _working(repository):
        _commit(repository)  # Whatever was written while we waited on the network.
        ours = repository.text("rev-parse", "HEAD")
        merge = Merge(repository, ours, theirs)
        merged = theirs if ours == base else merge.commit(f"Merge notes on device {device_id()}")
        repository.run("merge", "--quiet", "--ff-only", "--no-autostash", "--no-overwrite-ignore", merged)
    names = repository.names("diff", "--name-only", "--no-renames", ours, merged, "--", repository.pathspec)
    paths = {name.removeprefix(repository.prefix) for name in names} - {*generated.PAGES, *merge.questions}
    shown = (path for path in paths if not layout.is_log(path) and not repository.vault.is_hidden(path))
    result.received = sorted({*result.received, *shown})
    result.questions += merge.questions
    if merge.hidden_copies:
        result.notices.append(
            f"Hidden files that both sides changed: {merge.hidden_copies}. This device's texts are in {HIDDEN_COPIES}."
        )
    return True


def _require_vault(repository: Repository, theirs: str, remote: str) -> None:
    """Refuse a remote that does not look like a vault, so that a mistyped address publishes no notes."""
    paths = repository.files_of(theirs)
    is_vault = any(path.startswith("log/reads-") for path in paths)
    if not is_vault and not all(layout.is_note(path) or path.startswith((".", "LICENSE")) for path in paths):
        raise SensesError(
            f"{remote} shares no history with this vault, and does not look like one. Check its address. "
            "If it is right, join the two once with `git pull --allow-unrelated-histories`."
        )


@contextmanager
def _working(repository: Repository) -> Iterator[None]:
    """Hold the vault's lock, and clear the lock on git's index if it was left by a sync that was killed."""
    sign = repository.vault.state_file("syncing")  # Exists while a step is under way, and stays if it is killed.
    with lock.locked(repository.vault):
        if os.path.exists(sign):
            _clear_stale_index_lock(repository, sign)
        files.replace(sign, b"")
        try:
            yield
        except SensesError:
            files.remove(sign)
            raise
        files.remove(sign)


def _clear_stale_index_lock(repository: Repository, sign: str) -> None:
    """Remove git's index.lock if it dates from the killed step that left `sign`."""
    index_lock = repository.git_file("index.lock")
    if not os.path.exists(index_lock):
        return
    time.sleep(_ORPHAN_SECONDS)  # That step's git may still be running, and about to finish.
    if not os.path.exists(index_lock):
        return
    seconds_into_step = os.path.getmtime(index_lock) - os.path.getmtime(sign)
    if 0 <= seconds_into_step < _STEP_SECONDS:
        files.remove(index_lock)


def _about_excluded(repository: Repository) -> Iterator[str]:
    """Notices that count the files which `exclude` hides. Dot-files are always hidden, and are not counted."""
    for which, said in (("--others", "not synced"), ("--cached", "still synced, since git tracks them already")):
        names = repository.names("ls-files", which, "--exclude-standard", "--", repository.pathspec)
        paths = (name.removeprefix(repository.prefix) for name in names)
        paths = (path for path in paths if not exclude_file.is_one(path))
        excluded = [path for path in paths if repository.vault.is_hidden(path) and "/." not in f"/{path}"]
        if excluded:
            yield f"Excluded files that are {said}: {len(excluded)}."
