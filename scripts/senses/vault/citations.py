"""Citations, the entries of a note's `sources`: making them, and finding the files that they mean."""

import os
import posixpath
import re
from collections.abc import Mapping
from functools import lru_cache
from typing import Any
from urllib.parse import unquote

from senses.errors import NotFound
from senses.notes import frontmatter, okf
from senses.notes.links import Link, percent_encode, relative_url
from senses.notes.names import fold
from senses.notes.resolve import Candidates, resolve
from senses.notes.spans import is_url
from senses.notes.text import line_breaks, one_line
from senses.vault import layout, ledger, marks, places, visibility
from senses.vault.cited_versions import Citation as Citation
from senses.vault.cited_versions import current_version as current_version
from senses.vault.cited_versions import entries as entries
from senses.vault.cited_versions import path_of as path_of
from senses.vault.git_files import top_of
from senses.vault.vault import Vault

_ID_LENGTH = 40
_WIKILINK = r"\[\[([^\]|#]+)[^\]]*\]\]"  # The group is the target, without any heading or label.
_EXTENSION = r"\.[A-Za-z]{2,8}\Z"  # Letters only, so that "v1.2" keeps its end.
_USABLE_ID = r"[^\s\[\]`\\]+"
_WORD = r"[^\W_]+"  # Letters and digits.


def cite(vault: Vault, resource: str, note: str = "") -> Citation:
    """The OKF entry for a URL or a file. A file that may be read gets a `version`: the one that was read."""
    resource = resource.strip()
    path = path_of(vault, note, resource)
    if path is None:
        if not is_url(resource):
            raise NotFound(
                f"There is no file {resource!r} to cite. Give a path in the vault, an absolute one or a URL."
            )
        return {"resource": resource, "id": footnote_id(resource)}
    entry = {"resource": resource_of(path, note), "id": footnote_id(path), "title": _stem(path)}
    is_readable = visibility.is_open(vault, path)
    if not is_readable and layout.is_external(path):
        return entry  # Code, say: it is named, and never opened.
    if is_readable and os.path.isfile(vault.file(path)):
        if layout.is_model_layer(path):
            return entry
        seen = marks.readings(vault).get(path) or current_version(vault, path)
        return {**entry, "version": seen} if seen else entry
    raise NotFound(f"There is no file {resource!r} to cite. `senses scan` lists the sources.")


def renewed(vault: Vault, note: str, meta: Mapping[str, Any]) -> dict[str, Any]:
    """The keys to set when a note is confirmed: it now holds for its sources as they are."""
    updated = []
    for entry in entries(meta):
        path = path_of(vault, note, okf.text_of(entry, "resource")) if "version" in entry else None
        now = current_version(vault, path) if path else ""
        updated.append({**entry, "version": now} if now else entry)
    return {"sources": updated} if updated != entries(meta) else {}


def by_label(meta: Mapping[str, Any]) -> dict[str, Citation]:
    """The citations that have an id, by the label of their footnote. A wiki's own plain list of sources has none."""
    found: dict[str, Citation] = {}
    for entry in entries(meta):
        name = okf.text_of(entry, "id")
        if re.fullmatch(_USABLE_ID, name) and okf.text_of(entry, "resource"):
            found.setdefault(f"^{name}", entry)
    return found


def cited_files(vault: Vault, note: str, meta: Mapping[str, Any], named: Candidates) -> list[tuple[str, Citation]]:
    """Each file that the note cites, whether or not it still exists, with its entry."""
    found = []
    for entry in entries(meta):
        resource = okf.text_of(entry, "resource")
        if link := re.fullmatch(_WIKILINK, resource):
            path = resolve(note, "wiki", link[1], named)
        else:
            path = path_of(vault, note, resource)
        if path:
            found.append((path, entry))
    return found


def is_citation(link: Link) -> bool:
    """Whether a link is a bare path under `sources`, which `path_of` understands."""
    return link.kind == "property" and (link.key or "").lower() == "sources"


def is_in_footnote(link: Link, text: str) -> bool:
    """Whether a link is the one that opens the footnote of one of the note's sources."""
    line_start = text.rfind("\n", 0, link.start) + 1
    footnote = re.compile(r"\[(\^[^\s\[\]]++)\]: ").fullmatch(text, line_start, link.start)
    return footnote is not None and footnote[1] in _labels_of(text)


@lru_cache(maxsize=1)  # Lint asks about each link of one note in turn.
def _labels_of(text: str) -> frozenset[str]:
    return frozenset(by_label(frontmatter.parse(text).meta))


def resource_of(path: str, note: str) -> str:
    """How a note cites a file: from the vault's root or from `~`, which survives a move and holds on other devices."""
    if not layout.is_external(path):
        return "/" + percent_encode(path)
    if layout.is_external(note) and places.is_inside(path, top_of(posixpath.dirname(note))):
        return relative_url(note, path)  # The only form that holds in a teammate's clone.
    short = places.shortened(path)
    return percent_encode(short) if short != path else "file://" + percent_encode(path)


def footnote_id(path_or_url: str) -> str:
    """The name by which a note's text cites a source, as in `[^name]`."""
    name = _stem(unquote(path_or_url).partition("?")[0].rstrip("/"))
    if fold(name) in ("readme", "index"):
        name = f"{posixpath.basename(posixpath.dirname(path_or_url))} {name}"
    slug = "-".join(re.findall(_WORD, fold(name)))
    return slug[:_ID_LENGTH].strip("-") or "source"


def is_gone(vault: Vault, path: str) -> bool:
    """A file that cannot be reached, or that iCloud has evicted, is not gone."""
    listed = ledger.folder_for(ledger.load(), path) if layout.is_external(path) else None
    if listed and not os.path.isdir(listed.path):
        return False  # Perhaps on a disk that is not mounted. The scan reports it.
    folder, name = os.path.split(vault.file(path))
    try:
        os.lstat(vault.file(path))
    except (FileNotFoundError, NotADirectoryError):
        is_evicted = os.path.exists(f"{folder}/.{name}.icloud")
        return not is_evicted
    except OSError:
        return False
    return False


def line_of(text: str, entry: Citation) -> int:
    """The first line on which the entry's resource is written, or 1 if it cannot be found."""
    offset = max(text.find(okf.text_of(entry, "resource")), 0)
    return line_breaks(text, 0, offset) + 1


def _stem(path: str) -> str:
    return one_line(re.sub(_EXTENSION, "", posixpath.basename(path)))
