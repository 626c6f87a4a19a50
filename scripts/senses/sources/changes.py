"""Scanning for sources that are new, changed, moved or removed since they were ingested (see `marks`).

A file is hashed only if its size or times have changed.
"""

import os
import stat
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain
from typing import NamedTuple

from senses import __version__
from senses.errors import SensesError
from senses.notes.names import fold, icloud_stub_of, is_conflict_copy
from senses.notes.text import version
from senses.sources import convert, external, ledger, marks
from senses.store import layout, macos, state
from senses.store.vault import Vault


class Difference(NamedTuple):
    """How a source differs from its mark."""

    path: str
    state: str  # new, changed, moved or removed
    version: str
    was: str = ""  # Where a moved source was.
    problem: str = ""


class Scan(NamedTuple):
    differences: list[Difference]
    files: int
    hashed: int


class _Seen(NamedTuple):
    stamp: int  # Zero if the file could not be read, so that it is tried again.
    version: str
    problem: str


class _Memo(NamedTuple):
    """Where one kind of scan keeps what spares the next one work."""

    answer: state.StateFile
    hashes: state.StateFile


def scan(vault: Vault, *, remember: bool = True) -> Scan:
    """Compare every source with its mark. An invalid ledger or a folder that cannot be listed stops it all."""
    current = ledger.valid()
    for folder in current.folders:
        if os.path.isdir(folder.path) and (lost := ledger.lost_private(current, folder)):
            raise SensesError(f"{ledger.LOST_PRIVATE.format(lost)} Nothing was marked.")
    listing = chain(_inbox_listing(vault), external.listing(vault, _stop))
    return _scan(vault, current, listing, _Memo(state.LAST_SCAN, state.SCAN_HASHES), remember=remember)


def scan_inboxes(vault: Vault) -> Scan:
    """The vault's own sources alone. It leaves the versions that `scan` reported as they are."""
    memo = _Memo(state.LAST_INBOX_SCAN, state.INBOX_HASHES)
    return _scan(vault, None, _inbox_listing(vault), memo, remember=True)


def left_outside(vault: Vault) -> list[Difference]:
    """The differences that the last scan found in listed folders, less those marked since. No folder is listed."""
    rows = state.load(state.LAST_SCAN, vault).get("differences", ())
    outside = [Difference(*row) for row in rows if layout.is_external(row[0])]
    known = marks.load(vault) if outside else {}
    return [each for each in outside if each.path not in known or known[each.path].version != each.version]


def _scan(
    vault: Vault,
    current: ledger.Ledger | None,
    listing: Iterable[tuple[str, os.stat_result]],
    memo: _Memo,
    *,
    remember: bool,
) -> Scan:
    """With no ledger, the marks of external files are left out of the comparison."""
    found = {path: _stamp(status) for path, status in listing}
    # When nothing at all has changed, the last answer stands and the tables of hashes and marks stay unread.
    fingerprint = _fingerprint(vault, current, found)
    last = state.load(memo.answer, vault)
    if last.get("fingerprint") == fingerprint:
        return Scan([Difference(*row) for row in last["differences"]], len(found), 0)

    cached = state.load(memo.hashes, vault).get("seen", {})
    seen = {}
    hashed = 0
    for path, stamp in found.items():
        if path in cached and cached[path][0] == stamp:
            seen[path] = _Seen(*cached[path])
        else:
            seen[path] = _look_at(vault, path)
            hashed += 1
    known = {path: mark for path, mark in marks.load(vault).items() if current or not layout.is_external(path)}
    differences = _compare(vault, seen, known)
    state.save(memo.hashes, {"seen": seen}, vault)
    if remember:
        if not all(each.stamp for each in seen.values()):
            fingerprint = ""  # A file could not be read, so the next scan must not reuse this answer.
        state.save(memo.answer, {"fingerprint": fingerprint, "differences": differences}, vault)
    return Scan(differences, len(found), hashed)


def _fingerprint(vault: Vault, current: ledger.Ledger | None, stamps: Mapping[str, int]) -> str:
    """A hash of everything that a scan's answer depends on."""
    marks_stamps = [_stamp(os.stat(file)) for file in marks.stored_in(vault)]
    circumstances = repr((__version__, current, vault.settings, marks_stamps, hash(tuple(stamps.values()))))
    return version(os.fsencode("\0".join([circumstances, *stamps])))


def has_run(vault: Vault) -> bool:
    return os.path.exists(state.path(state.SCAN_HASHES, vault))


def last_reported(vault: Vault) -> dict[str, str]:
    """The version of each source that the last scan reported."""
    rows = state.load(state.LAST_SCAN, vault).get("differences", ())
    return {path: reported for path, _, reported, *_ in rows}


def forget(vault: Vault) -> None:
    """Drop the last answer, and the hashes of files that may no longer be read."""
    state.remove(state.LAST_SCAN, vault)
    seen = state.load(state.SCAN_HASHES, vault).get("seen", {})
    kept = {path: each for path, each in seen.items() if is_source(vault, path)}
    state.save(state.SCAN_HASHES, {"seen": kept}, vault)


def is_source(vault: Vault, path: str) -> bool:
    """Whether a scan would find a file at this path."""
    if layout.is_external(path):
        return not ledger.judge(ledger.load(), path).layer
    in_inbox = any(fold(path).startswith(fold(inbox) + "/") for inbox in _inboxes(vault))
    return in_inbox and not vault.is_hidden(path) and not is_conflict_copy(path)


def _inboxes(vault: Vault) -> list[str]:
    """raw/ and Web Clipper's folder, in whatever letter case the vault has them."""
    clippings = [folder for folder in vault.clippings if folder.partition("/")[0] not in layout.KEPT_FOLDERS]
    return sorted({"raw", *clippings})


def _inbox_listing(vault: Vault) -> Iterator[tuple[str, os.stat_result]]:
    inboxes = [fold(inbox) + "/" for inbox in _inboxes(vault)]

    def is_on_the_way(folder: str) -> bool:
        near = any(inbox.startswith(fold(folder)) or fold(folder).startswith(inbox) for inbox in inboxes)
        return near and not vault.is_hidden(folder)

    for place, folders, names in os.walk(vault.root, onerror=_stop):
        prefix = "" if place == vault.root else os.path.relpath(place, vault.root) + "/"
        folders[:] = [name for name in folders if is_on_the_way(f"{prefix}{name}/")]
        if not fold(prefix).startswith(tuple(inboxes)):
            continue  # This folder only leads to an inbox.
        symlinks = [name for name in folders if os.path.islink(os.path.join(place, name))]
        for name in names + symlinks:
            path = icloud_stub_of(prefix + name) or prefix + name
            if not (vault.is_hidden(path) or is_conflict_copy(path)) and ledger.is_nameable(path):
                try:
                    yield path, os.lstat(os.path.join(place, name))
                except OSError as error:
                    _stop(error)


def _stop(error: OSError) -> None:
    """End the scan for an error in listing, unless a file or an inner folder has merely just been removed."""
    listed = (folder.path for folder in ledger.load().folders)
    if isinstance(error, FileNotFoundError) and os.path.normpath(error.filename) not in listed:
        return  # Removed while the scan ran.
    raise SensesError(
        f"{error.filename} cannot be scanned: {macos.cause(error)}. Nothing was marked. "
        "Mend that, or take it out of the ledger (`senses ledger remove DIR`)."
    ) from error


def _stamp(status: os.stat_result) -> int:
    # The inode's change time also moves when a tool puts the modification time back.
    return hash((status.st_size, status.st_mtime_ns, status.st_ctime_ns))


def _look_at(vault: Vault, path: str) -> _Seen:
    try:
        status = os.lstat(vault.file(path))
    except OSError:
        return _Seen(0, "", f"{path} is not on this disk now. If iCloud has evicted it, download it.")
    try:
        convert.check_size(path, status.st_size)
        if not stat.S_ISREG(status.st_mode):
            raise SensesError(f"{path} is a symlink or a special file, which senses never opens.")
    except SensesError as error:
        return _Seen(_stamp(status), f"unread-{status.st_size}", str(error))
    try:
        data = external.read_bytes(vault, path)
    except SensesError as error:
        return _Seen(0, "", str(error))
    try:
        is_text = not (convert.is_image(path) or convert.is_document(path))
        is_generated = is_text and layout.is_generated(convert.to_text(path, data))
    except SensesError as error:
        return _Seen(_stamp(status), version(data), str(error))
    return _Seen(_stamp(status), marks.GONE if is_generated else version(data), "")


def _compare(vault: Vault, seen: Mapping[str, _Seen], known: Mapping[str, marks.Mark]) -> list[Difference]:
    marked = {path: mark.version for path, mark in known.items() if mark.version != marks.GONE}
    vanished = defaultdict(list)
    for path in sorted(marked.keys() - seen.keys()):
        if is_source(vault, path):
            vanished[marked[path]].append(path)
    differences = []
    for path, (_, current, problem) in seen.items():
        if current in (marks.GONE, marked.get(path)):
            continue
        if path not in marked and not problem and vanished.get(current):
            differences.append(Difference(path, "moved", current, was=vanished[current].pop()))
        else:
            differences.append(Difference(path, "changed" if path in marked else "new", current, problem=problem))
    differences += [Difference(path, "removed", marks.GONE) for paths in vanished.values() for path in paths]
    differences = [each for each in differences if _is_worth_ingesting(vault, each.path)]
    # What the person put in the vault comes before the backlog of a listed folder.
    return sorted(differences, key=lambda each: (layout.is_external(each.path), each.path))


def _is_worth_ingesting(vault: Vault, path: str) -> bool:
    if layout.is_external(path) and external.is_shared(vault, path):
        return False  # A shared bundle holds notes already: ingesting them would only make copies.
    return not is_conflict_copy(path)
