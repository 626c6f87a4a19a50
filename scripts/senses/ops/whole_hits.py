"""Giving the best hits of a search whole when they are short, which saves a `read` of each."""

import os
from collections.abc import Sequence

from senses.errors import SensesError
from senses.index import queries
from senses.notes import frontmatter
from senses.notes.secrets import mask
from senses.ops import paths, reading
from senses.ops.memory import Memory
from senses.recall.ranking import Hit
from senses.vault import layout

_BEST_HITS = 3
_NEAR_THE_BEST = 0.5  # The share of the first hit's score that another needs.
_SHORT = 1500  # Characters of one note's description and body,
_ALL_TOGETHER = 3000  # and of all of them.
_LARGEST_FILE = 16_000  # Bytes. A larger file is not even opened.


def with_bodies(memory: Memory, hits: Sequence[Hit]) -> list[Hit]:
    given = list(hits)
    room = _ALL_TOGETHER
    for place, hit in enumerate(hits[:_BEST_HITS]):
        if hit.score < _NEAR_THE_BEST * hits[0].score:
            break
        whole = _whole(memory, hit)
        size = len(whole.description or "") + len(whole.body or "")
        if size <= min(_SHORT, room):
            given[place] = whole
            room -= size
    return given


def _whole(memory: Memory, hit: Hit) -> Hit:
    """The hit with its text, or as it was if the note needs one of the warnings that `read` gives."""
    if layout.is_dream(hit.path):  # Its previews quote old text of other notes.
        return hit
    try:
        if os.path.getsize(memory.vault.file(hit.path)) > _LARGEST_FILE:
            return hit
        text, version = reading.peek(memory, paths.find(memory, hit.path))
    except (OSError, SensesError):
        return hit
    # The index has the keys already, which spares a search the loading of YAML.
    entry = queries.entry(memory.vault, memory.db, hit.path)
    if not entry or entry.version != version or entry.problem:
        return hit
    # A masked body must not come with a version: an edit that was based on it would write the mask into the note.
    if mask(text) != text:
        return hit
    return hit._replace(description=entry.description, body=frontmatter.split(text)[1], version=version)
