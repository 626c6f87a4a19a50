"""A lasting memory for Claude Code, made of Markdown notes. `senses.open()` is where a program starts.

Every hook imports this module first, so it loads nothing until it is used.
"""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from contextlib import AbstractContextManager
    from os import PathLike

    from senses.change.memory import Memory

__version__ = "0.2.0"


def open(
    vault: "str | PathLike[str] | None" = None, *, actor: str = "", folder: "str | PathLike[str]" = ""
) -> "AbstractContextManager[Memory]":
    """The memory, for use in a `with` block. Pass it to the functions in `senses.ops`.

    `vault` is the one in the settings, unless given. `actor` signs the changes, as "my-tool/1.0".
    `folder` decides the project, and is the working folder unless given.
    """
    from senses.ops.perform import session

    return session(vault, actor, folder)
