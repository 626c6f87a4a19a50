"""The turns of `maintain` that mend pages: those that `check` sent back, and those that an answer bears on."""

import time
from collections.abc import Mapping
from functools import partial
from typing import Any, NamedTuple

from senses.errors import SensesError
from senses.index import queries
from senses.jobs import provenance, work
from senses.jobs.replies import Reply
from senses.jobs.work import Tally, Work
from senses.language import tr, translatable
from senses.notes import okf, question_note
from senses.notes.resolve import name_key
from senses.notes.secrets import mask
from senses.ops import checks, confinement, paths, properties, questions, wiki_style
from senses.ops.memory import Memory
from senses.sources import ingest_queue
from senses.vault import citations, layout, lock, mark_history, marks, own_index, unchecked
from senses.vault.unchecked import Page, Passage

_A_TURN = 5


class Finding(NamedTuple):
    path: str
    page: Page
    project: str


class Answer(NamedTuple):
    question: str
    version: str  # Of the answer's words. The question is marked with it, like a source, once its pages have it.
    source: str  # The note in which the turn can read the answer.
    pages: list[str]
    project: str


def prepare(memory: Memory, *, may_retry: bool) -> list[Work]:
    batch = work.next_batch(memory.vault, _waiting(memory), _A_TURN, may_retry=may_retry)
    groups = work.by_project(memory.vault, batch, lambda key: batch[key].project)
    return [_turn(memory, project, {key: batch[key] for key in keys}) for project, keys in groups.items()]


def key_of(path: str, page: Page) -> str:
    return work.tries_key(path, (page.writings[0].turn, page.finding))


def _waiting(memory: Memory) -> dict[str, Finding | Answer]:
    waiting: dict[str, Finding | Answer] = {}
    for answer in _answers(memory):
        waiting[work.tries_key(answer.question, answer.version)] = answer
    for path, page in provenance.waiting(memory).items():
        if page.is_returned:
            project = confinement.owner(memory.vault, memory.db, path)
            waiting[key_of(path, page)] = Finding(path, provenance.first_part(memory, page), project)
    return waiting


def _answers(memory: Memory) -> list[Answer]:
    """The answers that their pages have yet to be given."""
    vault, db = memory.vault, memory.db
    known = marks.load(vault)
    unapplied = {}
    for asked in queries.entries(vault, db, folder="questions"):
        if question_note.state_of(asked.meta) == "answered":
            said = question_note.typed_answer(provenance.parsed(memory.view.data(asked.path)).body)
            said_version = okf.body_digest(said)
            if said and (asked.path not in known or known[asked.path].version != said_version):
                unapplied[asked.path] = said_version
    answers = []
    for question, about in questions.pages_in_question(memory, unapplied).items():
        kept_in = questions.kept_in(memory, question)
        project = confinement.owner(vault, db, kept_in or question)
        scope = confinement.to(vault, project)
        pages = [page.path for page in about if page.project in scope.keys and paths.is_writable(memory, page.path)]
        source = question if confinement.may_read(vault, db, scope, question) else kept_in
        if pages:
            answers.append(Answer(question, unapplied[question], source, pages, project))
    return answers


def _turn(memory: Memory, project: str, batch: Mapping[str, Finding | Answer]) -> Work:
    findings = [each for each in batch.values() if isinstance(each, Finding)]
    answers = [each for each in batch.values() if isinstance(each, Answer)]
    material: dict[str, Any] = {}
    if findings:
        material["findings"] = [
            {"page": path, "finding": page.finding, "sources": provenance.describe(memory, page.sources)}
            for path, page, _ in findings
        ]
    if answers:
        material["answers"] = [{"answer": each.source, "pages": each.pages} for each in answers]
    pages = [*(each.path for each in findings), *(path for each in answers for path in each.pages)]
    if not project and (lines := _index_lines(memory, pages)):
        material["index_lines"] = lines
    with work.inside(memory, project):
        prompt = work.as_prompt(memory, **material, **ingest_queue.for_a_prompt(memory, project))
    return Work(
        prompt=prompt,
        judge=partial(_judge, findings, answers),
        project=project,
        tried=lambda after: work.count_tries(after.vault, batch, _waiting(after)),
    )


def _index_lines(memory: Memory, pages: list[str]) -> dict[str, list[str]]:
    """What the wiki's own index says of these pages, which spares the model a reading of all of it."""
    index = wiki_style.own_file(memory, layout.OWN_INDEXES)
    if not index or not paths.is_writable(memory, index):
        return {}
    names = set(map(name_key, pages))
    lines = provenance.parsed(memory.view.data(index)).body.splitlines()
    found = [mask(line) for line in lines if any(name_key(each.target) in names for each in own_index.listings(line))]
    return {index: found} if found else {}


def _judge(findings: list[Finding], answers: list[Answer], memory: Memory, reply: Reply) -> Tally:
    """A page that was read and left as it was is dealt with too: the finding may be wrong, or the page right."""
    vault, turn = memory.vault, memory.caller.run
    edited = {edit.path for edit in work.edits_of(vault, turn)}

    def is_dealt_with(path: str) -> bool:
        is_open_to_it = not checks.obstacle_to_a_job(vault, path, memory.view.data(path) or b"")
        return path in edited or (path in reply.read and is_open_to_it)

    mended = [each for each in findings if is_dealt_with(each.path)]
    applied = [each for each in answers if each.source in reply.read and all(map(is_dealt_with, each.pages))]
    if not mended and not applied:
        raise work.no_evidence(reply, tr("no page was mended"))
    for answer in applied:
        if not edited.isdisjoint(answer.pages):
            _end_dispute(memory, answer.pages)
    with lock.locked(vault):
        mark_history.take_back_run(vault, turn)  # It was given no source.
        done = {each.question: marks.Mark(each.version, time.time(), each.pages, "") for each in applied}
        mark_history.save(vault, done, run=turn)
    sources = {each.path: each.page.sources for each in findings}
    for answer in answers:
        for path in answer.pages:
            sources.setdefault(path, []).append(Passage(answer.source, citations.current_version(vault, answer.source)))
    given = list(dict.fromkeys(each for own in sources.values() for each in own))
    written = provenance.record(memory, reply, given, sources)
    listed = unchecked.load(vault)
    unchecked.update(vault, {path: listed[path]._replace(is_returned=False) for path, *_ in mended if path in listed})
    counts = {
        translatable("Findings taken up: {count}."): len(mended),
        translatable("Answers applied: {count}."): len(applied),
        translatable("Notes written: {count}."): len(written),
    }
    return Tally(counts)


def _end_dispute(memory: Memory, pages: list[str]) -> None:
    """Take `contested` off the pages, except those that another question is still open about."""
    still_open = [question.path for question in questions.listing(memory).questions]
    in_doubt = {page.path for about in questions.pages_in_question(memory, still_open).values() for page in about}
    for page in queries.contested(memory.vault, memory.db):
        if page.path in pages and page.path not in in_doubt:
            try:
                properties.set_properties(
                    memory, page.path, {"contested": None}, reason=translatable("settled by an answer")
                )
            except SensesError:
                continue  # Someone is editing it. Home goes on showing it as contested.
