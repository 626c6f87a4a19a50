"""Which tools a server offers: a conversation's, or the few that a job is allowed."""

from senses import bundle
from senses.errors import SensesError
from senses.jobs import tools as jobs_tools
from senses.ops import tools
from senses.server.tool import Tool
from senses.sources import tools as sources_tools
from senses.upkeep import tools as upkeep_tools

CONVERSATION = [*tools.TOOLS, *upkeep_tools.TOOLS, *sources_tools.TOOLS, *jobs_tools.TOOLS]


def chosen(allowed: str = "") -> list[Tool]:
    """The tools in a list such as `search,question:add`; with no list, those of a conversation."""
    if not allowed.strip():
        return CONVERSATION
    tools = {tool.name: tool for tool in [*CONVERSATION, *jobs_tools.JOBS_ONLY]}
    actions: dict[str, list[str]] = {}
    for item in allowed.split(","):
        name, _, action = item.strip().partition(":")
        if name not in tools:
            raise SensesError(f"There is no tool {name!r}. The tools are: {', '.join(tools)}.")
        actions.setdefault(name, []).append(action)
    # A tool that is named with no action is offered whole.
    return [tools[name] if "" in wanted else tools[name].narrowed(wanted) for name, wanted in actions.items()]


def instructions(allowed: str = "") -> str:
    """The first line says what the vault is. The rest is advice that takes all of a conversation's tools."""
    text = bundle.text("skills", "memory", "server.md").strip()
    return text.splitlines()[0] if allowed.strip() else text
