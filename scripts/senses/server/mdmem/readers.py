"""The tools of the mdmem profile that change nothing."""

import itertools
import os
from collections import Counter

from senses.notes import okf
from senses.ops import catalog, history, reading, searching
from senses.ops.memory import Memory
from senses.server.mdmem.notes import Json, Notes
from senses.vault import layout

ACTOR_SUFFIX = "/mdmem"  # OKF names a producer with a version, and mdmem's actors need have none.
DIRS = ("concepts", "howto", "projects", "reference")
_MOST_RESULTS = 200
_MOST_HOPS = 2
_MOST_IDS_IN_A_LINE = 20


def get_server_info(memory: Memory) -> Json:
    """The vault that this server works on, how many notes it has, and the actor that changes are logged under."""
    return {
        "root": memory.vault.root,
        "root_source": "SENSES_VAULT env var" if os.environ.get("SENSES_VAULT") else "senses settings",
        "content_file_count": len(Notes(memory).ids),
        "actor": memory.caller.actor.removesuffix(ACTOR_SUFFIX),
    }


def get_index(memory: Memory) -> list[Json]:
    """Every note's id, description and tags, and whether it is archived."""
    notes = Notes(memory)
    return [
        {
            "id": notes.id_of(entry.path),
            "description": entry.description,
            "tags": okf.list_of(entry.meta, "tags"),
            "archived": layout.is_archived(entry.path),
        }
        for entry in notes.entries()
    ]


def list_memory_files(memory: Memory, include_archived: bool = True) -> list[Json]:
    """Every note's frontmatter and size, without its body."""
    notes = Notes(memory)
    described = (notes.describe(path, body=False) for path in notes.readable())
    return [note for note in described if include_archived or not note["archived"]]


def read_memory_file(memory: Memory, id: str) -> Json:
    """One note in full. Counts as a read. Pass its frontmatter.updated as expected_updated when changing it."""
    notes = Notes(memory)
    return notes.describe(reading.read(memory, notes.find(id)).path)


def search_memory(memory: Memory, query: str, hop: int = 1, max_results: int = 10) -> list[Json]:
    """Search with words or a question, in English or Japanese, following `hop` links (0 to 2). Gives snippets."""
    notes = Notes(memory)
    limit = min(max(max_results, 0), _MOST_RESULTS)
    hops = min(max(hop, 0), _MOST_HOPS)
    # Ask for more than the limit, since some hits are files that this profile does not offer.
    hits = searching.search(memory, query, limit=2 * limit + 10, hops=hops, whole=False).results
    offered = [hit for hit in hits if hit.path in notes.ids and notes.has_text(hit.path)]
    return [
        {
            "id": notes.id_of(hit.path),
            "path": hit.path,
            "hop": hit.hop,
            "score": hit.score,
            "snippet": hit.snippet,
            "frontmatter": notes.describe(hit.path, body=False)["frontmatter"],
        }
        for hit in offered[:limit]
    ]


def get_links(memory: Memory, id: str) -> Json:
    """The ids that a note lists as `- [[id]]` items, and those that list it or name it as their parent."""
    notes = Notes(memory)
    path = notes.find(id)
    linkers = [other for other in reading.links(memory, path).backlinks if other in notes.ids]
    backward = [other for other in linkers if path in (*notes.children(other), *notes.parents(other))]
    return {
        "id": id,
        "forward": list(map(notes.id_of, notes.children(path))),
        "backward": list(map(notes.id_of, backward)),
    }


def list_types(memory: Memory) -> dict[str, int]:
    """The types in use, with counts. Reuse one rather than coin a synonym."""
    return dict(Counter(entry.type for entry in Notes(memory).entries()).most_common())


def list_actors(memory: Memory) -> dict[str, int]:
    """The actors in the change log, with counts."""
    rows = history.visible(memory.vault, history.all_rows(memory.vault))
    return dict(Counter(row.actor.removesuffix(ACTOR_SUFFIX) for row in rows).most_common())


def list_dirs(memory: Memory) -> list[str]:
    """The values that `dir` accepts. Each is a folder under wiki/."""
    folders = set(DIRS)
    for path in Notes(memory).ids:
        parts = path.split("/")
        if len(parts) > 2 and parts[0] == "wiki":
            folders.add(parts[1])
    return sorted(folders)


def check_health(memory: Memory) -> Json:
    """Oversized notes, orphans, and one-sided or broken links. The index is generated, so it never disagrees."""
    notes = Notes(memory)
    paths = notes.readable()
    one_sided, broken, linked = _check_links(notes, paths)
    live = [note for note in map(notes.grown, paths) if not note["archived"]]
    oversized = sorted((note for note in live if "attention" in note), key=lambda note: -note["line_count"])
    return {
        "oversized": [
            {key: note[key] for key in ("id", "line_count", "size_level", "attention")} for note in oversized
        ],
        "orphans": [note["id"] for note in live if note["path"] not in linked],
        "index_missing_entry": [],
        "index_stale_entry": [],
        "one_sided_links": one_sided,
        "broken_links": broken,
        "checked_file_count": len(paths),
    }


def _check_links(notes: Notes, paths: list[str]) -> tuple[list[Json], list[Json], set[str]]:
    """The one-sided links, the broken links, and the paths at either end of any link."""
    children = {path: notes.children(path) for path in paths}
    parents = {path: notes.parents(path) for path in paths}
    one_sided: list[Json] = []
    broken: list[Json] = []
    linked: set[str] = set()
    for path in paths:
        links = [("reference", child) for child in children[path]]
        links += [("parent", parent) for parent in parents[path]]
        for kind, other in links:
            linked |= {path, other}
            own_id = notes.id_of(path)
            other_id = notes.id_of(other)
            if other not in children:  # It is no note of this profile, but may be some other file.
                if not notes.view.exists(other):
                    broken.append({"from": own_id, "to": other_id, "kind": kind})
            elif kind == "reference" and path not in (*parents[other], *children[other]):
                one_sided.append({"from": own_id, "to": other_id, "has_forward": True, "has_backward": False})
            elif kind == "parent" and path not in children[other] and not layout.is_archived(path):
                one_sided.append({"from": other_id, "to": own_id, "has_forward": False, "has_backward": True})
    return one_sided, broken, linked


def check_archive_candidates(memory: Memory, days: int = 180) -> list[Json]:
    """Notes read fewer than three times on all devices, idle for `days` and not pinned. Ask before archiving one."""
    notes = Notes(memory)
    candidates = []
    for note in catalog.forgotten(memory, days=days).notes:
        if note.path in notes.ids and notes.has_text(note.path):
            meta = notes.describe(note.path)["frontmatter"]
            candidates.append({key: meta[key] for key in ("id", "access_count", "last_access", "importance", "pinned")})
    return candidates


def get_change_log(memory: Memory, limit: int = 20) -> str:
    """The latest changes from every device, oldest first, with who made each and why."""
    notes = Notes(memory)
    entries = []
    for change in reversed(history.log(memory, limit=max(limit, 0)).changes):
        ids = dict.fromkeys(notes.id_of(path) for path in change.paths if not layout.is_log(path))
        entries.append(
            f"## {change.at} — {change.op}: {', '.join(itertools.islice(ids, _MOST_IDS_IN_A_LINE))}\n"
            f"- actor: {change.actor.removesuffix(ACTOR_SUFFIX)}\n- rationale: {change.reason}\n"
        )
    return "\n".join(entries)
