"""The `blindspots` and `dream` jobs: what each model is shown, and how its run is judged."""

from collections import Counter, defaultdict
from functools import partial
from typing import Any

from senses.index import queries
from senses.jobs import dreams, subjects
from senses.jobs.replies import Reply
from senses.jobs.work import Tally, Work, as_prompt, by_project, created, inside, no_evidence
from senses.language import tr, translatable
from senses.notes.text import version
from senses.notes.times import DAY
from senses.ops import confinement
from senses.ops.memory import Memory
from senses.sources import changes
from senses.upkeep import kpi, lint
from senses.vault import events, layout, state
from senses.vault.vault import Vault

NOTHING = "NOTHING TO ADD"
_LOOKUP_DAYS = 30
_MOST_LISTED = 30
_MOST_LINKERS = 3
_STATEMENTS_REMEMBERED = 20_000

Item = dict[str, Any]


def blindspots(memory: Memory, now: float) -> list[Work]:
    """A turn for each project with gaps that no run was shown, so that a link left broken is paid for once."""
    vault = memory.vault
    gaps = {
        "failed_lookups": _failed_lookups(vault, now),
        "unwritten_pages": _unwritten_pages(memory),
        "contested": _contested(memory),
    }
    current = {_key(item) for items in gaps.values() for item in items}
    shown = current.intersection(state.load(state.JOBS, vault).get("shown", ()))
    fresh: dict[str, dict[str, list[Item]]] = defaultdict(lambda: {kind: [] for kind in gaps})
    for kind, found in gaps.items():
        unseen = [item for item in found if _key(item) not in shown]
        for project, items in by_project(vault, unseen, lambda item: item.get("project", "")).items():
            fresh[project][kind] = items[:_MOST_LISTED]
    compared = set(state.load(state.JOBS, vault).get("compared", ()))
    alike = by_project(vault, subjects.to_compare(memory, compared), lambda subject: subject.page.project)
    works = []
    for project in dict.fromkeys([*fresh, *alike]):
        lists, same = fresh[project], alike.get(project, [])
        with inside(memory, project):
            prompt = as_prompt(memory, **lists, same_subject=[subject.described() for subject in same])
        works.append(Work(prompt, _judge_questions, project, kept=partial(_remember, vault, shown, lists, same)))
    return works


def dream(memory: Memory) -> list[Work]:
    briefing = dreams.briefing(memory)
    return [Work(briefing, _judge_dream)] if briefing else []


def _remember(vault: Vault, shown: set[str], lists: dict[str, list[Item]], same: list[subjects.Subject]) -> None:
    """`shown` is shared by the turns of a run."""
    shown.update(_key(item) for items in lists.values() for item in items)
    compared = state.load(state.JOBS, vault).get("compared", [])
    compared += [statement.key for subject in same for statement in subject.statements]
    state.update(state.JOBS, {"shown": sorted(shown), "compared": compared[-_STATEMENTS_REMEMBERED:]}, vault)


def _judge_questions(memory: Memory, reply: Reply) -> Tally:
    asked = created(memory, "questions/")
    if not (asked or reply.asked or NOTHING in reply.text):
        raise no_evidence(reply, tr("no question was asked"))
    return Tally({translatable("New questions: {count}."): len(asked)})


def _judge_dream(memory: Memory, reply: Reply) -> Tally:
    if written := created(memory, "dreams/"):
        return Tally(remark=tr("Proposals await your tick in {path}.", path=written[0]))
    if NOTHING not in reply.text:
        raise no_evidence(reply, tr("nothing was proposed"))
    return Tally(remark=tr("It found nothing worth proposing."))


def _failed_lookups(vault: Vault, now: float) -> list[Item]:
    misses = kpi.failed_lookups(events.since(vault, now - _LOOKUP_DAYS * DAY, *kpi.LOOKUP_EVENTS))
    counts = Counter((miss["query"].lower(), miss.get("project") or "") for miss in misses)
    return [{"about": query, "project": project, "times": times} for (query, project), times in counts.most_common()]


def _unwritten_pages(memory: Memory) -> list[Item]:
    linkers = defaultdict(list)
    for finding in lint.lint(memory).findings:
        is_live = not layout.is_bookkeeping(finding.path)
        if finding.code == "broken-link" and is_live and not changes.is_source(memory.vault, finding.path):
            linkers[finding.message, confinement.owner(memory.vault, memory.db, finding.path)].append(finding.path)
    ranked = sorted(linkers.items(), key=lambda pair: -len(pair[1]))
    return [
        {"about": message, "links": len(paths), "notes": sorted(set(paths))[:_MOST_LINKERS]}
        | ({"project": project} if project else {})
        for (message, project), paths in ranked
    ]


def _contested(memory: Memory) -> list[Item]:
    disputed = queries.contested(memory.vault, memory.db)
    return [{"about": note.title, "project": note.project, "notes": [note.path]} for note in disputed]


def _key(item: Item) -> str:
    return version(ascii((item["about"], item.get("project"))).encode())
