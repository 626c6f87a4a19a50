"""`senses mcp`."""

import os

import click


@click.command(epilog="Example: senses mcp --tools search,read,question:add")
@click.option("--tools", metavar="NAME[:ACTION],...", default="", help="Offer only these tools, or actions of them.")
@click.option("--profile", type=click.Choice(["mdmem"]), help="Offer mdmem's tools in place of ours.")
@click.option("--folder", metavar="DIR", default="", help="The workspace, which decides the project.")
@click.option("--json", is_flag=True, expose_value=False, help="No effect: the server speaks JSON anyway.")
def mcp(tools: str, profile: str | None, folder: str) -> None:
    """Serve the vault to an MCP client, on stdio."""
    import pydantic

    # The SDK defines hundreds of models as it is imported, and a conversation uses a few. Build each at its first use.
    pydantic.BaseModel.model_config["defer_build"] = True

    from senses.server import stdio

    # With no workspace open, a client passes its variable empty or not filled in.
    workspace = os.path.expanduser(folder)
    if os.path.isdir(workspace):
        os.environ["CLAUDE_PROJECT_DIR"] = os.path.abspath(workspace)
    if not profile:
        from senses.server import toolset

        stdio.serve(toolset.chosen(tools), toolset.instructions(tools), with_resources=not tools)
    elif tools:
        raise click.UsageError("--tools chooses among our own tools, and does not go with --profile.")
    else:
        from senses.server.mdmem import toolset as mdmem

        if advice := mdmem.advice_at_start():
            click.echo(f"senses: {advice}", err=True)
        stdio.serve(mdmem.tools(), advice or mdmem.INSTRUCTIONS)
