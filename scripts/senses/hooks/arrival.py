"""When the work moves into another project, the agent gets what it would have been told had it started there."""

from senses.hooks import told
from senses.hooks.call import Call
from senses.hooks.told import Told
from senses.index import no_wait
from senses.notes.text import one_line
from senses.vault import layout, projects
from senses.vault.git_files import top_of

_SHARE_OF_BUDGET = 0.5


def begin(call: Call) -> None:
    """Note that the agent's history now holds the opening of this project, and of no other."""
    if call.folder != call.start or told.projects_of(call):
        with Told(call) as known:
            known.projects = [call.project_id]


def news(call: Call) -> str:
    """The project's instructions, open steps and notes, the first time that the agent comes into it."""
    if not call.project or not call.session or not _is_first_visit(call):
        return ""
    from senses.hooks import briefing, render
    from senses.hooks.wording import say

    budget = int(render.budget_of(call) * _SHARE_OF_BUDGET)
    catalog = no_wait.consult(call.vault, lambda db: briefing.catalog(call, db, 0, budget)) or briefing.Catalog()
    catalog = catalog._replace(notes=[each for each in catalog.notes if each.is_ours])
    own_instructions = [each for each in briefing.instructions(call, 0) if each.path != layout.INSTRUCTIONS]
    before = [*render.instructions(own_instructions), render.left_to_do(catalog.steps)]
    if not any([*before, *catalog.notes]):
        return ""
    heading = say("start", "arrived", project=one_line(call.project_id, 80))
    return render.fit([heading, *before], catalog, [], budget, call.project_id, whole=False)


def _is_first_visit(call: Call) -> bool:
    """Asked at every step, so the usual answer takes no lock."""
    visited = told.projects_of(call)
    if not visited:
        if call.folder == call.start or (call.project and call.project.root == top_of(call.start)):
            return False
        at_start = projects.identify(call.vault, call.start)
        visited = [at_start.id if at_start else ""]
    if call.project_id in visited:
        return False
    with Told(call) as known:
        known.projects = [*visited, call.project_id]
    return True
