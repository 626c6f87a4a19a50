"""Where a subject is spoken of, for the pages that the wiki lacks and for the pages that may contradict each other."""

import re
from collections.abc import Iterable

from senses.index import full_text, gate, queries
from senses.index.scope import Scope
from senses.index.terms import major_terms_of
from senses.ops.memory import Memory

_SEPARATORS = r"[\s_-]+"


def pattern(names: Iterable[str]) -> re.Pattern[str]:
    """Matches any of the names as a whole, in any letter case, with spaces or hyphens between its words."""
    spellings = [_SEPARATORS.join(map(re.escape, re.split(_SEPARATORS, name))) for name in names if name.strip()]
    return re.compile(rf"(?<![A-Za-z0-9])(?:{'|'.join(spellings)})(?![A-Za-z0-9])", re.IGNORECASE)


def notes_with(memory: Memory, name: str, scope: Scope, most: int) -> list[queries.Entry]:
    """The notes and sources that have every word of the name, the likeliest first."""
    vault, db = memory.vault, memory.db
    terms = major_terms_of(re.sub(_SEPARATORS, " ", name))
    parts = full_text.candidates(db, full_text.expression(terms, "AND"), gate.within(vault, scope), most)
    entries = (queries.entry(vault, db, path) for path in dict.fromkeys(part.path for part in parts))
    return [entry for entry in entries if entry]
