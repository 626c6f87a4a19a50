"""The files that a sync conflict leaves, and the notes whose text or name they hold.

Hooks import this module, so it must stay quick to load.
"""

import os
import re

from senses.notes.names import is_conflict_copy, original_of

HIDDEN_COPIES = ".sync-conflicts/"  # Where a merge keeps this device's side of a hidden file.
QUESTION_PREFIX = "Sync conflict in "
_QUESTION_HEAD_BYTES = 16_384
_LINK_TARGET = r"(?<!\\)\]\(([^()\s]+)\)"


def subjects(root: str, path: str) -> list[str]:
    """The notes that a conflict copy, or a question about a conflict, is about. Any other file has none."""
    name = os.path.basename(path)
    found = _asked_about(root, path) if name.startswith(QUESTION_PREFIX) else []
    if is_conflict_copy(name) and (original := original_of(path)):
        found.append(original)
    return found


def _asked_about(root: str, question: str) -> list[str]:
    """A question's first sentence links to its files, and those links follow them when they move."""
    from urllib.parse import unquote

    try:
        with open(os.path.join(root, question), "rb") as file:
            lines = file.read(_QUESTION_HEAD_BYTES).decode(errors="replace").splitlines()
    except (OSError, ValueError):
        return []
    targets = next(filter(None, (re.findall(_LINK_TARGET, line) for line in lines)), [])
    return [os.path.normpath(os.path.join(os.path.dirname(question), unquote(target))) for target in targets]
