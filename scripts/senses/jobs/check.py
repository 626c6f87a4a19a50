"""The `check` job: a model confirms or questions the pages that `maintain` wrote, by reading their sources."""

import time
from collections.abc import Mapping
from contextlib import suppress
from functools import partial

from senses.errors import SensesError
from senses.index import gate, queries
from senses.jobs import work
from senses.jobs.replies import Reply
from senses.jobs.work import Work
from senses.notes import okf, question_note
from senses.notes.times import DAY
from senses.ops import confinement
from senses.ops.memory import Memory
from senses.vault import citations, journal, layout
from senses.vault.vault import Vault

_BATCH = 10
_RECENT_DAYS = 14  # A page that was written longer ago is no longer checked.


def prepare(memory: Memory) -> list[Work]:
    batch = work.next_batch(memory.vault, _waiting(memory), _BATCH)
    groups = work.by_project(memory.vault, batch, lambda key: batch[key].project)
    return [_turn(memory, project, {key: batch[key] for key in keys}) for project, keys in groups.items()]


def _turn(memory: Memory, project: str, batch: Mapping[str, queries.Entry]) -> Work:
    sources = {page.path: _sources(memory, page) for page in batch.values()}
    listed = [{"path": path, "sources": cited} for path, cited in sources.items()]
    with work.inside(memory, project):
        prompt = work.as_prompt(memory, pages=listed)
    return Work(
        prompt=prompt,
        judge=partial(_judge, sources),
        project=project,
        tried=lambda after: work.count_tries(after.vault, batch, _waiting(after)),
    )


def _judge(sources: Mapping[str, list[str]], memory: Memory, reply: Reply) -> str:
    edits = work.edits_of(memory.vault, memory.caller.run)
    confirmed = {edit.path for edit in edits if not layout.is_question(edit.path)}
    for path in sorted(confirmed):
        if path not in reply.read or reply.read.isdisjoint(sources.get(path, ())):
            raise SensesError("It confirmed a page without reading it beside its sources.")
    left = sources.keys() & {page.path for page in _waiting(memory).values()}
    if len(left) == len(sources):
        raise work.no_evidence(reply, "no page was confirmed, or named in a question")
    questioned = len(sources.keys() - left - confirmed)
    return f"Pages confirmed: {len(confirmed)}. Questioned: {questioned}. Left for the next run: {len(left)}."


def _waiting(memory: Memory) -> dict[str, queries.Entry]:
    """The pages that `maintain` wrote lately, newest first, less those that were confirmed or questioned since."""
    written = _written_by_maintain(memory.vault)
    doubts = _doubts(memory) if written else []
    waiting = {}
    for path, written_at in written.items():
        if layout.is_question(path):
            continue
        page = queries.entry(memory.vault, memory.db, path)
        if not page or okf.trust(page.meta) != "unverified" or not _sources(memory, page):
            continue
        is_questioned = any(path in text and open_until >= written_at for text, open_until in doubts)
        if not is_questioned:
            waiting[work.tries_key(page.path, page.version)] = page
    return waiting


def _written_by_maintain(vault: Vault) -> dict[str, float]:
    """When `maintain` last wrote each path, counting only recent changes that have not been undone."""
    changes = [change for change in journal.done(vault) if change.at > time.time() - _RECENT_DAYS * DAY]
    undone = {change_id for change in changes for change_id in change.undoes.split()}
    written: dict[str, float] = {}
    for change in changes:
        if change.run.startswith("maintain-") and not change.undoes and change.id not in undone:
            for edit in journal.edits(vault, change.id):
                written.setdefault(edit.path, change.at)
    return written


def _doubts(memory: Memory) -> list[tuple[str, float]]:
    """Each question's text, and until when it stood open."""
    found = []
    for question in queries.entries(memory.vault, memory.db, folder="questions"):
        until = time.time() if question_note.is_open(question.meta) else question.mtime
        with suppress(SensesError):
            found.append((memory.view.text(question.path), until))
    return found


def _sources(memory: Memory, page: queries.Entry) -> list[str]:
    vault = memory.vault
    cited = (path for path, _ in citations.cited_files(vault, page.path, page.meta, memory.view.named))
    may_read = partial(confinement.may_read, vault, memory.db, confinement.to(vault, page.project))
    present = [path for path in cited if gate.is_open(vault, path) and not citations.is_gone(vault, path)]
    return [path for path in present if may_read(path)]
