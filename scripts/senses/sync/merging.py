"""Making the merge commit, conflicts settled and questions filed, without touching the work tree.

So no marker ever reaches a note, and an interruption leaves no merge half done.
"""

import os
import posixpath
import time
from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from itertools import permutations

from senses.errors import SensesError
from senses.language import speaking
from senses.notes import splice
from senses.notes.names import fold
from senses.notes.text import decode, encode, match_newlines, unix_newlines, version
from senses.sync import asking, sides, texts
from senses.sync.repository import Repository
from senses.sync.sides import Blob, Side
from senses.sync.texts import Clash
from senses.vault import exclusions, layout, own_language
from senses.vault.layout import HIDDEN_COPIES

# git's stage numbers for the three versions of a file in conflict.
_BASE = "1"
_OURS = "2"
_THEIRS = "3"
_FILE_MODE = "100644"
_REMOVED_MODE = "0"  # To `git update-index`, this mode takes an entry out.
# With the binary driver git hands over every file that both sides changed. And a folder whose last note was
# archived has not moved: new notes in it must stay there.
_SETTINGS = ("-c", "merge.default=binary", "-c", "merge.directoryRenames=false", "-c", "merge.renames=true")


class Merge:
    def __init__(self, repository: Repository, ours: str, theirs: str) -> None:
        self.questions: list[str] = []
        self.hidden_copies = 0
        self.sides: list[Side] = []  # Ours and theirs, once merged. Empty if they share no history.
        self._repository = repository
        self._ours = ours
        self._theirs = theirs
        self._settled: dict[str, Blob] = {}  # What to change in the tree that git merged, by path.

    def commit(self, message: str) -> str:
        """Make the merge commit, and return its id. No branch is moved."""
        repository = self._repository
        if base := repository.answer("merge-base", self._ours, self._theirs):
            self.sides = [sides.since(repository, base, commit) for commit in (self._ours, self._theirs)]
        lookalikes = self._lookalikes()
        commits = [self._without(commit, lookalikes) for commit in (self._ours, self._theirs)]
        command = ("merge-tree", "--write-tree", "-z", "--allow-unrelated-histories", *commits)
        output = os.fsdecode(repository.run(*_SETTINGS, *command, highest=1).stdout)
        # The output is the tree's id, a row for each version of each file in conflict, an empty field, and messages.
        listing, _, messages = output.partition("\0\0")
        tree, *rows = listing.rstrip("\0").split("\0")
        tree = self._amended(tree, lookalikes)
        stages: dict[str, dict[str, Blob]] = defaultdict(dict)
        for row in rows:
            details, _, name = row.partition("\t")
            mode, blob, stage = details.split()
            stages[name.removeprefix(repository.prefix)][stage] = Blob(mode, blob)
        for paths in self._moved_apart(messages.split("\0")):
            self._ask("moved", paths, self._read(stages[paths[0]][_OURS]))
            # The move is dealt with. Such a path stays to be settled only if it has a second version too.
            stages = {path: versions for path, versions in stages.items() if path not in paths or len(versions) > 1}
        for path, versions in stages.items():
            self._settle(path, versions)
        self._part_namesakes(tree)
        tree = self._amended(tree, self._settled)
        return repository.text("commit-tree", tree, "-p", self._ours, "-p", self._theirs, "-m", message)

    def _lookalikes(self) -> dict[str, Blob]:
        """New notes that stay out of git's merge, as it might put in one of them an edit to a note that was deleted."""
        found: dict[str, Blob] = {}
        for side, other in permutations(self.sides, 2):
            if any(map(other.has_touched, side.mistakable)):
                new = side.added.keys() - side.moved.values() - other.added.keys()
                found |= {path: side.added[path] for path in new if layout.is_note(path)}
        return found

    def _without(self, commit: str, blobs: Mapping[str, Blob]) -> str:
        if not blobs:
            return commit
        tree = self._amended(commit, {path: Blob(_REMOVED_MODE, blob.id) for path, blob in blobs.items()})
        return self._repository.text("commit-tree", tree, "-p", commit, "-m", "Without new notes")

    def _moved_apart(self, fields: list[str]) -> list[list[str]]:
        """The two new paths of each file that the sides moved to different places. git keeps both."""
        moves = []
        for position, field in enumerate(fields):
            if field == "CONFLICT (rename/rename)":
                names = fields[position - 2 : position]  # A message's paths come just before its type.
                moves.append([name.removeprefix(self._repository.prefix) for name in names])
        return moves

    def _settle(self, path: str, versions: dict[str, Blob]) -> None:
        data = {stage: self._read(blob) for stage, blob in versions.items()}
        ours = data.get(_OURS)
        theirs = data.get(_THEIRS)
        if ours is None or theirs is None:  # git keeps the side that has the file.
            kept = ours or theirs
            if kept and not _is_generated(kept):
                self._ask("removed", [path], kept)
        # An empty file gives way to the other side, and so does a generated page.
        elif not ours:
            self._settled[path] = versions[_THEIRS]
        elif not theirs:
            self._settled[path] = versions[_OURS]
        elif _is_page(path, ours):
            self._settled[path] = versions[_THEIRS]
        elif _is_page(path, theirs):
            self._settled[path] = versions[_OURS]
        elif exclusions.is_exclude_file(path):
            self._put(path, exclusions.joined_files(ours, theirs))
        else:
            # Two vaults that were each started by `init` have its notes in common, though no history.
            base = data.get(_BASE) or own_language.starter_notes(self._repository.vault.language).get(path, b"")
            are_files = all(blob.mode.startswith("100") for blob in versions.values())  # Not symlinks or submodules.
            if not (are_files and self._merge(path, ours, base, theirs)):
                self._settled[path] = versions[_THEIRS]
                self._set_aside(path, versions[_OURS], rival=path)

    def _merge(self, path: str, ours: bytes, base: bytes, theirs: bytes) -> bool:
        """Merge the two versions into one file. False if they are not texts, or must stay two files."""
        is_open_note = layout.is_note(path) and not self._repository.vault.is_hidden(path)
        try:
            written, encoding = decode(ours)
            mine, old, other = (unix_newlines(decode(data)[0]) for data in (ours, base, theirs))
            merge = texts.merge_note if is_open_note else texts.merge_lines
            text, clashes = merge(self._repository, mine, old, other)
            if clashes and not is_open_note:
                return False
            if not base and _are_two_notes(path, ours, theirs, clashes):
                return False
            if any(clash.base.strip() for clash in clashes) and layout.is_model_layer(path):
                text = splice.set_keys(text, {"contested": True})
        except SensesError:
            return False
        text = match_newlines(text, written)
        data = text.encode()
        with suppress(SensesError):  # The other side may have added a character that this encoding lacks.
            data = encode(text, encoding)
        self._put(path, data)
        if clashes and not layout.is_generated(text):
            self._ask("changed", [path], data, clashes)
        elif is_open_note and texts.changed_while_retired(mine, old, other):
            self._ask("retired", [path], data)
        return True

    def _part_namesakes(self, tree: str) -> None:
        """Rename our file where its name differs only in case from one of theirs: on macOS they would collide."""
        by_name = defaultdict(list)
        for path in self._repository.files_of(tree):
            by_name[fold(path)].append(path)
        groups = [paths for paths in by_name.values() if len(paths) > 1]
        if not groups:
            return
        ours = set(self._repository.files_of(self._ours))
        theirs = set(self._repository.files_of(self._theirs))
        for paths in groups:
            rivals = [path for path in paths if path not in ours]
            if not rivals:
                continue
            for path in paths:
                if path not in theirs:
                    blob_id = self._repository.text("rev-parse", f"{tree}:{self._repository.prefix}{path}")
                    blob = self._settled.get(path, Blob(_FILE_MODE, blob_id))
                    self._set_aside(path, blob, rivals[0])
                    self._settled[path] = Blob(_REMOVED_MODE, blob_id)

    def _set_aside(self, path: str, blob: Blob, rival: str) -> None:
        """Keep this device's file under another name, and ask which is wanted.

        The copy of a hidden file goes into a dot-folder, since `exclude` might not match its new name.
        """
        stem, extension = posixpath.splitext(path)
        copy = f"{stem} ({blob.id[:7]}){extension}"
        if self._repository.vault.is_hidden(path):
            copy = HIDDEN_COPIES + copy
            self.hidden_copies += 1
        self._settled[copy] = blob
        self._ask("two", [rival, copy], self._read(blob))

    def _ask(self, kind: str, paths: list[str], data: bytes, clashes: Sequence[Clash] = ()) -> None:
        if not any(map(self._repository.vault.is_hidden, paths)):
            mark = version(ascii((paths, self._ours, self._theirs)).encode())[:6]
            project = asking.project_of(paths[-1], data)
            with speaking(self._repository.vault.language):
                path, text = asking.question(kind, paths, asking.both_sides(clashes), project, mark, time.time())
            self._put(path, text.encode(errors="replace"))
            self.questions.append(path)

    def _read(self, blob: Blob) -> bytes:
        return self._repository.run("cat-file", "blob", blob.id).stdout

    def _put(self, path: str, data: bytes) -> None:
        blob_id = self._repository.text("hash-object", "-w", "--stdin", stdin=data)
        self._settled[path] = Blob(_FILE_MODE, blob_id)

    def _amended(self, tree: str, blobs: Mapping[str, Blob]) -> str:
        """The id of a tree like this one, with these files put in. It is built in a temporary git index."""
        if not blobs:
            return tree
        repository = self._repository
        rows = "".join(f"{blob.mode} {blob.id}\t{repository.prefix}{path}\0" for path, blob in blobs.items())
        with repository.scratch_index(tree) as index:
            repository.run("update-index", "-z", "--index-info", stdin=os.fsencode(rows), env=index)
            return repository.text("write-tree", env=index)


def _is_generated(data: bytes) -> bool:
    return layout.is_generated(data.decode("utf-8-sig", "replace"))


def _is_page(path: str, data: bytes) -> bool:
    """A generated page is written afresh after the merge. The tables in log/ are data."""
    return not layout.is_log(path) and _is_generated(data)


def _are_two_notes(path: str, ours: bytes, theirs: bytes, clashes: Sequence[Clash]) -> bool:
    """Whether two new files of one name are separate notes.

    Two daily notes, or two sets of instructions, are one document. Two records with the same title are not.
    """
    is_by_title = layout.is_model_layer(path) and not layout.is_instructions(path)
    return (is_by_title and bool(clashes)) or asking.project_of(path, ours) != asking.project_of(path, theirs)
