"""The turns of `maintain` that write a page which many notes link to, if the sources can fill it."""

import posixpath
from collections import defaultdict
from collections.abc import Iterator, Mapping
from functools import partial
from itertools import islice
from typing import NamedTuple

from senses.errors import SensesError
from senses.index import queries
from senses.index.scope import Scope
from senses.jobs import provenance, subjects, work
from senses.jobs.replies import Reply
from senses.jobs.work import Tally, Work
from senses.language import tr, translatable
from senses.notes.resolve import name_key
from senses.ops import confinement, reading
from senses.ops.memory import Memory
from senses.sources import cited, ingest_queue, progress
from senses.vault import citations, layout, lock, mark_history
from senses.vault.unchecked import Passage

_LEAST_LINKERS = 3
_PAGES_A_RUN = 2
_MOST_SOURCES = 3
_SOURCES_CONSIDERED = 30
_LEAD_IN = 2000  # Characters before the first mention, in a source too long to be read whole for this.


class Wanted(NamedTuple):
    name: str
    linked_from: list[str]
    sources: list[Passage]
    project: str


def prepare(memory: Memory) -> list[Work]:
    batch = dict(islice(_untried(memory), _PAGES_A_RUN))
    groups = work.by_project(memory.vault, batch, lambda key: batch[key].project)
    return [_turn(memory, project, {key: batch[key] for key in keys}) for project, keys in groups.items()]


def _untried(memory: Memory) -> Iterator[tuple[str, Wanted]]:
    """The most linked first. A page is tried again only when other sources speak of it."""
    for (project, _), (name, linkers) in sorted(_missing(memory).items(), key=lambda pair: -len(pair[1][1])):
        if len(linkers) < _LEAST_LINKERS or queries.named(memory.vault, memory.db, name):
            continue
        with work.inside(memory, project):
            sources = list(islice(_sources(memory, name, project), _MOST_SOURCES))
        key = work.tries_key(name, (project, sorted(each.path for each in sources)))
        if sources and not work.is_given_up(memory.vault, key):
            yield key, Wanted(name, linkers[:_LEAST_LINKERS], sources, project)


def _missing(memory: Memory) -> dict[tuple[str, str], tuple[str, list[str]]]:
    """By project and name key: the name of a page that does not exist, and the notes that link to it."""
    vault = memory.vault
    projects = {
        note.path: note.project for note in queries.knowledge(vault, memory.db) if not vault.is_source(note.path)
    }
    names: dict[str, str] = {}
    linkers: dict[tuple[str, str], set[str]] = defaultdict(set)
    for path, kind, target in queries.links_to_nothing(memory.db):
        name = posixpath.basename(target)
        is_page = layout.is_note(name) or (kind == "wiki" and not posixpath.splitext(name)[1][1:].isalpha())
        if is_page and path in projects:
            key = name_key(target)
            names.setdefault(key, name.removesuffix(".md"))
            linkers[projects[path], key].add(path)
    return {(project, key): (names[key], sorted(paths)) for (project, key), paths in linkers.items()}


def _sources(memory: Memory, name: str, project: str) -> Iterator[Passage]:
    """A wiki that keeps no originals has its summaries of them."""
    vault = memory.vault
    scope = confinement.to(vault, project)
    found = subjects.notes_naming(memory, name, Scope().current(), _SOURCES_CONSIDERED)
    originals = [each for each in found if vault.is_source(each.path) or layout.is_external(each.path)]
    for source in originals or filter(cited.is_summary, found):
        try:
            text = progress.text_of(memory, source.path).body
        except SensesError:
            continue
        mention = subjects.name_pattern([name]).search(text)
        if mention and confinement.may_read(vault, memory.db, scope, source.path):
            version = citations.current_version(vault, source.path)
            if len(text) <= reading.PAGE:
                yield Passage(source.path, version)
            else:
                yield Passage(source.path, version, max(mention.start() - _LEAD_IN, 0), mention.end())


def _turn(memory: Memory, project: str, batch: Mapping[str, Wanted]) -> Work:
    wanted = [
        {"name": each.name, "linked_from": each.linked_from, "sources": provenance.describe(memory, each.sources)}
        for each in batch.values()
    ]
    with work.inside(memory, project):
        prompt = work.as_prompt(memory, wanted=wanted, **ingest_queue.for_a_prompt(memory, project))
    return Work(
        prompt=prompt,
        judge=partial(_judge, batch),
        project=project,
        tried=lambda after: work.count_tries(after.vault, batch, batch),
    )


def _judge(batch: Mapping[str, Wanted], memory: Memory, reply: Reply) -> Tally:
    """A model that has read the sources may find too little in them for a page."""
    given = [source for each in batch.values() for source in each.sources if source.path in reply.read]
    if not given:
        raise work.no_evidence(reply, tr("no source of a wanted page was read"))
    with lock.locked(memory.vault):
        mark_history.take_back_run(memory.vault, memory.caller.run)  # Reading for one page ingests no source.
    provenance.record(memory, reply, given)
    work.give_up(memory.vault, [key for key, each in batch.items() if not set(each.sources).isdisjoint(given)])
    pages = len(work.created(memory)) - len(work.created(memory, "questions/"))
    return Tally({translatable("Wanted pages written: {count}."): pages})
