"""Which tools a server offers: a conversation's, or the few that a job is allowed."""

from senses import bundle
from senses.errors import SensesError
from senses.server import jobs_tools, ops_tools, sources_tools, upkeep_tools
from senses.server.tool import Function, Tool

CONVERSATION: list[Function] = [
    ops_tools.search,
    ops_tools.read,
    ops_tools.catalog,
    ops_tools.create,
    ops_tools.append,
    ops_tools.edit,
    ops_tools.set_,
    ops_tools.record,
    ops_tools.question,
    ops_tools.reorganise,
    upkeep_tools.inspect,
    upkeep_tools.check,
    sources_tools.sources,
    jobs_tools.dream,
]
# Offered only when asked for by name, and then in place of a conversation's tool of the same name.
JOBS_ONLY: list[Function] = [jobs_tools.dream_]


def chosen(allowed: str = "") -> list[Tool]:
    """The tools in a list such as `search,question:add`; with no list, those of a conversation."""
    if not allowed.strip():
        return [Tool(function) for function in CONVERSATION]
    functions = {function.__name__.rstrip("_"): function for function in [*CONVERSATION, *JOBS_ONLY]}
    actions: dict[str, list[str]] = {}
    for item in allowed.split(","):
        name, _, action = item.strip().partition(":")
        if name not in functions:
            raise SensesError(f"There is no tool {name!r}. The tools are: {', '.join(functions)}.")
        actions.setdefault(name, []).append(action)
    tools = []
    for name, wanted in actions.items():
        is_whole_tool = "" in wanted  # It was named with no action.
        tools.append(Tool(functions[name], () if is_whole_tool else wanted))
    return tools


def instructions() -> str:
    return bundle.text("skills", "memory", "server.md").strip()
