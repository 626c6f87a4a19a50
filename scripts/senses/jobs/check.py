"""The `check` job: a second model holds what `maintain` wrote against what it was written from.

A page that fails goes back to `maintain` with the finding. If it fails again, the person is asked.
"""

from collections.abc import Mapping
from functools import partial
from typing import Any

from senses.errors import SensesError
from senses.index import queries
from senses.jobs import mending, provenance, work
from senses.jobs.replies import Reply
from senses.jobs.work import Tally, Work
from senses.language import speaking, tr, translatable
from senses.notes import okf
from senses.notes.links import markdown_link
from senses.notes.secrets import mask
from senses.ops import confinement, questions, stamping
from senses.ops.memory import Memory
from senses.vault import layout, unchecked
from senses.vault.unchecked import Page, Passage

_PAGES_A_TURN = 10
_IMPORTANCE = 0.9


def prepare(memory: Memory, *, may_retry: bool = True) -> list[Work]:
    waiting = _waiting(memory)
    batch = work.next_batch(memory.vault, waiting, _PAGES_A_TURN, may_retry=may_retry)
    pages = _as_many_as_fit(memory, dict(batch.values()))
    groups = work.by_project(memory.vault, pages, partial(confinement.owner, memory.vault, memory.db))
    return [_turn(memory, project, {path: pages[path] for path in paths}) for project, paths in groups.items()]


def _as_many_as_fit(memory: Memory, pages: Mapping[str, Page]) -> dict[str, Page]:
    """Pages of the same sources go together, since those are read once for all of them."""
    chosen: dict[str, Page] = {}
    sources: set[Passage] = set()
    for path, whole in pages.items():
        page = provenance.first_part(memory, whole)
        together = sources.union(page.sources)
        if not chosen or together == sources or provenance.cost(memory, together) <= work.TURN_BYTES:
            chosen[path], sources = page, together
    return chosen


def _turn(memory: Memory, project: str, pages: Mapping[str, Page]) -> Work:
    with work.inside(memory, project):
        prompt = work.as_prompt(memory, pages=[_described(memory, path, page) for path, page in pages.items()])
    keys = [_key(path, page) for path, page in pages.items()]
    return Work(
        prompt=prompt,
        judge=partial(_judge, pages),
        project=project,
        tried=lambda after: work.count_tries(after.vault, keys, _waiting(after)),
    )


def _described(memory: Memory, path: str, page: Page) -> dict[str, Any]:
    described = {
        "path": path,
        "wrote": provenance.added(memory, path, page),
        "sources": provenance.describe(memory, page.sources),
        "also_read": provenance.describe(memory, page.also_read),
    }
    return {key: value for key, value in described.items() if value}


def _judge(pages: Mapping[str, Page], memory: Memory, reply: Reply) -> Tally:
    calls = [call for call in reply.calls if call.tool == "check" and call.path]
    findings = {call.path: str(call.arguments["reason"]) for call in calls if call.arguments.get("action") == "reject"}
    confirmed = {call.path for call in calls if call.arguments.get("action") == "confirm"} - findings.keys()
    for path in confirmed:
        page = pages.get(path)
        if not (page and path in reply.read and all(provenance.was_read(memory, reply, each) for each in page.sources)):
            raise SensesError(tr("It confirmed a page without reading it beside its sources."))
    # A person's own list of tools may let it ask at once.
    asked = " ".join(memory.view.text(path) for path in work.created(memory, "questions/"))
    closed = {path: page for path, page in pages.items() if path in confirmed or path in asked}
    listed, returned = unchecked.load(memory.vault), {}
    for path in sorted(findings.keys() & pages.keys() & listed.keys() - closed.keys()):
        finding = mask(findings[path])
        if pages[path].finding:
            with speaking(memory.vault.language):
                _ask(memory, path, pages[path], finding)
            closed[path] = pages[path]
        else:
            returned[path] = listed[path]._replace(finding=finding, is_returned=True)
    if not closed and not returned:
        raise work.no_evidence(reply, tr("no page was confirmed or rejected"))
    unchecked.update(memory.vault, returned)
    unchecked.close(memory.vault, closed)
    counts = {
        translatable("Pages confirmed: {count}."): len(confirmed),
        translatable("Sent back: {count}."): len(returned),
        translatable("Questioned: {count}."): len(closed) - len(confirmed),
    }
    return Tally(counts, pending=len(_waiting(memory)))


def _ask(memory: Memory, path: str, page: Page, finding: str) -> None:
    """By its links, the question is hidden and purged with what it quotes: see `quoting`."""
    entry = queries.entry(memory.vault, memory.db, path)
    page_link, *sources = [
        each if layout.is_external(each) else markdown_link(questions.ANY_QUESTION, each, each)
        for each in dict.fromkeys([path, *(source.path for source in page.sources)])
    ]
    title = stamping.title_of(memory.view, path)
    asked = tr("Failed check of {title}. What should it say? {finding}", title=title, finding=finding)
    questions.add(
        memory,
        asked.replace("](", "] ("),  # A link that it quotes names no page in question.
        context=tr("{path} has twice failed the check against {sources}.", path=page_link, sources=", ".join(sources)),
        importance=_IMPORTANCE,
        origin=memory.caller.actor,
        general=True,
        keys={"project": okf.value_of(entry.meta, "project") or entry.project or None} if entry else {},
    )


def _waiting(memory: Memory) -> dict[str, tuple[str, Page]]:
    """Each under the key that its tries are counted by. A page that `maintain` could not mend comes back as it is."""
    vault = memory.vault
    waiting, needless = {}, {}
    for path, page in provenance.waiting(memory).items():
        if _is_vouched_for(memory, path):
            needless[path] = page
        elif work.is_given_up(vault, _key(path, page)):
            needless[path] = provenance.first_part(memory, page)
        elif not page.is_returned or work.is_given_up(vault, mending.key_of(path, page)):
            waiting[_key(path, page)] = (path, page)
    unchecked.close(vault, needless)
    return waiting


def _is_vouched_for(memory: Memory, path: str) -> bool:
    entry = queries.entry(memory.vault, memory.db, path)
    return entry is not None and okf.trust(entry.meta) == "human-reviewed"


def _key(path: str, page: Page) -> str:
    return work.tries_key(path, (page.writings[0].turn, page.finding, "check"))
