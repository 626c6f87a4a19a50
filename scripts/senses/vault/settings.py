"""The user's settings, with their defaults."""

import os
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from senses.vault import places, state
from senses.vault.patterns import Rules


class Settings(NamedTuple):
    """A line here is a key of config.yaml, checked to be of its default's kind. Give it a row in docs/settings.md."""

    vault: str = "~/senses-vault"
    user: str = ""
    exclude: Sequence[str] = ()
    writable: Sequence[str] = ()
    offer: Sequence[str] = ()
    clippings: str | Sequence[str] = "Clippings"

    session_start_hook: bool = True
    subagent_start_hook: bool = True
    prompt_hook: bool = True
    stop_hook: bool = True
    guard_hook: bool = True
    pointers: bool = True
    catalog_chars: int = 4000
    question_hours: float = 4.0
    reminder_minutes: float = 15.0
    recall_prefixes: Sequence[str] = ("recall:", "vault:", "思い出して", "参照:")
    record_prefixes: Sequence[str] = ("remember:", "覚えておいて", "記録して")

    semantic: bool = False
    semantic_model: str = ""

    lock_seconds: float = 20.0
    journal_days: int = 180

    monthly_cap_usd: float = 10.0
    jobs: Mapping[str, Mapping[str, Any]] = {}

    step_hook: bool = True
    compact_hook: bool = True
    hold_commands: bool = True
    hold_edits: bool = True
    check_changes: bool = True
    folders: Mapping[str, str] = {}
    schema: str = ""
    all_projects: bool = False
    exclude_rules: Rules = ()  # Compiled from `exclude`; not a key of the file.


def load() -> Settings:
    """The settings in force. A bad file is an error, never a default: it may be what hides a diary."""
    path = places.config_file()
    return Settings(**state.cached_parse(path, _parse)) if os.path.lexists(path) else Settings()


def _parse() -> dict[str, Any]:
    from senses.vault import config

    return config.read(Settings._field_defaults)
