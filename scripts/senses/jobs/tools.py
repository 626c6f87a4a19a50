"""The `dream` tool. A conversation's lists and applies proposals, and a job's makes them. Neither can tick one."""

from typing import Any, Literal

from senses.jobs import dream_steps, dreams
from senses.ops.memory import Memory, Written
from senses.server.tool import Tool


def dream(
    memory: Memory, action: Literal["list", "apply"], all_projects: bool = False
) -> dreams.Listing | dreams.Applied:
    """Proposals for reorganising the vault. list: each with its state. apply: carry out those that the user has
    ticked in the dream note. Only the user ticks."""
    with memory.widened(all_projects):
        return dreams.listing(memory) if action == "list" else dreams.apply(memory)


def propose(memory: Memory, action: Literal["propose"], proposals: list[dict[str, Any]]) -> Written:
    return dreams.propose(memory, proposals)


_PROPOSE = f"""Put up to {dream_steps.MOST_PROPOSALS} proposals before the user, all in one call. Each is
{{"reason": "...", "steps": [{{"op": "archive", "note": "wiki/a.md"}}]}}. {dream_steps.usage()}"""

TOOLS = [Tool(dream)]
# Offered only when asked for by name, and then in place of a conversation's tool of the same name.
JOBS_ONLY = [Tool(propose, _PROPOSE, name="dream")]
