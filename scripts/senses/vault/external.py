"""Listing and reading source files. Every access outside the vault comes through here, and obeys the ledger."""

import os
import stat
from collections.abc import Callable, Iterator
from typing import NamedTuple

from senses.errors import NotFound, SensesError
from senses.notes.names import fold
from senses.vault import files, git_files, layout, ledger, places, projects
from senses.vault.git_files import top_of
from senses.vault.vault import Vault


class Source(NamedTuple):
    text: str
    version: str  # Of the file's bytes, before conversion and masking.


def stamps(vault: Vault, on_error: Callable[[OSError], None] = lambda _: None) -> dict[str, int]:
    """The stamp of each file that `listing` finds."""
    return {path: files.stamp(status) for path, status in listing(vault, on_error)}


def listing(vault: Vault, on_error: Callable[[OSError], None] = lambda _: None) -> Iterator[tuple[str, os.stat_result]]:
    """Every external file that may be read: none if the ledger is invalid."""
    current = ledger.load()
    # Of a folder that is listed twice, the first entry counts.
    by_path = {folder.path: folder for folder in reversed(current.folders)}
    for folder in by_path.values():
        yield from ledger.walk(current, folder, vault.root, on_error)


def judge(vault: Vault, path: str) -> ledger.Verdict:
    """The ledger's verdict on the file that `path` really leads to."""
    if "\0" in path or not os.path.isabs(path):
        return ledger.Verdict("ledger", "it is not an absolute path")
    real = os.path.realpath(path)
    if places.is_inside(fold(real), fold(vault.root)):
        return ledger.Verdict("ledger", "it is in the vault, which the ledger does not govern")
    current = ledger.load()
    verdict = ledger.judge(current, real)
    folder = ledger.folder_for(current, real)
    # A worktree inside the listed checkout has the same bundle, which the entry's patterns name from the top.
    original = _in_main_checkout(real) if verdict.layer == "path" else ""
    if original and ledger.folder_for(current, original) == folder:
        verdict = ledger.judge(current, original)
    if verdict.layer or not folder:
        return verdict
    if lost := ledger.lost_private(current, folder):
        return ledger.Verdict("category", ledger.LOST_PRIVATE.format(lost))
    return verdict


def _in_main_checkout(path: str) -> str:
    """For a file in a worktree's bundle, its place in the main checkout. Otherwise empty."""
    bundle = bundle_of(path) if f"/{projects.BUNDLE}/" in path else ""
    root = os.path.dirname(bundle)
    if not bundle or not git_files.is_linked_worktree(root):
        return ""
    return git_files.main_checkout(root) + path.removeprefix(root)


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


def is_private(vault: Vault, folder: str) -> bool:
    """Whether the folder is of a category that is never read. Hooks stay silent there."""
    return ledger.private_folder(ledger.load(), places.absolute(folder)) is not None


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
