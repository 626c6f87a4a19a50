"""Installing and uninstalling for Claude Code.

One folder is both the skill and the plugin, so no settings file is ever edited. If senses came from the
marketplace, that plugin takes its place. The plugin's own files are the same for everyone, so hooks/plugin.sh hands
over to wiring in the plugin's data folder, which Claude Code deletes together with the plugin.
"""

import json
import re
import shlex
from collections.abc import Mapping
from pathlib import Path

from senses import __version__, bundle, launch
from senses.install import folder
from senses.notes import frontmatter
from senses.vault import files, places, state
from senses.vault.vault import open_vault

OLDEST_VERSION = (2, 1, 269)  # The first to tell a hook whether a person is there.
_MANIFEST = ".claude-plugin/plugin.json"
HOOK_SECONDS = 10  # The plugin allows its first hook longer, to wait for a build.
_PLUGIN_SHIM = '"${CLAUDE_PLUGIN_ROOT}/hooks/plugin.sh"'
# hooks/plugin.sh knows both by name.
_WIRING = "wiring"
_UNINSTALLED = "uninstalled"


def location() -> Path:
    return Path(places.claude_dir(), "skills", "memory")


def wiring() -> Path:
    """The folder whose hooks run. Claude Code prefers the marketplace's plugin, and loads only one of a name."""
    return next(iter(plugin_wirings()), location())


def install() -> Path:
    root = open_vault().root
    folder.write(location(), contents(root))
    for data in plugin_data_folders():
        _switch_plugin_on(data, _program_files(root, plugin_wiring(data)))
    return location()


def install_for_plugin(data: Path) -> None:
    """Wire the marketplace's plugin, whose data folder this is."""
    root = open_vault().root
    _switch_plugin_on(data, _program_files(root, plugin_wiring(data)))
    state.save(state.CAME_AS_PLUGIN, {"plugin": data.name})  # Outlives the plugin, so that a schedule can miss it.
    if folder.is_free(location()):
        _rewrite_skill(root)


def refresh() -> None:
    """Write the wiring again for the vault that is now chosen, wherever senses is installed."""
    for place in plugin_wirings():
        folder.write(place, _program_files(open_vault().root, place))
    if folder.is_ours(location()):
        _rewrite_skill(open_vault().root)


def uninstall() -> list[Path]:
    removed = [location()] if folder.remove(location()) else []
    return removed + _switch_plugin_off()


def outdated(root: str) -> list[str]:
    """The files of the wiring in use that are not as they would be written now."""
    if wiring() == location():
        return folder.differing(location(), contents(root))
    return folder.differing(wiring(), _program_files(root, wiring()))


def _rewrite_skill(root: str) -> None:
    """Bring the folder up to date, without making a plugin of it: that would outlive `claude plugin uninstall`.

    A plugin's skill loses the name /memory to the built-in command, but the skill alone in this folder does not.
    """
    if _MANIFEST in folder.listed(location()):
        folder.write(location(), contents(root))
        return
    skill = folder.shipped_skill()
    alone = {path: text for path, text in skill.items() if path.startswith("references/")}
    # The model is offered the plugin's copy, so this one is for the user to type.
    alone["SKILL.md"] = skill["SKILL.md"].replace("---\n", "---\ndisable-model-invocation: true\n", 1)
    folder.write(location(), alone)


def contents(root: str) -> dict[str, str]:
    """Every file of the folder, for the vault at `root`."""
    skill = folder.shipped_skill()
    alias = "commands/senses.md"
    # /senses holds a copy of the skill's text, so it works even if another skill has taken the name /memory.
    router = folder.placed(frontmatter.parse(skill["SKILL.md"]).body.rstrip(), location())
    return {
        **skill,
        _MANIFEST: _fill(skill[_MANIFEST], {"VERSION": __version__}),
        alias: _fill(skill[alias], {"ROUTER": router}),
        ".mcp.json": _mcp_json(),
        **_program_files(root, location()),
    }


def _program_files(root: str, place: Path) -> dict[str, str]:
    """The files in `place` that start this copy of senses. Beside the plugin, only `doctor` reads hooks.json."""
    return {
        "hooks/hooks.json": _hooks_json(root, place),
        "hooks/hook.sh": hook_script(root),
        # This is on the model's PATH, which ~/.local/bin may not be.
        "bin/senses": f'#!/bin/sh\nexec {shlex.join(launch.command())} "$@"\n',
    }


def _mcp_json() -> str:
    # With alwaysLoad the first request waits for the server. Each tool still says whether it is to be deferred.
    server = {**launch.server_entry(), "alwaysLoad": True}
    return json.dumps({"mcpServers": {"vault": server}}, indent=2, ensure_ascii=False) + "\n"


def _hooks_json(root: str, place: Path) -> str:
    """The plugin's hooks, made to start our script directly, and only for the files that the guard cares about."""
    shim = shlex.quote(str(place / "hooks" / "hook.sh"))
    guarded = {"Read": [root, str(location() / "references")], "Write": [root], "Edit": [root]}
    events = json.loads(bundle.text("hooks", "hooks.json"))["hooks"]
    for group in events["PreToolUse"]:
        tool = group["matcher"]
        if tool in guarded:
            handler = {**group["hooks"][0], "command": f"sh {_PLUGIN_SHIM} guard || true"}
            group["hooks"] = [{**handler, "if": f"{tool}(/{_glob_escaped(path)}/**)"} for path in guarded[tool]]
    for groups in events.values():
        for group in groups:
            for handler in group["hooks"]:
                handler["command"] = handler["command"].replace(_PLUGIN_SHIM, shim)
                handler["timeout"] = HOOK_SECONDS
    return json.dumps({"hooks": events}, indent=2, ensure_ascii=False) + "\n"


def hook_script(root: str = "") -> str:
    """Only the plugin's hooks need the vault's `root`, to sort files by."""
    values = {
        "PYTHON": shlex.quote(launch.command()[0]),
        "LIBRARIES": shlex.join(launch.libraries()),
        "VAULT": shlex.quote(json.dumps(root, ensure_ascii=False)[1:-1]),
    }
    return _fill(bundle.text("hooks", "hook.sh"), values)


def _fill(template: str, values: Mapping[str, str]) -> str:
    """Replace each @NAME@ in the template with its value."""
    return re.sub(r"@([A-Z]+)@", lambda found: values[found[1]], template)


def _glob_escaped(path: str) -> str:
    """Put a backslash before each wildcard in a path, because a permission rule is a glob."""
    return re.sub(r"[\[\]*?\\]", r"\\\g<0>", path)


def plugin_data_folders() -> list[Path]:
    """The plugin's data folders. There is one for each marketplace that it was installed from and used."""
    found = sorted(Path(places.claude_dir(), "plugins", "data").glob("senses-*"))
    return [data for data in found if folder.is_ours(plugin_wiring(data)) or (data / _UNINSTALLED).exists()]


def plugin_wirings() -> list[Path]:
    return [plugin_wiring(data) for data in plugin_data_folders() if folder.is_ours(plugin_wiring(data))]


def plugin_wiring(data: Path) -> Path:
    return data / _WIRING


def _switch_plugin_on(data: Path, contents: dict[str, str]) -> None:
    folder.write(plugin_wiring(data), contents)
    files.remove(str(data / _UNINSTALLED))


def _switch_plugin_off() -> list[Path]:
    """Remove the wiring, and keep the plugin from building it again. Only Claude Code can remove the plugin itself."""
    removed = plugin_wirings()
    for place in removed:
        files.replace(str(place.parent / _UNINSTALLED), b"")
        folder.remove(place)
    return removed
