"""Which coding client's shell runs a command, and the commands that only the person may approve there."""

import os

DECISIONS = ("verify", "purge", "ledger add", "ledger remove", "project link")
# Each client sets its variable for its model's commands. Only in Claude Code does our guard ask about them first.
_UNGUARDED = {"CODEX_THREAD_ID": "codex", "GEMINI_CLI": "gemini-cli", "CURSOR_AGENT": "cursor"}


def running() -> str:
    """The client whose model runs this command. Empty for the person."""
    return unguarded() or ("claude-code" if os.environ.get("CLAUDECODE") else "")


def unguarded() -> str:
    """As `running`, for a client that has no guard."""
    return next((client for variable, client in _UNGUARDED.items() if os.environ.get(variable)), "")
