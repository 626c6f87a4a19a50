"""What the schemas of `config.yaml` and `ledger.yaml` are declared with, and the one way that they report an error.

pydantic is slow to import, so this is loaded only when such a file has changed: see `state.cached_parse`.
"""

import difflib
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, Field, TypeAdapter, ValidationError
from typing_extensions import TypedDict  # Before Python 3.12, pydantic takes no other.

from senses.errors import SensesError
from senses.notes import yaml12
from senses.notes.text import UTF8, Encoding, decode_surely, line_breaks
from senses.vault import files, patterns

_NUMBER = "expected a plain number, zero or more"
_MAPPING = "expected indented keys and values, as `key: value`"
_PLAINER = {
    **dict.fromkeys(("float_parsing", "finite_number", "greater_than_equal"), _NUMBER),
    **dict.fromkeys(("bool_type", "bool_parsing"), "expected true or false"),
    "dict_type": _MAPPING,
}


class Flaw(ValueError):
    """A problem that lies further down than the value being checked, at these keys and list positions."""

    def __init__(self, problem: str, *below: str | int) -> None:
        super().__init__(problem)
        self.below = below


def must(holds: Callable[[Any], object], problem: str) -> AfterValidator:
    def check(value: Any) -> Any:
        if not holds(value):
            raise ValueError(problem)
        return value

    return AfterValidator(check)


def _text(value: Any) -> str:
    if value is None or isinstance(value, dict | list | bool):
        raise ValueError("expected text; put it in quotes")
    return str(value)


Text = Annotated[str, BeforeValidator(_text)]
Amount = Annotated[float, Field(ge=0, allow_inf_nan=False), BeforeValidator(str)]  # As text, `true` is not 1.
Count = Annotated[Amount, AfterValidator(int)]


def list_of(item: Any) -> Any:
    """A list, for which one item may stand. Empty items are left out."""
    return Annotated[
        list[item | None],
        BeforeValidator(lambda value: value if isinstance(value, list) else [value]),
        AfterValidator(lambda items: [each for each in items if each is not None]),
    ]


def pattern_in(top: str) -> AfterValidator:
    def check(pattern: str) -> str:
        try:
            patterns.refuse_unmatchable(pattern, top)
            patterns.compile_rules([pattern])
        except SensesError as error:
            raise ValueError(str(error)) from error
        return pattern

    return AfterValidator(check)


def keys(fields: Mapping[str, Any], *, version: int = 0, even_empty: Collection[str] = ()) -> Any:
    """A mapping of these optional keys, in any letter case. A key with no value is absent, unless it is `even_empty`.

    With a `version`, it may also state its format, up to that one.
    """

    def known_keys(mapping: Any) -> dict[str, Any]:
        if not isinstance(mapping, dict | None):
            raise ValueError(_MAPPING)
        found: dict[str, Any] = {}
        for written, value in (mapping or {}).items():
            name = _key(written)
            if name in found:
                raise Flaw("set twice", written)
            if version and name == "version":
                _check_version(value, version)
            elif name not in fields:
                closest = difflib.get_close_matches(name, fields, n=1)
                advice = f"did you mean {closest[0]}?" if closest else f"there are {', '.join(fields)}"
                raise Flaw(f"no such key; {advice}", written)
            found[name] = value
        return {name: value for name, value in found.items() if value is not None or name in even_empty}

    return Annotated[TypedDict("Keys", dict(fields), total=False), BeforeValidator(known_keys)]  # type: ignore[operator]


def read(path: str, starter: str = "") -> tuple[str, Encoding]:
    """The file's text, or the starter if there is none yet."""
    try:
        data = files.read_bytes(path)
        return decode_surely(data) if data else (starter, UTF8)
    except (OSError, SensesError) as error:
        raise SensesError(f"{path} cannot be read: {error}") from error


def parse(schema: Any, text: str, path: str, advice: str = "Mend it and try again.") -> dict[str, Any]:
    """The text as plain data that fits the schema, or an error that names the line of the first problem."""
    try:
        return dict(TypeAdapter(schema).validate_python(yaml12.load(text)) or {})
    except yaml12.YamlError as error:
        line, problem = error.line, error.problem
    except ValidationError as error:
        first = error.errors()[0]
        cause = first.get("ctx", {}).get("error")
        place = (*first["loc"], *getattr(cause, "below", ()))
        line, problem = _line_of(text, place), str(cause or _PLAINER.get(first["type"], first["msg"]))
        if name := ".".join(step for step in place if isinstance(step, str)):
            problem = f"{name}: {problem}"
    ending = "" if problem.endswith((".", "?")) else "."
    raise SensesError(f"{path}, line {line}: {problem}{ending} {advice}") from SensesError(problem)


def _key(written: str) -> str:
    return written.strip().lower().replace("-", "_")


def _check_version(written: Any, newest: int) -> None:
    try:
        is_newer = TypeAdapter(Amount).validate_python(written) > newest
    except ValidationError:
        raise Flaw(_NUMBER, "version") from None
    if is_newer:
        raise Flaw("written by a newer senses; upgrade it", "version")


def _line_of(text: str, place: Sequence[str | int]) -> int:
    """The line of the value at these keys and list positions, or of as many of them as are written."""
    node = found = yaml12.tree(text)
    for step in place:
        if isinstance(step, str):
            pairs = [pair for pair in yaml12.entries(node) if _key(pair[0].value) == _key(step)]
            found, node = pairs[-1] if pairs else (found, node)
        elif isinstance(node.value, list) and node.children:
            found = node = node.children[step]
    return line_breaks(text, 0, found.start) + 1
