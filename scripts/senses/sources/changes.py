"""Scanning for sources that are new, changed, moved or removed since they were ingested (see `marks`).

A file is hashed only if its size or times have changed.
"""

import os
import stat
from collections import defaultdict
from collections.abc import Mapping
from typing import NamedTuple

from senses import __version__
from senses.errors import SensesError
from senses.language import translatable
from senses.notes.names import fold, icloud_stub_of, is_conflict_copy
from senses.notes.text import version
from senses.vault import convert, external, files, layout, ledger, marks, state
from senses.vault.vault import Vault


class Difference(NamedTuple):
    """How a source differs from its mark."""

    path: str
    state: str  # new, changed, unfinished, moved or removed
    version: str
    was: str = ""  # Where a moved source was.
    problem: str = ""


class Scan(NamedTuple):
    differences: list[Difference]
    files: int
    hashed: int
    is_fresh: bool = True  # False if nothing has changed since the last scan.


class _Seen(NamedTuple):
    stamp: int  # Zero if the file could not be read, so that it is tried again.
    version: str
    problem: str


def scan(vault: Vault, *, remember: bool = True) -> Scan:
    """Compare every source with its mark. An invalid ledger or a folder that cannot be listed stops it all."""
    current = ledger.valid()
    for folder in current.folders:
        if os.path.isdir(folder.path) and (lost := ledger.lost_private(current, folder)):
            raise SensesError(f"{ledger.LOST_PRIVATE.format(lost)} Nothing was marked.")
    stamps = inbox_stamps(vault) | external.stamps(vault, _stop)
    # When nothing at all has changed, the last answer stands and the tables of hashes and marks stay unread.
    fingerprint = fingerprint_of(vault, stamps)
    last = state.load(state.LAST_SCAN, vault)
    if last.get("fingerprint") == fingerprint:
        return Scan([Difference(*row) for row in last["differences"]], len(stamps), 0, is_fresh=False)

    seen, hashed = _versions(vault, stamps, outside=True)
    differences = _compare(vault, seen, marks.load(vault))
    if remember:
        if not all(each.stamp for each in seen.values()):
            fingerprint = ""  # A file could not be read, so the next scan must not reuse this answer.
        state.save(state.LAST_SCAN, {"fingerprint": fingerprint, "differences": differences}, vault)
    return Scan(differences, len(stamps), hashed)


def in_inboxes(vault: Vault, stamps: Mapping[str, int]) -> list[Difference]:
    """The differences of the vault's own sources alone. It leaves the versions that `scan` reported as they are."""
    seen, _ = _versions(vault, stamps, outside=False)
    known = {path: mark for path, mark in marks.load(vault).items() if not layout.is_external(path)}
    return _compare(vault, seen, known)


def left_outside(vault: Vault) -> list[Difference]:
    """The differences that the last scan found in listed folders, less those marked since. No folder is listed."""
    rows = state.load(state.LAST_SCAN, vault).get("differences", ())
    outside = [Difference(*row) for row in rows if layout.is_external(row[0])]
    known = marks.load(vault) if outside else {}
    return [each for each in outside if each.path not in known or known[each.path].version != each.version]


def _versions(vault: Vault, stamps: Mapping[str, int], *, outside: bool) -> tuple[dict[str, _Seen], int]:
    """What each listed file holds, and how many were read to tell. `outside` says if the ledger was listed too."""
    cached = state.load(state.SCAN_HASHES, vault).get("seen", {})
    stale = {path for path, stamp in stamps.items() if path not in cached or cached[path][0] != stamp}
    seen = {path: _read_version(vault, path) if path in stale else _Seen(*cached[path]) for path in stamps}
    unlisted = {} if outside else {path: each for path, each in cached.items() if layout.is_external(path)}
    if stale or len(seen) + len(unlisted) != len(cached):
        state.save(state.SCAN_HASHES, {"seen": unlisted | seen}, vault)
    return seen, len(stale)


def fingerprint_of(vault: Vault, stamps: Mapping[str, int]) -> str:
    """A hash of everything that a scan's answer depends on."""
    marks_stamps = [files.stamp(os.stat(file)) for file in marks.stored_in(vault)]
    circumstances = repr((__version__, ledger.load(), vault.settings, marks_stamps, hash(tuple(stamps.values()))))
    return version(os.fsencode("\0".join([circumstances, *stamps])))


def has_run(vault: Vault) -> bool:
    return os.path.exists(state.path(state.LAST_SCAN, vault))


def last_reported(vault: Vault) -> dict[str, str]:
    """The version of each source that the last scan reported."""
    rows = state.load(state.LAST_SCAN, vault).get("differences", ())
    return {path: reported for path, _, reported, *_ in rows}


def forget(vault: Vault) -> None:
    """Drop the last answer, and the hashes of files that may no longer be read."""
    state.save(state.LAST_SCAN, {}, vault)  # The file stays, for `has_run`.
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


def inbox_stamps(vault: Vault) -> dict[str, int]:
    """The stamps of the vault's own sources. Symlinks and iCloud's stubs count, so that the scan can tell of them."""
    inboxes = tuple(fold(inbox) + "/" for inbox in _inboxes(vault))

    def is_on_the_way(folder: str) -> bool:
        near = fold(folder).startswith(inboxes) or any(inbox.startswith(fold(folder)) for inbox in inboxes)
        return near and not vault.is_hidden(folder)

    stamps = {}
    for listed, entry in vault.entries(enter=is_on_the_way, on_error=_stop):
        path = icloud_stub_of(listed) or listed
        is_wanted = fold(path).startswith(inboxes) and not (vault.is_hidden(path) or is_conflict_copy(path))
        if is_wanted and ledger.is_nameable(path):
            try:
                stamps[path] = files.stamp(entry.stat(follow_symlinks=False))
            except OSError as error:
                _stop(error)
    return stamps


def _stop(error: OSError) -> None:
    """End the scan for an error in listing, unless a file or an inner folder has merely just been removed."""
    listed = (folder.path for folder in ledger.load().folders)
    if isinstance(error, FileNotFoundError) and os.path.normpath(error.filename) not in listed:
        return  # Removed while the scan ran.
    raise SensesError(
        f"{error.filename} cannot be scanned: {files.cause_of(error)}. Nothing was marked. "
        "Mend that, or take it out of the ledger (`senses ledger remove DIR`)."
    ) from error


def _read_version(vault: Vault, path: str) -> _Seen:
    try:
        status = os.lstat(vault.file(path))
    except OSError:
        return _Seen(
            0,
            "",
            translatable("{path} is not on this disk now. If iCloud has evicted it, download it.").format(path=path),
        )
    try:
        convert.check_size(path, status.st_size)
        if not stat.S_ISREG(status.st_mode):
            raise SensesError(f"{path} is a symlink or a special file, which senses never opens.")
    except SensesError as error:
        return _Seen(files.stamp(status), f"unread-{status.st_size}", str(error))
    try:
        data = external.read_bytes(vault, path)
    except SensesError as error:
        return _Seen(0, "", str(error))
    try:
        is_text = not (convert.is_image(path) or convert.is_document(path))
        is_generated = is_text and layout.is_generated(convert.to_text(path, data))
    except SensesError as error:
        return _Seen(files.stamp(status), version(data), str(error))
    return _Seen(files.stamp(status), marks.GONE if is_generated else version(data), "")


def _compare(vault: Vault, seen: Mapping[str, _Seen], known: Mapping[str, marks.Mark]) -> list[Difference]:
    marked = {path: mark.version for path, mark in known.items() if mark.version != marks.GONE}
    vanished = defaultdict(list)
    for path in sorted(marked.keys() - seen.keys()):
        was_never_read = known[path] == known[path].unreadable() and not known[path].notes
        if is_source(vault, path) and not was_never_read:
            vanished[marked[path]].append(path)
    differences = []
    for path, (_, current, problem) in seen.items():
        if current in (marks.GONE, marked.get(path)):
            continue
        if path not in marked and not problem and vanished.get(current):
            differences.append(Difference(path, "moved", current, was=vanished[current].pop()))
        elif path in marked and known[path].file_version == current:
            mark = known[path]
            cause = problem or (mark.skipped if mark == mark.unreadable() else "")
            differences.append(Difference(path, "unfinished" if mark.offset else "new", current, problem=cause))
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
