"""Which files a note cites, and whether they are still as it read them. Hooks ask, so this loads no parser."""

import os
import re
from collections.abc import Iterable, Mapping
from typing import Any
from urllib.parse import unquote

from senses.errors import SensesError
from senses.notes import okf
from senses.notes.spans import is_url
from senses.notes.text import version
from senses.vault import external, layout, places
from senses.vault.vault import Vault

Citation = dict[str, Any]
_MOST_COMPARED = 50
_LARGEST_COMPARED = 4 * 1024 * 1024
_HAS_EXTENSION = r"\.\w{1,8}(#|\Z)"  # At the end of a path, or before its "#fragment".


def entries(meta: Mapping[str, Any]) -> list[Citation]:
    """A note's citations, with a bare path or URL read as an entry."""
    value = okf.value_of(meta, "sources")
    items = value if isinstance(value, list) else [value]
    return [item if isinstance(item, dict) else {"resource": item} for item in items if item]


def path_of(vault: Vault, note: str, resource: str) -> str | None:
    """The file that a resource means; none for a URL or a description in words."""
    written = resource.removeprefix("file://")
    if is_url(written) or "\0" in written:
        return None
    as_url = unquote(written.partition("#")[0])
    choices: list[str] = []
    for spelling in (as_url, written):
        choices += _meanings(vault, note, os.path.expanduser(spelling))
    if not re.search(_HAS_EXTENSION, written):
        choices = [choice for choice in choices if os.path.isfile(choice)]  # Only that tells "Makefile" from words.
    if not choices:
        return None
    existing = (choice for choice in choices if os.path.lexists(choice))
    file = next(existing, choices[0])
    return vault.path_of(file) or os.path.realpath(file)


def current_version(vault: Vault, path: str) -> str:
    """Empty if the file cannot be read."""
    try:
        return version(external.read_bytes(vault, external.locate(vault, path)))
    except SensesError:
        return ""


def any_changed(vault: Vault, note: str, meta: Mapping[str, Any]) -> bool:
    """Whether a cited file is no longer the version that was read. Hooks ask, so large files are left to lint."""
    for entry in [entry for entry in entries(meta) if "version" in entry][:_MOST_COMPARED]:
        path = path_of(vault, note, okf.text_of(entry, "resource"))
        is_small = path and os.path.isfile(vault.file(path)) and os.path.getsize(vault.file(path)) < _LARGEST_COMPARED
        if path and is_small and current_version(vault, path) not in ("", okf.text_of(entry, "version")):
            return True
    return False


def _meanings(vault: Vault, note: str, written: str) -> Iterable[str]:
    """The places that a written path can mean, the likeliest first."""
    if written.startswith("/"):
        in_vault = vault.file(written.lstrip("/"))
        top_folder = written.split("/")[1]
        has_top_folder = os.path.isdir(vault.file(top_folder)) and not places.is_inside(written, vault.root)
        return [in_vault, written] if has_top_folder else [written, in_vault]
    beside = vault.file(os.path.join(os.path.dirname(note), written))
    if layout.is_external(note) or written.startswith("."):
        return [beside, vault.file(written)]
    return [vault.file(written), beside]
