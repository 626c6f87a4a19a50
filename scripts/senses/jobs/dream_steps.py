"""The steps that a proposal can hold: reading them, running them and saying them in words."""

import json
import posixpath
from collections.abc import Callable
from typing import Any, NamedTuple

from senses.errors import SensesError
from senses.notes import frontmatter
from senses.notes.inline import escape
from senses.notes.links import markdown_link
from senses.notes.text import one_line
from senses.ops import checks, linking, moving, paths, restructuring, stamping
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
