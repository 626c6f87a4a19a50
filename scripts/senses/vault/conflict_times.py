"""Which notes have had sync conflicts, and when. The copies may be gone by now: deleted, or folded in on any device."""

import time
from collections.abc import Iterable

from senses.notes.names import original_of
from senses.notes.times import DAY
from senses.vault import state, transaction
from senses.vault.vault import Vault

REMEMBERED_SECONDS = 30 * DAY


class ConflictTimes:
    """What this device remembers of conflicts. Two processes may overwrite each other's, which only repeats a check."""

    def __init__(self, vault: Vault) -> None:
        self._vault = vault
        self._stored = state.load(state.CONFLICTS, vault)
        self.seen = self._recent("seen")  # From a note to the time of its latest conflict.
        self.checked = self._recent("checked")  # The same, for the latest after which lost writes were looked for.
        self.offered = self._recent("offered")  # From the id of a write to when it was offered back.

    def see(self, copy: str, at: float) -> None:
        path = original_of(copy)
        if path and not transaction.is_our_copy(copy) and _is_recent(at):
            self.seen[path] = max(self.seen.get(path, 0), at)

    def unchecked(self) -> set[str]:
        return {path for path, at in self.seen.items() if self.checked.get(path) != at}

    def note_check(self, path: str, offered: Iterable[str]) -> None:
        if path in self.seen:
            self.checked[path] = self.seen[path]
        self.offered |= dict.fromkeys(offered, time.time())

    def erase(self, paths: Iterable[str]) -> None:
        for path in paths:
            self.seen.pop(path, None)
            self.checked.pop(path, None)
        self.save()

    def save(self) -> None:
        parts = {"seen": self.seen, "checked": self.checked, "offered": self.offered}
        values = {name: part for name, part in parts.items() if part}
        if values != self._stored:
            state.save(state.CONFLICTS, values, self._vault)

    def _recent(self, part: str) -> dict[str, float]:
        return {key: at for key, at in self._stored.get(part, {}).items() if _is_recent(at)}


def _is_recent(at: float) -> bool:
    """A time far ahead was taken from a wrong clock."""
    return -DAY < time.time() - at < REMEMBERED_SECONDS
