"""Claude Code's wiring: one folder that is skill and plugin at once, so no settings file is ever edited."""

import json
import re
import shlex
from collections.abc import Mapping
from pathlib import Path

from senses import __version__, bundle, launch
from senses.clients import folder
from senses.notes import frontmatter
from senses.store import places
from senses.store.vault import open_vault

OLDEST_VERSION = (2, 1, 157)  # The first to load a plugin from the skills folder.


def location() -> Path:
    return Path(places.claude_dir(), "skills", "memory")


def install() -> Path:
    folder.write(location(), contents(open_vault().root))
    return location()


def refresh() -> None:
    """Follow a change of vault, if senses is installed."""
    if folder.is_ours(location()):
        install()


def uninstall() -> list[Path]:
    return [location()] if folder.remove(location()) else []


def contents(root: str) -> dict[str, str]:
    """Every file of the folder, for the vault at `root`."""
    skill, manifest, alias = folder.shipped_skill(), ".claude-plugin/plugin.json", "commands/senses.md"
    # /senses carries the router itself, so it works whoever owns the name /memory.
    router = folder.placed(frontmatter.parse(skill["SKILL.md"]).body.rstrip(), location())
    shim = {"PYTHON": shlex.quote(launch.command()[0]), "LIBRARIES": shlex.join(launch.libraries())}
    rules = {"VAULT": _literal(root), "SKILL": _literal(str(location()))}
    hooks = {"SHIM": shlex.quote(str(location() / "hooks" / "hook.sh")), **rules}
    in_json = {name: json.dumps(value, ensure_ascii=False)[1:-1] for name, value in hooks.items()}
    return {
        **skill,
        manifest: _fill(skill[manifest], {"VERSION": __version__}),
        alias: _fill(skill[alias], {"ROUTER": router}),
        "hooks/hooks.json": _fill(bundle.text("hooks", "hooks.json"), in_json),
        "hooks/hook.sh": _fill(bundle.text("hooks", "hook.sh"), shim),
        ".mcp.json": json.dumps({"mcpServers": {"vault": launch.server_entry()}}, indent=2, ensure_ascii=False) + "\n",
        # This is on the model's PATH, which ~/.local/bin may not be.
        "bin/senses": f'#!/bin/sh\nexec {shlex.join(launch.command())} "$@"\n',
    }


def _fill(template: str, values: Mapping[str, str]) -> str:
    return re.sub(r"@([A-Z]+)@", lambda found: values[found[1]], template)


def _literal(path: str) -> str:
    """A path as itself in a permission rule, which is a glob."""
    return re.sub(r"[\[\]*?\\]", r"\\\g<0>", path)
