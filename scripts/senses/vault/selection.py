"""Gitignore-style rules applied to many paths at once, which is far quicker than asking about each."""

import re
from collections.abc import Collection

from senses.vault.patterns import Rules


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
