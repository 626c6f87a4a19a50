"""Each job's settings (schedule, model, budget, tools): `cron/jobs.yaml`, overridden by the person's config.yaml."""

import os
from collections.abc import Sequence
from typing import Any, NamedTuple

from senses import bundle
from senses.errors import SensesError
from senses.notes import yaml12
from senses.notes.text import decode
from senses.vault import files, places, state
from senses.vault.settings import Settings

OFF = "off"


class Job(NamedTuple):
    name: str
    schedule: str
    hour: int
    model: str = ""  # Empty for a job that needs none.
    budget_usd: float = 0.0
    minutes: float = 0.0
    turns: int = 0
    prompt: str = ""
    tools: Sequence[str] = ()


def load(settings: Settings) -> dict[str, Job]:
    """Every job by name, in running order."""
    shipped = yaml12.load(bundle.text("cron", "jobs.yaml"))["jobs"]

    def checked_changes() -> dict[str, Any]:
        from senses.jobs import overrides

        return overrides.read(shipped)

    changes = state.cached_parse(places.config_file(), checked_changes, name="jobs") if settings.jobs else {}
    return {name: Job(name, **keys | changes.get(name, {})) for name, keys in shipped.items()}


def prompt_of(job: Job) -> str:
    path = bundle.path("cron", os.path.expanduser(job.prompt))
    data = files.read_bytes(path)
    if not data:
        raise SensesError(f"Its prompt {path} is missing or empty. Mend `prompt` in {places.config_file()}.")
    return decode(data)[0]
