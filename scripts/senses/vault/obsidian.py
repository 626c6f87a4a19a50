"""What a vault's Obsidian settings say is no knowledge: its excluded files, and its folders of templates."""

import json
import os
import re
from typing import Any, NamedTuple

_APP = ".obsidian/app.json"
# Each settings file that names a folder of templates, with its key.
_TEMPLATE_SETTINGS = (
    (".obsidian/templates.json", "folder"),
    (".obsidian/plugins/templater-obsidian/data.json", "templates_folder"),
)
_MOST_BYTES = 1024 * 1024
_MOST_FILTERS = 200


class Obsidian(NamedTuple):
    templates: list[str]  # Folders, each with its closing slash.
    excluded_starts: list[str]  # A plain filter excludes every path that starts with it, in any letter case.
    excluded_patterns: list[str]  # One between slashes is a regular expression.
    problems: list[tuple[str, str]]  # A settings file, and what in it was passed over.


def load(root: str) -> Obsidian:
    found = Obsidian([], [], [], [])
    for path, key in _TEMPLATE_SETTINGS:
        folder = _setting(root, path, key, str, found.problems)
        if folder and folder.strip("/ "):
            found.templates.append(folder.strip("/ ") + "/")
    filters = _setting(root, _APP, "userIgnoreFilters", list, found.problems) or []
    if len(filters) > _MOST_FILTERS:
        found.problems.append((_APP, f"only the first {_MOST_FILTERS} excluded files are used"))
    for written in filters[:_MOST_FILTERS]:
        _add_filter(found, written)
    return found


def matches(pattern: str, path: str) -> bool:
    return re.search(pattern, path, re.IGNORECASE) is not None


def _add_filter(found: Obsidian, written: object) -> None:
    if not isinstance(written, str):
        found.problems.append((_APP, "an entry of `userIgnoreFilters` is not text"))
        return
    text = written.strip()
    if len(text) > 2 and text.startswith("/") and text.endswith("/"):
        try:
            re.compile(text[1:-1], re.IGNORECASE)
            found.excluded_patterns.append(text[1:-1])
        except (re.error, OverflowError, RecursionError):
            found.problems.append((_APP, f"the pattern {text[:80]!r} is not understood"))
    elif text and not text.startswith("/"):  # No path in a vault starts with a slash.
        found.excluded_starts.append(text)


def _setting(root: str, path: str, key: str, kind: type, problems: list[tuple[str, str]]) -> Any:
    """One value of a settings file. None if it is not set, or if there is a problem, which is then added."""
    file = os.path.join(root, path)
    if not os.path.isfile(file):
        return None
    try:
        with open(file, "rb") as opened:
            settings = json.loads(opened.read(_MOST_BYTES).strip() or b"{}")
    except OSError as error:
        problems.append((path, f"it cannot be read ({error.strerror})"))
        return None
    except (ValueError, RecursionError):
        settings = None
    if not isinstance(settings, dict):
        problems.append((path, "it is not a JSON object"))
        return None
    value = settings.get(key)
    if value is not None and not isinstance(value, kind):
        problems.append((path, f"`{key}` has a value of the wrong kind"))
        return None
    return value
