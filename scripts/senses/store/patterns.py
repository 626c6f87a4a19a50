"""Gitignore-style patterns, compiled to plain data so that matching needs only `re`."""

import re
from collections.abc import Iterable, Sequence
from typing import Any

from senses.errors import SensesError
from senses.notes.names import fold

Rules = Sequence[Sequence[Any]]  # (regular expression, whether a match selects or deselects)


def compile_rules(patterns: Iterable[str]) -> Rules:
    """Rules that ignore letter case and Unicode form, as the file systems of many users do."""
    from pathspec import PathSpec

    rules = []
    for pattern in patterns:
        try:
            compiled = PathSpec.from_lines("gitignore", [fold(pattern).removeprefix("./")]).patterns
        except (ValueError, re.error) as error:
            raise SensesError(f"{pattern!r} is not a gitignore-style pattern") from error
        rules += [(rule.regex.pattern, rule.include) for rule in compiled if rule.regex]
    return rules


def matches(rules: Rules, path: str) -> bool:
    """Whether the last rule that fits selects `path`. A folder's path ends with a slash."""
    if not rules:
        return False
    folded = fold(path)
    return next((selects for pattern, selects in reversed(rules) if re.search(pattern, folded)), False)
