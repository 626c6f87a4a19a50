"""The pages that `maintain` wrote on and `check` has yet to pass, each with what it was written from.

The list is kept on the device that runs the jobs, and not in the pages, whose keys may be a schema's to decide.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from senses.vault import state
from senses.vault.vault import Vault


class Passage(NamedTuple):
    """A stretch of a source, in the offsets of `read`."""

    path: str
    version: str
    offset: int = 0
    until: int | None = None  # None for the end.


class Writing(NamedTuple):
    """One turn's work on a page."""

    turn: str  # The id under which the journal has what was written.
    sources: Sequence[Passage]  # What the writer named for this page or, if it named nothing, all that it was given.
    also_read: Sequence[Passage]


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
            Writing(turn, [Passage(*each) for each in sources], [Passage(*each) for each in also_read])
            for turn, sources, also_read in rows
        ]
        pages[path] = Page(writings, finding, is_returned)
    return pages


def exists(vault: Vault) -> bool:
    return "pages" in state.load(state.UNCHECKED, vault)


def update(vault: Vault, changed: Mapping[str, Page]) -> None:
    """Put these pages on the list. One with no writings leaves it."""
    if changed or not exists(vault):
        pages = {**load(vault), **changed}
        state.save(state.UNCHECKED, {"pages": {path: page for path, page in pages.items() if page.writings}}, vault)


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

    def without_the_gone(passages: Sequence[Passage]) -> list[Passage]:
        return [each for each in passages if not is_gone(each.path)]

    changed = {}
    for path, page in load(vault).items():
        writings = [Writing(turn, without_the_gone(one), without_the_gone(other)) for turn, one, other in page.writings]
        if is_gone(path):
            changed[path] = Page()
        elif writings != page.writings:
            changed[path] = Page([writing for writing in writings if writing.sources])
    if changed:
        update(vault, changed)
