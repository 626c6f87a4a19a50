"""Which project owns each folder under projects/, as the frontmatter of the folder's instructions says."""

import os

from senses.errors import SensesError
from senses.notes import okf
from senses.notes.names import fold
from senses.vault import layout, snapshot, state
from senses.vault.vault import Vault

LINKED = "linked_projects"  # Beside `project`: further ids of the same project.


class Owners:
    def __init__(self, vault: Vault) -> None:
        self._names = names(vault)
        # By folded folder name: the owner's id, which may be empty, and then the linked ones.
        self._ids = _declared(vault, self._names)

    def spelling(self, name: str) -> str:
        return self._names.get(fold(name), name)

    def of(self, name: str) -> str:
        """The id of the folder's owner. Empty if it has none."""
        owner = self._ids.get(fold(name), [""])[0]
        return "" if owner == fold(name) else owner

    def folders_of(self, ids: list[str]) -> list[str]:
        return [name for name in self._ids if self.of(name) in ids]

    def linked(self, ids: list[str]) -> list[str]:
        """These ids, and all that a person has linked to them, directly or through others."""
        found = list(ids)
        for each in found:  # The list grows as it is gone through.
            for group in self._ids.values():
                if len(group) > 1 and each in group:
                    found += [other for other in group if other and other not in found]
        return found


def names(vault: Vault) -> dict[str, str]:
    """The folders' names, by their folded form."""
    try:
        return {fold(entry.name): entry.name for entry in os.scandir(vault.file("projects")) if entry.is_dir()}
    except OSError:
        return {}


def _declared(vault: Vault, folders: dict[str, str]) -> dict[str, list[str]]:
    """What each file says is remembered until it changes, as hooks have no time for YAML."""
    files = {key: vault.file(f"projects/{name}/{layout.INSTRUCTIONS}") for key, name in sorted(folders.items())}
    found = snapshot.of_each(files.values(), lambda file: {"ids": _read_ids(file)}, state.FOLDER_OWNERS, vault)
    return {key: found[file]["ids"] for key, file in files.items() if file in found}


def _read_ids(file: str) -> list[str]:
    from senses.notes import frontmatter
    from senses.notes.text import MAX_NOTE_BYTES, decode

    try:
        with open(file, "rb") as opened:
            text, _ = decode(opened.read(MAX_NOTE_BYTES))
    except (OSError, SensesError):
        return [""]
    meta = frontmatter.parse(text).meta
    return [fold(each) for each in (okf.text_of(meta, "project"), *okf.list_of(meta, LINKED))]
