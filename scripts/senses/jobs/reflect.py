"""The `blindspots` and `dream` jobs, which see the whole vault: what each model is shown, and how its run is judged."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection
from functools import partial
from typing import Any

from senses.change import confinement
from senses.change.memory import Memory
from senses.index import queries
from senses.jobs.replies import Reply
from senses.jobs.work import Work, as_prompt, by_project, changes_of, created, no_evidence
from senses.notes.names import fold
from senses.notes.text import version
from senses.notes.times import DAY
from senses.ops import history, lookups, properties
from senses.ops.dreaming import dreams
from senses.ops.lint import linting
from senses.sources import changes
from senses.store import events, journal, layout, state
from senses.store.vault import Vault

NOTHING = "NOTHING TO ADD"
_LOOKUP_DAYS = 30
_MOST_LISTED = 30
_MOST_LINKERS = 3

Item = dict[str, Any]


def blindspots(memory: Memory, now: float) -> list[Work]:
    """The gaps that no earlier run was shown, so that a link left broken for a year is paid for once."""
    gaps = {
        "failed_lookups": _failed_lookups(memory.vault, now),
        "unwritten_pages": _unwritten_pages(memory),
        "contested": _contested(memory),
    }
    stored = state.load(state.BLINDSPOTS, memory.vault)
    current = {_key(item) for items in gaps.values() for item in items}
    shown = current.intersection(stored.get("shown", ()))
    fresh = {}
    items = []
    for kind, found in gaps.items():
        unseen = [item for item in found if _key(item) not in shown]
        fresh[kind] = unseen[:_MOST_LISTED]
        items += fresh[kind]
    if not items:
        return []
    shown |= {_key(item) for item in items}
    return [Work(as_prompt(memory, **fresh), partial(_judge_questions, items, shown))]


def dream(memory: Memory) -> list[Work]:
    briefing = dreams.briefing(memory)
    return [Work(briefing, _judge_dream)] if briefing else []


def _judge_questions(gaps: list[Item], shown: set[str], memory: Memory, reply: Reply) -> str:
    asked = created(memory, "questions/")
    if not (asked or reply.asked or NOTHING in reply.text):
        raise no_evidence(reply, "no question was asked")
    withdrawn = 0
    for change in changes_of(memory.vault, memory.caller.run):
        for path in {edit.path for edit in journal.edits(memory.vault, change.id)}.intersection(asked):
            about = _projects_of_question(memory, path, gaps, reply.read)
            if len(about) > 1:
                history.undo(memory, change.id, reason="it is not about one project")
                withdrawn += 1
            elif about:
                properties.set_properties(memory, path, {"project": about[0]}, reason="it is about this project")
    state.save(state.BLINDSPOTS, {"shown": sorted(shown)}, memory.vault)
    message = f"New questions: {len(asked) - withdrawn}."
    return f"{message} Withdrawn, as not about one project: {withdrawn}." if withdrawn else message


def _projects_of_question(memory: Memory, path: str, gaps: list[Item], read: Collection[str]) -> list[str]:
    """Those of the notes and projects that it names, else of the gaps that it quotes, else of all the material."""
    vault = memory.vault
    owner = partial(confinement.owner, vault, memory.db)
    text = fold(memory.view.text(path))
    of_gaps = [(gap["about"], gap["project"]) for gap in gaps if "project" in gap]
    of_gaps += [(gap["about"], owner(note)) for gap in gaps for note in gap.get("notes", ())]
    of_notes = [(note.path, note.project) for note in queries.entries(vault, memory.db) if note.path != path]
    of_notes += [(each, owner(each)) for each in read]
    ids = {(key, key) for _, key in [*of_gaps, *of_notes] if "/" in key}
    # To name a general note beside a project's lookup does not make the question general.
    named = [key for name, key in [*of_notes, *ids] if _names(text, name)]
    quoted = [key for about, key in of_gaps if _names(text, about)]
    seen = [*(key for _, key in of_gaps), *map(owner, read)]
    keys = named if any(named) else [*named, *quoted] or seen
    return list(by_project(vault, filter(None, keys), lambda key: key))


def _names(text: str, name: str) -> bool:
    """Whether folded text holds the whole name, and not a longer one that starts or ends with it."""
    name = fold(name)
    return name in text and bool(re.search(rf"(?<![\w-]){re.escape(name)}(?![\w/-])", text, re.ASCII))


def _judge_dream(memory: Memory, reply: Reply) -> str:
    if written := created(memory, "dreams/"):
        return f"Proposals await your tick in {written[0]}."
    if NOTHING not in reply.text:
        raise no_evidence(reply, "nothing was proposed")
    return "It found nothing worth proposing."


def _failed_lookups(vault: Vault, now: float) -> list[Item]:
    misses = lookups.failed(events.since(vault, now - _LOOKUP_DAYS * DAY, *lookups.KINDS))
    counts = Counter((miss["query"].lower(), miss.get("project") or "") for miss in misses)
    return [{"about": query, "project": project, "times": times} for (query, project), times in counts.most_common()]


def _unwritten_pages(memory: Memory) -> list[Item]:
    linkers = defaultdict(list)
    for finding in linting.lint(memory).findings:
        is_live = not layout.is_bookkeeping(finding.path)
        if finding.code == "broken-link" and is_live and not changes.is_source(memory.vault, finding.path):
            linkers[finding.message].append(finding.path)
    ranked = sorted(linkers.items(), key=lambda pair: -len(pair[1]))
    return [
        {"about": message, "links": len(paths), "notes": sorted(set(paths))[:_MOST_LINKERS]}
        for message, paths in ranked
    ]


def _contested(memory: Memory) -> list[Item]:
    disputed = queries.contested(memory.vault, memory.db)
    return [{"about": note.title, "project": note.project, "notes": [note.path]} for note in disputed]


def _key(item: Item) -> str:
    return version(ascii((item["about"], item.get("project"))).encode())
