"""The text of each file before and after a change, from git. It is for matching, and is never stored or shown.

Only git's plumbing is used, which writes nothing in the repository and obeys no one's settings for diffs.
"""

import os
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from senses.errors import SensesError
from senses.notes.text import decode_leniently
from senses.vault import git

# Places that are not commits. No revision can be spelt like these.
NOTHING = "<nothing>"
INDEX = "<index>"
WORKING_TREE = "<working tree>"

MAX_FILE_BYTES = 2 * 1024 * 1024
_SECONDS = 120
_RAW = ("--raw", "-z", "--no-abbrev", "--find-renames", "-l2000", "--relative", "--ignore-submodules")
_ON_DISK = "<on disk>"
_UTF16_MARKS = (b"\xff\xfe", b"\xfe\xff")


class Texts(NamedTuple):
    path: str  # From `root`. A renamed file has its new path.
    before: str  # Empty where there was no file.
    after: str


class Entry(NamedTuple):
    """A changed file that has not been read yet. Each side is an object id, `_ON_DISK`, or empty."""

    path: str
    before: str
    after: str
    source: str = ""  # Where it was, if it has moved.


def changed(root: str, old: str, new: str, *, index_file: str = "") -> list[Entry]:
    """`old` is a commit or `NOTHING`. `new` is a commit, `INDEX`, or `WORKING_TREE`, which includes untracked files.

    `index_file` stands in for the index, as it does while `git commit -a` runs hooks.
    """
    if old == NOTHING:
        old = git.run(root, "hash-object", "-t", "tree", "--stdin").strip()
    if new in (INDEX, WORKING_TREE):
        command = ["diff-index", *_RAW, *(["--cached"] if new == INDEX else []), "--end-of-options", old, "--"]
    else:
        command = ["diff-tree", "-r", *_RAW, "--end-of-options", old, new, "--"]
    try:
        raw = git.output(
            root, *command, variables={"GIT_INDEX_FILE": index_file} if index_file else {}, seconds=_SECONDS
        )
    except SensesError:
        if old != "HEAD" or git.commit_id(root, old):
            raise
        return changed(root, NOTHING, new, index_file=index_file)  # Before the first commit.
    entries = [entry for _, entry in _parsed(raw, root if new == WORKING_TREE else "")]
    if new != WORKING_TREE:
        return entries
    by_path = {entry.path: entry for entry in entries}
    for path in git.names(root, "ls-files", "--others", "--exclude-standard", seconds=_SECONDS):
        # After `git rm --cached`, a file is both deleted and untracked.
        by_path[path] = by_path.get(path, Entry(path, "", ""))._replace(after=_ON_DISK)
    return list(by_path.values())


def with_plain_moves(root: str, old: str, entries: list[Entry]) -> list[Entry]:
    """These entries of the working tree, with the renames that git would see once they were staged.

    git compares only the files of its index, so the new ones are entered in a copy of that.
    """
    gone = [entry.before for entry in entries if not entry.after]
    new = [entry.path for entry in entries if not entry.before]
    if not gone or not new:
        return entries
    import shutil
    import tempfile

    with tempfile.TemporaryDirectory() as folder:
        index, copy = os.path.join(root, git.run(root, "rev-parse", "--git-path", "index").strip()), f"{folder}/index"
        if os.path.exists(index):
            shutil.copy2(index, copy)
        rows = "".join(f"100644 {gone[0]}\t{path}\0" for path in new)  # With any id: git will read the file.
        no_trace = ("-c", "core.splitIndex=false", "-c", f"core.hooksPath={os.devnull}")
        git.output(
            root, *no_trace, "update-index", "-z", "--index-info", stdin=rows, variables={"GIT_INDEX_FILE": copy}
        )
        return changed(root, old, WORKING_TREE, index_file=copy)


def as_new(path: str) -> Entry:
    """A file of the working tree, as if it had just been added."""
    return Entry(path, "", _ON_DISK)


def of_commits(root: str, commits: list[str]) -> dict[str, list[Entry]]:
    """What each of these commits changed. A merge changes nothing."""
    raw = git.output(
        root, "diff-tree", "--stdin", "--root", "-r", *_RAW, stdin="\n".join([*commits, ""]), seconds=_SECONDS
    )
    entries: dict[str, list[Entry]] = {commit: [] for commit in commits}
    for commit, entry in _parsed(raw):
        entries[commit].append(entry)
    return entries


def read(root: str, entries: list[Entry]) -> tuple[list[Texts], list[str]]:
    """The texts that differ, and the paths of the files that are too large to read. Binary files are in neither."""
    ids = {side for entry in entries for side in (entry.before, entry.after)} - {"", _ON_DISK}
    blobs = {"": b"", **_blobs(root, sorted(ids))}
    texts, too_large = [], []
    for path, before_id, after_id, _ in entries:
        before = blobs.get(before_id)
        after = _file(os.path.join(root, path)) if after_id == _ON_DISK else blobs.get(after_id)
        if before is None or after is None:
            too_large.append(path)
        elif before != after and not _is_binary(after):
            texts.append(Texts(path, "" if _is_binary(before) else decode_leniently(before), decode_leniently(after)))
    return texts, too_large


def texts_at(root: str, wanted: list[tuple[str, str]]) -> dict[tuple[str, str], str | None]:
    """For each place and path, the text: empty where there is no file, and None if it is binary or too large."""
    stored = [(place, path) for place, path in wanted if place != WORKING_TREE and "\n" not in path]
    asked = "".join(f"{'' if place == INDEX else place}:./{path}\n" for place, path in stored)
    rows = git.run(root, "cat-file", "--batch-check", stdin=asked).split("\n") if stored else []
    ids = {each: row.split()[0] for each, row in zip(stored, rows, strict=False) if row.split(" ")[-2:-1] == ["blob"]}
    blobs = {"": b"", **_blobs(root, sorted(set(ids.values())))}
    texts: dict[tuple[str, str], str | None] = {}
    for place, path in wanted:
        data = _file(os.path.join(root, path)) if place == WORKING_TREE else blobs.get(ids.get((place, path), ""))
        texts[place, path] = None if data is None or "\n" in path or _is_binary(data) else decode_leniently(data)
    return texts


def _parsed(raw: bytes, working_tree: str = "") -> Iterator[tuple[str, Entry]]:
    """Each entry of git's raw format, with the commit that was last named above it."""
    commit = ""
    fields = iter(os.fsdecode(raw).split("\0")[:-1])
    for field in fields:
        if not field.startswith(":"):
            commit = field
            continue
        old_mode, new_mode, before, after, status = field[1:].split()
        source = next(fields) if status.startswith("R") else ""
        path = next(fields)
        # A file that a sparse checkout leaves out is as the index has it.
        on_disk = working_tree and (not after.strip("0") or os.path.lexists(os.path.join(working_tree, path)))
        # Other modes are links, submodules and absent files.
        before = before if old_mode.startswith("100") else ""
        after = (_ON_DISK if on_disk else after) if new_mode.startswith("100") else ""
        if (before != after or (source and after)) and status != "U":
            yield commit, Entry(path, before, after, source)


def _blobs(root: str, ids: list[str]) -> Mapping[str, bytes]:
    """The content of those objects that are small enough."""
    if not ids:
        return {}
    sizes = {}
    for row in git.run(root, "cat-file", "--batch-check", stdin="\n".join(ids), seconds=_SECONDS).splitlines():
        blob, *_, size = row.split()
        if not size.isdecimal():
            raise SensesError(f"The repository in {root} lacks the object {blob}. Run `git fetch`, and try again.")
        if int(size) <= MAX_FILE_BYTES:
            sizes[blob] = int(size)
    batch = git.output(root, "cat-file", "--batch", stdin="\n".join(sizes), seconds=_SECONDS)
    blobs, end = {}, 0
    for blob, length in sizes.items():  # "<id> blob <size>\n<content>\n"
        start = batch.index(b"\n", end) + 1
        blobs[blob] = batch[start : start + length]
        end = start + length + 1
    return blobs


def _file(path: str) -> bytes | None:
    """A regular file's content, or None if it is too large. A link is not followed."""
    if os.path.islink(path) or not os.path.isfile(path):
        return b""
    try:
        with open(path, "rb") as file:
            data = file.read(MAX_FILE_BYTES + 1)
    except OSError as error:
        raise SensesError(f"{path} cannot be read: {error.strerror}. Mend that, and try again.") from error
    return data if len(data) <= MAX_FILE_BYTES else None


def _is_binary(data: bytes) -> bool:
    return b"\0" in data[:8000] and not data.startswith(_UTF16_MARKS)  # git's own test, which takes UTF-16 for binary.
