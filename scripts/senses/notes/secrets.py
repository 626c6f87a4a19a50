"""Finding and masking keys, tokens and passwords in text. Hooks import this module, so it must stay quick to load.

The rules are in `secret_tokens` (told by their form) and `secret_places` (told by where they stand).
"""

import re
from functools import lru_cache
from typing import Any, NamedTuple

from senses.notes import secret_places, secret_tokens

MASK_START = "[redacted "


class Secret(NamedTuple):
    kind: str
    line: int
    start: int
    end: int


@lru_cache(maxsize=4)  # One write asks about the same text for its rules, its result and the journal.
def find_secrets(text: str) -> list[Secret]:
    """The secrets in order. Where two rules overlap they give one secret. The list must not be changed."""
    secrets: list[Secret] = []
    line, position = 1, 0
    matches = [*secret_tokens.find(text), *secret_places.find(text)]
    for kind, start, end in sorted(matches, key=lambda match: match[1]):
        if secrets and start < secrets[-1].end:
            secrets[-1] = secrets[-1]._replace(end=max(end, secrets[-1].end))
            continue
        line += len(re.findall(r"\r\n?|\n", text[position:start]))
        position = start
        secrets.append(Secret(kind, line, start, end))
    return secrets


def mask(text: str) -> str:
    """The text with each secret replaced by the name of its kind."""
    parts, position = [], 0
    for secret in find_secrets(text):
        parts += [text[position : secret.start], f"{MASK_START}{secret.kind}]"]
        position = secret.end
    return "".join(parts) + text[position:]


def mask_result(value: Any) -> Any:
    """What a front end is about to print as JSON, masked. Few results hold a secret, and one look shows that."""
    return mask_values(value) if find_secrets(_as_lines(value)) else value


def _as_lines(value: Any) -> str:
    if isinstance(value, dict):
        return "\n".join(f"{key}: {_as_lines(item)}" for key, item in value.items())
    return "\n".join(map(_as_lines, value)) if isinstance(value, list) else str(value)


def mask_values(value: Any) -> Any:
    """Parsed frontmatter with its secrets masked. Masking the YAML itself could break it, or miss an escape."""
    if isinstance(value, dict):
        return {mask_values(key): _masked_under(key, item) for key, item in value.items()}
    if isinstance(value, list):
        return [mask_values(item) for item in value]
    return mask(value.encode(errors="replace").decode()) if isinstance(value, str) else value


def _masked_under(key: str, value: Any) -> Any:
    """Mask a value together with its key: a password can be recognised only as `password: ...`."""
    if isinstance(value, dict | list):
        return mask_values(value)
    for line in (f"{key}: {value}", f'{key}: "{value}"'):
        if find_secrets(line) and not find_secrets(str(value)):
            return mask_values(line).partition(": ")[2].strip('"')
    return mask_values(value)
