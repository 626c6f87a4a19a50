"""A proposal's plan: its steps, the versions of the notes that they name, and whether those still hold."""

from collections.abc import Sequence
from typing import NamedTuple

from senses.errors import SensesError
from senses.index import gate
from senses.jobs.dream_steps import OPERATIONS, Step, checked_steps, notes_of, run
from senses.language import tr
from senses.notes.dream_note import Proposal
from senses.notes.text import decode, unix_newlines, version
from senses.ops import history
from senses.ops.draft import Draft
from senses.ops.memory import Memory


class Plan(NamedTuple):
    steps: list[Step]
    # The version that each named note had when this was proposed, by path.
    # It is empty for a note that an earlier step makes, and that must not exist before.
    pins: dict[str, str]


def rehearse(memory: Memory, steps: list[Step]) -> tuple[Plan, str]:
    """Run the steps without writing. Gives their plan, and the diff that they would make."""
    with memory.change("dream", dry_run=True) as draft:
        # The person will make the change, so it is not held to a run's limit on freshly edited notes.
        draft.change = draft.change._replace(run="")
        steps = [run(memory, step) for step in steps]
        if not draft.edits():
            raise SensesError("It would change nothing.")
        pins = {path: _version_of(draft.original(path)) for path in notes_of(steps)}
        # A long preview is cut short, so new and named notes come first, and link repairs in other notes last.
        edits = sorted(draft.edits(), key=lambda edit: edit.before is not None and edit.path not in pins)
        return Plan(steps, pins), history.diff_of(edits)


def plan_of(proposal: Proposal) -> Plan | None:
    """The proposal's plan, or None if it was edited or is invalid.

    A seal (a checksum in the dream note) shows edits. Anyone can compute one, so the plan is checked like any input.
    """
    try:
        plan = Plan(checked_steps(proposal.plan["steps"]), dict(proposal.plan["pins"]))
    except (SensesError, LookupError, TypeError, ValueError):
        return None
    return plan if set(plan.pins) == set(notes_of(plan.steps)) else None


def obstacle(draft: Draft, proposal: Proposal, batch: Sequence[Proposal]) -> str:
    """Why the proposal cannot be applied as it was shown; empty if it can."""
    plan = plan_of(proposal)
    if plan is None:
        return tr("Its text or its plan was changed after it was proposed.")
    for path, pin in plan.pins.items():
        if draft.vault.path_of(path) != path or not gate.is_open(draft.vault, path):
            return tr("One of its notes is now outside what senses may change.")
        now = _version_of(draft.data(path))
        if now == pin:
            continue
        if not now:
            return tr("One of its notes has been moved or removed since it was proposed.")  # Perhaps to a hidden place.
        if now not in _descendants(plan, path, batch):
            return tr("{path} has changed since it was proposed.", path=path)
    return ""


def carried(draft: Draft, proposal: Proposal, batch: Sequence[Proposal]) -> dict[str, list[str]]:
    """The versions before and after this draft, of the notes that the batch's other proposals pin.

    They are kept with the outcome, so that applying this proposal does not make those others look out of date.
    """
    pinned: set[str] = set()
    for other in batch:
        if other != proposal and other.outcome != "applied" and (plan := plan_of(other)):
            pinned.update(plan.pins)
    versions = {}
    for edit in draft.edits():
        if edit.path in pinned and edit.before and edit.after:
            versions[edit.path] = [_version_of(edit.before), _version_of(edit.after)]
    return versions


def _descendants(plan: Plan, path: str, batch: Sequence[Proposal]) -> list[str]:
    """The versions that the batch's own changes have made of the pinned one."""
    retires = any(OPERATIONS[step["op"]].retires and step["note"] == path for step in plan.steps)
    hops = []  # Each is [version before, version after], from a proposal that was applied.
    for other in batch:
        applied = plan_of(other)
        hop = other.carried.get(path) if isinstance(other.carried, dict) else None
        if applied and isinstance(hop, list) and len(hop) == 2:
            rewritten = notes_of([step for step in applied.steps if not OPERATIONS[step["op"]].only_links])
            # Agreeing to retire a note is not agreeing to retire what was then merged into it.
            if not (retires and path in rewritten):
                hops.append(hop)
    versions = [plan.pins[path]]
    for _ in hops:  # The person may have applied them in any order.
        versions += [after for before, after in hops if before in versions and after not in versions]
    return versions


def _version_of(data: bytes | None) -> str:
    """The version of the text alone, as git may give another device other newlines."""
    if data is None:
        return ""
    try:
        return version(unix_newlines(decode(data)[0]).encode())
    except SensesError:
        return version(data)
