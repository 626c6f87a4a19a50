"""One entry of the ledger. It stands apart from `ledger_file`, whose parsers hooks must not load."""

from collections.abc import Sequence
from typing import NamedTuple

from senses.vault.patterns import Rules

EXTENSIONS = ("md", "markdown", "mdx", "txt")


class Folder(NamedTuple):
    path: str  # Real and absolute.
    category: str
    private: bool
    include: Rules
    exclude: Rules  # The ledger's own patterns, then this folder's.
    # For each listed folder around this one: the path from there to here, and its `exclude` rules.
    inherited: Sequence[tuple[str, Rules]] = ()
