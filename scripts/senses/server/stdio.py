"""Serving tools over stdio, on the official SDK.

The person is asked, through their client, before a tool changes their standing instructions. In Claude Code the guard
has asked before the call arrives, so that is only for a call which the guard has not seen.
"""

import base64
import json
import os
import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from typing import Any

import anyio
import anyio.to_thread
import mcp_types
from mcp import MCPError
from mcp.server import Server, ServerRequestContext
from mcp.server.session import ServerSession
from mcp.server.stdio import stdio_server

from senses import __version__
from senses.errors import NeedsConsent, SensesError
from senses.notes.secrets import mask, mask_result
from senses.ops.images import Image
from senses.ops.memory import Memory, open_memory, plain
from senses.server import resources
from senses.server.background import Background
from senses.server.tool import Tool
from senses.upkeep.running import run_operation
from senses.vault import callers, errorlog

Context = ServerRequestContext[Any]

_LONGEST_ACTOR_PART = 40
# A client that is set to approve everything may accept a form with no fields unseen.
_CONSENT_FORM = {
    "type": "object",
    "properties": {"agree": {"type": "boolean", "title": "Make this change"}},
    "required": ["agree"],
}


def serve(tools: Sequence[Tool], instructions: str, *, with_resources: bool = False) -> None:
    """Answer until the client closes stdin."""
    with Background() as background:
        handlers = _Handlers(tools, background)
        server = Server(
            "senses",
            version=__version__,
            instructions=instructions,
            on_list_tools=handlers.list_tools,
            on_call_tool=handlers.call_tool,
            on_list_resources=handlers.list_resources if with_resources else None,
            on_list_resource_templates=handlers.list_resource_templates if with_resources else None,
            on_read_resource=handlers.read_resource if with_resources else None,
        )
        anyio.run(_run, server)


async def _run(server: Server[Any]) -> None:
    async with stdio_server() as (reading, writing):
        await server.run(reading, writing, server.create_initialization_options())


class _Handlers:
    """The answer to each kind of request. Work on the vault is done in a thread, so that requests do not queue."""

    def __init__(self, tools: Sequence[Tool], background: Background) -> None:
        self._tools = {tool.name: tool for tool in tools}
        self._background = background
        self._folder = os.environ.get("CLAUDE_PROJECT_DIR") or os.getcwd()

    async def list_tools(self, context: Context, params: object) -> mcp_types.ListToolsResult:
        return mcp_types.ListToolsResult(tools=[tool.definition() for tool in self._tools.values()])

    async def call_tool(
        self, context: Context, params: mcp_types.CallToolRequestParams
    ) -> mcp_types.CallToolResult | mcp_types.InputRequiredResult:
        try:
            return await self._call(context, params, _consent_given(params))
        except NeedsConsent as lacking:
            refused = lacking
        if params.input_responses or not _can_ask_consent(context.session):
            return _refusal(str(refused))
        if not context.session.can_send_request:
            return _consent_request(refused.path, params)
        if await _ask_consent(context.session, refused.path, params):
            with suppress(NeedsConsent):  # The call names a second file of instructions.
                return await self._call(context, params, (refused.path,))
        return _refusal(str(refused))

    async def _call(
        self, context: Context, params: mcp_types.CallToolRequestParams, consented: tuple[str, ...]
    ) -> mcp_types.CallToolResult:
        try:
            if params.name not in self._tools:
                raise SensesError(f"There is no tool {params.name!r} here. The tools are: {', '.join(self._tools)}.")
            operation = self._tools[params.name].bind(params.arguments or {})
            result = await self._in_thread(context, operation, consented)
            return _shown(result) if isinstance(result, Image) else _answer(plain(result))
        except NeedsConsent:
            raise
        except SensesError as error:
            return _refusal(str(error))
        except Exception as error:
            bug = errorlog.unexpected(f"tool {params.name}", error)
            return _refusal(f"{bug} A write is made wholly or not at all: read the note before you repeat one.")

    async def list_resources(self, context: Context, params: object) -> mcp_types.ListResourcesResult:
        try:
            opener = partial(open_memory, folder=self._folder)
            found = await anyio.to_thread.run_sync(run_operation, opener, resources.listing)
        except SensesError:
            found = []  # There may be no vault yet. The first call of a tool says what is wrong.
        return mcp_types.ListResourcesResult(resources=found)

    async def list_resource_templates(self, context: Context, params: object) -> mcp_types.ListResourceTemplatesResult:
        return mcp_types.ListResourceTemplatesResult(resource_templates=[])

    async def read_resource(
        self, context: Context, params: mcp_types.ReadResourceRequestParams
    ) -> mcp_types.ReadResourceResult:
        try:
            text = await self._in_thread(context, partial(resources.text, uri=params.uri))
        except SensesError as error:
            raise MCPError(mcp_types.INVALID_PARAMS, mask(str(error))) from error
        note = mcp_types.TextResourceContents(uri=params.uri, mime_type=resources.MARKDOWN, text=mask(text))
        return mcp_types.ReadResourceResult(contents=[note])

    async def _in_thread(
        self, context: Context, operation: Callable[[Memory], Any], consented: tuple[str, ...] = ()
    ) -> Any:
        tool_use = str((context.meta or {}).get(callers.META_KEY, ""))
        opener = partial(self._background.open, _actor(context), self._folder, tool_use, consented)
        return await anyio.to_thread.run_sync(run_operation, opener, operation, self._background.after_change)


def _actor(context: Context) -> str:
    """Who changes are logged under: SENSES_ACTOR, or else the client's `name/version`. Never a `human:` actor."""
    chosen = os.environ.get("SENSES_ACTOR", "")
    if chosen and not chosen.startswith("human:"):
        return chosen
    client = getattr(context.session.client_params, "client_info", None)
    if not client:
        return "mcp/unknown"
    return f"{_actor_part(client.name)}/{_actor_part(client.version)}"


def _actor_part(text: str) -> str:
    """A client's name or version, with a hyphen in place of spaces, colons, slashes and other such signs."""
    return re.sub(r"[^\w.+-]+", "-", text)[:_LONGEST_ACTOR_PART] or "unknown"


def _answer(result: Any) -> mcp_types.CallToolResult:
    result = mask_result(result)
    text = result if isinstance(result, str) else json.dumps(result, ensure_ascii=False)
    structured = result if isinstance(result, dict) else {"result": result}
    return mcp_types.CallToolResult(content=[mcp_types.TextContent(text=text)], structured_content=structured)


def _shown(image: Image) -> mcp_types.CallToolResult:
    """It has no structured content, which a client may give the model in place of all the rest."""
    about = mask_result({"path": image.path, "version": image.version})
    caption = mcp_types.TextContent(text=json.dumps(about, ensure_ascii=False))
    picture = mcp_types.ImageContent(data=base64.b64encode(image.data).decode(), mime_type=image.media_type)
    return mcp_types.CallToolResult(content=[caption, picture])


def _refusal(message: str) -> mcp_types.CallToolResult:
    return mcp_types.CallToolResult(content=[mcp_types.TextContent(text=mask(message))], is_error=True)


def _can_ask_consent(session: ServerSession) -> bool:
    form = mcp_types.ElicitationCapability(form=mcp_types.FormElicitationCapability())
    return session.check_client_capability(mcp_types.ClientCapabilities(elicitation=form))


async def _ask_consent(session: ServerSession, path: str, call: mcp_types.CallToolRequestParams) -> bool:
    """Whether the person agrees. This is the way of protocols before 2026-07-28."""
    try:
        answer = await session.elicit_form(_consent_question(path, call), _CONSENT_FORM)
    except MCPError:
        return False
    return _is_yes(answer)


def _consent_request(path: str, call: mcp_types.CallToolRequestParams) -> mcp_types.InputRequiredResult:
    """In later protocols, the client asks and then calls again. `_consent_given` reads the answer from that."""
    form = mcp_types.ElicitRequestFormParams(message=_consent_question(path, call), requested_schema=_CONSENT_FORM)
    return mcp_types.InputRequiredResult(input_requests={path: mcp_types.ElicitRequest(params=form)})


def _consent_given(call: mcp_types.CallToolRequestParams) -> tuple[str, ...]:
    answers = call.input_responses or {}
    return tuple(path for path, answer in answers.items() if _is_yes(answer))


def _is_yes(answer: object) -> bool:
    if not isinstance(answer, mcp_types.ElicitResult) or answer.action != "accept":
        return False
    return (answer.content or {}).get("agree") is True


def _consent_question(path: str, call: mcp_types.CallToolRequestParams) -> str:
    arguments = json.dumps(call.arguments, ensure_ascii=False, indent=2)
    return mask(
        f"senses: change {path}, the standing instructions that conversations are given?\n\n{call.name} {arguments}"
    )
