"""How a client or cron starts this very installation of senses, whatever its PATH and working directory."""

import os
import sys

import senses


def command() -> list[str]:
    """-E and -P keep a project's PYTHONPATH and its own modules out."""
    return [sys.executable, "-E", "-P", "-m", "senses"]


def server_entry() -> dict[str, object]:
    program, *arguments = command()
    return {"command": program, "args": [*arguments, "mcp"]}


def libraries() -> list[str]:
    """The folders that a hook imports from, as it starts without the `site` module that would find them."""
    own = os.path.dirname(os.path.dirname(os.path.abspath(senses.__file__)))
    return list(dict.fromkeys([own, *(folder for folder in sys.path if folder.endswith("-packages"))]))
