"""The schema of `jobs` in config.yaml. It is checked apart from the rest, so that a slip there stops only the jobs."""

import re
from collections.abc import Mapping
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator

from senses.vault import config, schema
from senses.vault.schema import Amount, Count, Text, list_of, must
from senses.vault.settings import Settings

_SCHEDULES = ("daily", "weekly", "monthly", "off")
# No job may have `reorganise`, which needs the person's consent, or any form of `question` that can answer or dismiss.
_FORBIDDEN_TOOL = re.compile(r"reorganise(:.*)?|question(:|:answer|:dismiss)?")


def _tool_names(items: list[str]) -> list[str]:
    """One item may hold several names, separated by commas or spaces."""
    names = [name for item in items for name in item.replace(",", " ").split()]
    for name in filter(_FORBIDDEN_TOOL.fullmatch, names):
        raise ValueError(f"no job may reorganise, or close a question, so {name!r} is not allowed")
    return names


_FILLED = must(bool, "cannot be empty or zero; `schedule: off` switches a job off")
_KEYS = {
    "schedule": Annotated[
        str,
        BeforeValidator(lambda value: "off" if value == 0 else str(value).strip().lower()),  # `false` equals 0.
        must(lambda value: value in _SCHEDULES, f"expected one of {', '.join(_SCHEDULES)}"),
    ],
    "hour": Annotated[Count, must(lambda hour: hour < 24, "expected 0 to 23")],
    "model": Annotated[Text, must(re.compile(r"\w\S*").fullmatch, "expected the name of a model, such as haiku")],
    "budget_usd": Annotated[Amount, _FILLED],
    "minutes": Annotated[Amount, _FILLED, must(lambda minutes: minutes <= 24 * 60, "expected at most 1440")],
    "turns": Annotated[Count, _FILLED],
    "prompt": Annotated[Text, _FILLED],
    "tools": Annotated[list_of(Text), AfterValidator(_tool_names), _FILLED],
}


def read(shipped: Mapping[str, Mapping[str, Any]]) -> dict[str, Any]:
    """The keys that the person has changed, by job. A job takes only the keys that it is shipped with."""
    jobs = {name: schema.keys({key: _KEYS[key] for key in keys}) for name, keys in shipped.items()}
    return dict(config.read(Settings._field_defaults, jobs=schema.keys(jobs)).get("jobs", {}))
