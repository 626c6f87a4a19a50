"""The steps that a proposal can hold: reading them, running them and saying them in words.

To add a step, give it an entry in `OPERATIONS`. Checking, previews, the model's tool and the help follow from it;
cron/dream.md says when to propose it. A job rehearses each step, so an operation that refuses jobs cannot be one.
"""

import json
import posixpath
from collections.abc import Callable, Sequence
from typing import Any, Literal, NamedTuple

from senses.errors import SensesError
from senses.index import gate
from senses.language import tr, translatable
from senses.notes import frontmatter
from senses.notes.dream_note import Proposal
from senses.notes.inline import escape
from senses.notes.links import markdown_link
from senses.notes.text import decode, one_line, unix_newlines, version
from senses.ops import checks, history, linking, moving, paths, restructuring, stamping
from senses.ops.draft import Draft
from senses.ops.memory import Memory, Written
from senses.vault import layout, projects

MOST_PROPOSALS = 10
_MOST_STEPS = 10
_LONGEST_TEXT = 4000

Step = dict[str, Any]  # `op`, and its arguments under the names in OPERATIONS.


class Argument(NamedTuple):
    name: str
    # A `note` exists when the step runs, and must be unchanged since it was proposed. A `path` is a note's new place.
    kind: Literal["note", "path", "text", "headings", "flag"] = "text"
    aliases: Sequence[str] = ()  # Other names that a model may use. Of two arguments with one, the later has it.
    meaning: str = ""  # What a flag does, said when it is given another value.


class Operation(NamedTuple):
    function: Callable[..., Written]  # Takes the memory, the required arguments in order, and the others by name.
    words: str  # A template that says the step to the person.
    required: Sequence[Argument]  # The first is `_NOTE`.
    optional: Sequence[Argument] = ()
    places: bool = False  # Whether it gives the note's text a new place, which must be in the same project.
    retires: bool = False  # Whether it takes the note out of use.
    only_links: bool = False  # Whether it leaves what the notes say as it is.

    @property
    def arguments(self) -> list[Argument]:
        return [*self.required, *self.optional]


_NOTE = Argument("note", "note", ("a", "from", "source", "old", "path"))
_OTHER = Argument("other", "note", ("b", "to", "target", "with"))

OPERATIONS = {
    "link": Operation(
        linking.link,
        translatable("Link {note} and {other}"),
        required=[_NOTE, _OTHER],
        optional=[Argument("parent", "flag", meaning="makes `note` the parent of `other`"), Argument("section")],
        only_links=True,
    ),
    "unlink": Operation(
        linking.unlink, translatable("Unlink {note} and {other}"), required=[_NOTE, _OTHER], only_links=True
    ),
    "move": Operation(
        moving.move,
        translatable("Move {note} to {to}"),
        required=[_NOTE, Argument("to", "path", ("path", "new", "target", "destination"))],
        places=True,
    ),
    "split": Operation(
        restructuring.split,
        translatable('Split "{sections}" out of {note}, as "{title}"'),
        required=[_NOTE, Argument("sections", "headings", ("section", "heading", "headings")), Argument("title")],
        optional=[Argument("description"), Argument("folder")],
        places=True,
    ),
    "merge": Operation(
        restructuring.merge,
        translatable("Merge {note} into {into}"),
        required=[_NOTE, Argument("into", "note", ("to", "target"))],
        retires=True,
    ),
    "supersede": Operation(
        restructuring.supersede,
        translatable("Mark {note} as replaced by {by}"),
        required=[_NOTE, Argument("by", "note", ("new", "to", "with"))],
        retires=True,
    ),
    "archive": Operation(
        moving.archive, translatable("Archive {note}"), required=[_NOTE], optional=[Argument("summary")], retires=True
    ),
    "restore": Operation(moving.restore, translatable("Restore {note}"), required=[_NOTE], places=True),
}

_SHAPE = 'Give a list such as [{"reason": "...", "steps": [{"op": "archive", "note": "wiki/a.md"}]}].'
_LONGEST_QUOTE = 40


class Proposed(NamedTuple):
    reason: str
    steps: list[Step]


def run(memory: Memory, step: Step) -> Step:
    """Draft a step in the open change. Returns it with its notes as paths, which mean the same on a later day."""
    operation = OPERATIONS[step["op"]]
    step = step | {name: paths.find(memory, step[name]) for name in _given(step, "note")}
    options = {each.name: step[each.name] for each in operation.optional if each.name in step}
    project = _project_of(memory, step["note"])
    written = operation.function(memory, *(step[each.name] for each in operation.required), **options)
    if project and operation.places and _project_of(memory, written.path) != project:
        # It belonged to the project by its folder alone, and has left that folder.
        stamping.set_keys(memory.view, written.path, {"project": projects.named(memory.vault, project).id})
    for path in [*notes_of([step]), *written.changed]:
        if layout.is_instructions(path) or layout.is_external(path):
            raise SensesError(f"It would touch {path}, and a proposal cannot change instructions or shared notes.")
    return step | dict.fromkeys(_given(step, "path"), written.path)


def _project_of(memory: Memory, path: str) -> str:
    return projects.project_key(path, frontmatter.parse(memory.view.text(path)).meta)


def _given(step: Step, kind: str) -> list[str]:
    """The names of the step's arguments of one kind."""
    return [each.name for each in OPERATIONS[step["op"]].arguments if each.kind == kind and each.name in step]


def notes_of(steps: list[Step]) -> list[str]:
    """The notes that the steps name, each once."""
    return list(dict.fromkeys(step[name] for step in steps for name in _given(step, "note")))


def identity(steps: list[Step]) -> set[tuple[str, ...]]:
    """What makes two proposals the same one, however they are worded and whichever way round."""
    found = set()
    for step in steps:
        notes = sorted(notes_of([step]))
        paths = [step[name] for name in _given(step, "path")]
        headings = sorted(heading.lower() for name in _given(step, "headings") for heading in step[name])
        found.add((step["op"], *notes, *paths, *headings))
    return found


def in_words(step: Step, source: str = "") -> str:
    """A step as plain text, or as Markdown for the note at `source`."""

    def shown(name: str) -> str:
        value = tr("yes") if step[name] is True else step[name]
        if source and name in _given(step, "note"):
            return markdown_link(source, value, posixpath.splitext(value)[0])
        text = one_line(", ".join(value) if isinstance(value, list) else value)
        return escape(text) if source else text

    operation = OPERATIONS[step["op"]]
    extras = "".join(f"; {each.name}: {shown(each.name)}" for each in operation.optional if each.name in step)
    return tr(operation.words, **{each.name: shown(each.name) for each in operation.required}) + extras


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
    if not isinstance(steps, list) or not 1 <= len(steps) <= _MOST_STEPS:
        raise SensesError(f"`steps` must be a list of 1 to {_MOST_STEPS} operations. {usage()}")
    return [_step(each) for each in steps]


def usage() -> str:
    signatures = []
    for name, operation in OPERATIONS.items():
        optional = [f"{each.name}?" for each in operation.optional]
        arguments = ", ".join([*(each.name for each in operation.required), *optional])
        signatures.append(f"{name}({arguments})")
    return f"The operations are: {', '.join(signatures)}."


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
    meanings = {word: each for each in operation.arguments for word in (each.name, *each.aliases)}
    step: Step = {"op": name}
    for word, value in fields.items():
        argument = meanings.get(word)
        if argument is None or argument.name in step:
            raise SensesError(f"{_quoted(word)} is one argument too many for `{name}`. {usage()}")
        step[argument.name] = _value(argument, value)
    if missing := [each.name for each in operation.required if each.name not in step]:
        raise SensesError(f"`{name}` needs `{missing[0]}`. {usage()}")
    return step


def _fields(given: Any) -> dict[str, Any]:
    """An object's fields, with the keys in lower case. An empty value counts as left out."""
    if not isinstance(given, dict):
        raise SensesError(f"{_quoted(given)} stands where an object should. {_SHAPE}")
    return {key.strip().lower(): value for key, value in given.items() if value not in (None, "", [], False)}


def _value(argument: Argument, value: Any) -> Any:
    if argument.kind == "flag":
        if value is not True:
            raise SensesError(f"`{argument.name}` is true or false: true {argument.meaning}.")
        return value
    if argument.kind == "headings":
        headings = value if isinstance(value, list) else [value]
        return [_text(argument.name, heading) for heading in headings]
    return _text(argument.name, value)


def _text(name: str, value: Any) -> str:
    if not isinstance(value, str) or len(value) > _LONGEST_TEXT or _has_lone_surrogate(value):
        raise SensesError(f"`{name}` must be text of at most {_LONGEST_TEXT:,} characters.")
    checks.refuse_secrets(value, f"`{name}`")
    return value.strip()


def _has_lone_surrogate(text: str) -> bool:
    """JSON can spell half of a surrogate pair, which cannot be written as UTF-8."""
    return text != text.encode(errors="replace").decode()


def _quoted(value: Any) -> str:
    return repr(one_line(str(value), _LONGEST_QUOTE))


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
