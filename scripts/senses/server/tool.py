"""A function as an MCP tool: its signature is the schema.

Arguments are accepted as clients really send them, and a wrong call is answered with one of the right form.
"""

import inspect
import json
import re
from collections.abc import Callable, Collection, Mapping
from functools import cached_property
from typing import Any, Literal, get_args

import mcp_types
import pydantic

from senses.errors import SensesError
from senses.notes.text import one_line
from senses.ops.memory import Memory

Function = Callable[..., Any]  # Takes a Memory, then the tool's arguments.
Schema = Mapping[str, Any]

_LONGEST_NAME = 40
_MOST_PROBLEMS = 6
_EXAMPLES = {"string": "...", "integer": 1, "number": 0.5, "boolean": True, "object": {"key": "value"}}
# Claude Code hides the other tools behind ToolSearch, which costs one more model call.
_ALWAYS_LOADED = ("search", "read", "create", "record", "edit")
# Plan mode runs only tools that declare that they change nothing, whatever the arguments.
_READ_ONLY = ("search", "read", "catalog", "inspect")


class Tool:
    def __init__(
        self,
        function: Function,
        description: str = "",
        *,
        name: str = "",
        without: Collection[str] = (),
        **changed: tuple[Any, Any],
    ) -> None:
        """The name and description are the function's own, unless they are given.

        Every argument is offered but those in `without`. `changed` gives an argument a new (type, default),
        with `...` as the default of one that is required.
        """
        self.name = name or function.__name__.rstrip("_")
        self._function = function
        self._description = " ".join((description or function.__doc__ or "").split())
        fields = _fields_of(function) | changed
        self._fields: dict[str, Any] = {key: field for key, field in fields.items() if key not in without}

    def narrowed(self, actions: Collection[str]) -> "Tool":
        """The same tool, with only these values of its `action` argument, and only what it says of those."""
        known = get_args(self._fields.get("action", [None])[0])
        if unknown := set(actions) - set(known):
            raise SensesError(f"The tool {self.name} has no action {min(unknown)!r}.")
        offered = tuple(each for each in known if each in actions)
        if offered == known:
            return self
        # A sentence that starts with the names of actions and a colon opens their part of the description.
        name = f"(?:{'|'.join(known)})"
        opening, *parts = re.split(rf"(?:^|(?<=\. ))({name}(?:, {name})*): ", self._description)
        for names, text in zip(parts[::2], parts[1::2], strict=True):
            if kept := [each for each in names.split(", ") if each in offered]:
                opening += f"{', '.join(kept)}: {text}"
        tool = Tool(self._function, opening, name=self.name)
        tool._fields = self._fields | {"action": (Literal[offered], ...)}
        return tool

    def definition(self) -> mcp_types.Tool:
        return mcp_types.Tool(
            name=self.name,
            description=self._description,
            input_schema=self._schema,
            annotations=mcp_types.ToolAnnotations(read_only_hint=True) if self.name in _READ_ONLY else None,
            _meta={"anthropic/alwaysLoad": self.name in _ALWAYS_LOADED},
        )

    def bind(self, arguments: Mapping[str, Any]) -> Callable[[Memory], Any]:
        """The call, ready to run. A null counts as an argument left out."""
        try:
            checked = self._arguments.model_validate(_parse_json_arguments(arguments, self._schema))
        except pydantic.ValidationError as error:
            raise SensesError(_refusal(self.name, self._schema, error)) from error
        return lambda memory: self._function(memory, **vars(checked))

    @cached_property
    def _arguments(self) -> type[pydantic.BaseModel]:
        return pydantic.create_model(self.name, __config__=pydantic.ConfigDict(extra="forbid"), **self._fields)

    @cached_property
    def _schema(self) -> dict[str, Any]:
        schema = self._arguments.model_json_schema()
        compact = {
            "type": "object",
            "properties": {name: _compact(each) for name, each in schema["properties"].items()},
        }
        if "required" in schema:
            compact["required"] = schema["required"]
        return compact


def needed(action: str, **arguments: Any) -> None:
    """Refuse a call that leaves out an argument which this action needs, though the tool's other actions do not."""
    missing = [f"`{name}`" for name, value in arguments.items() if not value]
    if missing:
        raise SensesError(f"`{action}` needs {' and '.join(missing)}.")


def _fields_of(function: Function) -> dict[str, Any]:
    """Each argument after the Memory, as pydantic takes it: (type, default), with `...` if it is required."""
    _, *parameters = inspect.signature(function, eval_str=True).parameters.values()
    fields = {}
    for parameter in parameters:
        default = ... if parameter.default is parameter.empty else parameter.default
        fields[parameter.name] = (parameter.annotation, default)
    return fields


def _compact(schema: dict[str, Any]) -> dict[str, Any]:
    """Shorten an argument's schema, since every conversation pays for each character.

    "X or null" becomes X, "text or a list" a list, and empty values, titles and `additionalProperties` are dropped.
    """
    kinds = [kind for kind in schema.get("anyOf", ()) if kind != {"type": "null"}]
    kinds = [kind for kind in kinds if kind.get("type") == "array"] or kinds
    if len(kinds) == 1:
        schema = {**schema, **kinds[0]}
        del schema["anyOf"]
    return {key: value for key, value in schema.items() if value and key not in ("title", "additionalProperties")}


def _parse_json_arguments(arguments: Mapping[str, Any], schema: Schema) -> dict[str, Any]:
    """The arguments less the nulls, with any list or object that came as a string of JSON parsed."""
    given = {}
    for name, value in arguments.items():
        kind = schema["properties"].get(name, {}).get("type")
        if kind in ("array", "object") and isinstance(value, str):
            value = _parsed(value)
        if value is not None:
            given[name] = value
    return given


def _parsed(text: str) -> Any:
    """The value that a string of JSON holds. Other text is left for the validation to refuse."""
    if not text.strip():
        return None
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return text


def _refusal(tool: str, schema: Schema, error: pydantic.ValidationError) -> str:
    """What was wrong, and a call of the right form. No value is quoted, since it may hold a secret."""
    properties = schema["properties"]
    problems = {str(each["loc"][0]): _problem(each, properties) for each in error.errors()}
    shown = list(problems.items())[:_MOST_PROBLEMS]
    wrong = "; ".join(f"`{one_line(name, _LONGEST_NAME)}`: {problem}" for name, problem in shown)
    required = schema.get("required", ())
    example = {name: _example(each) for name, each in properties.items() if name in required or name in problems}
    return f"{wrong}. {tool} takes: {', '.join(properties)}. The form is {json.dumps(example)}."


def _problem(error: Mapping[str, Any], properties: Schema) -> str:
    return error["msg"] if error["loc"][0] in properties else "There is no such argument"


def _example(argument: Schema) -> Any:
    if "enum" in argument:
        return argument["enum"][0]
    if "const" in argument:
        return argument["const"]
    if argument.get("type") == "array":
        return [_example(argument.get("items", {}))]
    return _EXAMPLES.get(argument.get("type", ""), "...")
