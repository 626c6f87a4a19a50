"""The former spelling of `@refreshed`, until its last user has changed."""

from collections.abc import Callable
from enum import Enum
from typing import Any, TypeVar, cast

from senses.change.memory import refreshed

Operation = TypeVar("Operation", bound=Callable[..., Any])


class Freshness(Enum):
    CURRENT = 1


def needs(_: Freshness) -> Callable[[Operation], Operation]:
    return cast(Callable[[Operation], Operation], refreshed)
