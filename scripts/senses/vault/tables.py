"""The files under `log/`: Markdown tables, which a person can read and every sync service carries."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from senses.errors import SensesError
from senses.language import speaking, tr
from senses.notes import frontmatter
from senses.notes.names import is_conflict_copy
from senses.notes.text import decode
from senses.vault import files, layout
from senses.vault.vault import Vault

FORMAT = 1
_HEADER_LINES = 2


class Table(NamedTuple):
    meta: dict[str, Any]
    rows: list[list[str]]  # Cells as they stand in the file, still escaped.


def names(vault: Vault, prefix: str) -> list[str]:
    """The vault paths of every device's tables of one kind, in order."""
    found = (path for path, _ in vault.walk("log") if path.startswith(f"log/{prefix}-") and path.endswith(".md"))
    return sorted(path for path in found if not is_conflict_copy(path))


def read(vault: Vault, path: str, columns: Sequence[str]) -> Table:
    try:
        text, _ = decode(files.read_bytes(vault.file(path)) or b"")
    except (OSError, SensesError):
        return Table({}, [])  # Perhaps evicted by a sync service; the other devices' tables still count.
    if not layout.is_generated(text):
        return Table({}, [])
    parsed = frontmatter.parse(text)
    if parsed.meta.get("format") != FORMAT:
        raise SensesError(f"{path} was written by a newer senses. Upgrade senses on this device.")
    lines = [line.strip() for line in parsed.body.split("\n")]
    table_lines = [line for line in lines if line.startswith("| ")]
    rows = []
    for line in table_lines[1:]:  # The first is the header.
        cells = cells_of(line)
        if len(cells) == len(columns) and not cells[0].startswith("---"):
            rows.append(cells)
    return Table(parsed.meta, rows)


def only_rows(text: str, keeps: Callable[[list[str]], bool]) -> str:
    """A table's text, with its header and the rows whose cells pass the test."""
    kept = []
    table_lines = 0
    for line in text.split("\n"):
        is_in_table = line.lstrip().startswith("|")
        table_lines += is_in_table
        if not is_in_table or table_lines <= _HEADER_LINES or keeps(cells_of(line.strip())):
            kept.append(line)
    return "\n".join(kept)


def write(vault: Vault, path: str, meta: Mapping[str, Any], columns: Sequence[str], rows: Iterable[list[str]]) -> None:
    with speaking(vault.language):
        header = [tr(column) for column in columns]
    lines = "".join(map(_line, [header, ["---"] * len(columns), *rows]))
    text = frontmatter.compose({"type": "log", "format": FORMAT, **meta}, f"{layout.MARKER}\n\n{lines}")
    files.replace(_file(vault, path), text.encode())


def append(vault: Vault, path: str, columns: Sequence[str], row: list[str]) -> None:
    if not os.path.exists(vault.file(path)):
        write(vault, path, {}, columns, [row])
        return
    with open(_file(vault, path), "ab+") as file:
        # If an editor has dropped the last line break, the row must still start on a line of its own.
        file.seek(max(file.tell() - 1, 0))
        opening = b"" if file.read(1) == b"\n" else b"\n"
        file.write(opening + _line(row).encode())


def _file(vault: Vault, path: str) -> str:
    if vault.path_of(path) != path:
        raise SensesError(f"{path} is reached through a symlink, which senses never writes through.")
    return vault.file(path)


def cells_of(line: str) -> list[str]:
    # Obsidian pads the cells of a table that it has shown in the editor.
    return [cell.strip() for cell in line[1:-1].split(" | ")]


def _line(cells: Sequence[str]) -> str:
    return f"| {' | '.join(cells)} |\n"
