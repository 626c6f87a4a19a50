"""The checkouts that this machine has seen, and the ids that each has had. This is how notes follow a rename."""

import os
from typing import NamedTuple

from senses.vault import git_files, ledger, places, state
from senses.vault.vault import Vault

_BREAK = "-"  # Among a checkout's ids, where it became another project.


class Checkout(NamedTuple):
    place: str  # Its folder, as "~/code/api".
    history: str
    ids: list[str]  # The oldest first. The last is the present one.

    @property
    def own_ids(self) -> list[str]:
        """Those since it last became another project, the present one first."""
        latest_first = self.ids[::-1]
        return latest_first[: latest_first.index(_BREAK)] if _BREAK in latest_first else latest_first


def is_place(project_id: str) -> bool:
    """Whether an id is a folder on this machine, rather than a remote."""
    return project_id.startswith(("~/", "/"))


def load(vault: Vault) -> dict[str, Checkout]:
    """By fingerprint. Entries that are damaged are left out."""
    seen = {}
    for fingerprint, entry in state.load(state.CHECKOUTS, vault).items():
        match entry:
            case [str(place), str(history), [_, *_] as ids]:
                seen[fingerprint] = Checkout(place, history, [str(each) for each in ids])
    return seen


def ids_of(vault: Vault, root: str, spellings: list[str]) -> list[str]:
    """Every id that this repository's notes may carry, the present one first. The checkout is noted as seen.

    `spellings` are the ids that its remote or folder gives today, the preferred one last.
    """
    seen = load(vault)
    fingerprint = git_files.fingerprint(root)
    place = places.shortened(git_files.main_checkout(root))
    history = git_files.history(root)
    stored = seen.pop(fingerprint, None)
    earlier = stored
    if not earlier and is_place(spellings[-1]):
        earlier = _take_moved(seen, history)
    own_place = _own_place(seen, place, has_remote=not is_place(spellings[-1]))
    spellings = [own_place if spelling == place else spelling for spelling in spellings]
    now = Checkout(place, history, _continued(earlier.ids if earlier else [], spellings, seen))
    if fingerprint and now != stored:
        _save(vault, {**seen, fingerprint: now}, root)

    present = now.ids[-1]
    ids = [*now.own_ids, own_place]
    for other in seen.values():
        if other.ids[-1] == present and not is_place(present):
            ids += other.own_ids  # Another clone of this remote knows what it was called before.
    return list(dict.fromkeys(ids))


def _take_moved(seen: dict[str, Checkout], history: str) -> Checkout | None:
    """Take out a checkout with no remote and this history, whose folder has gone: it was moved to another disk."""
    for fingerprint, other in seen.items():
        is_same = history and other.history == history and is_place(other.ids[-1])
        if is_same and not os.path.exists(os.path.expanduser(other.place)):
            return seen.pop(fingerprint)
    return None


def _own_place(others: dict[str, Checkout], place: str, *, has_remote: bool) -> str:
    """The folder as an id. It is numbered if that id is another repository's, which was in the folder before."""
    taken = {each for other in others.values() for each in other.ids[:-1]}
    if has_remote:
        taken.update(other.ids[-1] for other in others.values())
    own, number = place, 1
    while own in taken:
        number += 1
        own = f"{place} ({number})"
    return own


def _continued(earlier: list[str], spellings: list[str], others: dict[str, Checkout]) -> list[str]:
    """A checkout's ids, now that it is spelled like this."""
    present = spellings[-1]
    if present in earlier and not is_place(present):
        earlier = earlier[: earlier.index(present)]  # Setting a remote back undoes the change.
    elif earlier and not is_place(earlier[-1]):
        of_that_remote = [other for other in others.values() if other.ids[-1] == present]
        if of_that_remote and not any(earlier[-1] in other.own_ids for other in of_that_remote):
            earlier = [*earlier, _BREAK]  # That project was known apart. Only a person joins the two.
    kept = [each for each in earlier if each not in spellings]
    return [*kept, *dict.fromkeys(spellings)]


def _save(vault: Vault, seen: dict[str, Checkout], root: str) -> None:
    if ledger.private_folder(ledger.load(), root):
        return  # Not even its name is kept.
    try:
        state.save(state.CHECKOUTS, dict(seen), vault)
    except OSError:
        pass  # The project is still known by its present id.
