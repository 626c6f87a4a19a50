"""Listing the vault's notes, and those that could be forgotten."""

import time
from dataclasses import dataclass, field, replace

from senses.index import gate, queries
from senses.index.scope import scope_of
from senses.notes import okf, routes
from senses.notes.times import DAY
from senses.ops.memory import Memory, refreshed
from senses.ops.searching import project_keys
from senses.vault import events, layout, read_counts

_FEW_READS = 3
_IDLE_DAYS = 180


@dataclass(frozen=True)
class Listed:
    path: str
    title: str
    type: str
    description: str
    read_if: str
    project: str
    labels: list[str]
    reads: int


@dataclass(frozen=True)
class Catalog:
    notes: list[Listed]
    total: int  # More than `notes` holds, if a limit cut the list.
    elsewhere: int = 0  # How many more are other projects', and are not shown.
    notices: list[str] = field(default_factory=list)


@refreshed
def catalog(
    memory: Memory,
    *,
    folder: str = "",
    type: str = "",
    tag: str = "",
    project: str = "",
    all_projects: bool = False,
    limit: int | None = None,
    offset: int = 0,
) -> Catalog:
    """This project's notes first, then pinned, important and recent ones; archived notes last."""
    only = project_keys(memory, project)
    scope = scope_of(type=type, tag=tag, projects=only).listed()
    if folder := folder.strip("/"):
        scope = scope.under(folder)
    with memory.widened(all_projects or bool(project)):
        entries = list(queries.select(memory.vault, memory.db, scope, queries.PINNED_FIRST))
        elsewhere = queries.count_elsewhere(memory.vault, memory.db, scope)
    own = memory.project.keys if memory.project else ()
    entries.sort(key=lambda entry: (layout.is_archived(entry.path), entry.project not in own))
    page = _listed(memory, entries[max(offset, 0) :], limit)
    return replace(page, total=len(entries), elsewhere=elsewhere, notices=gate.left_out(elsewhere, "note"))


@refreshed
def forgotten(
    memory: Memory, *, days: int = _IDLE_DAYS, all_projects: bool = False, limit: int | None = None
) -> Catalog:
    """Candidates for the archive: seldom read, long idle, no rule, not pinned, and ours to move.

    The least important come first.
    """
    vault = memory.vault
    counts = read_counts.counts(vault)
    adopted = read_counts.adopted_at(vault)
    cutoff = time.time() - days * DAY
    told = {path for event in events.since(vault, cutoff, "pointer") for path in event.get("paths", ())}

    def is_forgotten(entry: queries.Entry) -> bool:
        is_in_force = routes.is_rule(entry.meta) and "deprecated" not in okf.labels(entry.path, entry.meta, now=0)
        used = counts.get(entry.path, read_counts.Usage())
        return (
            vault.is_writable(entry.path)
            and not layout.is_archived(entry.path)
            and not layout.is_question(entry.path)
            and not layout.is_instructions(entry.path)
            and not okf.flag_of(entry.meta, "pinned")
            and not is_in_force
            and entry.path not in told
            and used.reads < _FEW_READS
            and max(used.last, entry.mtime, adopted) < cutoff
        )

    with memory.widened(all_projects):
        entries = [entry for entry in queries.entries(memory.vault, memory.db) if is_forgotten(entry)]
    entries.sort(key=lambda entry: okf.importance_of(entry.meta))
    return _listed(memory, entries, limit)


def _listed(memory: Memory, entries: list[queries.Entry], limit: int | None) -> Catalog:
    shown = entries[:limit]
    labels = queries.labels(memory.vault, memory.project, shown)
    counts = read_counts.counts(memory.vault)
    notes = [
        Listed(
            path=entry.path,
            title=entry.title,
            type=entry.type,
            description=entry.gist if entry.description else "",
            read_if="; ".join(okf.list_of(entry.meta, "read_if")),
            project=entry.project,
            labels=labels.get(entry.path, []),
            reads=counts.get(entry.path, read_counts.Usage()).reads,
        )
        for entry in shown
    ]
    return Catalog(notes, len(entries))
