"""The hooks' part in finding notes that have no route. Of a prompt, only how well each note fits it is kept."""

from collections.abc import Iterator
from typing import Any

from senses.hooks import conversation
from senses.hooks.call import Call
from senses.hooks.told import Told
from senses.recall.cues import Match, Recall
from senses.vault import state

_MOST_IN_A_TURN = 3
_MOST_EDITS = 12  # In one step.


def begin_turn(call: Call, recall: Recall, prompt: str) -> None:
    from senses.recall import edit_query

    before = _load(call)
    scores = edit_query.scores_of_prompt(recall, prompt)
    if scores or before:
        _save(call, {"scores": before.get("scores", {}) if scores is None else scores})


def has_here_document(call: Call) -> bool:
    """Asked first, as parsing every shell line again for what it writes would slow them all."""
    return any("<<" in str(each.arguments.get("command")) for each in call.tool_calls)


def matches(call: Call, recall: Recall, routed: list[Match]) -> list[Match]:
    """For a step's edits: the constraints whose names they add, then the notes that may relate."""
    edits = list(_edits(call, recall))
    if not edits:
        return []
    from senses.recall import edit_query

    named = [match for edit in edits for match in edit_query.by_name(*edit)]
    turn = _load(call)
    if turn.get("named", {}).get(call.agent, 0) >= _MOST_IN_A_TURN:
        return named
    best = [edit_query.related(*edit, turn.get("scores", {})) for edit in edits]
    certain = {match.path for match in (*routed, *named)}
    related = {match.path: match for match in best if match and match.path not in certain}
    if not related:
        return named
    with Told(call) as known:  # Its lock also guards the turn's count.
        turn = _load(call)
        counts = turn.setdefault("named", {})
        room = _MOST_IN_A_TURN - counts.get(call.agent, 0)
        untold = [match for match in related.values() if not known.has(match.path)][:room]
        if untold:
            counts[call.agent] = counts.get(call.agent, 0) + len(untold)
            _save(call, turn)
    return [*named, *untold]


def _edits(call: Call, recall: Recall) -> Iterator[tuple[Recall, str, str, str]]:
    """What judges each, its file from the top of that project, its old text and its new."""
    from senses.hooks import edits

    for file, _, arguments in edits.of_call(call)[:_MOST_EDITS]:
        old = str(arguments.get("old_string") or "")
        new = str(arguments.get("new_string") or arguments.get("content") or arguments.get("new_source") or "")
        for judge, name in recall.judges_of(file):
            yield judge, name, old, new


def _load(call: Call) -> dict[str, Any]:
    return state.load(state.TURN, call.vault, conversation.file_key(call.session))


def _save(call: Call, turn: dict[str, Any]) -> None:
    if not call.rehearsal:
        state.save(state.TURN, turn, call.vault, conversation.file_key(call.session))
