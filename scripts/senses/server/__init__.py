"""The MCP server: its transport, how a function becomes a tool, and the mdmem profile."""
