"""Making the merge commit, conflicts settled and questions filed, without touching the work tree.

So no marker ever reaches a note, and an interruption leaves no merge half done. It starts from their files, and does
to those what our side did to the ancestor's. git's own merge cannot be kept from guessing at moves: see `sides`.
"""

import os
import time
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress

from senses.errors import SensesError
from senses.language import speaking
from senses.notes import splice
from senses.notes.names import fold
from senses.notes.text import decode, encode, match_newlines, unix_newlines, version
from senses.sync import asking, sides, texts
from senses.sync.repository import Blob, Repository
from senses.sync.texts import Clash
from senses.vault import exclusions, layout, own_language
from senses.vault.layout import HIDDEN_COPIES

_FILE_MODE = "100644"
_REMOVED_MODE = "0"  # To `git update-index`, this mode takes an entry out.


class Merge:
    def __init__(self, repository: Repository, ours: str, theirs: str) -> None:
        base = repository.answer("merge-base", ours, theirs)
        self.ancestor = repository.blobs_of(base) if base else {}
        self.ours = sides.since(repository, base, self.ancestor, ours)
        self.theirs = sides.since(repository, base, self.ancestor, theirs)
        self.places: dict[str, str] = {}  # Where each of the ancestor's files ends up, if both sides' become one.
        self.questions: list[str] = []
        self.hidden_copies = 0
        self._repository = repository
        self._parents = (ours, theirs)
        self._files = dict(self.theirs.files)

    def commit(self, message: str) -> str:
        """Make the merge commit, and return its id. No branch is moved."""
        touched = []
        for origin, blob in self.ancestor.items():
            if self.ours.places.get(origin) != origin or self.ours.files[origin] != blob:
                touched.append(origin)
            elif origin in self.theirs.places:
                self.places[origin] = self.theirs.places[origin]
        for origin in filter(self._is_to_leave_their_place, touched):  # First, as another file may take the name.
            del self._files[origin]
        for origin in touched:
            self._settle(origin)
        self._add_our_new_files()
        self._part_namesakes()
        ours, theirs = self._parents
        return self._repository.text("commit-tree", self._tree(), "-p", ours, "-p", theirs, "-m", message)

    def _is_to_leave_their_place(self, origin: str) -> bool:
        """Whether we have moved a file that they have not, or removed one that they have left as it was."""
        if self.theirs.places.get(origin) != origin:
            return False
        if origin in self.ours.places:
            return self.ours.places[origin] != origin
        return self.theirs.files[origin] == self.ancestor[origin]

    def _settle(self, origin: str) -> None:
        """Deal with a file of the ancestor's that our side has changed, moved or removed."""
        mine, other = self.ours.places.get(origin), self.theirs.places.get(origin)
        if mine is None:
            if other is not None and not self._is_to_leave_their_place(origin):
                self._ask_whether_it_stays(other)
            return
        blob = self.ours.files[mine]
        is_hidden = self._repository.vault.is_hidden
        if other is None:
            self._ask_whether_it_stays(self._add(mine, blob))
        elif other not in (origin, mine) and mine != origin:
            self._ask("moved", [self._add(mine, blob), other], self._repository.content(blob))
        elif other != origin and is_hidden(mine) and not is_hidden(other):
            self._add(mine, blob)  # What was written in a hidden note does not follow it into the open.
        else:
            self.places[origin] = self._add(mine, blob) if self._is_to_leave_their_place(origin) else other
            self._join(self.places[origin], blob, self.theirs.files[other], self.ancestor[origin])

    def _ask_whether_it_stays(self, path: str) -> None:
        kept = self._repository.content(self._files[path])
        if kept and not _is_generated(kept):
            self._ask("removed", [path], kept)

    def _add_our_new_files(self) -> None:
        theirs = self.theirs.added()
        for path in sorted(self.ours.added()):
            if path in theirs:
                self._join(path, self.ours.files[path], self.theirs.files[path], None)
            else:
                self._add(path, self.ours.files[path])

    def _add(self, path: str, blob: Blob) -> str:
        """Put one of our files in its place or, if another has that, beside it. Returns where."""
        if self._files.setdefault(path, blob) == blob:
            return path
        return self._set_aside(path, blob, rival=path)

    def _join(self, path: str, our_blob: Blob, their_blob: Blob, old_blob: Blob | None) -> None:
        """Put both sides' versions of one file at this path."""
        self._files[path] = our_blob if their_blob == old_blob else their_blob
        if our_blob.id == their_blob.id or old_blob in (our_blob, their_blob):
            return
        ours, theirs = self._repository.content(our_blob), self._repository.content(their_blob)
        # An empty file gives way to the other side, and so does a generated page.
        if not ours or (theirs and _is_page(path, ours)):
            return
        if not theirs or _is_page(path, theirs):
            self._files[path] = our_blob
        elif exclusions.is_exclude_file(path):
            self._put(path, exclusions.joined_files(ours, theirs))
        else:
            if old_blob:
                base = self._repository.content(old_blob)
            else:  # Two vaults that were each started by `init` have its notes in common, though no history.
                base = own_language.starter_notes(self._repository.vault.language).get(path, b"")
            are_files = all(blob.mode.startswith("100") for blob in (our_blob, their_blob))  # Not symlinks.
            if not (are_files and self._merge(path, ours, base, theirs)):
                self._set_aside(path, our_blob, rival=path)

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

    def _part_namesakes(self) -> None:
        """Rename a file that has the name of a folder, and ours where it differs only in case from one of theirs.

        The latter would collide on macOS.
        """
        folders = {path[:end] for path in self._files for end, letter in enumerate(path) if letter == "/"}
        by_name = defaultdict(list)
        for path in self._files:
            by_name[fold(path)].append(path)
        for paths in by_name.values():
            rivals = [path for path in paths if path not in self.ours.files]
            for path in paths:
                if path in folders:
                    self._set_aside(path, self._files.pop(path), path)
                elif rivals and path not in self.theirs.files and path not in rivals:
                    self._set_aside(path, self._files.pop(path), rivals[0])

    def _set_aside(self, path: str, blob: Blob, rival: str) -> str:
        """Keep this device's file under another name, which is returned, and ask which is wanted.

        The copy of a hidden file goes into a dot-folder, since `exclude` might not match its new name.
        """
        copy = sides.aside_path(path, blob.id)
        if self._repository.vault.is_hidden(path):
            copy = HIDDEN_COPIES + copy
            self.hidden_copies += 1
        self._files[copy] = blob
        self._ask("two", [rival, copy], self._repository.content(blob))
        return copy

    def _ask(self, kind: str, paths: list[str], data: bytes, clashes: Sequence[Clash] = ()) -> None:
        if not any(map(self._repository.vault.is_hidden, paths)):
            mark = version(ascii((paths, *self._parents)).encode())[:6]
            project = asking.project_of(paths[-1], data)
            with speaking(self._repository.vault.language):
                path, text = asking.question(kind, paths, asking.both_sides(clashes), project, mark, time.time())
            self._put(path, text.encode(errors="replace"))
            self.questions.append(path)

    def _put(self, path: str, data: bytes) -> None:
        blob_id = self._repository.text("hash-object", "-w", "--stdin", stdin=data)
        self._files[path] = Blob(_FILE_MODE, blob_id)

    def _tree(self) -> str:
        """Theirs, with the vault's files as they are to be. Outside the vault, our side has changed nothing."""
        repository, before = self._repository, self.theirs.files
        changes = {path: blob._replace(mode=_REMOVED_MODE) for path, blob in before.items() if path not in self._files}
        changes |= {path: blob for path, blob in self._files.items() if blob != before.get(path)}
        rows = "".join(f"{blob.mode} {blob.id}\t{repository.prefix}{path}\0" for path, blob in changes.items())
        with repository.scratch_index(self._parents[1]) as index:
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
