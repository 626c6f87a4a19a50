"""The two memories that are compared. Each lays the same notes out in its own way."""

import json
import os
import random
import re
import time
from pathlib import Path

from scenarios.shop import PROJECT
from senses.install import claude
from senses.notes.times import timestamp
from support import note, senses, write

_FOLDERS = {"artifact": "artifacts", "qa": "qa"}
_BUILT_IN_TYPES = {"preference": "feedback", "how-to": "reference", "note": "reference"}


def dealt(notes, seed):
    """The notes in a random order, each with a random age in days, so that no arm is handed a rule on top."""
    chance = random.Random(seed)
    return [(each, chance.uniform(10, 700)) for each in chance.sample(notes, len(notes))]


def backdate(file, days):
    moment = time.time() - days * 86400
    os.utime(file, (moment, moment))


def in_vault(world, notes):
    """senses is installed. The built-in memory stays on, as it does for users, and is empty."""
    senses("init")
    senses("install")
    for question in (world.vault / "questions").iterdir():
        question.unlink()
    for each, days in notes:
        stamp = {"by": "claude-code", "at": timestamp(time.time() - days * 86400)}
        meta = {"type": each.type, "description": each.description, "project": PROJECT, "generated": stamp}
        routes = {key: route for key, route in (("covers", each.covers), ("commands", each.commands)) if route}
        path = f"{_FOLDERS.get(each.type, 'wiki')}/{each.title}.md"
        backdate(note(world.vault, path, each.text, **meta, **routes), days)


def in_built_in_memory(world, notes):
    """One file a fact and a line for each in MEMORY.md, as Claude Code tells its model to write them."""
    folder = built_in_folder(world)
    index = []
    for each, days in notes:
        name = re.sub(r"\W+", "-", each.title.lower())
        description = json.dumps(each.description, ensure_ascii=False)
        kind = _BUILT_IN_TYPES.get(each.type, "project")
        text = f"---\nname: {name}\ndescription: {description}\nmetadata:\n  type: {kind}\n---\n\n{each.text}"
        # This memory has no routes, but a search of its files should find what the vault's would.
        if routes := each.covers + each.commands:
            text += f"\n**How to apply:** when working with {', '.join(routes)}\n"
        backdate(write(folder, f"{name}.md", text), days)
        index.append(f"- [{each.title}]({name}.md) — {each.description}\n")
    write(folder, "MEMORY.md", "".join(index))


def built_in_folder(world):
    return Path(world.home, ".claude", "projects", re.sub(r"[^a-zA-Z0-9]", "-", str(world.project)), "memory")


def break_server():
    """Make the installed MCP server exit as it starts. The hooks stay as they are."""
    file = claude.location() / ".mcp.json"
    if file.exists():
        settings = json.loads(file.read_text())
        settings["mcpServers"]["vault"].update(command="false", args=[])
        file.write_text(json.dumps(settings))


ARMS = {"senses": in_vault, "built-in": in_built_in_memory}
