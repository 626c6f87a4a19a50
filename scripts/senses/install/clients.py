"""The clients that senses can be installed for, and where the server and the hooks go in each one's settings."""

from pathlib import Path
from typing import Any, Protocol

from senses.install import claude
from senses.install.entries import JsonHooks, JsonServer, TomlServer
from senses.install.wiring import Wiring


class Client(Protocol):
    def install(self) -> Path:
        """Wire senses in, or bring the wiring up to date. Gives the place to tell the user of."""

    def uninstall(self) -> list[Path]:
        """Gives the folders that were removed, and the files that lost an entry."""


def _group(line: str, timeout: int, matcher: str | None) -> dict[str, Any]:
    """An item in the shape that Claude Code gave its hooks, and other clients took over."""
    group = {"hooks": [{"type": "command", "command": line, "timeout": timeout}]}
    return {"matcher": matcher, **group} if matcher else group


def _codex() -> Wiring:
    events = {
        "SessionStart": "start",
        "UserPromptSubmit": "prompt",
        "PreToolUse": "hold",
        "PostToolUse": "step",
        "Stop": "stop",
    }
    tools = {"hold": "^(Bash|apply_patch)$", "step": "^(Bash|apply_patch)$"}
    hooks = JsonHooks("hooks.json", events, lambda hook, line: _group(line, claude.HOOK_SECONDS, tools.get(hook)))
    return Wiring("codex", "Codex", [TomlServer("config.toml"), hooks])


def _cursor() -> Wiring:
    # Cursor's prompt hook cannot add context, so it has no entry.
    events = {"sessionStart": "start", "afterFileEdit": "step", "stop": "stop"}
    hooks = JsonHooks(
        "hooks.json", events, lambda _, line: {"command": line, "timeout": claude.HOOK_SECONDS}, version=1
    )
    # Cursor may start the server in the home folder, so it is told the workspace, which Cursor fills in.
    server = JsonServer("mcp.json", ("--folder", "${workspaceFolder}"))
    return Wiring("cursor", "Cursor", [server, hooks])


def _gemini() -> Wiring:
    events = {
        "SessionStart": "start",
        "BeforeAgent": "prompt",
        "BeforeTool": "hold",
        "AfterTool": "step",
        "AfterAgent": "stop",
    }
    tools = {
        "hold": "^(run_shell_command|write_file|replace)$",
        "step": "^(run_shell_command|read_file|write_file|replace)$",
    }
    milliseconds = claude.HOOK_SECONDS * 1000
    hooks = JsonHooks(
        "settings.json", events, lambda hook, line: _group(line, milliseconds, tools.get(hook)), comments=True
    )
    return Wiring("gemini", "Gemini CLI", [JsonServer("settings.json", comments=True), hooks])


WIRINGS = (_codex(), _cursor(), _gemini())  # All but Claude Code, which takes a plugin.
CLIENTS: dict[str, Client] = {"claude": claude, **{wiring.name: wiring for wiring in WIRINGS}}
