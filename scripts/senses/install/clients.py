"""The clients that senses can be installed for, and wiring the server and the hooks into each one's settings files.

Every file is read and edited in memory before the first is written, so one that cannot be used changes nothing.
The marker in the skill folder keeps what uninstalling needs in order to give the same bytes back.
"""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

from senses.errors import SensesError
from senses.install import claude, folder
from senses.install.entries import HOOK_SCRIPT, Entry, JsonHooks, JsonServer, Launch, TomlServer
from senses.notes.text import UTF8, decode, encode
from senses.vault import files, places
from senses.vault.vault import open_vault

# A client that was started from the desktop has none of the shell's variables, and some keep them from a server.
_PASSED_ON = ("SENSES_VAULT", "XDG_CONFIG_HOME", "XDG_STATE_HOME")
_EMPTY_JSON = "{}\n"


class _Settings:
    """One of the client's files, and its text as edited so far."""

    def __init__(self, path: Path) -> None:
        self.path = path
        with self.explaining():
            data = files.read_bytes(str(path))
            self.saved, self.encoding = decode(data) if data else ("", UTF8)
        self.empty = _EMPTY_JSON if path.suffix == ".json" else ""
        self.text = self.saved if self.saved.strip() else self.empty + self.saved

    @contextmanager
    def explaining(self) -> Iterator[None]:
        try:
            yield
        except (OSError, SensesError) as error:
            problem = str(error).rstrip(".")
            raise SensesError(f"{self.path} was left as it is: {problem}. Mend it and try again.") from error

    def save(self) -> None:
        if self.text != self.saved:
            files.replace(str(self.path), encode(self.text, self.encoding))


@dataclass(frozen=True)
class Wiring:
    name: str
    title: str
    entries: Sequence[Entry]

    def location(self) -> Path:
        return Path(places.client_dir(self.name), "skills", "memory")

    def settings_files(self) -> list[Path]:
        names = dict.fromkeys(entry.file for entry in self.entries)
        return [Path(places.client_dir(self.name), name) for name in names]

    def is_installed(self) -> bool:
        return folder.is_ours(self.location())

    def install(self) -> Path:
        environment = {name: os.environ[name] for name in _PASSED_ON if os.environ.get(name)}
        root = open_vault().root
        if "SENSES_VAULT" in environment:
            environment["SENSES_VAULT"] = root
        environment = {**self._environment(), **environment}
        found = self._found()
        edited = self._with_entries(environment, found)
        folder.write(self.location(), self._contents(), found=found, environment=environment)
        for settings in edited:
            settings.save()
        return edited[0].path

    def uninstall(self) -> list[Path]:
        found = self._found()
        edited = []
        for path in self.settings_files():
            try:
                edited += self._without_entries(path, found.get(path.name, {}))
            except SensesError:
                if path.name in found:  # A file that senses never touched is none of its business.
                    raise
        for settings in edited:
            _restore(settings, found.get(settings.path.name, {}).get("was"))
        removed = [settings.path for settings in edited]
        if folder.remove(self.location()):
            removed.append(self.location())
        return removed

    def is_current(self) -> bool:
        """Whether installing again would change nothing."""
        edited = self._with_entries(self._environment(), {})
        has_entries = all(settings.text == settings.saved for settings in edited)
        return has_entries and not folder.differing(self.location(), self._contents())

    def _with_entries(self, environment: dict[str, str], found: dict[str, Any]) -> list[_Settings]:
        """The edited files. What each was like before is noted in `found`."""
        start = Launch(self.name, self.location(), environment)
        edited = [_Settings(path) for path in self.settings_files()]
        for settings in edited:
            record = found.setdefault(settings.path.name, {"made": []})
            if not settings.saved.strip():
                record["was"] = "blank" if os.path.lexists(settings.path) else "missing"
            with settings.explaining():
                for entry in self._entries_of(settings.path):
                    settings.text = entry.add(settings.text, start, record["made"])
        return edited

    def _without_entries(self, path: Path, record: dict[str, Any]) -> list[_Settings]:
        """The edited file, if it held anything of ours."""
        settings = _Settings(path)
        before = settings.text
        with settings.explaining():
            for entry in reversed(self._entries_of(path)):
                settings.text = entry.remove(settings.text, record.get("made", []))
        return [settings] if settings.text != before else []

    def _entries_of(self, path: Path) -> list[Entry]:
        return [entry for entry in self.entries if entry.file == path.name]

    def _environment(self) -> dict[str, str]:
        return dict(folder.marker(self.location()).get("environment", {}))

    def _found(self) -> dict[str, Any]:
        """For each settings file, the keys that were made in it, and whether it was missing or blank."""
        return dict(folder.marker(self.location()).get("found", {}))

    def _contents(self) -> dict[str, str]:
        """The skill and the hooks' script. These clients fill in no variables, and have no use for a plugin."""
        contents = {HOOK_SCRIPT: claude.hook_script()}
        for path, text in folder.shipped_skill().items():
            if path.startswith(("SKILL", "references/")):
                contents[path] = folder.placed(text, self.location())
        return contents


def _restore(settings: _Settings, was: str | None) -> None:
    """Save a file without our entries. If it holds nothing else, it is again missing or blank, as it was."""
    is_unused = settings.text.strip() == settings.empty.strip()
    if is_unused and was == "missing":
        settings.path.unlink()
        return
    if is_unused and was == "blank":
        settings.text = settings.text.removeprefix(settings.empty)
    settings.save()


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
