"""Gitignore-style patterns, compiled to plain data so that matching needs only `re`."""

import os
import re
from collections.abc import Collection, Iterable, Sequence
from typing import Any

from senses.errors import SensesError
from senses.notes.names import fold

Rules = Sequence[Sequence[Any]]  # (regular expression, whether a match selects or deselects)
_MOST_READINGS = 100
_ALTERNATIVES = r"\{([^{},]*+(?:,[^{},]*+)++)\}"  # The innermost braces with a comma, as in "{py,ts}".
_UNESCAPED_BRACKET = r"(?<!\\)[\[\]]"


def compile_rules(patterns: Iterable[str]) -> Rules:
    """Rules that ignore letter case and Unicode form, as the file systems of many users do."""
    from pathspec import PathSpec

    rules = []
    for pattern in patterns:
        try:
            readings = spellings(fold(pattern).removeprefix("./"))
            compiled = PathSpec.from_lines("gitignore", readings).patterns
        except (ValueError, re.error) as error:
            raise SensesError(f"{pattern!r} is not a gitignore-style pattern") from error
        rules += [(rule.regex.pattern, rule.include) for rule in compiled if rule.regex]
    return rules


def refuse_unmatchable(pattern: str, top: str) -> None:
    """Refuse a pattern that is valid but can match nothing, since the files that it was meant to hide would be read."""
    if pattern.removeprefix("!").startswith(("~/", "../", os.path.expanduser("~/"))):
        raise SensesError(f"write {pattern} relative to {top}")
    if re.search(r"\\\w", pattern):
        raise SensesError(f"write {pattern} with a forward slash between folders")


def spellings(pattern: str) -> list[str]:
    """The pattern, and what else people mean by it: the shell's `*.{py,ts}`, and a folder that is named `[id]`."""
    readings = [pattern]
    for reading in readings:  # The list grows as it is read, until every pair of braces is expanded.
        if braces := re.search(_ALTERNATIVES, reading):
            before = reading[: braces.start()]
            after = reading[braces.end() :]
            readings += [before + choice + after for choice in braces[1].split(",")]
        if len(readings) > _MOST_READINGS:
            raise ValueError
    literal = [re.sub(_UNESCAPED_BRACKET, r"\\\g<0>", reading) for reading in readings if "[" in reading]
    return readings + literal


def matches(rules: Rules, path: str) -> bool:
    """Whether the last rule that fits selects `path`. A folder's path ends with a slash."""
    if not rules:
        return False
    folded = fold(path)
    for pattern, selects in reversed(rules):
        if re.search(pattern, folded):
            return bool(selects)
    return False


def selected(rules: Rules, folded_paths: Collection[str]) -> set[str]:
    """The paths for which the last rule that fits is one that selects."""
    found: set[str] = set()
    for pattern, selects in rules:
        fitting = filter(re.compile(pattern).search, folded_paths)
        if selects:
            found.update(fitting)
        else:
            found.difference_update(fitting)
    return found
