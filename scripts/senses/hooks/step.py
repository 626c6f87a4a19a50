"""PostToolBatch: name the notes that bear on the files, commands, errors and plan of the step just taken."""

import sqlite3

from senses.hooks import arrival, changes, routeless, told, tool_calls
from senses.hooks.call import Answer, Call
from senses.hooks.told import Told
from senses.hooks.tool_calls import Touched
from senses.index import no_wait
from senses.recall import cues
from senses.recall.cues import Match, Recall

_MOST_OUTPUTS = 20


def answer(call: Call) -> Answer:
    found = changes.after_step(call)
    breaches = for_user = ""
    if found.breaches:
        from senses.hooks import breach_lines

        breaches, for_user = breach_lines.untold(call, found.breaches)
    if told.has_after_edits(call):
        from senses.hooks import breach_lines

        breaches = "\n\n".join(filter(None, [breaches, breach_lines.after_edits(call)]))
    recalled, news = (_recalled(call, found.files), arrival.news(call)) if call.vault.settings.pointers else ({}, "")
    first = "\n\n".join(filter(None, [news, breaches]))
    told_all = call.tell_first(first, recalled) if first else recalled
    return {**told_all, "systemMessage": for_user} if for_user else told_all


def constraints_of(call: Call, changed: list[str]) -> str:
    """The untold constraints of these files, when a turn has no step left to tell them at."""

    def recall_and_tell(db: sqlite3.Connection) -> Answer:
        recall = Recall(call.vault, db, call.project, call.folder)
        with Told(call) as known:
            matches = [match for match in cues.constraints(recall.for_files(changed)) if not known.has(match.path)]
        return _tell(call, recall, cues.in_order(matches)) if matches else {}

    said = no_wait.consult(call.vault, recall_and_tell) if call.vault.settings.pointers else {}
    return str(said["hookSpecificOutput"]["additionalContext"]) if said else ""


def _recalled(call: Call, changed: list[str]) -> Answer:
    touched = tool_calls.touched(call)
    if touched.notes:
        with Told(call) as known:
            known.add(touched.notes)
    is_waiting = told.has_waiting(call)
    if not (touched.files or touched.commands or touched.errors or touched.plans or changed or is_waiting):
        return {}

    def recall_and_tell(db: sqlite3.Connection) -> Answer:
        recall = Recall(call.vault, db, call.project, call.folder)
        matches = cues.in_order([*_matches(recall, touched), *cues.constraints(recall.for_files(changed))])
        if touched.edited or (touched.commands and routeless.has_here_document(call)):
            matches += routeless.matches(call, recall, matches)
        if matches and (written := [*touched.edited, *changed]):
            with Told(call) as known:
                if known.has_faded(match.path for match in matches):
                    known.remind_of(match.path for match in recall.for_files(written))
        return _tell(call, recall, matches) if matches or is_waiting else {}

    return no_wait.consult(call.vault, recall_and_tell) or {}


def _matches(recall: Recall, touched: Touched) -> list[Match]:
    matches = recall.for_files(touched.files)
    for runs in touched.commands:
        matches += recall.for_commands(runs)
    for output in touched.errors[:_MOST_OUTPUTS]:
        matches += recall.for_error(output)
    for plan in touched.plans[:1]:
        matches += recall.for_plan(plan)
    return cues.in_order(matches)


def _tell(call: Call, recall: Recall, matches: list[Match]) -> Answer:
    """This step's notes come first, and then those that did not fit in an earlier one."""
    from senses.hooks import client_rules

    matches = client_rules.less_loaded(call, recall, matches)
    with Told(call) as known:
        queue = {match.path: match for match in matches}
        for path, cue, reason in known.waiting:
            queue.setdefault(path, Match(path, cue, reason))
        known.add(path for path in _named_in_task(call, list(queue)) if known.is_new(path))
        untold = list(recall.notes(match for match in queue.values() if not known.has(match.path)))
        first = untold[: cues.MOST_NOTES]
        if not first:
            known.postpone([])
            return {}
        from senses.hooks import pointers
        from senses.hooks.wording import say
        from senses.index import queries

        # Asking git whether covered code has changed would take longer than the whole hook.
        labels = queries.labels(call.vault, None, [note for _, note in first])
        said = pointers.compose(say("recall", "step"), first, labels)
        known.add(said.paths)
        known.postpone([match for match, _ in untold[len(said.matches) :]])
    return pointers.tell(call, pointers.with_more(said, len(untold) - len(said.matches)))


def _named_in_task(call: Call, paths: list[str]) -> list[str]:
    """A subagent's task was given its pointers before the subagent had an id to remember them by."""
    if not call.agent:
        return []
    from senses.recall import transcript

    task = transcript.task_of(call.text("transcript_path"), call.agent)
    return [path for path in paths if f"\n- {path}" in task]
