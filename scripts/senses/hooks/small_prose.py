"""Telling a turn that changed only a line or two of prose, which is not worth a reminder. No file is opened."""

import os

from senses.errors import SensesError
from senses.hooks.call import Call
from senses.recall.transcript import Activity
from senses.vault import git, places
from senses.vault.git_files import top_of

_FEW_LINES = 2
_GIT_SECONDS = 1
_PROSE = (".md", ".markdown", ".mdx", ".rst", ".adoc", ".txt", "readme", "changelog")
_NOT_PROSE = ("requirements", "constraints", "cmakelists")  # These end in .txt too.


def is_all(call: Call, names: list[str], activity: Activity, start: float) -> bool:
    """`names` are the files that changed, from the top of the project."""
    if not 0 < len(names) <= _FEW_LINES or not all(map(_is_prose, names)):
        return False
    root = top_of(call.folder) or call.folder
    by_tools: dict[str, int] = {}
    for file, lines in activity.lines.items():
        if "\0" not in file:
            by_tools[places.absolute(os.path.join(call.cwd, os.path.expanduser(file)))] = lines
    total = 0
    for name in names:
        lines = by_tools.get(os.path.join(root, os.path.expanduser(name)), 0)
        if activity.commands:
            lines = max(lines, _lines_by_git(root, name, start))
        if not lines:
            return False  # Nothing tells how much of it changed.
        total += lines
    return total <= _FEW_LINES


def _is_prose(name: str) -> bool:
    plain = os.path.basename(name).lower()
    return plain.endswith(_PROSE) and not plain.startswith(_NOT_PROSE)


def _lines_by_git(root: str, name: str, start: float) -> int:
    """Lines that are not committed, and those committed since `start`. Zero where git cannot tell."""
    recent = ("log", f"--since=@{int(start)} +0000", "--min-parents=1", "--format=", "--no-show-signature")
    total = 0
    for command in (("diff", "HEAD"), recent):
        try:
            rows = git.run(root, *command, "--numstat", "--", name, seconds=_GIT_SECONDS).splitlines()
        except SensesError:
            return 0
        for row in rows:
            added_and_removed = [int(count) for count in row.split()[:2] if count.isdecimal()]
            total += max(added_and_removed, default=0)
    return total
