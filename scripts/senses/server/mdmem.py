"""The mdmem profile: that server's twenty tools, over our operations."""

import os
import shlex
from collections.abc import Callable, Mapping
from typing import Any

import mcp_types

from senses.errors import Busy, Conflict, NotFound, SensesError
from senses.ops.importing import mdmem, receipts
from senses.ops.memory import Memory
from senses.server import mdmem_reading as reading
from senses.server import mdmem_writing as writing
from senses.server.tool import Function, Tool
from senses.store import places
from senses.store.vault import Vault, open_vault

INSTRUCTIONS = "A senses vault, with mdmem's tools. Search first; pass frontmatter.updated back as expected_updated."

_FUNCTIONS: list[Function] = [
    reading.get_server_info,
    reading.get_index,
    reading.list_memory_files,
    reading.read_memory_file,
    reading.search_memory,
    reading.get_links,
    reading.list_types,
    reading.list_actors,
    reading.list_dirs,
    writing.create_memory_file,
    writing.append_to_memory_file,
    writing.update_metadata,
    writing.link_memory_files,
    writing.unlink_memory_files,
    writing.split_memory_file,
    writing.summarize_and_archive_memory_file,
    writing.move_to_archive,
    reading.check_health,
    reading.check_archive_candidates,
    reading.get_change_log,
]
_ERROR_NAMES = {Conflict: "ConflictError", Busy: "ConflictError", NotFound: "NotFoundError"}


class _MdmemTool(Tool):
    def definition(self) -> mcp_types.Tool:
        """With the defaults and nulls that our own tools leave out, since clients were written against those."""
        return super().definition().model_copy(update={"input_schema": self._arguments.model_json_schema()})

    def bind(self, arguments: Mapping[str, Any]) -> Callable[[Memory], Any]:
        operation = super().bind(arguments)

        def call(memory: Memory) -> Any:
            # Working on without the old notes would look like a memory wiped clean.
            if advice := _import_advice(memory.vault):
                raise SensesError(advice)
            try:
                writing.act_as(memory, os.environ.get("MDMEM_ACTOR"))
                memory.refresh()
                return operation(memory)
            except SensesError as error:
                raise SensesError(f"{_ERROR_NAMES.get(type(error), 'ValidationError')}: {error}") from error

        return call


def tools() -> list[Tool]:
    return [_MdmemTool(function) for function in _FUNCTIONS]


def advice_at_start() -> str:
    try:
        return _import_advice(open_vault())
    except SensesError as error:  # The server starts all the same, and each call repeats it.
        return str(error)


def _import_advice(vault: Vault) -> str:
    """What to do if MDMEM_ROOT names a store that the vault lacks; otherwise nothing."""
    root = places.absolute(os.environ.get("MDMEM_ROOT") or vault.root)
    if root == vault.root or not mdmem.has_notes(root) or receipts.has_imported(vault, "mdmem", root):
        return ""
    return (
        f"MDMEM_ROOT names {root}, which has not been imported into the senses vault. "
        f"Run `senses import mdmem {shlex.quote(root)}`, then try again; the server need not be restarted."
    )
