"""Run a command with scripted stand-ins for the models of Codex and Gemini CLI on loopback.

    python other_models.py SCRIPT.json REQUESTS.jsonl COMMAND [ARGUMENT...]

The steps are those of scripted_model.py: {"text": ...}, {"tool": ..., "input": ...} or {"tools": [...]}.
In the command's arguments, @URL@ stands for the server's address.
"""

import json
import os
import subprocess
import sys
import threading
import uuid
from pathlib import Path

sys.path.insert(0, os.path.dirname(__file__))

from scripted_model import Handler, Server, raise_loopback, take_step


def responses_item(step):
    """A step's "namespace" names the MCP server of its tool."""
    if "tool" not in step:
        item = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": step["text"]}]}
    elif isinstance(step["input"], str):
        item = {"type": "custom_tool_call", "name": step["tool"], "input": step["input"]}
    else:
        item = {"type": "function_call", "name": step["tool"], "arguments": json.dumps(step["input"])}
    if "tool" in step:
        item |= {"call_id": f"call_{uuid.uuid4().hex}", "namespace": step.get("namespace")}
    return item


def responses_events(step):
    """A reply in OpenAI's Responses API."""
    response = {"id": f"resp_{uuid.uuid4().hex}"}
    return [
        {"type": "response.created", "response": response},
        *({"type": "response.output_item.done", "item": responses_item(each)} for each in step.get("tools", [step])),
        {"type": "response.completed", "response": response},
    ]


def gemini_reply(step):
    parts = [
        {"functionCall": {"name": each["tool"], "args": each["input"]}} if "tool" in each else {"text": each["text"]}
        for each in step.get("tools", [step])
    ]
    return {"candidates": [{"content": {"role": "model", "parts": parts}, "finishReason": "STOP"}]}


class OtherHandler(Handler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers.get("content-length", 0))))
        if "countTokens" in self.path:
            return self.send(200, json.dumps({"totalTokens": 100}))
        with self.server.lock, self.server.requests.open("a") as log:
            log.write(json.dumps(request) + "\n")
            step = take_step(self.server.script, request)
        if ":generateContent" in self.path:
            return self.send(200, json.dumps(gemini_reply(step)))
        events = responses_events(step) if self.path.endswith("/responses") else [gemini_reply(step)]
        return self.send(200, "".join(f"data: {json.dumps(event)}\n\n" for event in events), "text/event-stream")


def main(script, requests, *command):
    if os.environ.pop("IN_NEW_NETWORK", ""):
        raise_loopback()
    server = Server(("127.0.0.1", 0), OtherHandler)
    server.script, server.requests, server.lock = Path(script), Path(requests), threading.Lock()
    threading.Thread(target=server.serve_forever, daemon=True).start()
    url = f"http://127.0.0.1:{server.server_port}"
    return subprocess.run([word.replace("@URL@", url) for word in command], timeout=150).returncode


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
