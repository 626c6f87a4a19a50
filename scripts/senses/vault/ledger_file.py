"""The schema of `ledger.yaml`. Whatever is in doubt is an error, since a misread line could expose a file."""

import difflib
import os
import re
from collections.abc import Collection, Iterator
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator

from senses import bundle
from senses.errors import SensesError
from senses.notes import okf, yaml12
from senses.notes.names import fold
from senses.notes.text import Encoding
from senses.notes.yaml12 import Node
from senses.vault import patterns, places, schema
from senses.vault.patterns import Rules
from senses.vault.schema import Flaw, list_of, must

FORMAT = 1
DEFAULT_CATEGORY = "general"
_ALWAYS_PRIVATE = ("private", "非公開", "プライベート")
_MISSPELLING_LIKENESS = 0.8  # For difflib, where 1 is the same word.
EXTENSIONS = ("md", "markdown", "mdx", "mdc", "txt")


def read() -> tuple[str, Encoding]:
    return schema.read(places.ledger_file(), bundle.text("ledger.yaml"))


def parse(text: str) -> dict[str, Any]:
    """The ledger as plain data, with its patterns compiled. Each folder is a tuple of `ledger.Folder`'s fields."""
    return schema.parse(_LEDGER, text, places.ledger_file(), "Nothing outside the vault is read until it is mended.")


def _word(value: Any) -> str:
    # An unquoted !pattern is a YAML tag with no text, and 1.10 is a number that has lost its zero.
    if type(value) not in (str, int) or value == "":
        raise ValueError("expected text; put it in quotes")
    return str(value)


def _not_run_together(value: Any) -> Any:
    if isinstance(value, str) and re.search("[,、，\n]", value):
        raise ValueError("write several values as a list: [one, two]")
    return value


def _has_one_folder(entry: dict[str, Any]) -> dict[str, Any]:
    path = os.path.expanduser(entry.get("path", ""))
    if "\0" in path or not os.path.isabs(path):
        raise Flaw("each folder needs a `path` that starts with / or ~/", "path")
    if "*" in path and not os.path.exists(path):
        raise Flaw("a `path` is one folder; put patterns under `include` or `exclude`", "path")
    return entry


def _compiled(ledger: dict[str, Any]) -> dict[str, Any]:
    never_read = {*_ALWAYS_PRIVATE, *(fold(word).strip() for word in ledger.get("never_read", ()))}
    exclude = _rules(ledger, "exclude")
    folders = []
    for number, entry in enumerate(ledger.get("folders", ())):
        path, category = entry["path"], entry.get("category", DEFAULT_CATEGORY).strip()
        private = fold(category) in never_read
        if not private and (meant := _resembled(fold(category).strip(), never_read)):
            problem = f"a folder of the category {category!r} would be read; did you mean {meant}?"
            raise Flaw(problem, "folders", number, "category")
        if private and not os.path.exists(os.path.expanduser(path)):
            path = path.strip()  # YAML keeps a full-width space that an input method left at the end.
        folders.append((path, category, private, _rules(entry, "include"), [*exclude, *_rules(entry, "exclude")]))
    extensions = ["." + word.lower().lstrip("*.") for word in ledger.get("extensions", EXTENSIONS)]
    return {"folders": folders, "extensions": extensions, "exclude": exclude}


def _resembled(category: str, never_read: Collection[str]) -> str:
    near = difflib.get_close_matches(category, never_read, n=1, cutoff=_MISSPELLING_LIKENESS)
    return next(iter(near or [private for private in never_read if private in category]), "")


def _rules(keys: dict[str, Any], name: str) -> Rules:
    return patterns.compile_rules(keys.get(name, ()))


_Word = Annotated[str, BeforeValidator(_word)]
_Pattern = Annotated[_Word, AfterValidator(str.strip), schema.pattern_in("the listed folder")]
_WORDS: Any = Annotated[list_of(_Word), BeforeValidator(_not_run_together)]
_PATTERNS: Any = Annotated[list_of(_Pattern), BeforeValidator(_not_run_together)]
_FOLDER_KEYS = {
    "path": _Word,
    "category": _Word,
    "include": Annotated[_PATTERNS, must(patterns.compile_rules, "it lists nothing; add a pattern or remove the key")],
    "exclude": _PATTERNS,
}
_FOLDER: Any = Annotated[
    schema.keys(_FOLDER_KEYS, even_empty=["include"]),  # Ignoring an empty `include` would read the whole folder.
    BeforeValidator(lambda entry: {"path": entry} if isinstance(entry, str) else entry),
    AfterValidator(_has_one_folder),
]
_KEYS = {"folders": list_of(_FOLDER), "exclude": _PATTERNS, "extensions": _WORDS, "never_read": _WORDS}
_LEDGER: Any = Annotated[schema.keys(_KEYS, version=FORMAT, even_empty=["extensions"]), AfterValidator(_compiled)]


def includes(text: str) -> Iterator[tuple[str, str]]:
    """The folder and the pattern of each `include` in a valid ledger, as they are written."""
    ledger = yaml12.load(text) or {}
    entries = okf.value_of(ledger, "folders")
    for entry in entries if isinstance(entries, list) else [entries]:
        if isinstance(entry, dict):
            yield from ((okf.text_of(entry, "path"), pattern) for pattern in okf.list_of(entry, "include"))


def top_keys(text: str) -> dict[str, Node]:
    return folder_keys(yaml12.tree(text))


def folder_keys(node: Node) -> dict[str, Node]:
    return {key.value.strip().lower(): value for key, value in yaml12.entries(node)}


def items(node: Node | None) -> list[Node]:
    """The items of a list, where one item may stand for the list."""
    if node is None:
        return []
    if node.style == "alias":
        raise SensesError(f"To have senses change {places.ledger_file()}, write the value out in place of the alias.")
    children = node.children if isinstance(node.value, list) else [node]
    return [item for item in children if item.value is not None]
