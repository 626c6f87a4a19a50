"""Letting any model with a shell stand behind the real client, one reply at a time.

Each conversation gets a program, `seat-N`. Run bare, it prints what the client has sent to the model. Given a reply on
stdin, it passes that on and prints what the client sends next.
"""

import itertools
import json
import shlex
import sys
import time
import zlib
from contextlib import contextmanager
from pathlib import Path

WAIT = {"wait": True}
_HOW = 'Reply on stdin with {"tool": NAME, "input": {...}}, or with {"text": "..."} to end your turn.'


def seats(folder, claude):
    numbers = itertools.count(1)

    @contextmanager
    def seat():
        claude.script(WAIT)
        program = folder / f"seat-{next(numbers)}"
        words = [sys.executable, __file__, claude.folder, program]
        program.write_text(f"#!/bin/sh\nexec {shlex.join(map(str, words))}\n")
        program.chmod(0o755)
        print(f"waiting for {program}", flush=True)
        try:
            yield
        finally:
            program.with_suffix(".over").touch()

    return seat


def play(folder, program):
    kept, over = program.with_suffix(".json"), program.with_suffix(".over")
    state = json.loads(kept.read_text()) if kept.exists() else {"answered": 0, "shown": []}
    reply = "" if sys.stdin.isatty() else sys.stdin.read().strip()
    if reply and not over.exists():
        draft = folder / "next.json"
        draft.write_text(json.dumps([json.loads(reply), WAIT]))
        draft.replace(folder / "script.json")
        state["answered"] += 1
    while not over.exists() and len(requests := _requests(folder)) <= state["answered"]:
        time.sleep(0.2)
    news = ["The conversation is over."]
    if not over.exists():
        parts = {key: text for key, text in _parts(requests[-1]) if key not in state["shown"]}
        state["shown"] += parts
        news = [*parts.values(), _HOW]
    kept.write_text(json.dumps(state))
    with program.with_suffix(".log").open("a") as log:
        log.write("\n\n".join([f">>> {reply}", *news, ""]))
    print("\n\n".join(news))


def _requests(folder):
    file = folder / "requests.jsonl"
    lines = file.read_text().split("\n")[:-1] if file.exists() else []
    return [request for request in map(json.loads, lines) if request.get("tools")]


def _parts(request):
    """Each piece of a request, with a key by which it is shown only once."""
    system = _text(request.get("system", ""))
    conversation = zlib.crc32(system.partition("\n")[2].encode())  # The first line changes with each request.
    yield str(conversation), f"[system]\n{system}"
    for tool in request["tools"]:
        ours = tool["name"].startswith("mcp__")
        about = tool.get("description", "") if ours else tool.get("description", "").partition("\n")[0]
        schema = tool.get("input_schema", {})
        takes = json.dumps(schema if ours else list(schema.get("properties", {})))
        yield f"{conversation} {tool['name']} {takes}", f"[tool {tool['name']}] {about}\n{takes}"
    for number, message in enumerate(request["messages"]):
        if message["role"] != "assistant":
            yield f"{conversation} {number}", f"[{message['role']}]\n{_text(message['content'])}"


def _text(content):
    if isinstance(content, list):
        return "\n".join(map(_text, content))
    if isinstance(content, dict):
        return _text(content.get("text") or content.get("content") or content.get("tool_name") or "")
    return content


if __name__ == "__main__":
    play(*map(Path, sys.argv[1:]))
