"""Receipts: the record of what earlier imports brought, so that importing again adds only what is new.

Each import writes a table in log/ as part of its change, so undoing the import removes its receipts too.
"""

import itertools
from typing import NamedTuple

from senses.notes import frontmatter
from senses.notes.inline import escape, unescape
from senses.ops import history
from senses.ops.draft import Draft
from senses.vault import layout, places, tables
from senses.vault.vault import Vault

_COLUMNS = ("source", "project", "name", "version there", "note", "version here")


class Receipt(NamedTuple):
    source: str
    project: str
    name: str
    version: str  # Of the text as it came from the source.
    path: str
    written: str  # The version of the note as the import left it.


def write(draft: Draft, kind: str, receipts: list[Receipt]) -> None:
    rows = [list(_COLUMNS), ["---"] * len(_COLUMNS)]
    for receipt in receipts:
        rows.append([escape(cell) or "-" for cell in receipt])
    table = "".join(f"| {' | '.join(row)} |\n" for row in rows)
    meta = {"type": "log", "format": tables.FORMAT, "change": draft.change.id, "at": draft.change.at}
    draft.write(f"log/import-{kind}-{draft.change.id}.md", frontmatter.compose(meta, f"{layout.MARKER}\n\n{table}"))


def read(vault: Vault, kind: str) -> list[Receipt]:
    """Oldest first, each with the path that its note has been moved to since."""
    receipts = []
    for table in sorted(_tables(vault, kind), key=lambda table: float(table.meta.get("at", 0))):
        moves = _moves_since(vault, table.meta.get("change"))
        for row in table.rows:
            receipt = Receipt(*("" if cell == "-" else unescape(cell) for cell in row))
            receipts.append(receipt._replace(path=moves.get(receipt.path, receipt.path)))
    return receipts


def has_imported(vault: Vault, kind: str, folder: str) -> bool:
    source = escape(places.shortened(folder))
    return any(row[0] == source for table in _tables(vault, kind) for row in table.rows)


def _tables(vault: Vault, kind: str) -> list[tables.Table]:
    return [tables.read(vault, path, _COLUMNS) for path in tables.names(vault, f"import-{kind}")]


def _moves_since(vault: Vault, change: object) -> dict[str, str]:
    """From the old path of each note that was moved after this change, to its present path."""
    now: dict[str, str] = {}
    # The rows come newest first, so a note's later moves are known by the time an earlier one is met.
    for row in itertools.takewhile(lambda row: row.id != change, history.all_rows(vault)):
        now |= {old: now.get(new, new) for new, old in row.moved.items()}
    return now
