"""What is known of the coding client that calls: which it is, where its conversation is, and whether hooks are paused.

The server is told its folder and conversation only at launch, and `cd`, a worktree or /clear changes them. So a hook
announces each call of our tools. The client gives the hook and the server the same id for a call, so subagents and
other conversations cannot be confused with it.
"""

import os
from typing import NamedTuple

from senses.notes.names import fold
from senses.notes.text import checksum
from senses.vault import files, places, state
from senses.vault.vault import Vault

META_KEY = "claudecode/toolUseId"  # In the `_meta` of a call.

# The commands that only the person may approve.
DECISIONS = ("verify", "purge", "ledger add", "ledger remove", "project link")
# Each client sets its variable for its model's commands. Only in Claude Code does our guard ask about them first.
_UNGUARDED = {"CODEX_THREAD_ID": "codex", "GEMINI_CLI": "gemini-cli", "CURSOR_AGENT": "cursor"}

# Each tool that writes a file, and the argument that names the file.
EDITING_TOOLS = {"Write": "file_path", "Edit": "file_path", "MultiEdit": "file_path", "NotebookEdit": "notebook_path"}
EVERYWHERE = "everywhere"  # The scope of a pause that holds in every folder.


class Origin(NamedTuple):
    folder: str
    session: str
    asked: bool = False  # Whether the guard had the client ask the person, so that the call comes only if they agree.


def announce(vault: Vault, tool_use: str, origin: Origin) -> None:
    state.save(state.TOOL_USES, origin._asdict(), vault, checksum(tool_use))


def take(vault: Vault, tool_use: str) -> Origin | None:
    """Where this call comes from, if a hook has said."""
    key = checksum(tool_use)
    stored = state.load(state.TOOL_USES, vault, key)
    if not stored:
        return None
    state.remove(state.TOOL_USES, vault, key)
    return Origin(str(stored.get("folder", "")), str(stored.get("session", "")), stored.get("asked") is True)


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


def paused() -> list[str]:
    """Each is `EVERYWHERE`, a project's id, or the absolute path of a folder outside git."""
    scopes = state.load(state.PAUSED).get("scopes")
    return [str(scope) for scope in scopes] if isinstance(scopes, list) else []


def is_paused(project_keys: tuple[str, ...], folder: str) -> bool:
    """A pause outlasts a change of the project's id, since the earlier id is still one of its keys."""
    for scope in paused():
        is_project = "/" in scope and fold(scope) in project_keys
        if scope == EVERYWHERE or is_project or places.is_inside(folder, scope):
            return True
    return False


def pause(scope: str) -> None:
    state.save(state.PAUSED, {"scopes": sorted({*paused(), scope})})


def resume() -> list[str]:
    """End every pause, and give those that there were."""
    lifted = paused()
    state.remove(state.PAUSED)
    return lifted
