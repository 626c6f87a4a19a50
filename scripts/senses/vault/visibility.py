"""The one rule of what may be shown: a note is judged by where it is now.

Packages above this one ask through `index/gate.py`, which adds the caller's project.
`note_paths.py` works out where the notes of the past have got to, and then asks here too.
"""

import os

from senses.vault import external, layout, quoting
from senses.vault.vault import Vault


def is_open(vault: Vault, path: str) -> bool:
    """Whether senses may look at this place: the ledger lets it in, or it is in the vault and not hidden."""
    if layout.is_external(path):
        return external.allows(vault, path)
    return not vault.is_hidden(path) and not quoting.has_lost_a_subject(vault.root, path)


def is_visible(vault: Vault, path: str) -> bool:
    """Whether a file may be shown now. One that has left its place may have gone to a hidden one, unseen."""
    return "\0" not in path and is_open(vault, path) and not _has_left(vault.file(path))


def _has_left(file: str) -> bool:
    """A file in a folder that cannot be entered for now is taken to be there still, as the index takes it."""
    # A catalog asks this of every note, and `access` takes half the time of `stat`.
    if os.access(file, os.F_OK):
        return False
    try:
        os.stat(file)
    except OSError as error:
        return not isinstance(error, PermissionError)
    return False
