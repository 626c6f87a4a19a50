"""Reading, checking and changing `config.yaml`. The keys and their defaults are the fields of `Settings`."""

import posixpath
from collections.abc import Mapping
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator

from senses.notes import splice
from senses.notes.text import encode, match_newlines
from senses.vault import files, patterns, places, schema
from senses.vault.schema import Amount, Count, Text, list_of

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


def _vault_path(written: str) -> str:
    path = posixpath.normpath(written.strip())
    if not written.strip() or "\0" in path or path.startswith(("/", "~/")) or path.partition("/")[0] == "..":
        raise ValueError(f"expected a path from the top of the vault, not {written!r}")
    return path


_VaultPath = Annotated[Text, AfterValidator(_vault_path)]
# A setting takes values like its default, unless it is named in `_BY_NAME`.
_BY_DEFAULT = {bool: bool, int: Count, float: Amount, str: Text, tuple: list_of(Text), dict: dict[str, Any]}
_BY_NAME = {
    "exclude": list_of(Annotated[Text, schema.pattern_in("the vault")]),
    "offer": list_of(_VaultPath),
    "clippings": list_of(Text),
    "folders": dict[Annotated[str, AfterValidator(lambda kind: kind.strip().lower())], _VaultPath],
    "schema": Annotated[
        Text, BeforeValidator(lambda path: path or ""), AfterValidator(lambda path: path and _vault_path(path))
    ],
}


def read(defaults: Mapping[str, Any], **stricter: Any) -> dict[str, Any]:
    """The keys that the file sets. `stricter` gives a key another schema than its usual one."""
    fields = {key: _BY_DEFAULT[type(default)] for key, default in defaults.items() if key != "exclude_rules"}
    text, _ = schema.read(places.config_file())
    values = schema.parse(schema.keys(fields | _BY_NAME | stricter, version=FORMAT), text, places.config_file())
    return values | {"exclude_rules": patterns.compile_rules(values.get("exclude", ()))}


def save(**values: Any) -> None:
    """Set keys, keeping the user's comments and everything else."""
    text, encoding = schema.read(places.config_file(), _STARTER)
    schema.parse(dict[str, Any] | None, text, places.config_file())  # Raises if the file is not valid.
    # `splice` edits frontmatter, so the text is put between two rules, which are taken off again afterwards.
    rule = match_newlines("---\n", text)
    opening = rule if text.startswith(rule) else ""
    ended = text if text.endswith("\n") else text + match_newlines("\n", text)
    spliced = splice.set_keys(rule + ended.removeprefix(opening) + rule, values)
    changed = opening + spliced[len(rule) : -len(rule)]
    files.replace(places.config_file(), encode(changed, encoding))
