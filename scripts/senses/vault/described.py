"""Which body a description was written for: as the note's digest says, or else as this device first saw the two.

A note that was typed by hand, is shared through git or was written by an earlier release has no digest, and reading
never adds one.
"""

import os
from collections.abc import Container
from contextlib import suppress
from itertools import islice

from senses.errors import SensesError
from senses.notes import descriptions, frontmatter, gist, okf
from senses.notes.frontmatter import Parsed
from senses.notes.text import decode, version
from senses.vault import files, journal, layout, state
from senses.vault.vault import Vault

_WRITES_LOOKED_BACK = 10


def digest(vault: Vault, path: str, note: Parsed) -> str:
    """The digest that the note had when its description was written. It has another now if it was reworded since."""
    now = descriptions.digest(note)
    written = okf.text_of(note.meta, descriptions.KEY)
    if descriptions.are_of_one_description(written, now):
        return written
    # Kept by the description, so that it outlasts a rename, and within that by path, as notes may share a description.
    project = okf.text_of(note.meta, "project") or layout.project_folder_name(path)
    key = version(ascii((project, okf.description_of(note.meta))).encode())
    seen: dict[str, str] = state.load(state.DESCRIBED, vault, key).get("digests", {})
    if path not in seen:
        gone = [old for old in seen if not os.path.lexists(vault.file(old))]
        # Of several that have gone, this note is one whose body it still has, if there is one.
        renamed = min(gone, key=lambda old: seen[old] != now, default=None)
        seen[path] = seen.pop(renamed) if renamed else _from_journal(vault, path, note) or now
        with suppress(OSError):  # Reading goes on when the disk is full.
            state.save(state.DESCRIBED, {"digests": seen}, vault, key)
    return seen[path]


def is_outdated(vault: Vault, path: str, note: Parsed) -> bool:
    return descriptions.is_volunteered(note) and digest(vault, path, note) != descriptions.digest(note)


def forget_missing(vault: Vault, indexed: Container[str]) -> None:
    """Keep no name of a vault's note that is gone, or of an outside one that is no longer indexed."""

    def is_there(path: str) -> bool:
        return path in indexed if layout.is_external(path) else os.path.lexists(vault.file(path))

    files.remove_temporaries(os.path.dirname(state.path(state.DESCRIBED, vault)))
    for key in state.keys(state.DESCRIBED, vault):
        seen = state.load(state.DESCRIBED, vault, key).get("digests", {})
        kept = {path: each for path, each in seen.items() if is_there(path)}
        if not kept:
            state.remove(state.DESCRIBED, vault, key)
        elif kept != seen:
            state.save(state.DESCRIBED, {"digests": kept}, vault, key)


def _from_journal(vault: Vault, path: str, note: Parsed) -> str:
    """The last version that senses wrote before the opening sentence changed under this description."""
    if "generated" not in note.meta:
        return ""
    written = []
    with suppress(SensesError):
        writes = reversed(list(islice(journal.writes_to(vault, path), _WRITES_LOOKED_BACK)))
        written = [frontmatter.parse(decode(edit.after)[0]) for _, edit in writes if edit.after]
    same = [each for each in written if okf.description_of(each.meta) == okf.description_of(note.meta)]
    unchanged = [each for each in same if gist.opening_of(each.body) == gist.opening_of(same[0].body)]
    return descriptions.digest(unchanged[-1]) if unchanged else ""
