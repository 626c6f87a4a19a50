"""Cursor: the server in mcp.json, and the hooks in hooks.json. Its prompt hook cannot add context, so has no entry."""

from typing import Any

from senses.install.entries import HOOK_SECONDS, JsonHooks, JsonServer
from senses.install.wiring import Wiring

_EVENTS = {"sessionStart": "start", "afterFileEdit": "step", "stop": "stop"}
# Cursor may start the server in the home folder, so it is told the workspace, which Cursor fills in.
_WORKSPACE = ("--folder", "${workspaceFolder}")


def _item(hook: str, line: str) -> dict[str, Any]:
    return {"command": line, "timeout": HOOK_SECONDS}


WIRING = Wiring(
    "cursor",
    "Cursor",
    [JsonServer("mcp.json", _WORKSPACE), JsonHooks("hooks.json", _EVENTS, _item, version=1)],
)
