"""Asking the person, through their client, before a tool changes their standing instructions.

In Claude Code the guard has asked before the call arrives. This is for a call that it has not seen.
"""

import json

import mcp_types
from mcp import MCPError
from mcp.server.session import ServerSession

from senses.notes.secrets import mask

# A client that is set to approve everything may accept a form with no fields unseen.
_FORM = {
    "type": "object",
    "properties": {"agree": {"type": "boolean", "title": "Make this change"}},
    "required": ["agree"],
}


def can_ask(session: ServerSession) -> bool:
    form = mcp_types.ElicitationCapability(form=mcp_types.FormElicitationCapability())
    return session.check_client_capability(mcp_types.ClientCapabilities(elicitation=form))


async def ask(session: ServerSession, path: str, call: mcp_types.CallToolRequestParams) -> bool:
    """Whether the person agrees. This is the way of protocols before 2026-07-28."""
    try:
        answer = await session.elicit_form(_question(path, call), _FORM)
    except MCPError:
        return False
    return _is_yes(answer)


def request(path: str, call: mcp_types.CallToolRequestParams) -> mcp_types.InputRequiredResult:
    """In later protocols, the client asks and then makes the call again. `given` reads the answer from that."""
    form = mcp_types.ElicitRequestFormParams(message=_question(path, call), requested_schema=_FORM)
    return mcp_types.InputRequiredResult(input_requests={path: mcp_types.ElicitRequest(params=form)})


def given(call: mcp_types.CallToolRequestParams) -> tuple[str, ...]:
    answers = call.input_responses or {}
    return tuple(path for path, answer in answers.items() if _is_yes(answer))


def _is_yes(answer: object) -> bool:
    if not isinstance(answer, mcp_types.ElicitResult) or answer.action != "accept":
        return False
    return (answer.content or {}).get("agree") is True


def _question(path: str, call: mcp_types.CallToolRequestParams) -> str:
    arguments = json.dumps(call.arguments, ensure_ascii=False, indent=2)
    return mask(
        f"senses: change {path}, the standing instructions that conversations are given?\n\n{call.name} {arguments}"
    )
