"""The git repository that holds the vault: running git in it, and clearing the locks of a git that was killed."""

import io
import os
import re
import sys
import tempfile
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from senses.errors import SensesError
from senses.notes.text import one_line
from senses.vault import files, git, state
from senses.vault.git_files import top_of
from senses.vault.state import device_id
from senses.vault.vault import Vault

_OLDEST_GIT = (2, 35)  # The first with `merge-file --zdiff3`.
_UNATTENDED_SECONDS = 600
_LONGEST_MESSAGE = 600
_OBJECTS_AT_ONCE = 100
_FATAL_STATUS = 128  # What git exits with when it gives up.
_NO_PROMPTS = {
    "GIT_TERMINAL_PROMPT": "0",
    "GIT_ASKPASS": "",
    "SSH_ASKPASS_REQUIRE": "never",
    "GCM_INTERACTIVE": "never",
}
_COMMAND_SECONDS = 60  # A lock that was made within this time of the start of a killed command belongs to it.
_ORPHAN_SECONDS = 2  # How long to wait for a git that outlived a killed sync.
_LOCKS = ("*.lock", "refs/**/*.lock", "reftable/*.lock")


class Blob(NamedTuple):
    mode: str
    id: str


class Repository:
    def __init__(self, vault: Vault) -> None:
        self.vault = vault
        self.top = top_of(vault.root)
        if not self.top:
            raise SensesError(
                f"{vault.root} is not a git repository. There, run `git init` and `git remote add origin URL`, "
                "with the address of a private repository."
            )
        # The vault's folder within the repository, with a slash at its end. Empty if the vault is the whole of it.
        self.prefix = "" if self.top == vault.root else os.path.relpath(vault.root, self.top) + "/"
        self.pathspec = f":(literal){self.prefix}" if self.prefix else "."
        self._locks = _StaleLocks(vault, self.top)
        self._attended = bool(sys.stdin and sys.stdin.isatty())
        self._environment = {} if self._attended else dict(_NO_PROMPTS)
        major_and_minor = re.findall(r"\d+", self.text("version"))[:2]
        if tuple(map(int, major_and_minor)) < _OLDEST_GIT:
            raise SensesError("Syncing needs git {}.{} or newer. Upgrade git.".format(*_OLDEST_GIT))
        if not self.answer("var", "GIT_AUTHOR_IDENT") or not self.answer("var", "GIT_COMMITTER_IDENT"):
            for role in ("AUTHOR", "COMMITTER"):
                self._environment |= {
                    f"GIT_{role}_NAME": "senses",
                    f"GIT_{role}_EMAIL": f"{device_id()}@senses.invalid",
                }

    def run(
        self, *arguments: str, stdin: bytes = b"", env: Mapping[str, str] | None = None, highest: int = 0
    ) -> git.Ended:
        """Run git at the top of the repository. An exit status above `highest` is a failure."""
        self._locks.starting()
        done = git.execute(
            self.top,
            arguments,
            stdin=stdin,
            variables={**self._environment, **(env or {})},
            seconds=None if self._attended else _UNATTENDED_SECONDS,
            without_terminal=not self._attended,  # ssh asks on the controlling terminal, whatever stdin is.
        )
        if done.returncode >= 0:  # Otherwise a signal ended it.
            self._locks.ended()
        if not 0 <= done.returncode <= highest:
            lines = (done.stderr or done.stdout).decode(errors="replace").splitlines()
            without_hints = " ".join(line for line in lines if not line.startswith("hint:"))
            said = one_line(without_hints, _LONGEST_MESSAGE)
            raise SensesError(f"git said: {said.rstrip('.')}. Nothing is lost; mend that, then sync again.")
        return done

    def text(self, *arguments: str, stdin: bytes = b"", env: Mapping[str, str] | None = None) -> str:
        return os.fsdecode(self.run(*arguments, stdin=stdin, env=env).stdout).rstrip("\n")

    def answer(self, *arguments: str) -> str:
        """The output of a question to git, and nothing where git has no answer."""
        done = self.run(*arguments, highest=_FATAL_STATUS)
        return "" if done.returncode else os.fsdecode(done.stdout).rstrip("\n")

    def names(self, command: str, *arguments: str) -> list[str]:
        """The file names that a git command lists."""
        return self.text(command, "-z", *arguments).split("\0")[:-1]

    def blobs_of(self, tree: str) -> dict[str, Blob]:
        """The vault's files in a commit or a tree, by their vault paths."""
        blobs = {}
        for row in self.names("ls-tree", "-r", tree):  # "<mode> <type> <id>\t<name>"
            details, _, name = row.partition("\t")
            mode, _, blob_id = details.split()
            if name.startswith(self.prefix):
                blobs[name.removeprefix(self.prefix)] = Blob(mode, blob_id)
        return blobs

    def content(self, blob: Blob) -> bytes:
        return self.run("cat-file", "blob", blob.id).stdout

    def contents(self, blobs: Sequence[str]) -> Iterator[bytes]:
        """The bytes of each blob, in the order of the ids."""
        for first in range(0, len(blobs), _OBJECTS_AT_ONCE):
            ids = blobs[first : first + _OBJECTS_AT_ONCE]
            output = io.BytesIO(self.run("cat-file", "--batch=%(objectsize)", stdin="\n".join(ids).encode()).stdout)
            for _ in ids:
                size = int(output.readline())
                yield output.read(size + 1)[:size]  # A newline follows each.

    @contextmanager
    def scratch_index(self, tree: str) -> Iterator[dict[str, str]]:
        """The variables that make git work on a temporary index, which starts as this tree."""
        with tempfile.TemporaryDirectory(dir=self.vault.state) as folder:
            variables = {"GIT_INDEX_FILE": os.path.join(folder, "index")}
            self.run("read-tree", tree, env=variables)
            yield variables

    def git_file(self, name: str) -> str:
        return os.path.join(self.top, self.text("rev-parse", "--git-path", name))


def as_input(names: Iterable[str]) -> bytes:
    """File names as git takes them on stdin."""
    return b"".join(os.fsencode(name) + b"\0" for name in names)


class _StaleLocks:
    """Clears the lock files that a git of ours left when it was killed, and no others.

    A marker file exists while a command runs. If that is killed the marker stays, and tells when the command began.
    """

    def __init__(self, vault: Vault, top: str) -> None:
        self._top = top
        self._marker = Path(state.path(state.SYNCING, vault))

    def starting(self) -> None:
        self._clear_stale()
        self._marker.touch()

    def ended(self) -> None:
        files.remove(str(self._marker))

    def _clear_stale(self) -> None:
        try:
            began = self._marker.stat().st_mtime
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
