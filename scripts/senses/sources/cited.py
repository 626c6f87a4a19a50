"""Finding the notes that cite each source, and marking sources that are already cited as ingested."""

import os
import posixpath
import re
import time
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any
from urllib.parse import unquote, urlsplit

from senses.index import queries
from senses.notes import okf
from senses.notes.links import find_links
from senses.notes.names import fold
from senses.notes.resolve import Candidates, name_key, resolve
from senses.notes.spans import is_url
from senses.ops.memory import Memory, refreshed, whole_vault
from senses.sources.changes import Difference
from senses.vault import citations, journal, layout, lock, marks
from senses.vault.citations import Citation
from senses.vault.vault import Vault

# Such as `sources`, `raw_sources`, `sourceFile` or `url`.
_SOURCE_KEY = r"(?i)(?<!re)source|(?<![a-z])(?:raw|url|origin(?:al)?)s?(?![a-z])|出典|原文|原典|ソース"
_SUMMARY_WORDS = ("source", "sources", "summary", "summaries", "source-summary", "literature", "ソース", "出典", "要約")
_DAY_IN_A_NAME = r"\d{4}-?\d\d-?\d\d"
_TRACKING = r"(?:^|&)(?:utm_\w+|fbclid|gclid)=[^&]*"
_COPYING_SECONDS = 3600  # Files that were cloned or synced together get their times in any order.


@refreshed
@whole_vault
def citing_notes(memory: Memory) -> dict[str, dict[str, Citation]]:
    """For each cited file, the notes that cite it and their entries."""
    citing: dict[str, dict[str, Citation]] = defaultdict(dict)
    named = memory.view.named
    for note in queries.entries(memory.vault, memory.db):
        for path, entry in citations.cited_files(memory.vault, note.path, note.meta, named):
            citing[path][note.path] = entry
        if memory.vault.has_own_keys(note.path, note.meta):
            for path in _named_sources(memory.vault, note, named):
                citing[path].setdefault(note.path, {"resource": path})
    return citing


def _named_sources(vault: Vault, page: queries.Entry, named: Candidates) -> Iterator[str]:
    """The sources that a page's own keys name, by path, file name or wikilink. A source cannot vouch for another."""
    if vault.is_source(page.path):
        return

    def sources_named(key: str) -> list[str]:
        return [path for path in named(key) if vault.is_source(path)]

    for written in _source_values(page.meta):
        target = written.removeprefix("[[").removesuffix("]]").partition("|")[0]
        if target and not is_url(target) and (path := resolve(page.path, "wiki", target, sources_named)):
            yield path


def _source_values(meta: Mapping[str, Any]) -> list[str]:
    return [value for key in meta if re.search(_SOURCE_KEY, str(key)) for value in okf.list_of(meta, key)]


def is_summary(page: queries.Entry) -> bool:
    """Whether a page stands for one source, by its type or one of its folders."""
    folders = [] if layout.is_external(page.path) else page.path.split("/")[:-1]
    return any(fold(name) in _SUMMARY_WORDS for name in (page.type, *folders))


def mark_taken_in_by_the_wiki(memory: Memory, differences: Sequence[Difference]) -> bool:
    """Mark the sources that the wiki took in without senses: a page names them, and senses has never served them.

    Returns whether there were any.
    """
    found = taken_in_by_the_wiki(memory, differences)
    if found:
        with lock.locked(memory.vault):
            marks.save(memory.vault, found)
    return bool(found)


@refreshed
@whole_vault
def taken_in_by_the_wiki(memory: Memory, differences: Sequence[Difference]) -> dict[str, marks.Mark]:
    """A page shows that by naming the file or its URL in a key, or under a schema by a link that gives its folder.

    A summary also shows it by any link, or by having its name. A job marks its own sources, so its pages show nothing.
    """
    vault = memory.vault
    touched = marks.load(vault).keys() | marks.readings(vault).keys()
    new = [each for each in differences if each.version and not (each.path in touched or layout.is_external(each.path))]
    pages = [page for page in queries.knowledge(vault, memory.db) if _is_the_wikis(vault, page)] if new else []
    by_file, by_likeness = defaultdict(set), defaultdict(list)
    named = memory.view.named
    for page in pages:
        files = {path for path, _ in citations.cited_files(vault, page.path, page.meta, named)}
        for path in files.union(_named_sources(vault, page, named)):
            by_file[path].add(page.path)
        for sign in {*_urls(page.meta), *(_slugs_of_a_summary(page.path) if is_summary(page) else ())} - {""}:
            by_likeness[sign].append(page)
    every = {page.path for page in pages}
    summaries = {page.path for page in pages if is_summary(page)}
    found = {}
    for source in new if pages else ():
        entry = queries.entry(vault, memory.db, source.path)
        alike = [
            page for sign in (_slug(source.path), *_urls(entry.meta if entry else {})) for page in by_likeness[sign]
        ]
        # What was clipped after the page was written is news, though it has the same name or address.
        arrived = os.lstat(vault.file(source.path)).st_mtime if alike else 0
        notes = by_file[source.path] | {page.path for page in alike if page.mtime > arrived - _COPYING_SECONDS}
        for path in every.intersection(queries.backlinks(vault, memory.db, source.path)):
            if path in summaries or (vault.schema and _links_by_path(memory, path, source.path)):
                notes.add(path)
        if notes := {path for path in notes if not journal.left_by_a_job(vault, path, memory.view.data(path) or b"")}:
            found[source.path] = marks.Mark(version=source.version, at=time.time(), notes=sorted(notes), skipped="")
    return found


def _links_by_path(memory: Memory, page: str, source: str) -> bool:
    links = find_links(memory.view.text(page))
    return any("/" in link.target and name_key(link.target) == name_key(source) for link in links)


def _is_the_wikis(vault: Vault, page: queries.Entry) -> bool:
    """Until the settings name a schema, a note in the person's own folders may merely refer to a source."""
    if vault.is_source(page.path):
        return False
    return bool(vault.schema) or ("generated" not in page.meta and (layout.is_wiki(page.path) or is_summary(page)))


def _urls(meta: Mapping[str, Any]) -> Iterator[str]:
    """Without what varies between two copies of one address."""
    for written in filter(is_url, _source_values(meta)):
        with suppress(ValueError):
            url = urlsplit(written)
            query = re.sub(_TRACKING, "", url.query).lstrip("&")
            yield unquote(f"{url.netloc.lower().removeprefix('www.')}{url.path.rstrip('/')}?{query}")


def _slugs_of_a_summary(path: str) -> tuple[str, str]:
    """A summary may add its day to the source's name. A source's own day stays, as with weekly minutes."""
    return _slug(path), _slug(re.sub(_DAY_IN_A_NAME, " ", path))


def _slug(path: str) -> str:
    stem = posixpath.splitext(posixpath.basename(path))[0]
    return "-".join(re.findall(r"[^\W_]+", fold(stem)))


def mark_cited(memory: Memory, differences: Sequence[Difference]) -> None:
    """Take a note that cites an external file at its present version as proof that it was ingested.

    This is how a second device, or one that lost its state, learns what is done.
    """
    citing = citing_notes(memory)
    found = {}
    for source in differences:
        if not source.version or not layout.is_external(source.path):
            continue
        entries = citing.get(source.path, {})
        notes = [note for note, entry in entries.items() if okf.text_of(entry, "version") == source.version]
        if notes:
            found[source.path] = marks.Mark(version=source.version, at=time.time(), notes=notes, skipped="")
    with lock.locked(memory.vault):
        marks.save(memory.vault, found)
