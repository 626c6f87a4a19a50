"""The steps that a proposal can hold: reading them, running them and saying them in words."""

import json
import posixpath
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from senses.errors import SensesError
from senses.index import gate
from senses.notes import frontmatter
from senses.notes.dream_note import Proposal
from senses.notes.inline import escape
from senses.notes.links import markdown_link
from senses.notes.text import decode, one_line, unix_newlines, version
from senses.ops import checks, history, linking, moving, paths, restructuring, stamping
from senses.ops.draft import Draft
from senses.ops.memory import Memory
from senses.ops.results import Written
from senses.vault import layout, projects

MOST_PROPOSALS = 10
MOST_STEPS = 10
LONGEST_TEXT = 4000

Step = dict[str, Any]  # `op`, and its arguments under the names in OPERATIONS.


class Operation(NamedTuple):
    function: Callable[..., Written]
    required: tuple[str, ...]  # In the function's order.
    optional: tuple[str, ...]
    words: str  # A template that says the step to the person.


OPERATIONS = {
    "link": Operation(linking.link, ("note", "other"), ("parent", "section"), "Link {note} and {other}"),
    "unlink": Operation(linking.unlink, ("note", "other"), (), "Unlink {note} and {other}"),
    "move": Operation(moving.move, ("note", "to"), (), "Move {note} to {to}"),
    "split": Operation(
        restructuring.split,
        ("note", "sections", "title"),
        ("description", "folder"),
        'Split "{sections}" out of {note}, as "{title}"',
    ),
    "merge": Operation(restructuring.merge, ("note", "into"), (), "Merge {note} into {into}"),
    "supersede": Operation(restructuring.supersede, ("note", "by"), (), "Mark {note} as replaced by {by}"),
    "archive": Operation(moving.archive, ("note",), ("summary",), "Archive {note}"),
    "restore": Operation(moving.restore, ("note",), (), "Restore {note}"),
}
_PLACING = ("move", "split", "restore")  # These give a note's text a new place.
_NOTE_ARGUMENTS = ("note", "other", "into", "by")
# Other names that a model may use for each argument.
_SPELLINGS = {
    "note": ("a", "from", "source", "old"),
    "other": ("b", "to", "target", "with"),
    "to": ("path", "new", "target", "destination"),
    "into": ("to", "target"),
    "by": ("new", "to", "with"),
    "sections": ("section", "heading", "headings"),
}
_SHAPE = 'Give a list such as [{"reason": "...", "steps": [{"op": "archive", "note": "wiki/a.md"}]}].'
_LONGEST_QUOTE = 40


class Proposed(NamedTuple):
    reason: str
    steps: list[Step]


_RETIRING = ("archive", "merge", "supersede")
_ONLY_LINKS = ("link", "unlink")


class Plan(NamedTuple):
    steps: list[Step]
    # The version that each named note had when this was proposed, by path.
    # It is empty for a note that an earlier step makes, and that must not exist before.
    pins: dict[str, str]


def read_json(text: str) -> Any:
    def each_key_once(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        if len(dict(pairs)) < len(pairs):
            raise ValueError("an object has the same key twice")
        return dict(pairs)

    text = text.strip()
    if text.startswith("```"):  # As it is copied from a model's answer.
        text = text.partition("\n")[2].removesuffix("```")
    try:
        return json.loads(text, object_pairs_hook=each_key_once, strict=False)
    except (ValueError, RecursionError) as error:
        raise SensesError(f"The proposals are not valid JSON ({error}). {_SHAPE}") from error


def checked(given: Any) -> list[Proposed]:
    """The proposals with their arguments under one spelling. One fault refuses them all."""
    if isinstance(given, dict):
        given = given["proposals"] if set(given) == {"proposals"} else [given]
    if not isinstance(given, list) or not given:
        raise SensesError(f"There are no proposals. {_SHAPE}")
    if len(given) > MOST_PROPOSALS:
        raise SensesError(f"That is {len(given)} proposals, and the limit is {MOST_PROPOSALS}. Keep the best.")
    proposals = []
    for number, each in enumerate(given, 1):
        try:
            proposals.append(_proposed(each))
        except SensesError as error:
            raise SensesError(f"Proposal {number}: {error} Nothing was proposed.") from error
    return proposals


def checked_steps(given: Any) -> list[Step]:
    steps = [given] if isinstance(given, dict) else given
    if not isinstance(steps, list) or not 1 <= len(steps) <= MOST_STEPS:
        raise SensesError(f"`steps` must be a list of 1 to {MOST_STEPS} operations. {usage()}")
    return [_step(each) for each in steps]


def usage() -> str:
    signatures = []
    for name, operation in OPERATIONS.items():
        optional = [f"{argument}?" for argument in operation.optional]
        arguments = ", ".join([*operation.required, *optional])
        signatures.append(f"{name}({arguments})")
    return f"The operations are: {', '.join(signatures)}."


def run(memory: Memory, step: Step) -> Step:
    """Draft a step in the open change. Returns it with its notes as paths, which mean the same on a later day."""
    operation = OPERATIONS[step["op"]]
    step = step | {name: paths.find(memory, step[name]) for name in _NOTE_ARGUMENTS if name in step}
    options = {name: step[name] for name in operation.optional if name in step}
    project = _project_of(memory, step["note"])
    written = operation.function(memory, *(step[name] for name in operation.required), **options)
    if project and step["op"] in _PLACING:
        _keep_in_project(memory, written.path, project)
    for path in [*notes_of([step]), *written.changed]:
        if layout.is_instructions(path) or layout.is_external(path):
            raise SensesError(f"It would touch {path}, and a proposal cannot change instructions or shared notes.")
    if "to" in step:
        return step | {"to": written.path}
    return step


def _project_of(memory: Memory, path: str) -> str:
    return projects.project_key(path, frontmatter.parse(memory.view.text(path)).meta)


def _keep_in_project(memory: Memory, path: str, project: str) -> None:
    """A note that belonged to a project by its folder alone would leave the project with the folder."""
    if _project_of(memory, path) != project:
        stamping.set_keys(memory.view, path, {"project": projects.named(memory.vault, project).id})


def notes_of(steps: list[Step]) -> list[str]:
    """The notes that the steps name, each once."""
    return list(dict.fromkeys(step[name] for step in steps for name in _NOTE_ARGUMENTS if name in step))


def gist(steps: list[Step]) -> set[tuple[str, ...]]:
    """What makes two proposals the same one, however they are worded and whichever way round."""
    found = set()
    for step in steps:
        notes = sorted(notes_of([step]))
        headings = sorted(heading.lower() for heading in step.get("sections", ()))
        found.add((step["op"], *notes, step.get("to", ""), *headings))
    return found


def in_words(step: Step, source: str = "") -> str:
    """A step as plain text, or as Markdown for the note at `source`."""

    def shown(name: str) -> str:
        value = "yes" if step[name] is True else step[name]
        if source and name in _NOTE_ARGUMENTS:
            return markdown_link(source, value, posixpath.splitext(value)[0])
        text = one_line(", ".join(value) if isinstance(value, list) else value)
        return escape(text) if source else text

    operation = OPERATIONS[step["op"]]
    extras = "".join(f"; {name}: {shown(name)}" for name in operation.optional if name in step)
    return operation.words.format(**{name: shown(name) for name in operation.required}) + extras


def _proposed(given: Any) -> Proposed:
    fields = _fields(given)
    if set(fields) != {"reason", "steps"}:
        raise SensesError(f"It must have a `reason` and `steps`, and nothing else. {_SHAPE}")
    reason = one_line(_text("reason", fields["reason"]))
    if not 0 < len(reason) <= checks.MAX_REASON:
        raise SensesError(f"The reason must have 1 to {checks.MAX_REASON} characters.")
    return Proposed(reason, checked_steps(fields["steps"]))


def _step(given: Any) -> Step:
    fields = _fields(given)
    name = str(fields.pop("op", "")).strip().lower()
    if name not in OPERATIONS:
        raise SensesError(f"`op` is {_quoted(name)}, which a proposal cannot do. {usage()}")
    operation = OPERATIONS[name]
    meanings = _argument_names(operation)
    step: Step = {"op": name}
    for word, value in fields.items():
        argument = meanings.get(word)
        if argument is None or argument in step:
            raise SensesError(f"{_quoted(word)} is one argument too many for `{name}`. {usage()}")
        step[argument] = _value(argument, value)
    if missing := [argument for argument in operation.required if argument not in step]:
        raise SensesError(f"`{name}` needs `{missing[0]}`. {usage()}")
    return step


def _argument_names(operation: Operation) -> dict[str, str]:
    """From each accepted spelling to the argument that it means."""
    meanings = {"path": "note"}  # Unless the operation has a `to`, which takes this spelling over.
    for argument in (*operation.required, *operation.optional):
        for word in (argument, *_SPELLINGS.get(argument, ())):
            meanings[word] = argument
    return meanings


def _fields(given: Any) -> dict[str, Any]:
    """An object's fields, with the keys in lower case. An empty value counts as left out."""
    if not isinstance(given, dict):
        raise SensesError(f"{_quoted(given)} stands where an object should. {_SHAPE}")
    return {key.strip().lower(): value for key, value in given.items() if value not in (None, "", [], False)}


def _value(argument: str, value: Any) -> Any:
    if argument == "parent":
        if value is not True:
            raise SensesError("`parent` is true or false: true makes `note` the parent of `other`.")
        return value
    if argument == "sections":
        headings = value if isinstance(value, list) else [value]
        return [_text(argument, heading) for heading in headings]
    return _text(argument, value)


def _text(name: str, value: Any) -> str:
    if not isinstance(value, str) or len(value) > LONGEST_TEXT or _has_lone_surrogate(value):
        raise SensesError(f"`{name}` must be text of at most {LONGEST_TEXT:,} characters.")
    checks.refuse_secrets(value, f"`{name}`")
    return value.strip()


def _has_lone_surrogate(text: str) -> bool:
    """JSON can spell half of a surrogate pair, which cannot be written as UTF-8."""
    return text != text.encode(errors="replace").decode()


def _quoted(value: Any) -> str:
    return repr(one_line(str(value), _LONGEST_QUOTE))


def rehearse(memory: Memory, steps: list[Step]) -> tuple[Plan, str]:
    """Run the steps without writing. Gives their plan, and the diff that they would make."""
    with memory.change("dream", dry_run=True) as draft:
        # Rehearse as the person, who will make the change: a job would be refused on freshly edited notes.
        draft.change = draft.change._replace(run="")
        steps = [run(memory, step) for step in steps]
        if not draft.edits():
            raise SensesError("It would change nothing.")
        pins = {path: _pin(draft.original(path)) for path in notes_of(steps)}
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
        return "Its text or its plan was changed after it was proposed."
    for path, pin in plan.pins.items():
        if draft.vault.path_of(path) != path or not gate.is_open(draft.vault, path):
            return "One of its notes is now outside what senses may change."
        now = _pin(draft.data(path))
        if now == pin:
            continue
        if not now:
            return "One of its notes has been moved or removed since it was proposed."  # Perhaps to a hidden place.
        if now not in _descendants(plan, path, batch):
            return f"{path} has changed since it was proposed."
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
            versions[edit.path] = [_pin(edit.before), _pin(edit.after)]
    return versions


def _descendants(plan: Plan, path: str, batch: Sequence[Proposal]) -> list[str]:
    """The versions that the batch's own changes have made of the pinned one."""
    retires = any(step["op"] in _RETIRING and step["note"] == path for step in plan.steps)
    hops = []  # Each is [version before, version after], from a proposal that was applied.
    for other in batch:
        applied = plan_of(other)
        hop = other.carried.get(path) if isinstance(other.carried, dict) else None
        if applied and isinstance(hop, list) and len(hop) == 2:
            rewritten = notes_of([step for step in applied.steps if step["op"] not in _ONLY_LINKS])
            # Agreeing to retire a note is not agreeing to retire what was then merged into it.
            if not (retires and path in rewritten):
                hops.append(hop)
    versions = [plan.pins[path]]
    for _ in hops:  # The person may have applied them in any order.
        versions += [after for before, after in hops if before in versions and after not in versions]
    return versions


def _pin(data: bytes | None) -> str:
    """The version of the text alone, as git may give another device other newlines."""
    if data is None:
        return ""
    try:
        return version(unix_newlines(decode(data)[0]).encode())
    except SensesError:
        return version(data)
