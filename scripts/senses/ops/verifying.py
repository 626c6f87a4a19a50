"""The `confirm` and `verify` operations, which record that a model or the person found a note still true."""

from typing import Any

from senses.errors import SensesError
from senses.notes import frontmatter, okf, routes
from senses.notes.spans import is_url
from senses.notes.times import timestamp
from senses.ops import checks, paths, stamping
from senses.ops.draft import Draft
from senses.ops.memory import Memory, Written, person
from senses.vault import citations, described, layout, marks

_SAID_BY_SOMEONE = ("constraint", "decision", "preference")
_ONLY_CODE = (
    "The check against the code is noted, and its trust stays {trust}: code cannot show that a rule still stands. "
    "Trust rises when a source file that it cites is read before confirming, or when the user verifies it."
)


def confirm(memory: Memory, note: str, *, expect: str | None = None, reason: str = "") -> Written:
    """A model's check. From a person's shell it still counts only as a machine's."""
    actor = "process:senses" if memory.caller.is_person else memory.caller.actor
    return _review(memory, "confirm", actor, note, expect, reason)


def reject(memory: Memory, note: str, finding: str) -> Written:
    """A job's verdict that a page is wrong. The job takes it from the call, and nothing is written."""
    if not memory.caller.run:
        raise SensesError("Only a scheduled job rejects a page. Correct it with `edit`.")
    checks.refuse_secrets(finding, "the reason")
    path = paths.find(memory, note)
    return Written(path, memory.view.version(path), change=None, notices=["The finding is noted."])


def verify(memory: Memory, note: str, *, expect: str | None = None, reason: str = "") -> Written:
    """The person's review."""
    if memory.caller.run:
        raise SensesError("Only the person can verify a note. A scheduled job can `confirm` it.")
    return _review(memory, "verify", person(memory.vault), note, expect, reason)


def _review(memory: Memory, op: str, actor: str, note: str, expect: str | None, reason: str) -> Written:
    with memory.change(op, reason) as draft:
        path = paths.find_writable(memory, note, expect)
        parsed = frontmatter.parse(draft.text(path))
        meta, body = parsed.meta, parsed.body
        if memory.caller.run and memory.vault.has_own_keys(path, meta):
            return stamping.written(draft, path, "It is confirmed. The page keeps the keys that its schema gives it.")
        keys = stamping.code_stamp(memory, path, meta)
        if op == "confirm" and _has_seen_only_code(memory, path, meta):
            keys |= _shared_code_stamp(draft, path, meta)
            outcome = _ONLY_CODE
        else:
            keys |= _with_review(draft, meta, body, actor) | citations.renewed(memory.vault, path, meta)
            outcome = "It now counts as {trust}."
        stamping.set_keys(draft, path, keys)
        stamping.stamp_description(draft, path, in_any_note=described.is_outdated(memory.vault, path, parsed))
        notices = [outcome.format(trust=okf.trust(stamping.meta_of(draft, path), body))]
        if "stale" in okf.labels(path, meta, draft.change.at):
            notices.append(f"{path} is past its `stale_after`; set a later date, or remove the key.")
        return stamping.written(draft, path, *notices)


def _with_review(draft: Draft, meta: okf.Meta, body: str, actor: str) -> dict[str, Any]:
    """The `verified` key, with this review in place of the actor's earlier one."""
    # A review that is dated before the last change would not count.
    at = max(draft.change.at, okf.changed_at(meta) or 0)
    review = {"by": actor, "at": timestamp(at), "digest": okf.body_digest(body)}
    others = [earlier for earlier in stamping.reviews(meta) if earlier.get("by") != actor]
    return {"verified": [*others, review]}


def _has_seen_only_code(memory: Memory, path: str, meta: okf.Meta) -> bool:
    """Whether the note rests on someone's word, and nothing shows that the caller went back to that word.

    Code can bear out a description of itself. That it obeys a supplier's rule does not show that the rule still stands.
    """
    if memory.caller.run:
        return False  # A job cannot see code, and its run is undone unless it read the sources.
    cited = citations.cited_files(memory.vault, path, meta, memory.view.named)
    documents = {file for file, entry in cited if "version" in entry}
    if not documents.isdisjoint(marks.readings(memory.vault)):
        return False
    is_someones_word = okf.text_of(meta, "type").lower() in _SAID_BY_SOMEONE or okf.value_of(meta, "decided_by")
    cites_the_web = any(is_url(okf.text_of(entry, "resource")) for entry in citations.entries(meta))
    if routes.covers(meta):
        return bool(is_someones_word or documents or cites_the_web)
    return routes.is_constraint(meta)


def _shared_code_stamp(draft: Draft, path: str, meta: okf.Meta) -> dict[str, Any]:
    """A shared note is measured against its own last commit, so it must change for its label to clear."""
    if layout.is_external(path) and routes.covers(meta):
        return {"covers_checked": timestamp(draft.change.at)}
    return {}
