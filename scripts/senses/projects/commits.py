"""The commits that explain something: reverts, and those with a long message. No file's text is read."""

import re
from typing import NamedTuple

from senses.notes.secrets import mask
from senses.ops.memory import Memory
from senses.projects import setup
from senses.vault import git, ledger

_MOST_LOOKED_AT = 10_000  # The newest.
_MOST_REVERTS = 8
_MOST_LONG = 12
_LONG_BYTES = 300  # In bytes, so that Japanese, which says more in a character, needs fewer of them.
_MESSAGE_CHARS = 700
_READ_CHARS = 5000
_MOST_FILES = 5
_REVERT = re.compile(r"(?i)\W*(?:revert|roll ?back|back out)|.*(?:差し戻|切り戻|リバート|元に戻)")
# Lines that tools add, and that explain nothing.
_BOILERPLATE = re.compile(r"(?im)^(?:[a-z-]+-(?:by|id|on):|This reverts commit \w+\.?$|\(cherry picked from).*\n?")
_GIVES_A_REASON = re.compile(
    r"(?i)\b(?:because|otherwise|must|never|cannot|can't|instead of|turns out|broke|breaks|caused|outage|incident)\b"
    r"|ため|ので|原因|禁止|障害|必ず"
)


class Commit(NamedTuple):
    cite: str  # As a note's `sources` take it.
    date: str
    author: str
    message: str
    files: list[str]  # The first few.


class History(NamedTuple):
    reverts: list[Commit]
    explained: list[Commit]
    looked_at: int
    notices: list[str]


class _Logged(NamedTuple):
    id: str
    date: str
    author: str
    subject: str
    body: str


def history(memory: Memory) -> History:
    """The reverts and the long commit messages, where a repository keeps the reasons that nobody wrote up.

    Of each kind, those that give the most reasons come first, and then the newest.
    """
    project = setup.current(memory)
    if not setup.has_git(project):
        return History([], [], 0, ["This folder is no git repository, so it has no history."])
    root = project.root
    logged = _log(root)
    by_people = [each for each in logged if not each.author.endswith("[bot]")]
    reverts = [each for each in by_people if _REVERT.match(each.subject)]
    others = [each for each in by_people if not _REVERT.match(each.subject)]
    long = [each for each in others if len(each.body.encode()) >= _LONG_BYTES]
    notices = []
    if git.run(root, "rev-parse", "--is-shallow-repository").strip() == "true":
        notices.append("This is a shallow clone, so older commits are missing. `git fetch --unshallow` gets them.")
    if len(logged) == _MOST_LOOKED_AT:
        notices.append(f"Only the newest {_MOST_LOOKED_AT:,} commits were looked at.")
    return History(_best(root, reverts, _MOST_REVERTS), _best(root, long, _MOST_LONG), len(logged), notices)


def _log(root: str) -> list[_Logged]:
    """Newest first. A repository with no commit yet has an empty log."""
    options = ("--no-merges", "--no-show-signature", "--encoding=UTF-8", f"--max-count={_MOST_LOOKED_AT}")
    rows = git.names(root, "log", *options, "--format=%h%n%as%n%aN%n%s%n%b", "--ignore-missing", "HEAD", "--")
    logged = []
    for row in rows:
        text = row[:_READ_CHARS].encode(errors="replace").decode()  # An old message may be in any encoding.
        id, date, author, subject, body = (text + "\n" * 4).split("\n", 4)
        logged.append(_Logged(id, date, author, subject, _BOILERPLATE.sub("", body).strip()))
    return logged


def _best(root: str, logged: list[_Logged], most: int) -> list[Commit]:
    """A commit that touches a private folder is left out, as its message may tell what is in there."""
    current = ledger.valid()
    best: dict[str, Commit] = {}  # By subject, since a change that was landed twice says the same twice.
    for each in sorted(logged, key=_reasons_given, reverse=True)[: 3 * most]:
        if len(best) == most:
            break
        files = git.names(root, "diff-tree", "-r", "--root", "--no-commit-id", "--name-only", each.id, "--")
        if any(ledger.private_folder(current, f"{root}/{file}") for file in files):
            continue
        message = mask(f"{each.subject}\n\n{each.body}".strip())
        if len(message) > _MESSAGE_CHARS:
            message = message[:_MESSAGE_CHARS] + "…"
        named = [file for file in files[:_MOST_FILES] if ledger.is_nameable(file)]
        best.setdefault(each.subject, Commit(f"git:{each.id}", each.date, each.author, message, named))
    return list(best.values())


def _reasons_given(commit: _Logged) -> tuple[int, bool]:
    words = {word.lower() for word in _GIVES_A_REASON.findall(commit.body)}
    return len(words), bool(commit.body)
