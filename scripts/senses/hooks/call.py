"""One call of a hook: what the client sent, where it happens, and the shape of an answer."""

import json
import os
from typing import Any, NamedTuple

from senses.errors import SensesError
from senses.vault import places, projects
from senses.vault.vault import Vault

Answer = dict[str, Any]

TOOL_PREFIX = "mcp__plugin_senses_vault__"


def client() -> str:
    """The client that runs this hook. The others' wiring names them, and Claude Code's need not."""
    return os.environ.get("SENSES_CLIENT") or "claude"


def parse(data: bytes) -> dict[str, Any]:
    """The input is UTF-8 whatever the locale says, and Cursor may put a BOM first."""
    try:
        sent = json.loads(data.decode(errors="replace").removeprefix("\ufeff"))
    except ValueError:
        sent = None
    if not isinstance(sent, dict):
        raise SensesError("The input was not a JSON object. A hook is meant to be run by Claude Code.")
    return sent


class ToolCall(NamedTuple):
    tool: str
    arguments: dict[str, Any]
    response: object  # None before it has run.


def _tool_calls_in(sent: dict[str, Any]) -> list[ToolCall]:
    """A step's calls, or the one that is about to run. Another client's may have been translated into several."""
    listed = sent.get("tool_calls") or [sent]
    return [
        ToolCall(str(each.get("tool_name")), each["tool_input"], each.get("tool_response"))
        for each in (listed if isinstance(listed, list) else ())
        if isinstance(each, dict) and isinstance(each.get("tool_input"), dict)
    ]


class Call:
    def __init__(self, event: str, sent: dict[str, Any], vault: Vault) -> None:
        self.event = event
        self.sent = sent
        self.tool_calls = _tool_calls_in(sent)
        self.session = self.text("session_id") or self.text("conversation_id")
        self.agent = self.text("agent_id")  # Only in a subagent.
        # `senses doctor` asks what a hook would say, and that must leave no trace.
        self.rehearsal = sent.get("senses_rehearsal") is True
        workspace = next(iter(sent.get("workspace_roots") or ()), "")  # Cursor sends these: the first is taken.
        start = os.environ.get("CLAUDE_PROJECT_DIR") or workspace or self.text("cwd") or "."
        self.start = places.absolute(start)  # Where the conversation began.
        self.cwd = places.absolute(self.text("cwd") or start)  # It follows every `cd` of the model.
        self.folder = projects.work_folder(vault, self.start, self.cwd)  # Where the work is.
        self.project = projects.identify(vault, self.folder)
        self.vault = projects.seen_from(vault, self.project)
        self.project_id = self.project.id if self.project else ""
        self.root = self.project.root if self.project else self.folder
        self.project_keys = self.project.keys if self.project else ()

    def text(self, key: str) -> str:
        value = self.sent.get(key)
        return value if isinstance(value, str) else ""

    def shell_line(self) -> str:
        """What a Bash call is about to run. Empty for any other tool."""
        arguments = self.sent.get("tool_input")
        is_a_line = self.text("tool_name") == "Bash" and isinstance(arguments, dict)
        return str(self.sent["tool_input"].get("command", "")) if is_a_line else ""

    def log(self, kind: str, **fields: Any) -> None:
        if not self.rehearsal:
            from senses.vault import events

            events.log(self.vault, kind, session=self.session, **fields)

    def tell(self, context: str, *, user: str = "") -> Answer:
        """An answer that gives the model some context, and perhaps shows the user one line."""
        from senses.hooks.wording import as_context

        self.log("context", hook=self.event, chars=len(context))
        answer: Answer = {"hookSpecificOutput": {"hookEventName": self.event, "additionalContext": as_context(context)}}
        if user:
            answer["systemMessage"] = as_context(user)
        return answer

    def tell_first(self, context: str, answer: Answer) -> Answer:
        """An answer from `tell`, or an empty one, with more context put in front."""
        output = self.tell(context)["hookSpecificOutput"]
        if answer:
            output["additionalContext"] += "\n\n" + answer["hookSpecificOutput"]["additionalContext"]
        return {**answer, "hookSpecificOutput": output}

    def decide(self, decision: str, reason: str) -> Answer:
        """An answer that allows a tool call, denies it, or asks the user."""
        output = {"hookEventName": self.event, "permissionDecision": decision, "permissionDecisionReason": reason}
        return {"hookSpecificOutput": output}

    def amend(self, arguments: dict[str, Any]) -> Answer:
        """An answer that changes a tool call's input, and leaves it under the usual permissions."""
        return {"hookSpecificOutput": {"hookEventName": self.event, "updatedInput": arguments}}


def is_attended() -> bool:
    """Whether a person is there to be asked and reminded."""
    return (os.environ.get("SENSES_ATTENDED") or os.environ.get("CLAUDE_CODE_SESSION_ATTENDED")) == "1"
