"""Clearing the lock files that a git of ours left when it was killed, and no others."""

import time
from contextlib import suppress
from pathlib import Path

from senses.vault import files, git, state
from senses.vault.vault import Vault

_COMMAND_SECONDS = 60  # A lock that was made within this time of the start of a killed command belongs to it.
_ORPHAN_SECONDS = 2  # How long to wait for a git that outlived a killed sync.
_LOCKS = ("*.lock", "refs/**/*.lock", "reftable/*.lock")


class GitLocks:
    """A sign exists while a git command runs. If that is killed the sign stays, and tells when the command began."""

    def __init__(self, vault: Vault, top: str) -> None:
        self._top = top
        self._sign = Path(state.path(state.SYNCING, vault))

    def starting(self) -> None:
        self._clear_stale()
        self._sign.touch()

    def ended(self) -> None:
        files.remove(str(self._sign))

    def _clear_stale(self) -> None:
        try:
            began = self._sign.stat().st_mtime
        except FileNotFoundError:
            return
        if left := self._made_by_command(began):
            time.sleep(_ORPHAN_SECONDS)
            for file in left & self._made_by_command(began):
                files.remove(str(file))

    def _made_by_command(self, began: float) -> set[Path]:
        folders = git.run(self._top, "rev-parse", "--path-format=absolute", "--git-dir", "--git-common-dir")
        found = set()
        for folder in map(Path, set(folders.splitlines())):
            for file in (file for pattern in _LOCKS for file in folder.glob(pattern)):
                with suppress(FileNotFoundError):
                    seconds = file.stat().st_mtime - began
                    # A fetch or a push locks these at its end, however long the network took.
                    if seconds >= 0 and (seconds < _COMMAND_SECONDS or file.is_relative_to(folder / "refs/remotes")):
                        found.add(file)
        return found
