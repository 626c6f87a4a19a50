"""How often a model has tried each source or page in vain, so that one hard item cannot use up the month's money."""

import os
from collections.abc import Collection, Mapping
from typing import TypeVar

from senses.notes.text import version
from senses.vault import state
from senses.vault.vault import Vault

MOST = 3
Item = TypeVar("Item")


def key(path: str, condition: object) -> str:
    """The key that an item's tries are counted under. When its `condition` changes, the count starts again.

    It is a hash, so that no file name stays behind when a folder leaves the ledger.
    """
    return version(os.fsencode(f"{path} {condition}"))


def next_batch(vault: Vault, waiting: Mapping[str, Item], size: int) -> dict[str, Item]:
    """Up to `size` untried items. If there are none, the least tried one alone, so that it cannot fail others too."""
    counts = _counts(vault)
    untried = [each for each in waiting if each not in counts]
    retries = [each for each in waiting if 0 < counts.get(each, 0) < MOST]
    retries.sort(key=lambda each: counts[each])
    batch = untried[:size] if untried else retries[:1]
    return {each: waiting[each] for each in batch}


def count(vault: Vault, batch: Collection[str], still_waiting: Collection[str]) -> None:
    """Add a try to each item of the batch that is still waiting, and forget those that are done."""
    counts = _counts(vault)
    for each in batch:
        before = counts.pop(each, 0)
        if each in still_waiting:
            counts[each] = before + 1
    state.update(state.JOBS, {"tries": counts}, vault)


def _counts(vault: Vault) -> dict[str, int]:
    return dict(state.load(state.JOBS, vault).get("tries", {}))
