"""The pages that `maintain` wrote on and `check` has yet to pass, each with what it was written from.

The list is kept on the device that runs the jobs, and not in the pages, whose keys may be a schema's to decide. Only
the names of the pages that were sent back are in the vault, since every device writes the same Home.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from senses.language import translatable_all
from senses.notes.inline import escape, unescape
from senses.notes.text import version
from senses.vault import files, state, tables
from senses.vault.vault import Vault

_COLUMNS = translatable_all("note", "version")


class Passage(NamedTuple):
    """A stretch of a source, in the offsets of `read`."""

    path: str
    version: str
    offset: int = 0
    until: int | None = None  # None for the end.


class Writing(NamedTuple):
    """One turn's work on a page."""

    turn: str
    at: float
    statements: Sequence[str]  # A hash of each that it added.
    sources: Sequence[Passage]  # What the writer named for this page or, if it named nothing, all that it was given.
    also_read: Sequence[Passage]

    def with_each(self, revised: Callable[[Passage], Passage | None]) -> "Writing":
        """With every passage put through a function, which gives None for one to leave out."""
        sources, also_read = ([*filter(None, map(revised, each))] for each in (self.sources, self.also_read))
        return self._replace(sources=sources, also_read=also_read)


class Page(NamedTuple):
    writings: Sequence[Writing] = ()  # In the order in which they are checked.
    finding: str = ""  # What `check` found wrong with the first of them.
    is_returned: bool = False  # Whether it waits for `maintain`, rather than for `check`.

    @property
    def sources(self) -> list[Passage]:
        return list(dict.fromkeys(each for writing in self.writings for each in writing.sources))

    @property
    def also_read(self) -> list[Passage]:
        opened = dict.fromkeys(each for writing in self.writings for each in writing.also_read)
        return [each for each in opened if each not in self.sources]


def load(vault: Vault) -> dict[str, Page]:
    """Oldest first."""
    pages = {}
    for path, (rows, finding, is_returned) in state.load(state.UNCHECKED, vault).get("pages", {}).items():
        writings = [
            Writing(turn, at, statements, [Passage(*each) for each in sources], [Passage(*each) for each in also_read])
            for turn, at, statements, sources, also_read in rows
        ]
        pages[path] = Page(writings, finding, is_returned)
    return pages


def exists(vault: Vault) -> bool:
    return "pages" in state.load(state.UNCHECKED, vault)


def update(vault: Vault, changed: Mapping[str, Page]) -> None:
    """Put these pages on the list. One with no writings leaves it."""
    if changed or not exists(vault):
        pages = {path: page for path, page in {**load(vault), **changed}.items() if page.writings}
        state.save(state.UNCHECKED, {"pages": pages}, vault)
        _publish(vault, [path for path, page in pages.items() if page.is_returned])


def _publish(vault: Vault, returned: Sequence[str]) -> None:
    table = f"log/returned-{state.device_id()}.md"
    if returned:
        rows = [[escape(path), version(files.read_bytes(vault.file(path)) or b"")] for path in returned]
        tables.write(vault, table, {}, _COLUMNS, rows)
    elif vault.path_of(table) == table:
        files.remove(vault.file(table))


def returned(vault: Vault) -> list[tuple[str, str]]:
    """The pages that any device's `check` has sent back, each with its version then."""
    rows = (row for table in tables.names(vault, "returned") for row in tables.read(vault, table, _COLUMNS).rows)
    return sorted({(unescape(path), failed) for path, failed in rows})


def close(vault: Vault, done: Mapping[str, Page]) -> None:
    """Take these writings off the list, with their findings. A page's other writings stay."""
    listed = load(vault)
    left = {}
    for path in done.keys() & listed.keys():
        turns = {writing.turn for writing in done[path].writings}
        left[path] = Page([writing for writing in listed[path].writings if writing.turn not in turns])
    update(vault, left)


def forget(vault: Vault, is_gone: Callable[[str], bool]) -> None:
    """Drop the names of these pages and sources, and any finding that may quote them."""
    changed = {}
    for path, page in load(vault).items():
        writings = [each.with_each(lambda read: None if is_gone(read.path) else read) for each in page.writings]
        if is_gone(path):
            changed[path] = Page()
        elif writings != page.writings:
            changed[path] = Page([writing for writing in writings if writing.sources])
    if changed:
        update(vault, changed)
