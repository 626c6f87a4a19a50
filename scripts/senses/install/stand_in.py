"""A server with no tools, which holds the client's connection until the real one has been built.

    python stand_in.py INSTRUCTIONS_FILE COMMAND...

Claude Code gives a server 30 seconds to answer, and a slow network needs more. COMMAND waits for the build and then
becomes the real server. This runs before any package is installed, so it imports only the standard library.
"""

import json
import os
import subprocess
import sys
import threading
from pathlib import Path
from typing import Any

_METHOD_NOT_FOUND = -32601
_EMPTY_ANSWERS: dict[str, dict[str, Any]] = {
    "ping": {},
    "tools/list": {"tools": []},
    "resources/list": {"resources": []},
    "resources/templates/list": {"resourceTemplates": []},
}


class StandIn:
    def __init__(self, instructions: str, command: list[str]) -> None:
        self.instructions = instructions
        self.server = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self.has_handed_over = False
        self.turn = threading.Lock()  # Held while a message of the client's is dealt with, and during the handover.

    def listen_to_the_client(self) -> None:
        for line in sys.stdin.buffer:
            with self.turn:
                if self.has_handed_over:
                    self._to_server(line)
                elif line.strip():
                    self._answer(json.loads(line))

    def listen_to_the_server(self) -> None:
        assert self.server.stdout
        # Its first line answers `initialize`, which the client has had an answer to.
        if self.server.stdout.readline():
            with self.turn:
                self._to_server(_line(method="notifications/initialized"))
                self.has_handed_over = True
                _to_client(_line(method="notifications/tools/list_changed"))
                _to_client(_line(method="notifications/resources/list_changed"))
        for line in self.server.stdout:
            _to_client(line)
        os._exit(self.server.wait())  # The other thread is waiting for the client.

    def _answer(self, request: dict[str, Any]) -> None:
        if "id" not in request:
            return
        method = request.get("method")
        if method == "initialize":
            result = {
                "protocolVersion": request["params"]["protocolVersion"],
                "capabilities": {"tools": {"listChanged": True}, "resources": {"listChanged": True}},
                "serverInfo": {"name": "senses", "version": "0"},
                "instructions": self.instructions,
            }
            _to_client(_line(id=request["id"], result=result))
            self._to_server(_line(**request))
        elif method in _EMPTY_ANSWERS:
            _to_client(_line(id=request["id"], result=_EMPTY_ANSWERS[method]))
        else:
            error = {"code": _METHOD_NOT_FOUND, "message": "senses is still being installed."}
            _to_client(_line(id=request["id"], error=error))

    def _to_server(self, line: bytes) -> None:
        assert self.server.stdin
        self.server.stdin.write(line)
        self.server.stdin.flush()


def _line(**message: Any) -> bytes:
    return json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n"


def _to_client(line: bytes) -> None:
    sys.stdout.buffer.write(line)
    sys.stdout.buffer.flush()


def main(instructions_file: str, *command: str) -> None:
    stand_in = StandIn(Path(instructions_file).read_text("utf-8").strip(), list(command))
    threading.Thread(target=stand_in.listen_to_the_server, daemon=True).start()
    try:
        stand_in.listen_to_the_client()
    finally:
        stand_in.server.terminate()


if __name__ == "__main__":
    main(*sys.argv[1:])
