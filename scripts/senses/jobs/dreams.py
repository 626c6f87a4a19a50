"""Proposing, listing and applying dreams: notes of proposals for reorganising the vault.

A model writes the proposals, the person ticks some, and only those are applied.
"""

import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from senses.errors import Busy, Conflict, SensesError, naming
from senses.index import gate, queries
from senses.jobs import dream_steps, dream_survey
from senses.language import tr, translatable
from senses.notes import dream_note, frontmatter, okf
from senses.notes.dream_note import Proposal
from senses.notes.names import conflict_marker_line
from senses.notes.secrets import mask
from senses.notes.times import DAY, local_day
from senses.ops import moving, stamping
from senses.ops.draft import Draft
from senses.ops.memory import Memory, Written, refreshed, whole_vault
from senses.ops.withholding import WITHHELD, Judge, notes_of
from senses.vault.note_paths import NotePaths

LAPSE_DAYS = 28
_MOST_BOXES = 5 * dream_steps.MOST_PROPOSALS
_OF_ANOTHER_PROJECT = "(It is about another project.)"
_STRUCK_OUT = translatable("It was struck out, and will not be proposed again.")
_LAPSED = translatable("It went unticked for {days} days, and will not be proposed again.")
_PREFACE = translatable(
    "Tick the proposals that you want, then run `/memory dream-apply` in Claude Code, or `senses dream apply`.\n"
    "To decline one, put a `-` in its box, or leave it for {days} days. Editing a proposal voids it.\n"
)


@dataclass(frozen=True)
class Listed:
    path: str
    number: int
    state: str  # open, ticked, applied, refused or declined.
    reason: str
    steps: list[str]
    detail: str  # The outcome; before there is one, what would stand in the way.
    change: str | None = None


@dataclass(frozen=True)
class Listing:
    proposals: list[Listed]
    notices: list[str]


@dataclass(frozen=True)
class Applied:
    applied: list[Listed]
    refused: list[Listed]
    declined: list[Listed]
    open: int
    notices: list[str]


class _Dream(NamedTuple):
    path: str
    at: float
    proposals: list[Proposal]


@refreshed
@whole_vault
def propose(memory: Memory, given: Any) -> Written:
    """Rehearse each proposal, and write those that are new into one note for the person to tick."""
    proposals = dream_steps.checked(given)
    dreams, _ = _dreams(memory)
    known = [(state, dream_steps.identity(steps)) for state, steps in _not_to_repeat(memory, dreams)]
    fresh, notices = [], []
    for number, (reason, steps) in enumerate(proposals, 1):
        try:
            plan, diff = dream_steps.rehearse(memory, steps)
        except Busy:
            raise
        except SensesError as error:
            raise SensesError(f"Proposal {number}: {error} Nothing was proposed.") from error
        identity = dream_steps.identity(plan.steps)
        repeated = [state for state, earlier in known if earlier <= identity]
        if repeated:
            notices.append(f"Proposal {number} was left out: it has been proposed before, and is {repeated[0]}.")
        else:
            fresh.append((reason, plan, diff))
            known.append(("open", identity))
    if not fresh:
        raise SensesError(" ".join([*notices, "Nothing was proposed."]))
    with suppress(SensesError):  # An old note that is being edited lapses another time.
        _decline(memory, dreams)
    return replace(_write(memory, fresh), notices=notices)


@refreshed
def listing(memory: Memory, *, everything: bool = False, all_projects: bool = False) -> Listing:
    """The proposals of the latest dream and of any that has open ones; or of all.

    A model in a project gets those about its notes and the general ones.
    """
    dreams, problems = _dreams(memory)
    with memory.widened(all_projects):
        of_others = _of_other_projects(memory, dreams)
    view = memory.view
    judge = Judge(memory.vault)
    listed = []
    elsewhere = 0
    for dream in dreams:
        is_latest = dream is dreams[-1]
        if everything or is_latest or any(map(_is_waiting, dream.proposals)):
            for each in dream.proposals:
                if (dream.path, each.number) not in of_others:
                    listed.append(_listed(view, judge, dream, each))
                else:
                    elsewhere += 1
    return Listing(listed, [*problems, *gate.left_out(elsewhere, "proposal")])


@refreshed
def apply(memory: Memory) -> Applied:
    """Apply each ticked proposal as one change, with its outcome line. The unticked stay open."""
    if memory.caller.run:
        raise SensesError("A scheduled job cannot apply proposals. The person runs `senses dream apply`.")
    dreams, problems = _dreams(memory)
    of_others = _of_other_projects(memory, dreams)

    def without_other_projects(result: Listed) -> Listed:
        if (result.path, result.number) in of_others:
            return replace(result, reason=_OF_ANOTHER_PROJECT, steps=[], detail="")
        return result

    with memory.seeing(memory.vault.whole()):
        declined = [without_other_projects(each) for each in _decline(memory, dreams)]
        results = [_settle(memory, path, place) for path, place in _ticked(memory.view, dreams)]
    settled = [without_other_projects(each) for each in results if each]
    applied = [each for each in settled if each.state == "applied"]
    refused = [each for each in settled if each.state == "refused"]
    problems += [f"Proposal {each.number} of {each.path} was refused. {each.detail}".strip() for each in refused]
    dreams_now, _ = _dreams(memory)
    waiting = [each for dream in dreams_now for each in dream.proposals if _is_waiting(each)]
    return Applied(applied=applied, refused=refused, declined=declined, open=len(waiting), notices=problems)


@refreshed
@whole_vault
def briefing(memory: Memory) -> str | None:
    """What the dreaming model is shown, or None if there is nothing to dream about."""
    dreams, _ = _dreams(memory)
    last_dream = dreams[-1].at if dreams else 0
    return dream_survey.briefing(memory, list(_not_to_repeat(memory, dreams)), last_dream)


def _write(memory: Memory, proposals: list[tuple[str, dream_steps.Plan, str]]) -> Written:
    with memory.change("propose") as draft:
        title = tr("Dream {day}", day=local_day())
        path = moving.vacant(draft, f"dreams/{title}.md")
        parts = [tr(_PREFACE, days=LAPSE_DAYS)]
        for number, (reason, plan, diff) in enumerate(proposals, 1):
            steps = [dream_steps.in_words(step, path) for step in plan.steps]
            parts.append(dream_note.block(number, reason, steps, mask(diff), plan._asdict()))
        meta: dict[str, Any] = {
            "type": "dream",
            "title": title,
            "description": tr("Proposals for reorganising the vault."),
            "open": len(proposals),
            dream_note.FORMAT_KEY: dream_note.FORMAT,
            **stamping.generated(draft, {}),
        }
        draft.write(path, frontmatter.compose(meta, "\n".join(parts)))
        return stamping.written(draft, path)


@whole_vault
def _dreams(memory: Memory) -> tuple[list[_Dream], list[str]]:
    """The dream notes, oldest first, and what is wrong with those that cannot be used."""
    dreams, problems = [], []
    for entry in queries.entries(memory.vault, memory.db, folder="dreams"):
        try:
            if dream_note.is_dream(entry.meta, memory.view.text(entry.path)):
                dreams.append(_read(memory.view, entry.path))
        except SensesError as error:
            problems.append(str(error))
    return sorted(dreams, key=lambda dream: (dream.at, len(dream.path), dream.path)), problems


def _read(draft: Draft, path: str) -> _Dream:
    text = draft.text(path)
    parsed = frontmatter.parse(text)
    written = okf.text_of(parsed.meta, dream_note.FORMAT_KEY)
    if line := conflict_marker_line(text):
        raise SensesError(f"{path}, line {line}: a merge left its markers here. Keep the right text and remove them.")
    if written.isdecimal() and written != str(dream_note.FORMAT):
        raise SensesError(f"{path} was written by a newer senses. Upgrade senses.")
    if written != str(dream_note.FORMAT):
        cause = parsed.problem or f"it must start with frontmatter that has `{dream_note.FORMAT_KEY}: 1`"
        raise SensesError(f"{path} was passed over, because {cause}. Mend it in an editor.")
    proposals = dream_note.proposals(text)
    if len(proposals) > _MOST_BOXES:
        raise SensesError(f"{path} was passed over, because it has {len(proposals)} boxes. Remove those added to it.")
    return _Dream(path, okf.changed_at(parsed.meta) or time.time(), proposals)


def _of_other_projects(memory: Memory, dreams: list[_Dream]) -> set[tuple[str, int]]:
    """The note and number of each proposal that a model in this project is not told of. Its notes may have moved."""
    if memory.caller.is_person:
        return set()
    places = NotePaths(memory.vault)
    return {
        (dream.path, proposal.number)
        for dream in dreams
        for proposal in dream.proposals
        for path in notes_of(proposal)
        if not gate.reaches(memory.vault, memory.db, places.path_now(path, dream.at))
    }


def _state(proposal: Proposal) -> str:
    if proposal.is_ticked and proposal.outcome in ("", "declined"):  # The person may change their mind.
        return "ticked"
    if proposal.outcome:
        return proposal.outcome
    return "declined" if proposal.mark == "-" else "open"


def _is_waiting(proposal: Proposal) -> bool:
    return _state(proposal) in ("open", "ticked")


def _ticked(view: Draft, dreams: list[_Dream]) -> list[tuple[str, int]]:
    """The path of each ticked proposal's note, and the proposal's position in it.

    Those that will be refused come first, so that a plain `undo` afterwards takes back one that was applied.
    """
    blocked = []
    clear = []
    for dream in dreams:
        for place, proposal in enumerate(dream.proposals):
            if _state(proposal) != "ticked":
                continue
            if dream_steps.obstacle(view, proposal, dream.proposals):
                blocked.append((dream.path, place))
            else:
                clear.append((dream.path, place))
    return blocked + clear


def _not_to_repeat(memory: Memory, dreams: list[_Dream]) -> Iterator[tuple[str, list[dream_steps.Step]]]:
    """The state and steps of each earlier proposal that is open, ticked or declined."""
    judge = Judge(memory.vault)
    for dream in dreams:
        for proposal in dream.proposals:
            plan = dream_steps.plan_of(proposal)
            if plan and _state(proposal) not in ("applied", "refused") and judge.may_show(proposal, dream.at):
                yield _state(proposal), plan.steps


def _listed(view: Draft, judge: Judge, dream: _Dream, proposal: Proposal) -> Listed:
    listed = _described(judge, dream, proposal)
    if _is_waiting(proposal):
        return replace(listed, detail=dream_steps.obstacle(view, proposal, dream.proposals))
    return listed


def _described(judge: Judge, dream: _Dream, proposal: Proposal) -> Listed:
    state = _state(proposal)
    path = dream.path
    if not judge.may_show(proposal, dream.at):
        return Listed(path, proposal.number, state, reason=WITHHELD, steps=[], detail="")
    plan = dream_steps.plan_of(proposal)
    steps = [dream_steps.in_words(step) for step in plan.steps] if plan else []
    return Listed(path, proposal.number, state, reason=proposal.reason, steps=steps, detail=proposal.detail)


def _decline(memory: Memory, dreams: list[_Dream]) -> list[Listed]:
    """Close what the person has struck out, or left unticked for too long."""
    declined = []
    with memory.change("decline") as draft:
        for path, at, _ in dreams:
            has_lapsed = time.time() - at > LAPSE_DAYS * DAY
            # From the end, so that a new line moves none of the places still to be written.
            for proposal in reversed(_read(draft, path).proposals):
                state = _state(proposal)
                if not proposal.outcome and (state == "declined" or (state == "open" and has_lapsed)):
                    detail = tr(_STRUCK_OUT if state == "declined" else _LAPSED, days=LAPSE_DAYS)
                    declined.append(_conclude(draft, path, proposal, "declined", detail))
            draft.write(path, dream_note.recounted(draft.text(path)))  # The person may have deleted a proposal.
    return declined[::-1]


def _settle(memory: Memory, path: str, place: int) -> Listed | None:
    """Apply one ticked proposal, or write down why it is refused. None if it is no longer ticked."""
    try:
        with memory.change("dream") as draft:
            batch = _read(draft, path).proposals
            # Read again under the lock: another process may have been here first, or the tick may be gone.
            if place >= len(batch) or _state(batch[place]) != "ticked":
                return None
            return _carry_out(memory, draft, path, batch[place], batch)
    except (Busy, Conflict):
        raise  # These are temporary, so the proposal stays ticked.
    except SensesError as error:
        with memory.change("refuse") as draft:
            batch = _read(draft, path).proposals
            if place >= len(batch) or _state(batch[place]) != "ticked":
                raise
            return _conclude(draft, path, batch[place], "refused", f"{mask(str(error))} {tr('Nothing was changed.')}")


def _carry_out(memory: Memory, draft: Draft, path: str, proposal: Proposal, batch: list[Proposal]) -> Listed:
    plan = dream_steps.plan_of(proposal)
    obstacle = dream_steps.obstacle(draft, proposal, batch)
    if obstacle or not plan:
        raise SensesError(obstacle)
    draft.change = draft.change._replace(reason=mask(proposal.reason))
    for step in plan.steps:
        dream_steps.run(memory, step)
    detail = tr("To take it back: senses undo {id}", id=draft.change.id)
    return _conclude(draft, path, proposal, "applied", detail, dream_steps.carried(draft, proposal, batch))


def _conclude(draft: Draft, path: str, proposal: Proposal, outcome: str, detail: str, carried: Any = None) -> Listed:
    """Write a proposal's outcome under it in the dream note."""
    described = _described(Judge(draft.vault), _read(draft, path), proposal)
    dated = f"({local_day()}) {detail}"
    with naming(path):
        draft.write(path, dream_note.with_outcome(draft.text(path), proposal, outcome, dated, carried))
    return replace(described, state=outcome, detail=detail, change=draft.change.id)
