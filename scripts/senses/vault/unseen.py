"""The parts of a vault that senses passes over: symlinks out of it, and folders that it may not open."""

import os
from collections.abc import Iterator
from typing import NamedTuple

from senses.language import tr
from senses.vault import files, layout
from senses.vault.vault import Vault


class Place(NamedTuple):
    path: str  # A folder's ends in a slash.
    cause: str
    remedy: str


def places(vault: Vault) -> list[Place]:
    """Each such folder or note, by path. One that the person has excluded is not named."""
    found = []
    for place in _walk(vault):
        a_note_there = place.path + "note.md" if place.path.endswith("/") else place.path
        if not vault.is_hidden(a_note_there):
            printable_path = os.fsencode(place.path).decode(errors="replace")
            found.append(place._replace(path=printable_path))
    return sorted(found)


def _walk(vault: Vault) -> Iterator[Place]:
    waiting = [""]
    while waiting:
        folder = waiting.pop()
        try:
            # Opening the folder's own "." also fails where its names can be listed, but no file reached.
            entries = list(os.scandir(vault.file(folder + ".")))
        except OSError as error:
            yield Place(
                folder,
                tr("cannot be read ({cause})", cause=files.cause_of(error)),
                tr("Give yourself access, or add it to `exclude`."),
            )
            continue
        for entry in entries:
            path = folder + entry.name
            if entry.name.startswith("."):
                continue
            if entry.is_symlink():
                yield from _symlink(vault, path)
            elif entry.is_dir():
                waiting.append(path + "/")


def _symlink(vault: Vault, path: str) -> Iterator[Place]:
    if vault.path_of(path) is not None:
        return  # It leads to another place in the vault, and is seen there.
    remedy = tr("Move it into the vault, list its target with `senses ledger add`, or add it to `exclude`.")
    cause = tr("is a symlink, which senses does not follow")
    if os.path.isdir(vault.file(path)):
        yield Place(path + "/", cause, remedy)
    elif layout.is_note(path):
        yield Place(path, cause, remedy)
