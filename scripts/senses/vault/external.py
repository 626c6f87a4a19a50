"""Listing and reading source files. Every access outside the vault comes through here, and obeys the ledger."""

import os
import stat
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import NamedTuple

from senses.errors import NotFound, SensesError
from senses.notes.names import fold
from senses.notes.text import MAX_NOTE_BYTES
from senses.vault import files, git_files, layout, ledger, places, projects
from senses.vault.git_files import top_of
from senses.vault.vault import Vault

_BUNDLE_INDEX = f"/{projects.BUNDLE}/index.md"


class Source(NamedTuple):
    text: str
    version: str  # Of the file's bytes, before conversion and masking.


def stamps(vault: Vault, on_error: Callable[[OSError], None] = lambda _: None) -> dict[str, int]:
    """The stamp of each file in the ledger's own folders."""
    return {path: files.stamp(status) for path, status in _in_listed_folders(vault, on_error)}


def listing(vault: Vault) -> Iterator[tuple[str, os.stat_result]]:
    """Every external file to index: none if the ledger is invalid."""
    roots = {top_of(folder.path) for folder in ledger.load().folders if not folder.private} - {""}
    for path, status in _in_listed_folders(vault, lambda _: None):
        yield path, status
        if path.endswith(_BUNDLE_INDEX):
            roots.add(path.removesuffix(_BUNDLE_INDEX))
    yield from _own_shared_notes(vault, sorted({other for root in roots for other in git_files.other_checkouts(root)}))


def _in_listed_folders(vault: Vault, on_error: Callable[[OSError], None]) -> Iterator[tuple[str, os.stat_result]]:
    current = ledger.load()
    # Of a folder that is listed twice, the first entry counts.
    by_path = {folder.path: folder for folder in reversed(current.folders)}
    for folder in by_path.values():
        yield from (each for each in ledger.walk(current, folder, vault.root, on_error) if not _is_copy(each[0]))


def _is_copy(path: str) -> bool:
    """What `senses project rules` wrote would be a second note for each shared rule."""
    if "/.claude/" not in path:
        return False
    from senses.vault import rule_copies

    return f"/{rule_copies.FOLDER}/{rule_copies.PREFIX}" in path and bool(rule_copies.checksum_at(path))


def _own_shared_notes(vault: Vault, checkouts: list[str]) -> Iterator[tuple[str, os.stat_result]]:
    """The bundles of checkouts that were approved through another, less what the main checkout has word for word."""
    current = ledger.load()
    originals: dict[str, bytes | None] = {}
    for checkout in checkouts:
        main = git_files.main_checkout(checkout)
        for path in bundle_notes(checkout):
            original = main + path.removeprefix(checkout)
            with suppress(OSError):
                if original not in originals:
                    originals[original] = _start_of(original) if allows(vault, original) else None
                is_copy = original != path and originals[original] == _start_of(path)
                if not is_copy and ledger.judge(current, path).layer and allows(vault, path):
                    yield path, os.lstat(path)


def _start_of(path: str) -> bytes | None:
    """As much of a regular file as a note can hold."""
    if not os.path.isfile(path):
        return None
    with open(path, "rb", buffering=0) as file:
        return file.read(min(os.fstat(file.fileno()).st_size, MAX_NOTE_BYTES))


def bundle_notes(root: str) -> list[str]:
    """The notes in a checkout's bundle, whatever the ledger says. No symlink is followed."""
    bundle = os.path.join(root, projects.BUNDLE)
    notes = []
    for folder, inner, names in () if os.path.islink(bundle) else os.walk(bundle):
        inner[:] = [name for name in inner if not name.startswith(".")]
        notes += [f"{folder}/{name}" for name in names if layout.is_note(name) and not name.startswith(".")]
    return sorted(path for path in notes if os.path.isfile(path) and not os.path.islink(path))


def judge(vault: Vault, path: str) -> ledger.Verdict:
    """The ledger's verdict on the file that `path` really leads to."""
    if "\0" in path or not os.path.isabs(path):
        return ledger.Verdict("ledger", "it is not an absolute path")
    real = os.path.realpath(path)
    if places.is_inside(fold(real), fold(vault.root)):
        return ledger.Verdict("ledger", "it is in the vault, which the ledger does not govern")
    current = ledger.load()
    verdict = ledger.judge(current, real)
    if verdict.layer in ("ledger", "path"):
        # One approval of a bundle holds for every worktree of its repository.
        approved = (copy for copy in _in_other_checkouts(current, real) if not ledger.judge(current, copy).layer)
        real = next(approved, real)
        verdict = ledger.judge(current, real)
    folder = ledger.folder_for(current, real)
    if verdict.layer or not folder:
        return verdict
    if lost := ledger.lost_private(current, folder):
        return ledger.Verdict("category", ledger.LOST_PRIVATE.format(lost))
    return verdict


def _in_other_checkouts(current: ledger.Ledger, path: str) -> list[str]:
    """A shared note's places in its repository's other checkouts. None if its own has an entry, which then decides."""
    bundle = bundle_of(path) if f"/{projects.BUNDLE}/" in path else ""
    root = os.path.dirname(bundle)
    folder = ledger.folder_for(current, path)
    if not bundle or (folder and places.is_inside(folder.path, root)):
        return []
    return [other + path.removeprefix(root) for other in git_files.other_checkouts(root)]


def in_checkout(vault: Vault, project: projects.Project | None, path: str) -> str:
    """This checkout's own copy of a shared note that was found in another, if it has one that may be read."""
    bundle = bundle_of(path)
    if not bundle or not project or project_key_of(vault, path) not in project.keys:
        return path
    copy = os.path.join(project.root, projects.BUNDLE) + path.removeprefix(bundle)
    is_own_file = os.path.isfile(copy) and os.path.realpath(copy) == copy
    return copy if is_own_file and allows(vault, copy) else path


def allows(vault: Vault, path: str) -> bool:
    """The last check before any external text or name is served."""
    return not judge(vault, path).layer


def locate(vault: Vault, written: str) -> str:
    """The path by which senses knows a source, which need not exist: a vault path, or a real one that may be read."""
    if "\0" in written:
        raise SensesError("A path cannot hold a NUL character.")
    file = vault.file(os.path.expanduser(written))
    inside = vault.path_of(file)
    if inside is None:
        verdict = judge(vault, file)
        if verdict.layer:
            raise SensesError(
                f"{written} is not read: {verdict.reason.rstrip('.')}. Only a person can change the ledger."
            )
        return os.path.realpath(file)
    if vault.is_hidden(inside):
        raise NotFound(f"There is no file {written}.")
    return inside


def read(vault: Vault, path: str) -> Source:
    """A source's text, converted if it is a PDF, HTML or docx file, with its secrets masked."""
    from senses.notes import secrets, text
    from senses.vault import convert

    data = read_bytes(vault, locate(vault, path))
    readable = text.without_embedded_files(convert.to_text(path, data))
    return Source(secrets.mask(readable), text.version(data))


def read_bytes(vault: Vault, located: str) -> bytes:
    """The content at a path that came from `locate` or `listing`."""
    from senses.vault import convert

    try:
        # The flags refuse a symlink swapped in since the check, and keep a pipe from blocking for ever.
        descriptor = os.open(vault.file(located), os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK)
    except (FileNotFoundError, NotADirectoryError) as error:
        raise NotFound(f"There is no file {located}. `senses scan` lists the sources.") from error
    except OSError as error:
        raise SensesError(f"{located} cannot be read: {error.strerror}.") from error
    try:
        status = os.fstat(descriptor)
        if not stat.S_ISREG(status.st_mode):
            raise SensesError(f"{located} is not a regular file.")
        convert.check_size(located, status.st_size)
        with open(descriptor, "rb", closefd=False) as file:
            return file.read()
    except OSError as error:
        raise SensesError(f"{located} cannot be read: {error.strerror}.") from error
    finally:
        os.close(descriptor)


def project_key_of(vault: Vault, path: str) -> str:
    """The project of an external file; empty outside git."""
    root = top_of(os.path.dirname(path))
    return fold(projects.id_of(vault, root)) if root else ""


def is_private(folder: str) -> bool:
    """Whether the folder is of a category that is never read. Hooks stay silent there."""
    return ledger.private_folder(ledger.load(), places.absolute(folder)) is not None


def is_vault_or_private(vault: Vault, path: str) -> bool:
    """Such a path is no project's code. The vault may lie in a repository, and has notes whose names are hidden."""
    return places.is_inside(path, vault.root) or is_private(path)


def is_shared(vault: Vault, path: str) -> bool:
    """Whether the path is in the bundle of a listed project: the only place outside the vault that may be written."""
    if f"/{projects.BUNDLE}/" not in path or not layout.is_note(path) or not allows(vault, path):
        return False
    return bool(bundle_of(os.path.realpath(path)))


def bundle_of(path: str) -> str:
    """The shared bundle around a real path. Its index.md is what tells it from any folder of the same name."""
    root = top_of(os.path.dirname(path))
    bundle = os.path.join(root, projects.BUNDLE)
    is_bundle = root and places.is_inside(path, bundle) and os.path.isfile(bundle + "/index.md")
    return bundle if is_bundle else ""
