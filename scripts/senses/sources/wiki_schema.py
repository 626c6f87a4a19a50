"""What a model must know to take a source into someone else's wiki: its schema, and the form of its index and log."""

from dataclasses import dataclass

from senses.errors import SensesError
from senses.notes import sections
from senses.notes.secrets import mask
from senses.notes.text import unix_newlines
from senses.notes.times import local_day
from senses.ops import own_keys
from senses.ops.memory import Memory
from senses.vault import layout, places

_SCHEMA_CHARS = 16_000
_EXCERPT_CHARS = 700
_MOST_HEADINGS = 40


@dataclass(frozen=True)
class Kept:
    """An index or a log. These grow to a megabyte, so only enough is given to add a line in the same form."""

    path: str
    writable: bool
    starts: str
    ends: str


@dataclass(frozen=True)
class Wiki:
    schema_path: str
    schema: str
    folders: dict[str, str]
    index: Kept | None
    index_sections: list[str]
    log: Kept | None
    today: str


def describe(memory: Memory) -> Wiki | None:
    """None if the settings name no schema. One that is missing is an error, as pages would come out in our form."""
    vault = memory.vault
    if not vault.schema:
        return None
    path = vault.path_of(vault.schema)  # CLAUDE.md is often a symlink to AGENTS.md.
    if not path or vault.is_hidden(path) or not memory.view.exists(path):
        raise SensesError(
            f"The wiki's schema {vault.schema} is missing, excluded or outside the vault. "
            f"Correct `schema` in {places.config_file()}."
        )
    schema = mask(memory.view.text(path))
    if len(schema) > _SCHEMA_CHARS:
        schema = f"{schema[:_SCHEMA_CHARS]}\n[Cut short here. `read` {path} for the rest.]"
    index_path = own_keys.own_file(memory, layout.OWN_INDEXES)
    log_path = own_keys.own_file(memory, layout.OWN_LOGS)
    index_text = _text(memory, index_path)
    return Wiki(
        schema_path=vault.schema,
        schema=schema,
        folders=dict(vault.settings.folders),
        index=_kept(memory, index_path, index_text),
        index_sections=[section.title for section in sections.sections(index_text)[:_MOST_HEADINGS]],
        log=_kept(memory, log_path, _text(memory, log_path)),
        today=local_day(),
    )


def _text(memory: Memory, path: str) -> str:
    try:
        return mask(unix_newlines(memory.view.text(path))) if path else ""
    except SensesError:
        return ""  # Lint reports it.


def _kept(memory: Memory, path: str, text: str) -> Kept | None:
    if not path:
        return None
    rest = text[_EXCERPT_CHARS:]
    return Kept(path, memory.vault.is_writable(path), starts=text[:_EXCERPT_CHARS], ends=rest[-_EXCERPT_CHARS:])
