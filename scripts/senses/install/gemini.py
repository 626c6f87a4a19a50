"""Gemini CLI: the server and the hooks in settings.json, which may hold comments."""

from typing import Any

from senses.install.entries import HOOK_SECONDS, JsonHooks, JsonServer, hook_group
from senses.install.wiring import Wiring

_EVENTS = {
    "SessionStart": "start",
    "BeforeAgent": "prompt",
    "BeforeTool": "hold",
    "AfterTool": "step",
    "AfterAgent": "stop",
}
_TOOLS = {"hold": "^run_shell_command$", "step": "^(run_shell_command|read_file|write_file|replace)$"}


def _item(hook: str, line: str) -> dict[str, Any]:
    milliseconds = HOOK_SECONDS * 1000
    return hook_group(line, milliseconds, _TOOLS.get(hook))


WIRING = Wiring(
    "gemini",
    "Gemini CLI",
    [JsonServer("settings.json", comments=True), JsonHooks("settings.json", _EVENTS, _item, comments=True)],
)
