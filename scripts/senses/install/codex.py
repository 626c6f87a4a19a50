"""Codex CLI: the server in config.toml, and the hooks in hooks.json."""

from typing import Any

from senses.install.entries import HOOK_SECONDS, JsonHooks, TomlServer, hook_group
from senses.install.wiring import Wiring

_EVENTS = {
    "SessionStart": "start",
    "UserPromptSubmit": "prompt",
    "PreToolUse": "hold",
    "PostToolUse": "step",
    "Stop": "stop",
}
_TOOLS = {"hold": "^Bash$", "step": "^(Bash|apply_patch)$"}


def _item(hook: str, line: str) -> dict[str, Any]:
    return hook_group(line, HOOK_SECONDS, _TOOLS.get(hook))


WIRING = Wiring("codex", "Codex", [TomlServer("config.toml"), JsonHooks("hooks.json", _EVENTS, _item)])
