"""The real Claude Code, talking to a scripted model.

    claude = RealClaude(home)           # from here on, `claude` on the test's PATH is the real client
    claude.ask("hi", call("Read", file_path="/x"), say("Done."))
    assert "..." in claude.sent()

For a `claude` that senses starts itself, give the steps to `claude.script(...)` first. `scripted_model.py` lists what
a step may hold. The client runs in a network namespace with only loopback, wherever one can be made.
"""

import functools
import json
import os
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from support import OUTER_ENVIRONMENT, REPOSITORY, write

CLIENT_PACKAGES = REPOSITORY / ".cache" / "claude-code" / "node_modules" / "@anthropic-ai"
API_KEY = "dummy-" + "0" * 20
VAULT_TOOL = "mcp__plugin_senses_vault__"


def say(text, **options):
    return {"text": text, **options}


def call(tool, /, **arguments):
    return {"tool": tool, "input": arguments}


def client_program():
    """The client that scripts/test installed. Without one a test is skipped, but never in CI."""
    found = sorted(CLIENT_PACKAGES.glob("claude-code-*/claude"), key=lambda path: "musl" in path.parent.name)
    if not found:
        give_up = pytest.fail if OUTER_ENVIRONMENT.get("CI") else pytest.skip
        give_up("the real Claude Code is not installed; with node on PATH, scripts/test installs it")
    return found[0]


@functools.cache
def isolation():
    """The words that put a command in a network of its own, or none where that cannot be done."""
    unshare = shutil.which("unshare")
    for flags in ("-n", "-rn") if unshare else ():
        if subprocess.run([unshare, flags, "true"], capture_output=True).returncode == 0:
            return ["IN_NEW_NETWORK=1", unshare, flags]
    return []


class RealClaude:
    def __init__(self, home):
        self.program = Path(home, "bin", "claude")
        self.folder = Path(home, ".scripted-model")
        (self.folder / "tmp").mkdir(parents=True, exist_ok=True)
        self._script, self._requests = self.folder / "script.json", self.folder / "requests.jsonl"
        words = [
            "env",
            f"ANTHROPIC_API_KEY={API_KEY}",
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1",
            "DISABLE_AUTOUPDATER=1",
            "SHELL=/bin/bash",
            f"TMPDIR={self.folder / 'tmp'}",
            *isolation(),
            *(sys.executable, "-I", Path(__file__).with_name("scripted_model.py"), self._script, self._requests),
            client_program(),
        ]
        write(home, "bin/claude", f'#!/bin/sh\nexec {shlex.join(map(str, words))} "$@"\n').chmod(0o755)

    def script(self, *steps):
        """Set the model's next replies, and forget what it was sent so far."""
        self._script.write_text(json.dumps(steps))
        self._requests.unlink(missing_ok=True)

    def run(self, *arguments, stdin="", cwd=None, env=None):
        return subprocess.run(
            [self.program, *map(str, arguments)],
            input=stdin,
            capture_output=True,
            encoding="utf-8",
            cwd=cwd,
            env={**os.environ, **(env or {})},
            timeout=180,
        )

    def ask(self, prompt, *steps, flags=(), cwd=None, attended=False):
        """One `claude -p` turn. Gives the client's result, which has `result` and `permission_denials`."""
        self.script(*steps)
        env = {"SENSES_ATTENDED": "1"} if attended else {}
        done = self.run("-p", "--output-format", "json", *flags, stdin=prompt, cwd=cwd, env=env)
        assert done.returncode == 0, done.stdout + done.stderr
        return json.loads(done.stdout)

    def requests(self):
        """The requests that offered tools, in order: the conversation, without the client's side calls."""
        lines = self._requests.read_text().splitlines() if self._requests.exists() else []
        return [request for request in map(json.loads, lines) if request.get("tools")]

    def sent(self, index=-1):
        """All the text in one request. The last holds the whole conversation."""
        request = self.requests()[index]
        return "\n".join(_texts([request.get("system", ""), request["messages"]]))

    def tool_results(self, index=-1):
        """What each tool call gave back, in order."""
        contents = [message["content"] for message in self.requests()[index]["messages"]]
        blocks = [block for content in contents if isinstance(content, list) for block in content]
        return ["\n".join(_texts(block)) for block in blocks if block["type"] == "tool_result"]


def _texts(value):
    if isinstance(value, str):
        yield value
    elif isinstance(value, list):
        for item in value:
            yield from _texts(item)
    elif isinstance(value, dict):
        yield from _texts(value.get("text") or value.get("content"))
