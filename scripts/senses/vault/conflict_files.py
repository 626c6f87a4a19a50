"""The files of sync conflicts: which notes they are about, and keeping generated pages from causing any.

Hooks import this module, so it must stay quick to load.
"""

import os
import re
from collections.abc import Iterable

from senses.language import translatable
from senses.notes.names import is_conflict_copy, original_of
from senses.vault import files

HIDDEN_COPIES = ".sync-conflicts/"  # Where a merge keeps this device's side of a hidden file.
QUESTION_PREFIX = translatable("Sync conflict in ")
# With those of `check`'s questions, which quote notes too. In every language: a hook has no time to load a catalog.
_QUESTION_PREFIXES = (QUESTION_PREFIX, "同期の競合 ", "Failed check of ", "照合の不一致 ")
_QUESTION_HEAD_BYTES = 16_384
_LINK_TARGET = r"(?<!\\)\]\(([^()\s]+)\)"

_OPENING = b"// senses writes these on each device. To sync one all the same, put a line such as !/Home.md above.\n"
_CLOSING = b"// end of senses\n"
_STAGED_FILES = "(?d).senses-*.tmp"  # With (?d), one that is left over does not keep its folder from being deleted.


def subjects(root: str, path: str) -> list[str]:
    """The notes that a conflict copy, or a question on a conflict or a finding, quotes. Any other file has none."""
    name = os.path.basename(path)
    found = _asked_about(root, path) if name.startswith(_QUESTION_PREFIXES) else []
    if is_conflict_copy(name) and (original := original_of(path)):
        found.append(original)
    return found


def is_in_syncthing(root: str) -> bool:
    """Whether the vault is a folder of Syncthing's, which marks each of its own."""
    return os.path.exists(os.path.join(root, ".stfolder"))


def ignore_in_syncthing(root: str, pages: Iterable[str]) -> None:
    """List these pages, and no others, in our part of `.stignore`. The person's lines stay, and come first.

    Every device rewrites the generated pages at every change, so they would always collide.
    """
    file = os.path.join(root, ".stignore")
    if not is_in_syncthing(root) or os.path.islink(file):
        return
    patterns = [_STAGED_FILES, *("/" + re.sub(r"[\\*?\[\]{}\r\n]", "?", page) for page in sorted(pages))]
    ours = _OPENING + "".join(f"{pattern}\n" for pattern in patterns).encode() + _CLOSING
    current = files.read_bytes(file) or b""
    unified = current.replace(b"\r\n", b"\n")
    if ours in unified:
        return
    before, _, rest = unified.partition(_OPENING)
    _, closing, after = rest.partition(_CLOSING)
    if before and not before.endswith(b"\n"):
        before += b"\n"
    files.replace(file, before + ours + (after if closing else rest))


def _asked_about(root: str, question: str) -> list[str]:
    """A question's first sentence links to its files, and those links follow them when they move."""
    from urllib.parse import unquote

    try:
        with open(os.path.join(root, question), "rb") as file:
            lines = file.read(_QUESTION_HEAD_BYTES).decode(errors="replace").splitlines()
    except (OSError, ValueError):
        return []
    targets = next(filter(None, (re.findall(_LINK_TARGET, line) for line in lines)), [])
    return [os.path.normpath(os.path.join(os.path.dirname(question), unquote(target))) for target in targets]
