"""The steps that a proposal can hold: reading them, running them and saying them in words.

To add a step, give it an entry in `OPERATIONS`. Checking, previews, the model's tool and the help follow from it;
cron/dream.md says when to propose it. A job rehearses each step, so an operation that refuses jobs cannot be one.
"""

import json
import posixpath
from collections.abc import Callable, Sequence
from typing import Any, Literal, NamedTuple

from senses.errors import SensesError
from senses.language import tr, translatable
from senses.notes import frontmatter
from senses.notes.inline import escape
from senses.notes.links import markdown_link
from senses.notes.text import one_line
from senses.ops import checks, linking, moving, paths, restructuring, stamping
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
