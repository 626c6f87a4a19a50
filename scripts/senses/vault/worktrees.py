"""A repository's other checkouts, from git's own files. No program is started, so hooks can afford it."""

import os

from senses.vault import files
from senses.vault.git_files import is_linked_worktree, main_checkout


def others(root: str) -> list[str]:
    """The tops of the main checkout and the linked worktrees, less `root`. Empty unless `root` is truly one of them."""
    main = main_checkout(root)
    is_bare = not os.path.exists(f"{main}/.git")
    folder = f"{main}/worktrees" if is_bare else f"{main}/.git/worktrees"
    checkouts = [] if is_bare else [main]
    try:
        for name in sorted(os.listdir(folder)):
            way = os.fsdecode(files.read_bytes(f"{folder}/{name}/gitdir") or b"").strip()
            top = os.path.dirname(os.path.realpath(os.path.join(folder, name, way)))
            if is_linked_worktree(top) and main_checkout(top) == main:
                checkouts.append(top)
    except (OSError, ValueError):
        return []
    return [checkout for checkout in checkouts if checkout != root] if root in checkouts else []
