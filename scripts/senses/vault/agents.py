"""The coding clients: whose shell runs a command, what only the person may approve there, and whether we are on."""

import os

from senses.vault import files, places

DECISIONS = ("verify", "purge", "ledger add", "ledger remove", "project link")
# Each client sets its variable for its model's commands. Only in Claude Code does our guard ask about them first.
_UNGUARDED = {"CODEX_THREAD_ID": "codex", "GEMINI_CLI": "gemini-cli", "CURSOR_AGENT": "cursor"}


def running() -> str:
    """The client whose model runs this command. Empty for the person."""
    return unguarded() or ("claude-code" if os.environ.get("CLAUDECODE") else "")


def unguarded() -> str:
    """As `running`, for a client that has no guard."""
    return next((client for variable, client in _UNGUARDED.items() if os.environ.get(variable)), "")


def is_plugin_disabled() -> bool:
    """Whether Claude Code has our plugin disabled. Even then, it loads no other plugin of that name."""
    enabled = files.read_json(os.path.join(places.claude_dir(), "settings.json")).get("enabledPlugins")
    return isinstance(enabled, dict) and enabled.get("senses@senses") is False
