"""A real `senses mcp` process behind the official SDK's client, for tests that are not async."""

import os
from contextlib import contextmanager

from anyio.from_thread import start_blocking_portal
from mcp import Client, StdioServerParameters

from support import warm


class Connected:
    def __init__(self, portal, client):
        self._portal, self._client = portal, client

    def tools(self):
        return self._portal.call(self._client.list_tools).tools

    def resources(self):
        return self._portal.call(self._client.list_resources).resources

    def resource_templates(self):
        return self._portal.call(self._client.list_resource_templates).resource_templates

    def resource(self, uri):
        return self._portal.call(self._client.read_resource, uri).contents[0].text

    def call(self, tool, /, **arguments):
        result = self._portal.call(self._client.call_tool, tool, arguments)
        assert not result.is_error, result.content[0].text
        return result.structured_content

    def call_as(self, tool_use, tool, /, **arguments):
        """A call with the id by which Claude Code's hook knows it."""
        meta = {"claudecode/toolUseId": tool_use}
        return self._portal.call(lambda: self._client.call_tool(tool, arguments, meta=meta))

    def refusal(self, tool, /, **arguments):
        result = self._portal.call(self._client.call_tool, tool, arguments)
        assert result.is_error, result.structured_content
        return result.content[0].text


@contextmanager
def server(*options, env=None, **client_options):
    program, *arguments = warm.command()
    command = StdioServerParameters(
        command=program, args=[*arguments, "mcp", *options], env={**os.environ, **(env or {})}
    )
    opening = Client(command, **client_options)
    with start_blocking_portal() as portal, portal.wrap_async_context_manager(opening) as client:
        yield Connected(portal, client)
