"""A note with `when_added` or `when_removed`, prepared for matching, and the files that it applies to."""

import json
import re
from typing import Any, NamedTuple

from senses.notes import line_patterns, okf, routes, rule_file, source_code
from senses.notes.line_patterns import Pattern
from senses.notes.names import fold
from senses.vault.projects import BUNDLE

# Rules are written down in these folders, and a rule quotes what it forbids.
_RULE_FOLDERS = tuple(f"{folder}/" for folder in (BUNDLE, *rule_file.FOLDERS))


class Rule(NamedTuple):
    note: str
    type: str
    description: str
    covers: list[str]
    when_added: list[Pattern]
    when_removed: list[Pattern]
    files: list[list[Any]]  # `covers`, compiled: a regular expression, whether it selects, and its needles.

    def applies_to(self, path: str) -> bool:
        """`path` is from the top of the project."""
        folded = fold(path)
        if folded.startswith(_RULE_FOLDERS) and source_code.is_prose(path):
            return any(fold(glob).startswith(_RULE_FOLDERS) for glob in self.covers) and self._selects(folded, False)
        names_no_files = all(glob.startswith("!") for glob in self.covers)
        return self._selects(folded, names_no_files and not source_code.is_prose(path))

    def _selects(self, folded: str, otherwise: bool) -> bool:
        for regex, selects, needles in reversed(self.files):
            if any(needle in folded for needle in needles) and re.search(regex, folded):
                return bool(selects)
        return otherwise


def rule_of(note: str, meta: okf.Meta) -> Rule | None:
    """None if the note has no pattern that parses."""
    when_added = line_patterns.usable(routes.when_added(meta))
    when_removed = line_patterns.usable(routes.when_removed(meta))
    if not when_added and not when_removed:
        return None
    from senses.vault import drift

    covers = routes.covers(meta)
    globs = ["**" if drift.is_everything(glob) else drift.spelled_out(glob) for glob in covers]
    files = [[regex, selects, line_patterns.needles_of(regex)] for regex, selects in drift.rules(globs)]
    type = okf.text_of(meta, "type").lower()
    return Rule(note, type, okf.description_of(meta), covers, when_added, when_removed, files)


def packed(rule: Rule) -> str:
    """What the index keeps of a rule, beside the note's own row."""
    return json.dumps([rule.covers, rule.when_added, rule.when_removed, rule.files])


def unpacked(note: str, type: str, description: str, data: str) -> Rule:
    covers, added, removed, files = json.loads(data)
    return Rule(note, type, description, covers, [*map(Pattern._make, added)], [*map(Pattern._make, removed)], files)
