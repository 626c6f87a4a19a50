"""Which of a project's files a note's `covers` mean. They are gitignore-style patterns, read from its top."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from senses.errors import SensesError
from senses.notes.names import fold
from senses.vault import patterns
from senses.vault.patterns import Rules
from senses.vault.selection import selected

# A match can take time exponential in the stars of one name, and no deadline interrupts `re`.
_TOO_MANY_STARS = r"(?:\*[^*/,]++){6}"


def spelled_out(glob: str) -> str:
    """A star that stands for a whole name reaches any depth, as it does for `git log` and for whoever wrote it.

    So `billing/*` takes in the folders under billing, and `*/models.py` is in any folder.
    """
    if glob.startswith("!"):
        return "!" + spelled_out(glob.lstrip("!"))
    *folders, name = fold(glob).removeprefix("./").split("/")
    if "*" in folders and "**" not in folders:
        # Only one is widened: each `**` multiplies the time that a failing match takes.
        folders.insert(folders.index("*") + 1, "**")
    folded = "/".join([*folders, name])
    return folded + "*" if folded.endswith("/*") else folded


def is_everything(glob: str) -> bool:
    return not glob.strip("*./ ")


def rules(globs: Iterable[str]) -> Rules:
    """A pattern that is not valid matches nothing."""
    compiled: list[Sequence[Any]] = []
    for glob in globs:
        if re.search(_TOO_MANY_STARS, glob):
            continue
        try:
            compiled += patterns.compile_rules([glob])
        except SensesError:
            continue
    return compiled


def matching(globs: Iterable[str], folded: Mapping[str, str]) -> list[str]:
    """The files that the patterns, as written, select. `folded` has each file's folded name."""
    fitting = selected(rules(globs), folded.values())
    return [file for file, name in folded.items() if name in fitting] if fitting else []
