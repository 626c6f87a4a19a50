"""A vault that Syncthing carries: keeping the generated pages from causing conflicts."""

import os
import re
from collections.abc import Iterable

from senses.vault import files

_OPENING = b"// senses writes these on each device. To sync one all the same, put a line such as !/Home.md above.\n"
_CLOSING = b"// end of senses\n"
_STAGED_FILES = "(?d).senses-*.tmp"  # With (?d), one that is left over does not keep its folder from being deleted.


def carries(root: str) -> bool:
    """Whether the vault is a folder of Syncthing's, which marks each of its own."""
    return os.path.exists(os.path.join(root, ".stfolder"))


def ignore(root: str, pages: Iterable[str]) -> None:
    """List these pages, and no others, in our part of `.stignore`. The person's lines stay, and come first.

    Every device rewrites the generated pages at every change, so they would always collide.
    """
    file = os.path.join(root, ".stignore")
    if not carries(root) or os.path.islink(file):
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
