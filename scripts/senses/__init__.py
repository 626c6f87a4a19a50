"""A lasting memory for Claude Code, made of Markdown notes. `senses.open()` is where a program starts.

Every hook imports this module first, so it loads nothing until it is used.
"""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from contextlib import AbstractContextManager
    from os import PathLike

    from senses.api import *  # noqa: F403
    from senses.ops.memory import Memory
else:

    def __getattr__(name):
        if name not in __all__:
            raise AttributeError(f"module 'senses' has no attribute {name!r}")
        from senses import api

        return getattr(api, name)


__version__ = "0.3.0"
# ruff: noqa: F405
__all__ = [
    "Memory",
    "append",
    "archive",
    "audit",
    "audit_history",
    "catalog",
    "confirm",
    "create",
    "cron_install",
    "cron_remove",
    "doctor",
    "dream_apply",
    "dream_list",
    "dream_propose",
    "edit",
    "forgotten",
    "import_folder",
    "ingested",
    "init",
    "install_client",
    "job_backlog",
    "job_due",
    "job_list",
    "job_preview",
    "job_run",
    "kpi",
    "kpi_save",
    "ledger_add",
    "ledger_explain",
    "ledger_list",
    "ledger_remove",
    "link",
    "links",
    "lint",
    "log",
    "mcp",
    "merge",
    "move",
    "open",
    "pause",
    "project_history",
    "project_init",
    "project_link",
    "project_map",
    "project_promote",
    "project_rules",
    "purge",
    "question_add",
    "question_answer",
    "question_dismiss",
    "question_list",
    "read",
    "record",
    "reindex",
    "restore",
    "resume",
    "scan",
    "search",
    "set_properties",
    "set_up_semantic",
    "split",
    "status",
    "supersede",
    "sync_vault",
    "undo",
    "uninstall",
    "unlink",
    "verify",
    "watch",
    "why",
]


def open(
    vault: "str | PathLike[str] | None" = None, *, actor: str = "", folder: "str | PathLike[str]" = ""
) -> "AbstractContextManager[Memory]":
    """The memory, for use in a `with` block. Pass it to the other functions of this package.

    `vault` is the one in the settings, unless given. `actor` signs the changes, as "my-tool/1.0".
    `folder` decides the project, and is the working folder unless given.
    """
    from senses.upkeep.running import session

    return session(vault, actor, folder)
