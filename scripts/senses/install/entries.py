"""What senses adds to a client's settings files: its server, and its hooks. Each is an edit of the file's text."""

import os
import re
import shlex
import tomllib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple, Protocol

from senses import launch
from senses.errors import SensesError
from senses.install import json_text
from senses.notes.text import match_newlines

SERVER = "senses"
HOOK_SCRIPT = "hooks/hook.sh"
# A table's header, and its lines up to the next header. The comments and blank lines at its end belong to that one.
_TOML_TABLE = r"""(?mx)
    ^[ \t]*\[\[?[ \t]*["']?{parent}["']?[ \t]*\.[ \t]*["']?{name}["']?[ \t]*[.\]].*\n?
    (?: (?:[ \t]*(?:\#.*)?\r?\n)*+ [ \t]*[^\s\[\#].*\n? )*
"""


class Launch(NamedTuple):
    """What the entries of one client need in order to start senses."""

    client: str
    skill: Path
    environment: dict[str, str]

    def hook_line(self, hook: str) -> str:
        variables = [f"{name}={value}" for name, value in self.environment.items()]
        words = ["env", f"SENSES_CLIENT={self.client}", *variables, "sh", str(self.skill / HOOK_SCRIPT), hook]
        return f"{shlex.join(words)} || true"


class Entry(Protocol):
    """`made` lists the keys that were added to hold the entry, so that only those go when they are empty again."""

    @property
    def file(self) -> str: ...

    def add(self, text: str, start: Launch, made: list[str]) -> str: ...

    def remove(self, text: str, made: list[str]) -> str: ...


@dataclass(frozen=True)
class TomlServer:
    file: str

    def add(self, text: str, start: Launch, made: list[str]) -> str:
        existing = self._existing(text)
        server = _server(existing, start, ())
        return text if server == existing else _put_table(text, "mcp_servers", SERVER, server)

    def remove(self, text: str, made: list[str]) -> str:
        return _remove_table(text, "mcp_servers", SERVER) if _is_our_server(self._existing(text)) else text

    def _existing(self, text: str) -> Any:
        servers = _parse_toml(text).get("mcp_servers", {})
        if not isinstance(servers, dict):
            raise SensesError("`mcp_servers` should be a table")
        return servers.get(SERVER)


@dataclass(frozen=True)
class JsonServer:
    file: str
    arguments: Sequence[str] = ()
    comments: bool = False

    def add(self, text: str, start: Launch, made: list[str]) -> str:
        existing = _at(json_text.parse(text, comments=self.comments), ["mcpServers"], dict).get(SERVER)
        server = _server(existing, start, self.arguments)
        if server == existing:
            return text
        if existing:
            return json_text.replace(text, ["mcpServers", SERVER], server)
        text = _ensure(text, ["mcpServers"], {}, made)
        return json_text.append(text, ["mcpServers"], SERVER, server)

    def remove(self, text: str, made: list[str]) -> str:
        if not _is_our_server(_at(json_text.parse(text), ["mcpServers"], dict).get(SERVER)):
            return text
        return _prune(json_text.remove(text, ["mcpServers", SERVER]), ["mcpServers"], made)


@dataclass(frozen=True)
class JsonHooks:
    file: str
    events: dict[str, str]  # Our hook for each of the client's events.
    item: Callable[[str, str], dict[str, Any]]  # What goes in an event's list, given our hook and its shell line.
    version: int | None = None  # For a file that must state one.
    comments: bool = False

    def add(self, text: str, start: Launch, made: list[str]) -> str:
        json_text.parse(text, comments=self.comments)
        if self.version:
            text = _ensure(text, ["version"], self.version, made)
        text = _ensure(text, ["hooks"], {}, made)
        for event, hook in self.events.items():
            keys = ["hooks", event]
            item = self.item(hook, start.hook_line(hook))
            text = _ensure(text, keys, [], made)
            if item not in _at(json_text.parse(text), keys, list):
                text = json_text.append(_without_our_hooks(text, event), keys, None, item)
        return text

    def remove(self, text: str, made: list[str]) -> str:
        for event in reversed(self.events):
            text = _prune(_without_our_hooks(text, event), ["hooks", event], made)
        text = _prune(text, ["hooks"], made)
        if "version" in made and list(json_text.parse(text)) == ["version"]:
            text = json_text.remove(text, ["version"])
        return text


def _server(existing: Any, start: Launch, more_arguments: Sequence[str]) -> dict[str, Any]:
    """Our server, keeping any keys and variables that the person added to the existing one."""
    if existing is not None and not _is_our_server(existing):
        raise SensesError(f"it has another server named {SERVER!r}, which needs a new name")
    program, *arguments = launch.command()
    server = {**(existing or {}), "command": program, "args": [*arguments, "mcp", *more_arguments]}
    if start.environment:
        server["env"] = {**_at(server, ["env"], dict), **start.environment}
    return server


def _is_our_server(server: Any) -> bool:
    if not isinstance(server, dict) or not isinstance(server.get("args"), list):
        return False
    words = [os.path.basename(str(server.get("command"))), *server["args"]]
    if words[-2:] == ["--folder", "${workspaceFolder}"]:
        words = words[:-2]
    return words[-2:] == ["senses", "mcp"]


def _without_our_hooks(text: str, event: str) -> str:
    items = _at(json_text.parse(text), ["hooks", event], list)
    for position, item in reversed(list(enumerate(items))):
        handlers = _at(item, ["hooks"], list) if isinstance(item, dict) else []
        ours = [index for index, handler in enumerate(handlers) if _is_our_hook(handler)]
        if _is_our_hook(item) or 0 < len(ours) == len(handlers):
            text = json_text.remove(text, ["hooks", event, position])
            continue
        for index in reversed(ours):  # The person has put hooks of their own in our group.
            text = json_text.remove(text, ["hooks", event, position, "hooks", index])
    return text


def _is_our_hook(handler: Any) -> bool:
    line = str(handler.get("command")) if isinstance(handler, dict) else ""
    return line.startswith("env SENSES_CLIENT=") and HOOK_SCRIPT in line


def _at(document: dict[str, Any], keys: list[str], kind: type) -> Any:
    """The object or list under these keys. One that is missing or null counts as empty."""
    parent = _at(document, keys[:-1], dict) if len(keys) > 1 else document
    value = parent.get(keys[-1])
    if value is None:
        return kind()
    if not isinstance(value, kind):
        raise SensesError(f'"{keys[-1]}" should be of the form {"{...}" if kind is dict else "[...]"}')
    return value


def _parent(text: str, keys: list[str]) -> Any:
    document = json_text.parse(text)
    return _at(document, keys[:-1], dict) if len(keys) > 1 else document


def _ensure(text: str, keys: list[str], default: object, made: list[str]) -> str:
    parent = _parent(text, keys)
    if keys[-1] not in parent:
        made.append(".".join(keys))
        return json_text.append(text, keys[:-1], keys[-1], default)
    if parent[keys[-1]] is None:
        return json_text.replace(text, keys, default)
    return text


def _prune(text: str, keys: list[str], made: list[str]) -> str:
    is_empty = _parent(text, keys).get(keys[-1]) in ({}, [])
    return json_text.remove(text, keys) if is_empty and ".".join(keys) in made else text


def _parse_toml(text: str) -> dict[str, Any]:
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        raise SensesError(f"it is not valid TOML: {error}") from error
    except RecursionError as error:
        raise SensesError("it is nested too deeply") from error


def _put_table(text: str, parent: str, name: str, table: dict[str, Any]) -> str:
    """Write [parent.name] at the end, in place of any such table. `_remove_table` undoes exactly this.

    tomlkit only writes the table. As an editor, 0.15 deletes the comment above the next table along with ours.
    """
    import tomlkit  # Every command loads this module, and only `install` needs it.

    written = tomlkit.dumps({parent: {name: table}})
    changed = _remove_table(text, parent, name) + match_newlines("\n" + written, text)
    _check_table(text, changed, parent, name, table)
    return changed


def _remove_table(text: str, parent: str, name: str) -> str:
    """Take out [parent.name] and the tables below it."""
    if name not in _parse_toml(text).get(parent, {}):
        return text
    changed = text
    for found in reversed(list(re.finditer(_TOML_TABLE.format(parent=parent, name=name), text))):
        before, after = changed[: found.start()], changed[found.end() :]
        shortened = before.removesuffix("\n").removesuffix("\r")
        joins_two_lines = shortened[-1:] not in ("", "\n") and after[:1] not in ("", "\r", "\n")
        changed = (before if joins_two_lines else shortened) + after
    _check_table(text, changed, parent, name, None)
    return changed


def _check_table(old: str, new: str, parent: str, name: str, table: dict[str, Any] | None) -> None:
    """TOML has other ways to write a table, so make sure that the edit did what was meant and no more."""
    problem = SensesError(f"`{parent}` should be written as tables, such as [{parent}.{name}]")
    try:
        after = tomllib.loads(new)
    except tomllib.TOMLDecodeError:
        raise problem from None
    before = _parse_toml(old)
    before.setdefault(parent, {}).pop(name, None)
    written = after.setdefault(parent, {}).pop(name, None)
    if written != table or before != after:
        raise problem
