"""The scans of the vault that a conversation asks for. The next prompt adds what its opening missed by not waiting."""

import sqlite3
from typing import TYPE_CHECKING

from senses.hooks import conversation
from senses.hooks.call import Call
from senses.hooks.conversation import Conversation
from senses.index import background, database, no_wait

if TYPE_CHECKING:
    from senses.hooks.briefing import Catalog

_PROMPT_SECONDS = 1.0


def scan_for(call: Call, state: Conversation, given: "Catalog", listing: str, since: float) -> None:
    """Start the scan, and remember what the opening gave."""
    versions = [note.version for note in (*(each.note for each in given.notes), *given.steps)]
    state.before_scan = {"versions": versions, "listing": listing, "since": since}
    background.ask_for_scan(call.vault, _asker(call))


def keep_up(call: Call, state: Conversation) -> None:
    """If no server is watching, start a scan now and then. This conversation's holds wait for it."""
    no_wait.keep_up(call.vault, _asker(call), state.began_at)


def wait_for_scan(call: Call, seconds: float) -> bool:
    return background.wait_for_scan(call.vault, _asker(call), seconds)


def news(call: Call, state: Conversation) -> str:
    """Once the scan has ended, the notes and steps that the opening would now have, and did not."""
    if not state.before_scan or not wait_for_scan(call, _PROMPT_SECONDS):
        return ""
    text = no_wait.consult(call.vault, lambda db: _untold(call, db, **state.before_scan))
    if text is not None:
        state.before_scan = {}
    return text or ""


def _untold(call: Call, db: sqlite3.Connection, versions: list[str], listing: str, since: float) -> str:
    if database.listing_digest(db) == listing:
        return ""
    from senses.hooks import briefing, render
    from senses.hooks.wording import say

    budget = render.budget_of(call)
    now = briefing.catalog(call, db, since, budget)
    notes = [each for each in now.notes if each.note.version not in versions]
    steps = [record for record in now.steps if record.version not in versions]
    if not notes and not steps:
        return ""
    before = [say("start", "missed"), render.left_to_do(steps)]
    return render.fit(before, briefing.Catalog(notes, now.labels), [], budget // 2, call.project_id, whole=False)


def _asker(call: Call) -> str:
    return call.session if conversation.is_plain(call.session) else conversation.file_key(call.session)
