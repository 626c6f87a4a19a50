"""Running the installed hooks and server as Claude Code would, without counting as a conversation."""

import json
import os
import subprocess
import tempfile
import threading
import time
from pathlib import Path
from typing import Any, NamedTuple

from senses import __version__
from senses.errors import SensesError
from senses.vault import errorlog

_SECONDS = 30


class Said(NamedTuple):
    output: dict[str, str]  # The hook's `hookSpecificOutput`; empty if it was silent.
    milliseconds: int


def run_hook(folder: Path, event: str, sent: dict[str, Any]) -> Said:
    """Run the installed hook for `event` with the input `sent`. Raises any error that the hook swallowed."""
    try:
        hooks = json.loads((folder / "hooks" / "hooks.json").read_bytes())["hooks"]
        command = hooks[event][0]["hooks"][0]["command"]
    except (OSError, ValueError, LookupError, TypeError) as error:
        raise SensesError("It is missing from hooks.json.") from error
    sent = {"session_id": "rehearsal", "cwd": os.getcwd(), "hook_event_name": event, "senses_rehearsal": True, **sent}
    environment = {**os.environ, "CLAUDE_PROJECT_DIR": os.getcwd(), "SENSES_ATTENDED": "1", "SENSES_DISABLE": "0"}
    start = time.time()
    try:
        done = subprocess.run(
            command,
            shell=True,
            input=json.dumps(sent).encode(),
            capture_output=True,
            env=environment,
            timeout=_SECONDS,
        )
        output = json.loads(done.stdout or b"{}").get("hookSpecificOutput", {})
    except (subprocess.TimeoutExpired, ValueError) as error:
        raise SensesError("It gave no usable answer.") from error
    swallowed = [entry["message"] for entry in errorlog.since(start) if entry["where"].endswith("hook")]
    if swallowed:
        raise SensesError(swallowed[0])
    if done.stderr:
        raise SensesError(_last_line(done.stderr))
    return Said(output, round((time.time() - start) * 1000))


def server_tools(command: list[str]) -> list[str]:
    """Start the server, and ask it for its tools."""
    with tempfile.TemporaryFile() as complaints:
        try:
            server = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=complaints)
        except OSError as error:
            raise SensesError(f"It does not start: {error}.") from error
        timer = threading.Timer(_SECONDS, server.kill)
        timer.start()
        try:
            with server:
                client = {"name": "senses-doctor", "version": __version__}
                _request(server, 1, "initialize", protocolVersion="2025-06-18", capabilities={}, clientInfo=client)
                _send(server, {"method": "notifications/initialized"})
                return [tool["name"] for tool in _request(server, 2, "tools/list")["tools"]]
        except (OSError, ValueError, LookupError) as error:
            complaints.seek(0)
            raise SensesError(_last_line(complaints.read()) or "It did not answer.") from error
        finally:
            timer.cancel()


def _request(server: "subprocess.Popen[bytes]", number: int, method: str, **params: Any) -> Any:
    assert server.stdout
    _send(server, {"id": number, "method": method, "params": params})
    while True:
        reply = json.loads(server.stdout.readline())
        if reply.get("id") == number:
            return reply["result"]


def _send(server: "subprocess.Popen[bytes]", message: dict[str, Any]) -> None:
    assert server.stdin
    server.stdin.write(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")
    server.stdin.flush()


def _last_line(output: bytes) -> str:
    return output.decode(errors="replace").strip().rpartition("\n")[2]
