"""The entries of a note's `sources`: making them, and finding the files that they mean."""

import os
import posixpath
import re
from collections.abc import Iterable, Mapping
from typing import Any
from urllib.parse import unquote

from senses.errors import NotFound, SensesError
from senses.notes import okf
from senses.notes.inline import is_url
from senses.notes.links import percent_encode
from senses.notes.names import fold
from senses.notes.text import one_line, version
from senses.sources import external, marks
from senses.store import layout, places
from senses.store.vault import Vault

Citation = dict[str, Any]
_ID_LENGTH = 40


def cite(vault: Vault, resource: str) -> Citation:
    """The OKF entry for a URL or a file. A file that may be read gets a `version`: the one that was read."""
    resource = resource.strip()
    path = path_of(vault, "", resource)
    if path is None:
        if not is_url(resource):
            raise NotFound(
                f"There is no file {resource!r} to cite. Give a path in the vault, an absolute one or a URL."
            )
        return {"resource": resource, "id": footnote_id(resource)}
    entry = {"resource": resource_of(path), "id": footnote_id(path), "title": _stem(path)}
    if not may_look_at(vault, path):
        if layout.is_external(path):
            return entry  # Code, say: it is named, and never opened.
    elif os.path.isfile(vault.file(path)):
        is_ours = layout.top_folder(path) in layout.MODEL_FOLDERS
        seen = "" if is_ours else marks.readings(vault).get(path) or current_version(vault, path)
        return {**entry, "version": seen} if seen else entry
    raise NotFound(f"There is no file {resource!r} to cite. `senses scan` lists the sources.")


def entries(meta: Mapping[str, Any]) -> list[Citation]:
    """A note's citations, with a bare path or URL read as an entry."""
    value = okf.value_of(meta, "sources")
    items = value if isinstance(value, list) else [value]
    return [item if isinstance(item, dict) else {"resource": item} for item in items if item]


def cited_files(vault: Vault, note: str, meta: Mapping[str, Any]) -> list[tuple[str, Citation]]:
    """Each file that the note cites, whether or not it still exists, with its entry."""
    paths = ((path_of(vault, note, okf.text_of(entry, "resource")), entry) for entry in entries(meta))
    return [(path, entry) for path, entry in paths if path]


def path_of(vault: Vault, note: str, resource: str) -> str | None:
    """The file that a resource means; none for a URL or a description in words."""
    written = resource.removeprefix("file://")
    if is_url(written) or "\0" in written or not re.search(r"\.\w{1,8}(#|\Z)", written):
        return None
    spellings = [os.path.expanduser(each) for each in (unquote(written.partition("#")[0]), written)]
    choices = [choice for spelling in spellings for choice in _meanings(vault, note, spelling)]
    file = next((choice for choice in choices if os.path.lexists(choice)), choices[0])
    return vault.path_of(file) or os.path.realpath(file)


def resource_of(path: str) -> str:
    """From the root of the vault or of the home folder, so that it holds when the note moves, and on other devices."""
    if not layout.is_external(path):
        return "/" + percent_encode(path)
    short = places.shortened(path)
    return percent_encode(short) if short != path else "file://" + percent_encode(path)


def footnote_id(path_or_url: str) -> str:
    """The name by which a note's text cites a source, as in `[^name]`."""
    name = _stem(unquote(path_or_url).partition("?")[0].rstrip("/"))
    if fold(name) in ("readme", "index"):
        name = f"{posixpath.basename(posixpath.dirname(path_or_url))} {name}"
    return "-".join(re.findall(r"[^\W_]+", fold(name)))[:_ID_LENGTH].strip("-") or "source"


def may_look_at(vault: Vault, path: str) -> bool:
    return external.allows(vault, path) if layout.is_external(path) else not vault.is_hidden(path)


def current_version(vault: Vault, path: str) -> str:
    """Empty if the file cannot be read."""
    try:
        return version(external.read_bytes(vault, external.locate(vault, path)))
    except SensesError:
        return ""


def _meanings(vault: Vault, note: str, written: str) -> Iterable[str]:
    """The places that a written path can mean, the likeliest first."""
    if written.startswith("/"):
        in_vault = vault.file(written.lstrip("/"))
        has_top_folder = os.path.isdir(vault.file(written.split("/")[1])) and not places.is_inside(written, vault.root)
        return [in_vault, written] if has_top_folder else [written, in_vault]
    beside = vault.file(os.path.join(os.path.dirname(note), written))
    if layout.is_external(note) or written.startswith("."):
        return [beside]
    return [vault.file(written), beside]


def _stem(path: str) -> str:
    return one_line(re.sub(r"\.[A-Za-z]{2,8}\Z", "", posixpath.basename(path)))
