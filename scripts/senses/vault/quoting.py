"""Which notes a file quotes, so that it is hidden and purged with them.

A conflict copy quotes its note. A question that a job or a sync has asked quotes the files that it links to, and those
links follow the files when they move. Hooks import this module, so it must stay quick to load.
"""

import os
import re

from senses.notes.names import is_conflict_copy, original_of

QUESTION_FOLDERS = ("questions/", "archive/questions/")
_QUESTION_HEAD_BYTES = 65_536
_KEYS_OF_OURS = ("\norigin:", "\ngenerated:")  # A question that was asked in a conversation has only the second.
_FENCED = r"(?ms)^(`{3,}).*?(?:^\1|\Z)"
_LINK_TARGET = r"(?<!\\)\]\(([^()\s#:]+)[#)]"  # With a colon, it is an address on the web.


def subjects(root: str, path: str) -> list[str]:
    found = _asked_about(root, path) if path.startswith(QUESTION_FOLDERS) else []
    if is_conflict_copy(os.path.basename(path)) and (original := original_of(path)):
        found.append(original)
    return found


def has_lost_a_subject(root: str, path: str) -> bool:
    """Whether it is a question about a note that has left its place, perhaps for a hidden one."""
    if not path.startswith(QUESTION_FOLDERS):
        return False
    notes = (each for each in _asked_about(root, path) if not is_conflict_copy(os.path.basename(each)))
    return not all(os.path.lexists(os.path.join(root, each)) for each in notes)


def linked_in(question: str, text: str) -> list[str]:
    """The files that this text of a question has Markdown links to. Only the index could resolve a wikilink."""
    from urllib.parse import unquote

    from senses.notes.question_note import ANSWER_HEADINGS

    answer_heading = rf"(?m)^#+ (?:{'|'.join(ANSWER_HEADINGS)})\s*$"
    asking = re.split(answer_heading, re.sub(_FENCED, "", text), maxsplit=1)[0]
    folder = os.path.dirname(question)
    return [os.path.normpath(os.path.join(folder, unquote(target))) for target in re.findall(_LINK_TARGET, asking)]


def _asked_about(root: str, question: str) -> list[str]:
    try:
        with open(os.path.join(root, question), "rb") as file:
            text = file.read(_QUESTION_HEAD_BYTES).decode(errors="replace")
    except (OSError, ValueError):
        return []
    keys, _, body = text.partition("\n---")
    is_ours = all(key in keys for key in _KEYS_OF_OURS)
    return linked_in(question, body) if is_ours and "](" in body else []
