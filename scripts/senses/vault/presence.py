"""Whether a vault is there. A disk that is not mounted leaves an empty folder, where a write would soon be lost."""

import os

from senses.errors import SensesError
from senses.language import tr
from senses.vault import files, places, state


def require(root: str) -> None:
    if trouble := problem(root):
        raise SensesError(trouble)


def problem(root: str) -> str:
    """Why the vault cannot be used, and what to do. Empty if it is there."""
    try:
        if _holds_anything(root) or not _was_filled(root):
            return ""
    except (FileNotFoundError, NotADirectoryError):
        return _missing(root)
    except OSError as error:
        return tr("The vault at {root} cannot be read: {cause}.", root=root, cause=files.cause_of(error, root))
    return tr(
        "The vault at {root} is empty, though it had files before. If it is on a disk or a share, mount that."
        " To start afresh, or if you moved it, run `senses init DIR`.",
        root=root,
    )


def has_vanished(root: str) -> bool:
    """Whether a vault that this machine has used is no longer there: moved, say, or on a disk that is not mounted."""
    return _was_used(root) and bool(problem(root))


def remember(root: str) -> None:
    """Note that the vault has files, if it does, so that their absence is noticed."""
    mark = _path(state.WAS_FILLED, root)
    if not os.path.exists(mark) and _holds_anything(root):
        files.replace(mark, b"")


def _holds_anything(root: str) -> bool:
    """Hidden names do not count: the Finder and Obsidian leave theirs in any folder that they open."""
    with os.scandir(root) as entries:
        return any(entry.name[0] != "." for entry in entries)


def _was_used(root: str) -> bool:
    return os.path.exists(_path(state.VAULT_LOCK, root))


def _was_filled(root: str) -> bool:
    """Earlier releases left only a journal to tell by."""
    return any(os.path.exists(_path(file, root)) for file in (state.WAS_FILLED, state.JOURNAL))


def _path(file: state.StateFile, root: str) -> str:
    return os.path.join(places.state_of(root), file.name)


def _missing(root: str) -> str:
    if _was_used(root):
        return tr(
            "There is no vault at {root} any more. If you moved it, run `senses init DIR` with its new place. To "
            "start afresh, give the old one.",
            root=root,
        )
    return tr("There is no vault at {root}. Run `senses init`, or `senses init DIR` to adopt yours.", root=root)
