"""Calling the installed hooks as Claude Code does: through the shell line in hooks.json, with its input."""

import contextlib
import json
import os
import subprocess
from pathlib import Path

from senses.hooks import conversation
from senses.vault import errorlog, state
from senses.vault.vault import open_vault


def skill_folder():
    return Path.home() / ".claude" / "skills" / "memory"


def tool_call(tool, response="", /, **arguments):
    return {"tool_name": tool, "tool_input": arguments, "tool_use_id": "toolu_1", "tool_response": response}


def run_hook(event, stdin, env=None, name=""):
    """The hook's stdout. Whatever happens it must end with status 0 and an empty stderr."""
    groups = json.loads((skill_folder() / "hooks/hooks.json").read_text())["hooks"][event]
    handler = next(each for group in groups for each in group["hooks"] if f"{name} ||" in each["command"])
    environment = {**os.environ, **(env or {})}
    done = subprocess.run(handler["command"], shell=True, input=stdin, capture_output=True, env=environment, timeout=60)
    assert (done.returncode, done.stderr) == (0, b"")
    return done.stdout


def swallowed():
    return [entry["message"] for entry in errorlog.since(0)]


def wait_for_catch_up():
    with state.Lock(state.path(state.CATCH_UP_LOCK, open_vault())):
        pass


@contextlib.contextmanager
def no_scan():
    """A scan that is asked for meanwhile stays due."""
    wait_for_catch_up()
    with state.Lock(state.path(state.CATCH_UP_LOCK, open_vault())):
        yield


class Chat:
    """One conversation. Each hook gives the context for the model, and leaves its whole output in `last`."""

    def __init__(self, folder, session="first", **env):
        self.folder, self.session = Path(folder), session
        self.env = {"CLAUDE_PROJECT_DIR": str(folder), "CLAUDE_CODE_SESSION_ATTENDED": "1", **env}
        self.transcript = Path.home() / ".claude" / "projects" / "any" / f"{session}.jsonl"
        self.last = {}

    def hook(self, event, name="", /, **fields):
        common = {"session_id": self.session, "transcript_path": str(self.transcript), "cwd": str(self.folder)}
        sent = json.dumps({**common, "hook_event_name": event, **fields}, ensure_ascii=False)
        self.last = json.loads(run_hook(event, sent.encode(), self.env, name) or "{}")
        output = self.last.get("hookSpecificOutput", {"hookEventName": event})
        assert output["hookEventName"] == event
        return output.get("additionalContext", "")

    def start(self, source="startup", **fields):
        return self.hook("SessionStart", source=source, **fields)

    def prompt(self, text="go on"):
        return self.hook("UserPromptSubmit", prompt=text)

    def stop(self, **fields):
        return self.hook("Stop", **{"stop_hook_active": False, "background_tasks": [], **fields})

    def step(self, *calls, **fields):
        return self.hook("PostToolBatch", tool_calls=calls, **fields)

    def take_steps(self, count):
        """As many idle steps, without a process for each."""
        file = state.path(state.STEPS, open_vault(), conversation.file_key(f"{self.session} "))
        with open(file, "a") as steps:
            steps.write("." * count)

    def read(self, path, **fields):
        return self.step(tool_call("Read", file_path=str(self.folder / path)), **fields)

    def before(self, tool, **arguments):
        """The decision of the hook that comes before a shell line or an edit, or before a subagent."""
        self.hook("PreToolUse", "task" if tool in ("Agent", "Task") else "hold", tool_name=tool, tool_input=arguments)
        return self.last.get("hookSpecificOutput", {}).get("permissionDecision")

    def guard(self, tool, **arguments):
        """The decision: allow, ask, deny, or None."""
        self.hook("PreToolUse", tool_name=tool, tool_input={name: str(value) for name, value in arguments.items()})
        return self.last.get("hookSpecificOutput", {}).get("permissionDecision")

    def used(self, tool, *, agent=None, **arguments):
        """Put a tool call in the transcript."""
        file = self.transcript.with_suffix("") / "subagents" / f"agent-{agent}.jsonl" if agent else self.transcript
        file.parent.mkdir(parents=True, exist_ok=True)
        block = {"type": "tool_use", "id": "toolu_1", "name": tool, "input": arguments}
        with file.open("a") as transcript:
            transcript.write(json.dumps({"type": "assistant", "message": {"content": [block]}}) + "\n")

    def write(self, path, text="new\n", agent=None):
        file = self.folder / path
        self.used("Write", agent=agent, file_path=str(file), content=text)
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(text)

    def bash(self, command, *, run_in_background=False, **fields):
        """Run a shell line between its two hooks, and give the context after it."""
        call = tool_call("Bash", command=command, run_in_background=run_in_background)
        self.used("Bash", command=command)
        self.hook("PreToolUse", "hold", **call, **fields)
        assert self.last == {}
        subprocess.run(command, shell=True, check=True, cwd=fields.get("cwd", self.folder), capture_output=True)
        return self.step(call, **fields)
