"""What `sync` commits and pushes. A change to an excluded file, or one that adds a secret, stays on this device."""

import os
import posixpath
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache

from senses.errors import SensesError
from senses.notes.text import MAX_NOTE_BYTES, decode, listed
from senses.ops.checks import secrets_in
from senses.sync.repository import Repository, as_input
from senses.vault import exclusions
from senses.vault.layout import HIDDEN_COPIES
from senses.vault.state import device_id
from senses.vault.vault import Vault

_GIT_FILES = (".gitignore", ".gitattributes")
_OWN_COMMITS = ("--extended-regexp", "--grep=^(Update|Merge) notes on device [^ ]+$")
_NAMES_ON_STDIN = ("--pathspec-from-file=-", "--pathspec-file-nul")
_BYTES_THAT_SHOW_A_BINARY = 8000


@dataclass
class Committed:
    """Vault paths. All but `moved_out` are of changes that were left out of the commit."""

    with_secrets: list[str] = field(default_factory=list)
    excluded: list[str] = field(default_factory=list)
    moved_out: list[str] = field(default_factory=list)  # Committed as removed, though they were only hidden.


def commit(repository: Repository) -> Committed:
    """Commit the vault and nothing else. A dot-file is left out unless it is tracked already."""
    vault, prefix = repository.vault, repository.prefix
    rows = repository.names("status", "--porcelain", "--untracked-files=all", "--no-renames", repository.pathspec)
    states = {row[3:].removeprefix(prefix): row[:2] for row in rows}  # A row is two letters, a space, and the name.
    removed = {path for path, state in states.items() if "D" in state and not os.path.lexists(vault.file(path))}
    moved_out = _now_excluded(repository, removed)
    known = cache(lambda: _secrets_at(repository, "HEAD"))
    result, wanted = Committed(), []
    for path, state in states.items():
        is_nested_repository = path.endswith("/")
        if _is_excluded(vault, path) and (path not in removed or path in moved_out):
            result.excluded.append(path)
        elif state == "??" and path not in _GIT_FILES and (_is_dotted(path) or is_nested_repository):
            continue
        elif path not in removed and (found := _secrets_in_file(vault, path)) and found - known():
            result.with_secrets.append(path)
        else:
            wanted.append(path)
    result.moved_out = sorted(moved_out.intersection(wanted))
    held = [path for path in (*result.with_secrets, *result.excluded) if states[path] != "??"]
    if staged := [f":(literal){prefix}{path}" for path in held if states[path][0] != " "]:
        repository.run("reset", "--quiet", *_NAMES_ON_STDIN, stdin=as_input(staged))
    if wanted:
        names = as_input(prefix + path for path in wanted)
        repository.run("update-index", "--add", "--remove", "--replace", "-z", "--stdin", stdin=names)
        if repository.run("diff", "--cached", "--quiet", "--", repository.pathspec, highest=1).returncode:
            pathspecs = [repository.pathspec, *(f":(exclude,literal){prefix}{path}" for path in held)]
            message = f"Update notes on device {device_id()}"
            repository.run("commit", "--quiet", "-m", message, *_NAMES_ON_STDIN, stdin=as_input(pathspecs))
    return result


def take_back_unfit(repository: Repository, theirs: str, remote: str) -> bool:
    """Undo our unpushed commits if they hold a secret, or a file that was excluded since. The work tree stays.

    `theirs` is the remote's commit, which is merged already. The person's own commits are never rewritten.
    """
    unpushed = ("HEAD", "--not", f"--remotes={remote}")
    added = repository.names(
        "log", *_OWN_COMMITS, "--format=", "--name-only", "--no-renames", "--diff-filter=d", *unpushed
    )
    has_excluded = any(_is_excluded(repository.vault, name.removeprefix(repository.prefix)) for name in added)
    with_secrets = sorted(set(_committed_with_secrets(repository, unpushed, theirs)))
    if not has_excluded and not with_secrets:
        return False
    undoing = ("reset", "--soft", theirs) if theirs else ("update-ref", "-d", "HEAD")
    if repository.text("rev-list", "-1", "--invert-grep", *_OWN_COMMITS, *unpushed):
        what = f"what looks like a secret, in {listed(with_secrets)}" if with_secrets else "a file that is now excluded"
        raise SensesError(
            f"Unpushed commits hold {what}, and some of them are yours. Nothing was pushed. To drop those commits "
            f"and keep your files, run `git {' '.join(undoing)}` in {repository.top}, then sync again. "
            "If they may go as they are, run `git push` yourself."
        )
    repository.run(*undoing)
    return True


def notices(committed: Committed) -> Iterator[str]:
    """Excluded files are counted and never named."""
    for path in committed.with_secrets:
        yield (
            f"Held back: {path} holds what looks like a secret. Take it out and sync again; "
            "if it is none, commit and push the file with git."
        )
    if committed.moved_out:
        yield (
            f"Moved to where `exclude` hides it: {listed(committed.moved_out)}. Your other devices will remove their "
            "copies, and git's history keeps the text that was synced."
        )
    if committed.excluded:
        yield f"Excluded files that are not synced: {len(committed.excluded)}."


def _is_dotted(path: str) -> bool:
    return "/." in f"/{path}"


def _is_excluded(vault: Vault, path: str) -> bool:
    return path.startswith(HIDDEN_COPIES) or (
        vault.is_hidden(path) and not _is_dotted(path) and not exclusions.is_exclude_file(path)
    )


def _now_excluded(repository: Repository, removed: set[str]) -> set[str]:
    """Those of the removed files whose name has turned up among the excluded ones."""
    if not removed:
        return set()
    untracked = repository.names("ls-files", "--others", "--", repository.pathspec)
    paths = (name.removeprefix(repository.prefix) for name in untracked)
    names = {posixpath.basename(path) for path in paths if _is_excluded(repository.vault, path)}
    return {path for path in removed if posixpath.basename(path) in names}


def _committed_with_secrets(repository: Repository, commits: tuple[str, ...], theirs: str) -> Iterator[str]:
    """The files to which these commits add a secret that the remote does not have."""
    only_blobs = ("--filter=object:type=blob", f"--filter=blob:limit={MAX_NOTE_BYTES + 1}")
    rows = repository.text("rev-list", "--objects", *only_blobs, *commits).split("\n")
    names = dict(row.split(" ", 1) for row in rows if " " in row)  # The row of a commit has no name.
    known = cache(lambda: _secrets_at(repository, theirs))
    for name, data in zip(names.values(), repository.contents(list(names)), strict=True):
        path = name.removeprefix(repository.prefix)
        if (found := secrets_in(path, _text(data))) and found - known():
            yield path


def _secrets_at(repository: Repository, commit: str) -> frozenset[str]:
    """The secrets of this commit, in the files that have changed since. They do not hold such a file back."""
    if not commit or not repository.answer("rev-parse", "--quiet", "--verify", commit):
        return frozenset()
    fields = repository.names("diff", "--raw", "--no-abbrev", "--no-renames", commit, "--", repository.pathspec)
    # Each name follows ":<old mode> <new mode> <old id> <new id> <state>".
    old = {name: row.split()[2] for row, name in zip(fields[::2], fields[1::2], strict=True) if row.startswith(":100")}
    return secrets_in(*old, *map(_text, repository.contents(list(old.values()))))


def _secrets_in_file(vault: Vault, path: str) -> frozenset[str]:
    file = vault.file(path)
    if os.path.islink(file) or not os.path.isfile(file):  # git stores only where these lead.
        return secrets_in(path)
    with open(file, "rb") as opened:
        data = opened.read(_BYTES_THAT_SHOW_A_BINARY)
        if b"\0" in data and os.path.getsize(file) > MAX_NOTE_BYTES:
            return secrets_in(path)
        return secrets_in(path, _text(data + opened.read()))


def _text(data: bytes) -> str:
    """A damaged text may still hold a secret. An image or an archive has far more bytes that are no text."""
    try:
        return decode(data)[0]
    except SensesError:
        start = data[:_BYTES_THAT_SHOW_A_BINARY].decode(errors="replace")
        is_binary = "\0" in start and start.count("\ufffd") * 10 > len(start)
        return "" if is_binary else data.decode(errors="replace")
