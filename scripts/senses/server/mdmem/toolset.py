"""The mdmem profile: that server's twenty tools, over our operations."""

import os
import shlex
from collections.abc import Callable, Mapping
from typing import Any

import mcp_types

from senses.errors import Busy, Conflict, NotFound, SensesError
from senses.imports import mdmem, writer
from senses.ops.memory import Memory, refreshed
from senses.server.mdmem import readers, writers
from senses.server.tool import Function, Tool
from senses.vault import places
from senses.vault.vault import Vault, open_vault

INSTRUCTIONS = "A senses vault, with mdmem's tools. Search first; pass frontmatter.updated back as expected_updated."

_FUNCTIONS: list[Function] = [
    readers.get_server_info,
    readers.get_index,
    readers.list_memory_files,
    readers.read_memory_file,
    readers.search_memory,
    readers.get_links,
    readers.list_types,
    readers.list_actors,
    readers.list_dirs,
    writers.create_memory_file,
    writers.append_to_memory_file,
    writers.update_metadata,
    writers.link_memory_files,
    writers.unlink_memory_files,
    writers.split_memory_file,
    writers.summarize_and_archive_memory_file,
    writers.move_to_archive,
    readers.check_health,
    readers.check_archive_candidates,
    readers.get_change_log,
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
                writers.act_as(memory, os.environ.get("MDMEM_ACTOR"))
                return refreshed(operation)(memory)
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
    if root == vault.root or not mdmem.has_notes(root) or writer.has_imported(vault, "mdmem", root):
        return ""
    return (
        f"MDMEM_ROOT names {root}, which has not been imported into the senses vault. "
        f"Run `senses import mdmem {shlex.quote(root)}`, then try again; the server need not be restarted."
    )
