"""`senses mcp`."""

import click


@click.command(epilog="Example: senses mcp --tools search,read,question:add")
@click.option("--tools", metavar="NAME[:ACTION],...", default="", help="Offer only these tools, or actions of them.")
@click.option("--json", is_flag=True, expose_value=False, help="No effect: the server speaks JSON anyway.")
def mcp(tools: str) -> None:
    """Serve the vault to an MCP client, on stdio."""
    from senses.server import stdio, toolset

    stdio.serve(toolset.chosen(tools), toolset.instructions())
