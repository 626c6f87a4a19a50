"""What is said once for each repository: that it has shared notes to switch on, or that it can be set up."""

import os

from senses.hooks.call import Call, is_attended
from senses.hooks.wording import say
from senses.index import no_wait, queries
from senses.index.scope import scope_of
from senses.vault import external, ledger, projects, state
from senses.vault.projects import Project

_BUNDLE = "unread bundle"
_NO_NOTES = "no notes"


def take(call: Call, *, is_indexed: bool) -> str:
    """The line that is due, if any, which then counts as said. It starts no git and opens no file of the repository."""
    project = call.project
    if project is None or call.rehearsal or not is_attended() or not os.path.exists(f"{project.root}/.git"):
        return ""
    said = state.load(state.SAID, call.vault)
    topic = _BUNDLE if _has_unread_bundle(call, project) else _NO_NOTES
    if any(key in said.get(topic, ()) for key in project.keys):
        return ""
    if topic == _NO_NOTES and not (is_indexed and _has_no_notes(call, project)):
        return ""
    try:
        with state.Lock(call.vault.state):  # The question that was last shown is in the same file.
            state.update(state.SAID, {topic: [*said.get(topic, ()), project.keys[0]]}, call.vault)
    except OSError:
        return ""  # It would be said at every start.
    if topic == _NO_NOTES:
        return say("start", _NO_NOTES)
    from senses.vault import ledger_line

    return say("start", _BUNDLE, command=ledger_line.for_bundle(project.root))


def _has_unread_bundle(call: Call, project: Project) -> bool:
    bundle = f"{project.root}/{projects.BUNDLE}"
    if not os.path.isfile(f"{bundle}/index.md") or os.path.islink(bundle):
        return False
    # No `ledger add` would help with an invalid ledger, or with a bundle that the person has made private.
    if ledger.load().problem or external.is_private(call.vault, bundle):
        return False
    return not external.is_shared(call.vault, f"{bundle}/note.md")


def _has_no_notes(call: Call, project: Project) -> bool:
    """False too if the index cannot say."""
    scope = scope_of(projects=project.keys).listed()
    return no_wait.consult(call.vault, lambda db: queries.first(call.vault, db, scope, "id", 1)) == []
