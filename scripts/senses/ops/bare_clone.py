"""Looking up a repository's shared notes on a machine that has no vault, leaving nothing behind."""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager

from senses.errors import SensesError
from senses.ops.memory import Memory
from senses.vault import external, files, ledger_line, places
from senses.vault.git_files import top_of
from senses.vault.projects import BUNDLE


@contextmanager
def bundle_alone() -> Iterator[None]:
    """Within the block, senses has an empty vault and a ledger that lists the working folder's bundle.

    They and the index are in a temporary folder. This sets the process's environment, so it is for commands only.
    """
    import tempfile

    root = top_of(places.absolute("."))
    if not root or not external.bundle_notes(root):
        raise SensesError(f"There is no vault, and no {BUNDLE}/ with notes in a repository here. Run `senses init`.")
    outer = dict(os.environ)
    with tempfile.TemporaryDirectory(prefix="senses-") as scratch:
        os.mkdir(f"{scratch}/vault")
        os.environ.update(SENSES_VAULT=f"{scratch}/vault", XDG_CONFIG_HOME=scratch, XDG_STATE_HOME=f"{scratch}/state")
        ledger = {"version": 1, "folders": [{"path": root, "include": [f"/{BUNDLE}/"]}]}
        try:
            files.replace(places.ledger_file(), json.dumps(ledger, ensure_ascii=False).encode())
            yield
        finally:
            os.environ.clear()
            os.environ.update(outer)


def approval_missing(memory: Memory) -> str:
    """With a vault the ledger decides. This is the command that would let it read the project's bundle, if one must."""
    index = f"{memory.project.root}/{BUNDLE}/index.md" if memory.project else ""
    if not os.path.isfile(index) or external.allows(memory.vault, index) or external.is_private(memory.vault, index):
        return ""
    return ledger_line.for_bundle(os.path.dirname(os.path.dirname(index)))
