"""The description that a wiki's own `index.md` gives a page, for pages that have none themselves."""

import os
import posixpath
from collections import defaultdict
from functools import lru_cache

from senses.errors import SensesError
from senses.notes import secrets
from senses.notes.names import conflict_marker_line
from senses.notes.resolve import name_key, resolve
from senses.notes.text import MAX_NOTE_BYTES, decode, one_line
from senses.vault import files, index_page, layout
from senses.vault.index_page import Listing
from senses.vault.vault import Vault

NAMES = ("index.md", "Index.md", "INDEX.md")
_LONGEST_DESCRIPTION = 1000
_FEWEST_LISTED = 3


def description(vault: Vault, path: str) -> str:
    """From the index in the page's own folder, or else the nearest one above that lists it."""
    folder = path
    while folder and not layout.is_external(path):
        folder = posixpath.dirname(folder)
        for name in NAMES:
            index = posixpath.join(folder, name)
            for listing in _listings(vault, index).get(name_key(path), ()):
                if index != path and _leads_to(vault, index, listing, path):
                    return one_line(secrets.mask(listing.description), _LONGEST_DESCRIPTION)
    return ""


def is_catalog(vault: Vault, path: str) -> bool:
    """Whether this is a folder's index that lists its pages. In many sites `index.md` is an ordinary page."""
    is_named_so = posixpath.basename(path) in NAMES and not layout.is_external(path)
    return is_named_so and len(_listings(vault, path)) >= _FEWEST_LISTED


def _leads_to(vault: Vault, index: str, listing: Listing, path: str) -> bool:
    """Pages are indexed one by one, so of the page's namesakes only those that the link spells out are known."""
    name = listing.target if layout.is_note(listing.target) else f"{listing.target}.md"
    spelled = [posixpath.normpath(each) for each in (name, posixpath.join(posixpath.dirname(index), name))]
    rivals = [each for each in spelled if vault.path_of(each) == each and os.path.isfile(vault.file(each))]
    return resolve(index, listing.kind, listing.target, lambda key: [path, *rivals]) == path


def _listings(vault: Vault, index: str) -> dict[str, list[Listing]]:
    file = vault.file(index)
    if not os.access(file, os.R_OK):
        return {}
    try:
        status = os.lstat(file)
        if os.path.islink(file) or not os.path.isfile(file) or status.st_size > MAX_NOTE_BYTES:
            return {}
        if vault.is_hidden(index):
            return {}
        return _read(file, (status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns))
    except OSError:
        return {}  # Lint reports an index that is unreadable or broken, as it does any note.


@lru_cache(maxsize=64)
def _read(file: str, stamp: tuple[int, ...]) -> dict[str, list[Listing]]:
    """By name key. `stamp` is only there to tell the cache that the file has changed."""
    try:
        text, _ = decode(files.read_bytes(file) or b"")
    except SensesError:
        return {}
    if layout.is_generated(text) or conflict_marker_line(text):
        return {}
    by_name = defaultdict(list)
    for listing in index_page.listings(text):
        by_name[name_key(listing.target)].append(listing)
    return by_name
