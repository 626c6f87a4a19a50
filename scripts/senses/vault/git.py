"""Running git, and what it knows about a project's files: names, object ids and history."""

import os
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from senses.errors import SensesError

_SECONDS = 20
# Inside one of the user's own git hooks, these would point at another repository.
_INHERITED = (
    "GIT_DIR",
    "GIT_COMMON_DIR",
    "GIT_INDEX_FILE",
    "GIT_OBJECT_DIRECTORY",
    "GIT_PREFIX",
    "GIT_WORK_TREE",
)
_READ_ONLY = ("--no-optional-locks", "--literal-pathspecs", "-c", "core.fsmonitor=false")


class Ended(NamedTuple):
    returncode: int
    stdout: bytes
    stderr: bytes


def execute(
    root: str,
    arguments: Sequence[str],
    *,
    stdin: bytes = b"",
    variables: Mapping[str, str] | None = None,
    seconds: float | None = None,
    without_terminal: bool = False,
) -> Ended:
    """The one place where git is started. The caller judges its exit status."""
    import subprocess

    environment = {name: value for name, value in os.environ.items() if name not in _INHERITED}
    environment.update(variables or {})
    try:
        done = subprocess.run(
            ["git", "-C", root, *arguments],
            input=stdin,
            capture_output=True,
            env=environment,
            timeout=seconds,
            start_new_session=without_terminal,
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        raise SensesError(f"git could not be run in {root}: {error}. Mend that, and try again.") from error
    return Ended(done.returncode, done.stdout, done.stderr)


def output(
    root: str, *arguments: str, stdin: str = "", variables: Mapping[str, str] | None = None, seconds: float = _SECONDS
) -> bytes:
    """The output of a git command that only reads."""
    done = execute(root, [*_READ_ONLY, *arguments], stdin=os.fsencode(stdin), variables=variables, seconds=seconds)
    if done.returncode:
        raise SensesError(f"git {arguments[0]} failed in {root}: {done.stderr.decode(errors='replace').strip()}")
    return done.stdout


def run(root: str, *arguments: str, stdin: str = "", seconds: float = _SECONDS) -> str:
    return os.fsdecode(output(root, *arguments, stdin=stdin, seconds=seconds))


def commit_id(root: str, name: str) -> str:
    """The commit that a branch, tag or other name stands for. Empty if this clone has none."""
    done = execute(
        root, ["rev-parse", "--verify", "--quiet", "--end-of-options", f"{name}^{{commit}}"], seconds=_SECONDS
    )
    return "" if done.returncode else done.stdout.decode().strip()


def names(root: str, command: str, *arguments: str, seconds: float = _SECONDS) -> list[str]:
    return run(root, command, "-z", *arguments, seconds=seconds).split("\0")[:-1]


def staged_ids(root: str) -> dict[str, str]:
    """The object id of each tracked file."""
    ids = {}
    for row in names(root, "ls-files", "--stage"):  # "<mode> <id> <stage>\t<path>"
        details, _, path = row.partition("\t")
        ids[path] = details.split()[1]
    return ids


def unstaged(root: str) -> list[str]:
    """Files that were changed, removed or added since they were last staged, less the ignored ones."""
    return names(root, "ls-files", "--modified", "--others", "--exclude-standard")


def future_ids(root: str, paths: list[str]) -> dict[str, str]:
    """The object ids that these files will have once they are committed."""
    if not paths:
        return {}
    ids = run(root, "hash-object", "--stdin-paths", stdin="\n".join(paths)).split()
    return dict(zip(paths, ids, strict=True))


def checkouts(root: str) -> list[tuple[int, str]]:
    """When this worktree moved to which commit, newest first."""
    moves = []
    for row in run(root, "reflog", "--date=unix", "--format=%gd %H").splitlines():  # "HEAD@{<time>} <commit>"
        selector, commit = row.split()
        moment = selector.partition("{")[2].rstrip("}")
        moves.append((int(moment), commit))
    return moves


def author_name(root: str) -> str:
    """The name on this person's commits. Empty if git has none."""
    return execute(root, ["config", "user.name"], seconds=_SECONDS).stdout.decode(errors="replace").strip()
