"""Which lookups failed: those that found nothing or only weak hits, and those of whose hits none was opened."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from senses.vault import events, layout

Event = dict[str, Any]

KINDS = ("miss", "lookup", "read", "write")  # The events that `failed` needs.
# A read this soon after a note was offered counts as following that, even under another conversation's id,
# because the MCP server may outlive the conversation whose id it was given.
_SOON_SECONDS = 600


def failed(happened: Sequence[Event]) -> list[Event]:
    """The events of the lookups that failed, each with its `query` and `project`."""
    uses = _uses(happened)
    found = []
    for event in happened:
        kind = event.get("kind")
        if kind == "miss" or (kind == "lookup" and not _was_opened(event, uses)):
            found.append(event)
    return found


def follows(read: Event, offer: Event) -> bool:
    """Whether a note was read after a hook or a search offered it: soon, or in the same conversation."""
    delay = read["at"] - offer["at"]
    is_same_conversation = bool(read.get("session")) and read["session"] == offer.get("session")
    return bool(delay >= 0 and (delay < _SOON_SECONDS or is_same_conversation))


def _was_opened(lookup: Event, uses: dict[str, list[Event]]) -> bool:
    return any(follows(use, lookup) for path in lookup.get("paths", ()) for use in uses.get(path, ()))


def _uses(happened: Sequence[Event]) -> dict[str, list[Event]]:
    """By path, the reads and the writes. Whoever adds to a hit has found what they looked for."""
    uses = defaultdict(list)
    for event in happened:
        if event.get("kind") == "read":
            paths = [event.get("path", "")]
        elif event.get("kind") == "write" and not event.get("run"):
            paths = event.get("paths", [])
        else:
            continue
        for path in paths:
            uses[events.OUTSIDE if layout.is_external(path) else path].append(event)
    return uses
