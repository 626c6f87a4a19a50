"""SubagentStart: a subagent sees nothing of what SessionStart said, so it gets a shorter catalog of its own."""

from senses.hooks import arrival, briefing, render
from senses.hooks.call import Answer, Call
from senses.hooks.wording import say
from senses.index import no_wait
from senses.vault import places

_SHARE_OF_BUDGET = 0.4


def answer(call: Call) -> Answer:
    arrival.begin(call)
    budget = int(render.budget_of(call) * _SHARE_OF_BUDGET)
    catalog = no_wait.consult(call.vault, lambda db: briefing.catalog(call, db, 0, budget)) or briefing.Catalog()
    opening = say("start", "subagent opening", vault=places.shortened(call.vault.root))
    return call.tell(render.fit([opening], catalog, [], budget, call.project_id, whole=True))
