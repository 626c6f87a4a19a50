"""Telling whether a note's description was written for the body that it has now.

A digest of the pair is kept under `KEY`, as "<of the description>-<of the body>".
"""

import re

from senses.notes import okf, routes
from senses.notes.error_quotes import quotes
from senses.notes.frontmatter import Parsed
from senses.notes.gist import opening_of
from senses.notes.references import SOURCES_PATTERN
from senses.notes.sections import RELATED
from senses.notes.text import one_line, unix_newlines, version

KEY = "description_digest"

_DIGEST_LENGTH = 8
_LONGEST_SENTENCE = 200
# What linking, moving and citing add to a body or change in it. None of that rewords it.
_NOT_ITS_WORDS = (
    rf"(?m)^(?:\[\^[^\]\n]*+\]:|{SOURCES_PATTERN} \[\^|## (?i:{'|'.join(RELATED)}) *+$).*+"
    r"|^ *+- \[(?:[^\[\]\\\n]|\\.)*+\]\([^()\n]*+\) *+$"
    r"|\[\[[^\[\]\n]*+\]\]|\[\^[^\[\]\n]*+\]|\]\((?!https?:)[^()\n]*+\)"
)
_LAYOUT = r"(?m)^ *+[-*+] |[\s\[\]]"
_END_OF_A_CLAUSE = ".,;:。、"


def is_volunteered(note: Parsed) -> bool:
    """Whether the note has a description that hooks give unasked: it is a rule, is pinned, or has a route."""
    description = okf.description_of(note.meta)
    if not description:
        return False
    if KEY in note.meta or routes.is_rule(note.meta) or okf.flag_of(note.meta, "pinned"):
        return True
    words = f"{description}\n{note.body}"
    is_decision = okf.text_of(note.meta, "type").lower() in routes.RULE_TYPES
    return is_decision or bool(routes.named_files(words) or quotes(words))


def digest(note: Parsed) -> str:
    words = re.sub(_LAYOUT, "", re.sub(_NOT_ITS_WORDS, "", unix_newlines(note.body)))
    return f"{_hash(one_line(okf.description_of(note.meta)))}-{_hash(words)}"


def are_of_one_description(one: str, other: str) -> bool:
    return one.partition("-")[0] == other.partition("-")[0]


def with_opening(description: str, body: str) -> str:
    """What to tell of a note whose body has been reworded. The body leads, as the end of a line may be cut."""
    opening = opening_of(body)
    if not opening or opening == description:
        return description
    return f"{one_line(opening, _LONGEST_SENTENCE)} (Edited after it was described as: {description})"


def with_replacement(description: str, old: str, new: str) -> str | None:
    """The description with the replacement that was made in the body. None unless it has those words just once."""
    if "\n" in new.strip():
        return None
    old, new = one_line(old), one_line(new)
    if old and old[-1] in _END_OF_A_CLAUSE and new.endswith(old[-1]):
        old, new = old[:-1], new[:-1]
    if not old:
        return None
    # "3" is not in "30" or in "3.5". Japanese has no spaces to go by.
    before = r"(?<!\w)(?<!\d[.,])" if re.match(r"(?a)\w", old) else ""
    after = r"(?!\w)(?![.,]\d)" if re.match(r"(?a)\w", old[-1]) else ""
    found = list(re.finditer(f"(?ai){before}{re.escape(old)}{after}", description))
    if len(found) != 1:
        return None
    return one_line(description[: found[0].start()] + new + description[found[0].end() :]) or None


def _hash(text: str) -> str:
    return version(text.encode(errors="replace"))[:_DIGEST_LENGTH]
