"""The `search` operation, and those that rebuild the index and set up semantic search."""

import os
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import date
from typing import Any

from senses.errors import SensesError
from senses.index import gate, queries, refresh
from senses.index.refresh import Progress
from senses.index.scope import Scope
from senses.notes import frontmatter
from senses.notes.names import fold
from senses.notes.secrets import mask
from senses.notes.text import one_line
from senses.ops import paths
from senses.ops.memory import Memory, refreshed
from senses.recall import periods, question, ranking
from senses.recall.ranking import Hit
from senses.vault import events, layout, ledger

# Of a query that is logged: how many characters are checked for secrets, and how many are logged.
_MISS_CHARS_MASKED = 5000
_MISS_CHARS_LOGGED = 200
_MOST_FURTHER_QUERIES = 8
_BEST_HITS = 3
_NEAR_THE_BEST = 0.5  # The share of the first hit's score that another needs, to be given whole.
_BODY_CHARS_EACH = 1500  # With the description.
_BODY_CHARS_IN_ALL = 3000
_LARGEST_FILE = 16_000  # Bytes. A larger file is not even opened.
_WEAK = "Only weak matches: no hit has half of what was asked. The vault may lack it, or have it in other words."
_OTHER_LANGUAGE = (
    "Many notes are in {0}, which keywords in another language miss. Ask in {0} too, "
    "or turn on search by meaning (embeddings) with `senses index --semantic`."
)
_JAPANESE_LETTER = "[ぁ-ヿ一-鿿]"
_NOTES_SAMPLED = 100
_MANY_NOTES = 0.25


@dataclass(frozen=True)
class Found:
    results: list[Hit]
    notices: list[str] = field(default_factory=list)
    weak: bool = field(default=False, kw_only=True)  # There are results, but they share little with the query.
    elsewhere: int = field(default=0, kw_only=True)  # How many hits lie in other projects, and are not shown.


@dataclass(frozen=True)
class Explained(Found):
    pointers: list[str] = field(default_factory=list)  # What the prompt hook would name.
    reasons: list[str] = field(default_factory=list)


@refreshed
def search(
    memory: Memory,
    query: str,
    *,
    also: str | Sequence[str] = (),
    limit: int = 10,
    hops: int = 1,
    type: str = "",
    tag: str = "",
    project: str = "",
    since: str = "",
    all_projects: bool = False,
    whole: bool = True,
    explain: bool = False,
    progress: Progress | None = None,
) -> Found:
    """Rank notes for a question or some words, and for any further queries in `also`, as one list.

    The best hits come with their text if they are short, unless `whole` is false. With `explain`, also say what the
    prompt hook would do and why. `since` keeps to the notes dated or changed from then on, as in "last week".
    In a project, other projects' hits are only counted, unless `all_projects` or `project` asks for them.
    """
    first_day = periods.since(since, date.today()) if since.strip() else None
    filters = {"limit": limit, "type": type, "tag": tag, "projects": project_keys(memory, project), "since": first_day}
    with memory.widened(all_projects or bool(project)):
        found = _ranked(memory, _queries(query, also), hops, filters)
    if explain:
        from senses.recall.prompt_gate import judge

        verdict = judge(memory.vault, memory.db, query, memory.project)
        pointers = [entry.path for entry in verdict.pointers]
        return Explained(**vars(found), pointers=pointers, reasons=verdict.reasons)
    if whole:
        found = replace(found, results=_with_bodies(memory, found.results))
    if not memory.caller.run:  # What a job looks for says nothing of what the person needs.
        with suppress(OSError):  # In a sandbox the state folder is read-only, and the results matter more.
            _log_use(memory, query, found, is_filtered=bool(type or tag or project or first_day))
    return found


def _ranked(memory: Memory, asked: list[str], hops: int, filters: dict[str, Any]) -> Found:
    vault, db = memory.vault, memory.db
    notices = []
    rankings = []
    elsewhere: set[str] = set()
    for query in asked:
        similarity, notice, close = _similarity(memory, query)
        hits = ranking.search(vault, db, query, hops=hops, project=memory.project, similarity=similarity, **filters)
        elsewhere |= ranking.elsewhere(vault, db, query, similarity=similarity, **filters)
        # A hit by meaning may rightly share no word with the query.
        is_weak = close.isdisjoint(hit.path for hit in hits[:_BEST_HITS]) and ranking.is_weak(
            db, query, [hit.path for hit in hits]
        )
        rankings.append(ranking.Ranking(hits, is_weak))
        notices.append(notice)
    hits, is_weak = ranking.merged(rankings, filters["limit"])
    notices += [ledger.load().problem, _WEAK if is_weak else "", *gate.left_out(len(elsewhere), "hit")]
    if (is_weak or not hits) and not vault.settings.semantic:
        notices.append(_language_hint(memory, asked))
    return Found(hits, [line for line in dict.fromkeys(notices) if line], weak=is_weak, elsewhere=len(elsewhere))


def _language_hint(memory: Memory, asked: list[str]) -> str:
    """Keywords cannot cross languages, so say when many of the notes are in one that no query was in."""
    spoken = {_language_of(query) for query in asked if query.strip() and not question.read(query).asks_only_when}
    if len(spoken) != 1:
        return ""
    scope = Scope().listed().current().outside(layout.ABOUT_THE_VAULT)
    sample = queries.first(memory.vault, memory.db, scope, queries.NEWEST_FIRST, _NOTES_SAMPLED)
    languages = [_language_of(f"{entry.title} {entry.gist}") for entry in sample]
    others = [language for language in languages if language not in spoken]
    if not others or len(others) < _MANY_NOTES * len(sample):
        return ""
    return _OTHER_LANGUAGE.format(others[0])


def _language_of(text: str) -> str:
    return "Japanese" if re.search(_JAPANESE_LETTER, text) else "English"


def _queries(query: str, also: str | Sequence[str]) -> list[str]:
    further = [also] if isinstance(also, str) else also
    if len(further) > _MOST_FURTHER_QUERIES:
        raise SensesError(f"`also` takes at most {_MOST_FURTHER_QUERIES} queries. Put the rest in another search.")
    return list(dict.fromkeys([query, *filter(str.strip, further)]))


def _similarity(memory: Memory, query: str) -> tuple[dict[str, float] | None, str, frozenset[str]]:
    if not memory.vault.settings.semantic:
        return None, "", frozenset()
    from senses.recall import semantic

    return semantic.similarity(memory.vault, memory.db, query)


def _with_bodies(memory: Memory, hits: Sequence[Hit]) -> list[Hit]:
    """Give the best hits whole when they are short, which saves a `read` of each."""
    given = list(hits)
    room = _BODY_CHARS_IN_ALL
    for place, hit in enumerate(hits[:_BEST_HITS]):
        if hit.score < _NEAR_THE_BEST * hits[0].score:
            break
        whole = _whole(memory, hit)
        size = len(whole.description or "") + len(whole.body or "")
        if size <= min(_BODY_CHARS_EACH, room):
            given[place] = whole
            room -= size
    return given


def _whole(memory: Memory, hit: Hit) -> Hit:
    """The hit with its text, or as it was if the note needs one of the warnings that `read` gives."""
    if layout.is_dream(hit.path):  # Its previews quote old text of other notes.
        return hit
    try:
        if os.path.getsize(memory.vault.file(hit.path)) > _LARGEST_FILE:
            return hit
        text, version = memory.view.content(paths.find(memory, hit.path))
    except (OSError, SensesError):
        return hit
    # The index has the keys already, which spares a search the loading of YAML.
    entry = queries.entry(memory.vault, memory.db, hit.path)
    if not entry or entry.version != version or entry.problem:
        return hit
    # A masked body must not come with a version: an edit that was based on it would write the mask into the note.
    if mask(text) != text:
        return hit
    return hit._replace(description=entry.description, body=frontmatter.split(text)[1], version=version)


def _log_use(memory: Memory, query: str, found: Found, *, is_filtered: bool) -> None:
    """Of the hits that are given whole, only a strong first one counts as read: nobody asked for the others."""
    # A day on which nothing was written is no blind spot.
    is_lookup = bool(query.strip()) and not is_filtered and not question.read(query).asks_only_when
    if found.weak or not found.results:
        if is_lookup:
            _log_lookup(memory, "miss", query)
        return
    # A person opens a hit in an editor, where senses cannot see it.
    if is_lookup and not memory.caller.is_person and all(hit.body is None for hit in found.results):
        _log_lookup(memory, "lookup", query, paths=events.hit_paths([hit.path for hit in found.results]))
    first = found.results[0]
    # A mere search must not leave the name of an outside file behind, as its folder may be withdrawn.
    if first.body is not None and not layout.is_external(first.path):
        events.count_read(memory.vault, first.path, memory.caller.session)


def _log_lookup(memory: Memory, kind: str, query: str, **fields: list[str]) -> None:
    """Record a search that failed (`miss`), or that does unless a hit is opened (`lookup`), without its secrets."""
    masked = mask(query[:_MISS_CHARS_MASKED])
    asked = one_line(masked, _MISS_CHARS_LOGGED)
    project = memory.project.id if memory.project else ""
    events.log(memory.vault, kind, session=memory.caller.session, project=project, query=asked, **fields)


def project_keys(memory: Memory, name: str) -> list[str] | None:
    """The project keys that a `project` filter means, or None for no filter.

    `.` is the current project, and a bare name fits any id that ends in it.
    """
    if not name:
        return None
    if name == ".":
        return list(memory.project.keys) if memory.project else [""]
    wanted = fold(name)
    if memory.project and wanted in memory.project.keys:
        return list(memory.project.keys)
    full_ids = [key for key in queries.project_keys(memory.db) if key.endswith(f"/{wanted}")]
    return [wanted, *full_ids]


def reindex(memory: Memory, *, rebuild: bool = False, progress: Progress | None = None) -> refresh.Refreshed:
    """Index what changed, or everything afresh."""
    vault, db = memory.vault, memory.db
    result = refresh.refresh(vault, db, rebuild=True, progress=progress) if rebuild else memory.refresh(progress)
    if vault.settings.semantic:
        from senses.recall import semantic

        semantic.setup(vault, db, progress, download=False)
    return result


def set_up_semantic(memory: Memory, progress: Progress | None = None) -> None:
    """Fetch the embedding model, which happens only here, embed every note, and switch the setting on."""
    from senses.recall import semantic
    from senses.vault import config

    semantic.setup(memory.vault, memory.db, progress)
    config.save(semantic=True)
