"""Parsing the JSON output of `claude -p`: the cost, any failure, and what the model read.

Neither the exit status nor the result's `subtype` can be trusted alone.
"""

import json
import math
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from senses.jobs import login
from senses.jobs.definitions import Job
from senses.language import tr
from senses.vault.marks import Shown
from senses.vault.runs import SAID

SERVER = "vault"
Message = Mapping[str, Any]

_FAULTS_OF_THE_REQUEST = (400, 413)  # Malformed or too large: these HTTP statuses are no outage.


class Call(NamedTuple):
    """A call of one of our tools that was answered, and not refused."""

    tool: str
    arguments: Message
    answer: Message
    has_image: bool = False

    @property
    def path(self) -> str:
        return str(self.answer.get("path", ""))

    @property
    def is_lost_image(self) -> bool:
        """The client leaves out an image that it cannot decode, and passes on the rest of the answer."""
        return self.tool == "read" and "body" not in self.answer and not self.has_image


class Reply(NamedTuple):
    cost_usd: float
    failure: str = ""
    text: str = ""
    calls: Sequence[Call] = ()
    outage: bool = False  # Whether the API failed, whatever it was asked.

    @property
    def read(self) -> set[str]:
        """The notes and sources of which the model was handed anything."""
        return {call.path for call in self.calls if call.tool == "read" and not call.is_lost_image}

    @property
    def unseen(self) -> set[str]:
        """The files with a picture that never reached the model."""
        return {call.path for call in self.calls if call.is_lost_image}

    @property
    def asked(self) -> bool:
        """Whether the server took a question, be it new or known."""
        return any(call.tool == "question" for call in self.calls)

    def shown(self, path: str) -> list[Shown]:
        reads = [call for call in self.calls if (call.tool, call.path) == ("read", path) and not call.is_lost_image]
        return [_shown(call) for call in reads if not call.arguments.get("section")]


def _shown(read: Call) -> Shown:
    def number(name: str) -> int:
        return int(float(read.arguments.get(name) or 0))  # A model may send it as text.

    return Shown(page=number("page")) if read.has_image else Shown(number("offset"), read.answer.get("next_offset"))


def parse(job: Job, status: int, stdout: str, stderr: str) -> Reply:
    """A run whose cost is unknown is charged its budget."""
    messages = _messages(stdout)
    results = [each for each in messages if each.get("type") == "result"]
    if not results:
        said = (stderr.strip() or stdout.strip() or "no output").splitlines()[-1]
        if "unknown option" in said:
            return Reply(0.0, tr("This Claude Code is too old ({said}). Run `claude update`.", said=said))
        return Reply(
            job.budget_usd, tr("`claude` ended with status {status} and no result.", status=status) + SAID + said
        )
    result = results[-1]
    cost = result.get("total_cost_usd")
    if not isinstance(cost, int | float) or not 0 <= cost < math.inf:
        cost = job.budget_usd
    is_api_error = result.get("terminal_reason") == "api_error"
    return Reply(
        cost_usd=cost,
        failure=_failure(job, status, result) or _dead_server(job, messages),
        text=str(result.get("result") or ""),
        calls=_calls(messages),
        outage=is_api_error and result.get("api_error_status") not in _FAULTS_OF_THE_REQUEST,
    )


def _messages(stdout: str) -> list[Message]:
    # Try the whole output, then each line from the last: a wrapper script may print lines of its own.
    for text in (stdout, *reversed(stdout.split("\n"))):
        with suppress(ValueError):
            loaded = json.loads(text)
            return _mappings(loaded if isinstance(loaded, list) else [loaded])
    return []


def _failure(job: Job, status: int, result: Message) -> str:
    reason = result.get("terminal_reason", "completed")
    code = result.get("api_error_status")
    if code in (401, 403) or result.get("api_error") == "no_credential":
        refused = tr("Claude Code is not logged in, or its login was refused ({code}).", code=code)
        return f"{refused if code else tr('Claude Code is not logged in.')} {login.ADVICE}"
    if code == 429:
        return tr("The account has reached a rate or usage limit (429).")
    if code == 529:
        return tr("The API is overloaded (529).")
    if reason == "budget_exhausted":
        return tr(
            "It used up its budget of ${budget}. Raise its `budget_usd` if that keeps happening.",
            budget=f"{job.budget_usd:.2f}",
        )
    if reason == "max_turns":
        return tr("It used up its {turns} turns. Raise its `turns` if that keeps happening.", turns=job.turns)
    if status or result.get("is_error") or reason != "completed":
        said = result.get("result") or result.get("errors") or f"exit status {status}"
        return tr("Claude Code stopped ({reason}).", reason=reason) + f"{SAID}{said}"
    denials = _mappings(result.get("permission_denials"))
    denied = sorted({str(each.get("tool_name")) for each in denials})
    if denied:
        return tr("Claude Code denied it the use of {tools}. A managed policy may forbid it.", tools=", ".join(denied))
    return ""


def _dead_server(job: Job, messages: Sequence[Message]) -> str:
    servers = [server for message in messages for server in _mappings(message.get("mcp_servers"))]
    if any(server.get("status") == "failed" for server in servers):
        return tr(
            "The vault's MCP server did not start. `senses mcp --tools {tools}` shows why.", tools=",".join(job.tools)
        )
    return ""


def _calls(messages: Sequence[Message]) -> list[Call]:
    bodies = _mappings([message.get("message") for message in messages])
    blocks = [block for body in bodies for block in _mappings(body.get("content"))]
    prefix = f"mcp__{SERVER}__"
    uses = {block.get("id"): block for block in blocks if str(block.get("name")).startswith(prefix)}
    calls = []
    for block in blocks:
        if block.get("type") == "tool_result" and (use := uses.get(block.get("tool_use_id"))):
            content = block.get("content")
            with suppress(ValueError):  # A refusal, or an answer too long for the client.
                answer = json.JSONDecoder().raw_decode(_text_of(content))[0]
                has_image = any(part.get("type") == "image" for part in _mappings(content))
                if isinstance(answer, dict):
                    calls.append(Call(use["name"].removeprefix(prefix), use.get("input") or {}, answer, has_image))
    return calls


def _text_of(content: Any) -> str:
    """A tool result's content is either a string or a list of text parts."""
    if isinstance(content, str):
        return content
    return "".join(str(part.get("text")) for part in _mappings(content))


def _mappings(value: Any) -> list[Message]:
    """The JSON objects in a list. Anything of another shape is ignored."""
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []
