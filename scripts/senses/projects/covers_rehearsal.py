"""In how many past commits each note's `covers` would have called it up, judged as the hooks judge an opened file."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache

from senses.index import queries, routes
from senses.notes.routes import RECORD
from senses.ops.memory import Memory
from senses.recall.cues import Recall
from senses.vault.git_changes import Entry


@dataclass(frozen=True)
class Called:
    note: str
    told: int
    patterns: dict[str, int]  # The commits for each that matched, the most first.


def rehearse_covers(memory: Memory, commits: Iterable[list[Entry]]) -> list[Called]:
    """The most often told first. Other tools' rule files are left out, and so are records of work."""
    recall = Recall(memory.vault, memory.db, memory.project)
    covering = cache(recall.covering)
    told: Counter[str] = Counter()
    by_pattern: dict[str, Counter[str]] = defaultdict(Counter)
    for entries in commits:
        matched = {(match.path, match.reason) for entry in entries for match in covering(entry.path)}
        told.update({note for note, _ in matched})
        for note, reason in sorted(matched):
            by_pattern[note][reason.removeprefix("covers ")] += 1
    notes = queries.select(memory.vault, memory.db, routes.declaring(recall.by_path.listed(), [routes.COVERS]))
    paths = [note.path for note in notes if note.type != RECORD and not recall.is_of_another_checkout(note.path)]
    called = [Called(path, told[path], dict(by_pattern[path].most_common())) for path in paths]
    return sorted(called, key=lambda each: -each.told)
