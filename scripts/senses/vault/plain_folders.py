"""Folders without git as projects: which of them have notes, and which are only a shelf for other projects."""

import os

from senses.vault import git_files, places, state
from senses.vault.vault import Vault

# Anything may be put in these, so what lies under them is no part of them.
_CATCH_ALL = ("~/Desktop", "~/Documents", "~/Downloads", "/tmp", "/private/tmp", "/var/tmp")
_MOST_LOOKED_AT = 500
_LEVELS_LOOKED_AT = 2  # As in ~/code/acme/api.


def may_be_project(vault: Vault, folder: str) -> bool:
    """The home folder, those above it and the vault are none."""
    return not places.is_inside(places.absolute("~"), folder) and not places.is_inside(folder, vault.root)


def known(vault: Vault) -> dict[str, str]:
    """The id of each folder in which a note was written, with that of the known folder that it lay in at the time."""
    return {folder: str(outer) for folder, outer in state.load(state.PLAIN_FOLDERS, vault).items()}


def remember(vault: Vault, folder: str) -> None:
    folders = known(vault)
    own = places.shortened(folder)
    if own not in folders:
        outer = next((each for each in _above(vault, folder) if each in folders), "")
        state.save(state.PLAIN_FOLDERS, {**folders, own: outer}, vault)


def related(vault: Vault, folder: str) -> list[str]:
    """The ids of the folders above this one, and of its own parts. Never those beside it, which may be a rival's."""
    own = places.shortened(folder)
    parts = [inner for inner, outer in known(vault).items() if outer == own]
    return [*_above(vault, folder), *parts]


def known_around(vault: Vault, folder: str) -> str:
    """The nearest folder with notes, at this one or above it."""
    folders = known(vault)
    for each in (places.shortened(folder), *_above(vault, folder)):
        if each in folders:
            return os.path.expanduser(each)
    return ""


def shelved(vault: Vault, folder: str) -> list[str]:
    """The projects under a folder that merely holds them, such as ~/code. Empty for any other folder."""
    repositories = _repositories_under(folder)
    own = places.shortened(folder)
    folders = known(vault)
    if own in folders:
        return repositories
    plain = [os.path.expanduser(each) for each in folders if places.is_inside(each, own)]
    found = sorted({*repositories, *filter(os.path.isdir, plain)})
    return found if repositories or len(found) > 1 else []


def is_catch_all(folder: str) -> bool:
    return places.shortened(folder) in _CATCH_ALL


def _above(vault: Vault, folder: str) -> list[str]:
    ids = []
    folder = os.path.dirname(folder)
    while may_be_project(vault, folder) and not is_catch_all(folder):
        ids.append(places.shortened(folder))
        folder = os.path.dirname(folder)
    return ids


def _repositories_under(folder: str) -> list[str]:
    found = []
    level = [folder]
    for _ in range(_LEVELS_LOOKED_AT):
        inner: list[str] = []
        for each in level:
            if len(inner) < _MOST_LOOKED_AT:
                inner += _subfolders(each)[:_MOST_LOOKED_AT]
        level = []
        for each in inner:
            if os.path.exists(os.path.join(each, ".git")) and git_files.top_of(each):
                found.append(each)
            else:
                level.append(each)
    return sorted(found)


def _subfolders(folder: str) -> list[str]:
    try:
        entries = [entry for entry in os.scandir(folder) if entry.is_dir(follow_symlinks=False)]
    except OSError:
        return []
    return sorted(entry.path for entry in entries if not entry.name.startswith("."))
