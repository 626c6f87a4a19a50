"""Reading, checking and changing `config.yaml`."""

import difflib
import math
import posixpath
import re
from collections.abc import Mapping
from typing import Any

from senses.errors import SensesError
from senses.notes import splice, yaml12
from senses.notes.text import UTF8, Encoding, decode_surely, encode, match_newlines
from senses.store import files, patterns, places

FORMAT = 1
_STARTER = f"""\
# Settings of senses on this machine. The manual's settings page lists them all.
version: {FORMAT}

# Notes that senses never reads, searches or shows, as gitignore-style patterns:
# exclude: [Diary/, "*.private.md"]

# Your own folders that senses may write in:
# writable: [Notes]

# Your own folders that Claude is told of unasked while it works in a project:
# offer: [Notes]
"""
_SWITCHES = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}


def read(defaults: Mapping[str, Any]) -> dict[str, Any]:
    """The keys that the file sets, each checked against the type of its default."""
    text, _ = _text()
    known = [key for key in defaults if key != "exclude_rules"]
    values: dict[str, Any] = {}
    for written, value in _mapping(text).items():
        key = written.strip().lower().replace("-", "_")
        try:
            if key == "version":
                _check_format(value)
            elif key not in known:
                closest = difflib.get_close_matches(key, known, n=1)
                raise SensesError("no such setting" + (f"; did you mean {closest[0]}?" if closest else ""))
            elif key in values:
                raise SensesError("set twice")
            elif value is not None:
                values[key] = _checked(key, defaults[key], value)
            if key == "exclude":
                for pattern in values.get(key, ()):
                    patterns.refuse_unmatchable(pattern, "the vault")
                values["exclude_rules"] = patterns.compile_rules(values.get(key, ()))
        except SensesError as error:
            raise _invalid(_line_of(text, written), f"{written}: {error}") from error
    return values


def save(**values: Any) -> None:
    """Set keys, keeping the user's comments and everything else."""
    text, encoding = _text()
    _mapping(text)  # Raises if the file is not valid.
    # `splice` edits frontmatter, so the text is put between two rules, which are taken off again afterwards.
    rule = match_newlines("---\n", text)
    opening = rule if text.startswith(rule) else ""
    ended = text if text.endswith("\n") else text + match_newlines("\n", text)
    spliced = splice.set_keys(rule + ended.removeprefix(opening) + rule, values)
    changed = opening + spliced[len(rule) : -len(rule)]
    files.replace(places.config_file(), encode(changed, encoding))


def like(default: Any, value: Any) -> Any:
    """`value` as the kind of thing that `default` is, or a refusal that says what was expected."""
    if isinstance(default, bool):
        if str(value).lower() not in _SWITCHES:
            raise SensesError("expected true or false")
        return _SWITCHES[str(value).lower()]
    if isinstance(default, int | float):
        return type(default)(_amount(value))
    if isinstance(default, Mapping):
        if not isinstance(value, dict):
            raise SensesError("expected indented keys and values")
        return value
    if isinstance(default, str):
        return _word(value)
    items = value if isinstance(value, list) else [value]
    return [_word(item) for item in items if item is not None]


def _checked(key: str, default: Any, value: Any) -> Any:
    if key == "clippings" and isinstance(value, list):
        return like((), value)
    if key == "offer":
        return [_vault_path(place) for place in like((), value)]
    if key == "schema":
        return _vault_path(value) if value else ""
    if key == "folders":
        return {kind.strip().lower(): _vault_path(folder) for kind, folder in like(default, value).items()}
    return like(default, value)


def _vault_path(value: Any) -> str:
    written = "" if value is None else _word(value).strip()
    path = posixpath.normpath(written)
    if not written or "\0" in path or path.startswith(("/", "~/")) or path.partition("/")[0] == "..":
        raise SensesError(f"expected a path from the top of the vault, not {written!r}")
    return path


def _amount(value: Any) -> float:
    try:
        number = float(str(value))
    except ValueError:
        number = math.nan
    if not 0 <= number < math.inf:
        raise SensesError("expected a plain number, zero or more")
    return number


def _word(value: Any) -> str:
    if isinstance(value, dict | list | bool):
        raise SensesError("expected text; put it in quotes")
    return str(value)


def _check_format(value: Any) -> None:
    if _amount(value) > FORMAT:
        raise SensesError("written by a newer senses; upgrade it")


def _text() -> tuple[str, Encoding]:
    try:
        data = files.read_bytes(places.config_file())
        return decode_surely(data) if data else (_STARTER, UTF8)
    except (OSError, SensesError) as error:
        raise SensesError(f"{places.config_file()} cannot be read: {error}") from error


def _mapping(text: str) -> dict[str, Any]:
    try:
        loaded = yaml12.load(text)
    except yaml12.YamlError as error:
        raise _invalid(error.line, error.problem) from error
    if loaded is not None and not isinstance(loaded, dict):
        raise _invalid(1, "expected lines of the form `key: value`")
    return loaded or {}


def _line_of(text: str, key: str) -> int:
    """The line that sets a key, which may be indented or quoted. 1 if it cannot be found."""
    found = re.search(rf"^[ \t\"']*{re.escape(key)}[\"' \t]*:", text, re.MULTILINE)
    return text.count("\n", 0, found.start()) + 1 if found else 1


def _invalid(line: int, problem: str) -> SensesError:
    ending = "" if problem.endswith((".", "?")) else "."
    return SensesError(f"{places.config_file()}, line {line}: {problem}{ending} Mend it and try again.")
