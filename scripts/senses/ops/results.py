"""What operations hand back, and its plain form for `--json` and MCP."""

from dataclasses import dataclass, field, fields, is_dataclass
from typing import Any


@dataclass(frozen=True)
class Written:
    path: str
    version: str
    change: str | None  # None when the note already was as asked.
    changed: list[str] = field(default_factory=list)  # Every file that the change touched.
    similar: list[str] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)


def plain(value: Any) -> Any:
    """The value as JSON's own types."""
    if hasattr(value, "as_json"):
        return plain(value.as_json())
    if is_dataclass(value):
        return {each.name: plain(getattr(value, each.name)) for each in fields(value)}
    if hasattr(value, "_asdict"):
        return plain(value._asdict())
    if isinstance(value, dict):
        return {key: plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    return value
