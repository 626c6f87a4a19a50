"""Looking up notes in the index by path, name, folder or link. Only what the gate shows is returned."""

import json
import os
import sqlite3
import time
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import Any, NamedTuple

from senses.index import database, gate, totals
from senses.index.scope import CONFLICTED, Scope, marks, scope_of, storable
from senses.notes import okf, routes
from senses.notes.names import fold, is_conflict_copy
from senses.notes.resolve import name_key, resolve
from senses.vault import layout
from senses.vault.projects import Project
from senses.vault.vault import Vault

# Orders for `select` and `first`.
PINNED_FIRST = "pinned DESC, importance DESC, changed DESC"
NEWEST_FIRST = "changed DESC, mtime DESC"
_ALL = Scope()
_LONGEST_SUCCESSION = 20
_COLUMNS = "path, title, description, type, project, version, lines, mtime, problem, gist, own, meta"


class Entry(NamedTuple):
    path: str
    title: str
    description: str
    type: str
    project: str
    version: str
    lines: int
    mtime: float
    problem: str
    meta: dict[str, Any]
    gist: str = ""  # The description, or else the first sentence.
    own: bool = True  # False for reference material: see `Scope.own`.


def exclusions(vault: Vault) -> str:
    """The `exclude` patterns as one string, to compare with those that the index recorded at its last refresh."""
    return ascii(vault.exclusions.lists)


def select(vault: Vault, db: sqlite3.Connection, scope: Scope, order: str = "path") -> Iterator[Entry]:
    scope = gate.within(vault, scope)
    rows = db.execute(f"SELECT {_COLUMNS} FROM notes WHERE {scope.sql} ORDER BY {order}", scope.values)
    return (_entry_of(row) for row in rows if gate.is_visible(vault, row[0]))


def _entry_of(row: tuple[Any, ...]) -> Entry:
    *fields, gist, own, meta = row
    return Entry._make((*fields, database.from_json(meta), gist, bool(own)))


def first(vault: Vault, db: sqlite3.Connection, scope: Scope, order: str, limit: int) -> list[Entry]:
    """The first `limit` notes in this order."""
    fetched = 2 * limit  # Some may have been excluded since they were indexed.
    return list(islice(select(vault, db, scope, f"{order} LIMIT {fetched}"), limit))


def first_of_projects(
    vault: Vault, db: sqlite3.Connection, scope: Scope, projects: Sequence[str], limit: int
) -> list[Entry]:
    """As `first` with `PINNED_FIRST`. An index has each project's notes in that order, so no others are read."""
    from heapq import merge

    scope = gate.within(vault, scope)
    query = f"""SELECT pinned, importance, changed, {_COLUMNS} FROM notes INDEXED BY notes_in_order
        WHERE project = ? AND {scope.sql} ORDER BY {PINNED_FIRST}"""
    each = [db.execute(query, (key, *scope.values)) for key in dict.fromkeys(map(storable, map(fold, projects)))]
    rows = (row[3:] for row in merge(*each, key=lambda row: row[:3], reverse=True))
    return list(islice((_entry_of(row) for row in rows if gate.is_visible(vault, row[0])), limit))


def entry(vault: Vault, db: sqlite3.Connection, path: str) -> Entry | None:
    """The note at an exact path, whichever project it is of."""
    return next(select(vault.whole(), db, Scope().at(path)), None)


def is_in(db: sqlite3.Connection, path: str, scope: Scope) -> bool:
    return has_any(db, scope.at(path))


def those_in(db: sqlite3.Connection, paths: Iterable[str], scope: Scope) -> set[str]:
    return {path for path in paths if is_in(db, path, scope)}


def count_elsewhere(vault: Vault, db: sqlite3.Connection, scope: Scope) -> int:
    """How many of a scope's notes the gate leaves out because they are other projects'."""
    beyond = gate.beyond(vault, scope)
    return sum(
        gate.is_visible(vault, path)
        for (path,) in db.execute(f"SELECT path FROM notes WHERE {beyond.sql}", beyond.values)
    )


def has_any(db: sqlite3.Connection, scope: Scope) -> bool:
    return db.execute(f"SELECT 1 FROM notes WHERE {scope.sql}", scope.values).fetchone() is not None


def nameable(vault: Vault, db: sqlite3.Connection, path: str) -> Entry | None:
    """The note's entry, if a hook may name it."""
    if layout.is_instructions(path):
        return None
    note = next(select(vault, db, Scope().at(path)), None)
    return note if note and note.problem != CONFLICTED else None


def entries(
    vault: Vault, db: sqlite3.Connection, *, folder: str = "", type: str = "", projects: Sequence[str] | None = None
) -> list[Entry]:
    """Vault and shared-bundle notes: pinned first, then by importance, then newest."""
    scope = scope_of(type=type, projects=projects).listed()
    return list(select(vault, db, scope.under(folder) if folder else scope, PINNED_FIRST))


def knowledge(vault: Vault, db: sqlite3.Connection) -> list[Entry]:
    """The vault's own notes, less its instructions, its bookkeeping and those set aside."""
    found = select(vault, db, Scope().listed().outside(layout.BOOKKEEPING_FOLDERS), PINNED_FIRST)
    return [each for each in found if _is_knowledge(vault, each.path)]


def _is_knowledge(vault: Vault, path: str) -> bool:
    return not (layout.is_external(path) or layout.is_instructions(path) or vault.aside_as(path))


def decision_records(db: sqlite3.Connection, projects: Sequence[str]) -> list[str]:
    """The paths of the decision records that these projects keep in their repositories."""
    condition = f"project IN ({marks(projects)}) AND folder = '' AND kind = 'decision' AND NOT listed"
    query = f"SELECT path FROM notes INDEXED BY notes_by_project WHERE {condition}"
    rows = db.execute(query, [storable(key) for key in projects])
    return [path for (path,) in rows]


def waiting_dreams(vault: Vault, db: sqlite3.Connection) -> list[tuple[Entry, int]]:
    """The dream notes that await the person, by path, each with its number of proposals."""
    dreams = sorted(entries(vault.whole(), db, folder="dreams"), key=lambda each: each.path)
    waiting = []
    for dream in dreams:
        count = okf.text_of(dream.meta, "open")
        if count.isdecimal() and int(count) > 0:
            waiting.append((dream, int(count)))
    return waiting


def contested(vault: Vault, db: sqlite3.Connection) -> list[Entry]:
    """The current notes that hold claims which contradict each other."""
    suspects = select(vault, db, Scope().where("listed AND current AND meta LIKE '%\"contested\"%'"))
    return [each for each in suspects if "contested" in okf.labels(each.path, each.meta, now=0)]


def conflict_copies(vault: Vault, db: sqlite3.Connection) -> list[str]:
    """The copies that a sync service has made of files that were edited on two devices."""
    query = "SELECT path FROM files WHERE path LIKE '%conflict%' OR path LIKE '%競合%' ORDER BY path"
    return [path for (path,) in db.execute(query) if is_conflict_copy(path) and gate.is_visible(vault, path)]


def canvases(vault: Vault, db: sqlite3.Connection) -> list[str]:
    rows = db.execute("SELECT path FROM files WHERE path LIKE '%.canvas' AND path NOT LIKE '/%' ORDER BY path")
    return [path for (path,) in rows if gate.is_visible(vault, path)]


def faulty(vault: Vault, db: sqlite3.Connection) -> list[Entry]:
    """The notes that lint would report as broken or unreadable."""
    return list(select(vault, db, Scope().where("problem != '' AND listed").without_those_aside(vault)))


def values_of(vault: Vault, db: sqlite3.Connection, key: str) -> dict[str, Any]:
    """One key of every vault and shared-bundle note, by path: None where it is not set."""
    scope = gate.within(vault, Scope().listed())
    rows = db.execute(f"SELECT path, json_extract(meta, ?) FROM notes WHERE {scope.sql}", (f"$.{key}", *scope.values))
    return {path: value for path, value in rows if gate.is_visible(vault, path)}


def folder_counts(
    vault: Vault, db: sqlite3.Connection, projects: Sequence[str] | None = None, among: Scope = _ALL
) -> dict[str, int]:
    """How many notes each top folder of the vault holds, the fullest first. The root is ""."""
    scope = scope_of(projects=projects).where(among.sql, *among.values)
    counts: Counter[str] = Counter()
    uncounted = scope
    if database.fact(db, "exclude") == exclusions(vault):
        # The index holds no hidden note, so SQLite can do the counting. That leaves the notes with no top folder.
        grouped = f"SELECT folder, count(*) FROM notes WHERE {scope.sql} AND folder != '' GROUP BY project, folder"
        for folder, count in totals.rows(db, grouped, scope.values):
            if os.path.isdir(vault.file(folder)) and not vault.is_hidden(f"{folder}/"):
                counts[folder] += count
        in_root = "SELECT id FROM notes INDEXED BY notes_in_root WHERE folder = '' AND listed"
        uncounted = scope.where(f"id IN ({in_root})")
    for (path,) in db.execute(f"SELECT path FROM notes WHERE {uncounted.sql}", uncounted.values):
        if not layout.is_external(path) and not vault.is_hidden(path):
            counts[layout.top_folder(path)] += 1
    return dict(counts.most_common())


def last_count(db: sqlite3.Connection, scope: Scope) -> int:
    """How many notes there are, or in a large vault, lately were."""
    return int(totals.rows(db, f"SELECT count(*) FROM notes WHERE {scope.sql}", scope.values)[0][0])


def project_keys(db: sqlite3.Connection) -> list[str]:
    return [key for (key,) in db.execute("SELECT DISTINCT project FROM notes WHERE project != ''")]


def named(vault: Vault, db: sqlite3.Connection, name: str, among: Scope = _ALL) -> list[Entry]:
    """The notes with this file stem; if there are none, with this title; else with this alias."""
    key = fold(name).strip()
    for kind, wanted in (("stem", key.removesuffix(".md")), ("title", key), ("alias", key)):
        scope = among.where("id IN (SELECT id FROM handles WHERE kind = ? AND key = ?)", kind, wanted)
        if found := list(select(vault, db, scope)):
            return found
    return []


def files_named(db: sqlite3.Connection, key: str) -> list[str]:
    """Every file that a link with this name key could mean, attachments and generated files included."""
    return [path for (path,) in db.execute("SELECT path FROM files WHERE key = ? ORDER BY path", (storable(key),))]


def linkers(db: sqlite3.Connection, key: str) -> list[str]:
    """Every note with a link of this name key, whether or not it may be shown."""
    query = "SELECT DISTINCT path FROM links JOIN files USING (id) WHERE links.key = ? ORDER BY path"
    return [path for (path,) in db.execute(query, (storable(key),))]


def forward(vault: Vault, db: sqlite3.Connection, path: str, limit: int = -1) -> list[str]:
    """The notes that this one links to, in the order of its links. At most `limit` links are looked at."""
    query = "SELECT kind, target FROM links JOIN files USING (id) WHERE path = ? ORDER BY place LIMIT ?"
    links = db.execute(query, (storable(path), limit)).fetchall()
    targets = [_target_of(db, path, kind, target) for kind, target in links]
    return _shown(vault, db, path, targets)


def backlinks(vault: Vault, db: sqlite3.Connection, path: str, limit: int = -1) -> list[str]:
    """The notes that link to this one, by path. At most `limit` links are looked at."""
    query = "SELECT path, kind, target FROM links JOIN files USING (id) WHERE links.key = ? LIMIT ?"
    links = db.execute(query, (storable(name_key(path)), limit)).fetchall()
    sources = [source for source, kind, target in links if _target_of(db, source, kind, target) == path]
    return sorted(_shown(vault, db, path, sources))


def links_to_nothing(db: sqlite3.Connection) -> list[tuple[str, str, str]]:
    """The path, kind and target of each link to a name that no file has, whether or not its note may be shown."""
    query = "SELECT path, kind, target FROM links JOIN files USING (id) WHERE links.key NOT IN (SELECT key FROM files)"
    return db.execute(f"{query} ORDER BY path").fetchall()


def most_linked(db: sqlite3.Connection, scope: Scope, most: int) -> list[str]:
    """Those of these notes that the most notes link to. It goes by name alone, which is quick and near enough."""
    linkers = "SELECT count(DISTINCT links.id) FROM files JOIN links USING (key) WHERE files.id = notes.id"
    query = f"SELECT path, ({linkers}) AS linkers FROM notes WHERE {scope.sql} ORDER BY linkers DESC, path LIMIT ?"
    return [path for path, count in totals.rows(db, query, (*scope.values, most)) if count]


def _target_of(db: sqlite3.Connection, source: str, kind: str, target: str) -> str | None:
    return resolve(source, kind, target, lambda key: files_named(db, key))


def successor(db: sqlite3.Connection, note: Entry) -> str | None:
    """The note that `superseded_by` names: by a path, a link of any style, or a record's number in the same folder."""
    target = okf.text_of(note.meta, "superseded_by")
    if not target:
        return None
    from senses.notes import decision_record
    from senses.notes.links import find_links

    links = find_links(f"---\nsuperseded_by: {json.dumps(target, ensure_ascii=False)}\n---\n")
    linked = _target_of(db, note.path, links[0].kind, links[0].target) if links else None
    if linked:
        return linked
    folder = note.path.rpartition("/")[0]
    neighbours = database.files_under(db, folder) if folder else []
    return decision_record.numbered(target, (path for path in neighbours if path != note.path))


def in_force(vault: Vault, db: sqlite3.Connection, path: str) -> Entry | None:
    """The note if a hook may name it, or else the current note at the end of its line of successors."""
    for _ in range(_LONGEST_SUCCESSION):
        note = nameable(vault, db, path)
        if note is None or not okf.is_retired(path, note.meta):
            return note
        following = successor(db, note)
        if following is None:
            break
        path = following
    return None


def covers_code(entries: Iterable[Entry]) -> bool:
    return any(routes.can_be_outdated(each.meta) for each in entries)


def labels(vault: Vault, project: Project | None, entries: Iterable[Entry]) -> dict[str, list[str]]:
    """The warnings that go with each note wherever it is shown."""
    entries = list(entries)
    outdated: set[str] = set()
    if project and covers_code(entries):
        from senses.vault import drift

        outdated = drift.outdated(vault, project, [(e.path, e.meta, e.mtime) for e in entries])
    found = {}
    for note in entries:
        warnings = list(okf.labels(note.path, note.meta, time.time()))
        if note.path in outdated:
            warnings.append("possibly outdated")
        if _has_changed_source(vault, note):
            warnings.append("source changed")
        if note.problem == CONFLICTED:
            warnings.append("sync conflict")
        found[note.path] = warnings
    return found


def _has_changed_source(vault: Vault, note: Entry) -> bool:
    if not okf.value_of(note.meta, "sources"):
        return False
    from senses.vault import cited_versions

    return cited_versions.any_changed(vault, note.path, note.meta)


def _shown(vault: Vault, db: sqlite3.Connection, origin: str, paths: Iterable[str | None]) -> list[str]:
    """Those of the paths that are notes and may be shown, each once, and without `origin`."""
    others = [path for path in dict.fromkeys(paths) if path and path != origin and gate.shows(vault, db, path)]
    return [path for path in others if db.execute("SELECT 1 FROM notes WHERE path = ?", (path,)).fetchone()]
