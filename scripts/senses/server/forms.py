"""The form of a tool's arguments: accepting what clients really send, and showing the right form after a wrong one."""

import json
from collections.abc import Mapping
from typing import Any

import pydantic

from senses.notes.text import one_line

Schema = Mapping[str, Any]

_LONGEST_NAME = 40
_MOST_PROBLEMS = 6
_EXAMPLES = {"string": "...", "integer": 1, "number": 0.5, "boolean": True, "object": {"key": "value"}}


def understood(arguments: Mapping[str, Any], schema: Schema) -> dict[str, Any]:
    """The arguments less the nulls, with any list or object that came as a string of JSON parsed."""
    given = {}
    for name, value in arguments.items():
        kind = schema["properties"].get(name, {}).get("type")
        if kind in ("array", "object") and isinstance(value, str):
            value = _parsed(value)
        if value is not None:
            given[name] = value
    return given


def refusal(tool: str, schema: Schema, error: pydantic.ValidationError) -> str:
    """What was wrong, and a call of the right form. No value is quoted, since it may hold a secret."""
    properties = schema["properties"]
    problems = {str(each["loc"][0]): _problem(each, properties) for each in error.errors()}
    shown = list(problems.items())[:_MOST_PROBLEMS]
    wrong = "; ".join(f"`{one_line(name, _LONGEST_NAME)}`: {problem}" for name, problem in shown)
    required = schema.get("required", ())
    example = {name: _example(each) for name, each in properties.items() if name in required or name in problems}
    return f"{wrong}. {tool} takes: {', '.join(properties)}. The form is {json.dumps(example)}."


def _parsed(text: str) -> Any:
    """The value that a string of JSON holds. Other text is left for the validation to refuse."""
    if not text.strip():
        return None
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return text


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
