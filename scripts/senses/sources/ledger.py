"""Listing, adding, removing and explaining entries of the ledger: the outside folders that senses may read.

These are for the person alone. No MCP tool reaches this module.
"""

import os
import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from senses.errors import NotFound, SensesError
from senses.index import database
from senses.index.refresh import Progress
from senses.notes.secrets import find_secrets
from senses.ops.memory import Memory
from senses.sources import changes, cited, ledger_edit
from senses.vault import convert, external, ledger, ledger_file, lock, marks, places
from senses.vault.ledger import Folder
from senses.vault.vault import Vault

_MOST_SECRETS_NAMED = 5


@dataclass(frozen=True)
class Listed:
    path: str
    category: str
    private: bool
    files: int  # How many of its files may be read.
    problem: str


@dataclass(frozen=True)
class Listing:
    ledger: str
    folders: list[Listed]


@dataclass(frozen=True)
class Added:
    path: str
    category: str
    private: bool
    files: int = 0
    queued: int = 0


@dataclass(frozen=True)
class Removed:
    path: str
    notices: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Explained:
    path: str
    allowed: bool
    layer: str  # The one that refuses it: ledger, category, path, extension or content.
    reason: str


def folders(vault: Vault) -> Listing:
    current = ledger.valid()
    return Listing(places.ledger_file(), [_listed(vault, current, folder) for folder in current.folders])


def add(
    memory: Memory,
    folder: str,
    category: str = "",
    *,
    include: Sequence[str] = (),
    exclude: Sequence[str] = (),
    from_now: bool = False,
    progress: Progress | None = None,
) -> Added:
    """List a folder, or amend a listed one. `from_now` leaves its present files out of the queue."""
    vault, path = memory.vault, places.absolute(folder)
    if not os.path.isdir(path):
        raise NotFound(f"{folder} is not a folder. The ledger lists folders; narrow one with --include.")
    if places.is_inside(path, vault.root):
        raise SensesError(
            f"{folder} is in the vault, which needs no listing. To hide it, use `exclude` in config.yaml."
        )
    with lock.locked(vault):
        before = _entry(path)
        if before is None:
            ledger_edit.add(_new_entry(path, category, include, exclude))
        else:
            _amend(before, category, include, exclude)
    current = ledger.valid()
    if private := ledger.private_folder(current, path):
        _erase_unlisted(memory)
        return Added(path, private.category, private=True)
    try:
        found = _new_files(vault, path)
    except SensesError:
        if before is None:
            ledger_edit.remove(path)
        raise
    if before and exclude:
        _erase_unlisted(memory)
    memory.refresh(progress)
    cited.mark_cited(memory, found)
    queued = _queue(vault, _new_files(vault, path), from_now)
    entry = next(each for each in current.folders if each.path == path)
    listed = _listed(vault, current, entry)
    return Added(path, listed.category, private=False, files=listed.files, queued=queued)


def remove(memory: Memory, folder: str) -> Removed:
    """Take a folder off the ledger, and its text out of the index. Notes that cite it stay."""
    path = places.absolute(folder)
    with lock.locked(memory.vault):
        if _entry(path) is None:
            raise NotFound(f"{folder} is not in the ledger. `senses ledger list` shows the folders that are.")
        ledger_edit.remove(path)
    _erase_unlisted(memory)
    current = ledger.valid()
    if ledger.private_folder(current, path):
        return Removed(path)
    outer = ledger.folder_for(current, path)
    if not outer:
        return Removed(path)
    return Removed(path, [f"It is read as part of {outer.path}. To keep it out, add it with --category private."])


def explain(vault: Vault, file: str) -> Explained:
    """Why a file is or is not read. It is opened only if every layer before the secret scan allows it."""
    ledger.valid()
    path = places.absolute(file)
    if inside := vault.path_of(path):
        return _explain_vault_file(vault, inside)
    if os.path.isdir(path):
        raise SensesError(f"{file} is a folder. Name a file in it, which need not exist.")
    layer, reason = external.judge(vault, path)
    if os.path.islink(os.path.expanduser(file)):
        reason = f"it is where the symlink {file} leads, and {reason}"
    if layer:
        return Explained(path, allowed=False, layer=layer, reason=reason)
    if not os.path.lexists(path):
        return Explained(path, allowed=True, layer="", reason=f"{reason}, but does not exist")
    try:
        secrets = find_secrets(convert.to_text(path, external.read_bytes(vault, path)))
    except SensesError as error:
        reason = str(error).removeprefix(path).strip(" .")
        return Explained(path, allowed=False, layer="content", reason=reason)
    for secret in secrets[:_MOST_SECRETS_NAMED]:
        reason += f"; a secret on line {secret.line} ({secret.kind}) is masked"
    return Explained(path, allowed=True, layer="", reason=reason)


def _explain_vault_file(vault: Vault, path: str) -> Explained:
    if vault.is_hidden(path):
        reason = "it is in the vault, and it is a dot-path or `exclude` in config.yaml names it"
        return Explained(path, allowed=False, layer="path", reason=reason)
    return Explained(path, allowed=True, layer="", reason="it is in the vault, and the ledger does not govern it")


def _new_entry(path: str, category: str, include: Sequence[str], exclude: Sequence[str]) -> dict[str, Any]:
    entry: dict[str, Any] = {"path": places.shortened(path), "category": category or ledger_file.DEFAULT_CATEGORY}
    if include:
        entry["include"] = list(include)
    if exclude:
        entry["exclude"] = list(exclude)
    return entry


def _amend(listed: Folder, category: str, include: Sequence[str], exclude: Sequence[str]) -> None:
    if include and not listed.include:
        raise SensesError(f"All of {listed.path} is listed already. To narrow it, remove it and add it again.")
    for key, more in (("exclude", exclude), ("include", include)):
        if more:
            ledger_edit.extend(listed.path, key, more)
    if category and category != listed.category:
        ledger_edit.set_category(listed.path, category)


def _entry(path: str) -> Folder | None:
    return next((folder for folder in ledger.valid().folders if folder.path == path), None)


def _listed(vault: Vault, current: ledger.Ledger, folder: Folder) -> Listed:
    errors: list[OSError] = []
    count = sum(1 for _ in ledger.walk(current, folder, vault.root, errors.append))
    problem = f"{errors[0].filename}: {errors[0].strerror}" if errors else ""
    if not os.path.exists(folder.path):
        problem = "there is no such folder"
    is_private = bool(ledger.private_folder(current, folder.path))
    return Listed(folder.path, folder.category, private=is_private, files=count, problem=problem)


def _new_files(vault: Vault, folder: str) -> list[changes.Difference]:
    differences = changes.scan(vault).differences
    return [each for each in differences if each.state == "new" and places.is_inside(each.path, folder)]


def _queue(vault: Vault, waiting: list[changes.Difference], from_now: bool) -> int:
    """How many of the new files are left to ingest. With `from_now` none is, as all are marked as skipped."""
    if not from_now:
        return len([each for each in waiting if not each.problem])
    now = time.time()
    skipped = {}
    for each in waiting:
        if each.version:
            skipped[each.path] = marks.Mark(version=each.version, at=now, notes=[], skipped="--from-now")
    with lock.locked(vault):
        marks.save(vault, skipped)
    return 0


def _erase_unlisted(memory: Memory) -> None:
    """Erase the text and the names of files that may no longer be read, from the marks, last scan and index."""
    vault = memory.vault
    with lock.locked(vault):
        marks.keep_external(vault, lambda path: changes.is_source(vault, path))
        changes.forget(vault)
    memory.refresh()
    database.set_fact(memory.db, "backlog", "")  # It may count them.
    database.scrub(memory.vault, memory.db)
