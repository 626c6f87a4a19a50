"""The vault as mdmem's clients know it: notes with ids, an `updated` stamp, and links between parent and child."""

import os
import posixpath
from functools import cached_property
from typing import Any

from senses.errors import Conflict, NotFound, SensesError
from senses.index import gate, queries
from senses.notes import frontmatter, okf, sections
from senses.notes.links import Link, find_links, lead_in, line_around
from senses.notes.resolve import resolve
from senses.notes.sections import LONG, OVERSIZED, SMALL, size_level
from senses.notes.text import one_line
from senses.notes.times import timestamp
from senses.ops import stamping
from senses.ops.memory import Memory
from senses.vault import layout, read_counts

Json = dict[str, Any]

_LONGEST_QUOTED_ID = 120


class Notes:
    """The notes as one tool call sees them. It caches ids and read counts, so each call makes its own."""

    def __init__(self, memory: Memory) -> None:
        self.memory = memory
        self.view = memory.view

    @cached_property
    def ids(self) -> dict[str, str]:
        """Each note's id, by its path.

        The id is the note's `id` key, or else its file name. If another note has taken that, it is the note's path.
        """
        rows = queries.values_of(self.memory.vault, self.memory.db, "id").items()
        paths: dict[str, str] = {}
        for path, given in sorted(rows, key=_claim_order):
            if _is_offered(path):
                name = _stem(path) if given is None else str(given)
                if name in paths:
                    name = path
                paths[name] = path
        return {path: name for name, path in sorted(paths.items())}

    def id_of(self, path: str) -> str:
        return self.ids.get(path) or _stem(path)

    def find(self, id: str, expected_updated: str | None = None) -> str:
        """The path of the note with this id or path. Refuses if the note has changed since `expected_updated`."""
        path = next((path for path, name in self.ids.items() if name == id), id)
        if path not in self.ids:
            raise NotFound(f"No note has the id {one_line(id, _LONGEST_QUOTED_ID)!r}. get_index lists the ids.")
        if expected_updated is not None and f".{_fraction(self.view.version(path))}+" not in expected_updated:
            raise Conflict(f"{id} has changed since that `updated`. Nothing was written. Read it again, then retry.")
        return path

    def entries(self) -> list[queries.Entry]:
        found = {entry.path: entry for entry in queries.entries(self.memory.vault, self.memory.db)}
        return [found[path] for path in self.ids if path in found]

    def readable(self) -> list[str]:
        """The paths of the notes whose text can be read, so that one bad file does not spoil a listing."""
        return [entry.path for entry in self.entries() if entry.version and self.has_text(entry.path)]

    def describe(self, path: str, *, body: bool = True) -> Json:
        parsed = frontmatter.parse(self.view.text(path))
        lines = len(parsed.body.splitlines())
        described = {
            "id": self.id_of(path),
            "path": path,
            "frontmatter": self._frontmatter(path, parsed.meta),
            "line_count": lines,
            "size_level": (SMALL, LONG, OVERSIZED).index(size_level(lines)) + 1,
            "archived": layout.is_archived(path),
        }
        if body:
            described["body"] = parsed.body
        return described

    def grown(self, path: str) -> Json:
        """What `describe` gives, with an `attention` key if the note is oversized, or long and without sections."""
        described = self.describe(path)
        lines = described["line_count"]
        level = size_level(lines)
        if level == OVERSIZED or (level == LONG and "\n## " not in described["body"]):
            described["attention"] = f"This note has {lines} lines: {level.advice}."
        return described

    def children(self, path: str) -> list[str]:
        """The paths that its list items link to, or for a link that leads nowhere, what it says."""
        return list(dict.fromkeys(self._target(path, link) for link in self._items(path)))

    def parents(self, path: str) -> list[str]:
        return list(dict.fromkeys(self._target(path, link) for link in self._parent_links(path)))

    def wikilink(self, source: str, target: str) -> str:
        name = _stem(target)
        if resolve(source, "wiki", name, self.view.named) != target:
            name = target[: -len(".md")]  # The name alone would lead to another note.
        return f"[[{name}]]"

    def link(self, parent: str, child: str, section: str | None) -> None:
        """Link both ways. `ops.linking` gives a note one parent, whereas mdmem keeps a list of them."""
        if child not in self.children(parent):
            text = self.view.text(parent)
            item = f"- {self.wikilink(parent, child)}"
            try:
                self.view.write(parent, sections.append(text, item, section))
            except NotFound:
                self.view.write(parent, sections.append(text, item))
        if parent not in self.parents(child):
            listed = [link.written for link in self._parent_links(child)]
            stamping.set_keys(self.view, child, {"parent": [*listed, self.wikilink(child, parent)]})

    def unlink(self, parent: str, child: str) -> None:
        """Remove the parent's list items and the child's `parent` entry. A link within a sentence stays."""
        text = self.view.text(parent)
        for link in reversed(self._items(parent)):
            if self._target(parent, link) == child:
                start, end = line_around(text, link)
                text = text[:start] + text[end:]
        self.view.write(parent, text)
        if parent in self.parents(child):
            kept = [link.written for link in self._parent_links(child) if self._target(child, link) != parent]
            stamping.set_keys(self.view, child, {"parent": kept})

    @cached_property
    def _counts(self) -> dict[str, read_counts.Usage]:
        return read_counts.counts(self.memory.vault)

    def _frontmatter(self, path: str, meta: Json) -> Json:
        used = self._counts.get(path) or self._counts.get(self._path_before(path), read_counts.Usage())
        file = self.memory.vault.file(path)
        changed = okf.changed_at(meta)
        if not changed:
            changed = os.path.getmtime(file) if os.path.exists(file) else self.view.change.at
        at = timestamp(changed)
        created = okf.text_of(meta, "created") or at[:10]
        return meta | {
            "id": self.id_of(path),
            "type": okf.text_of(meta, "type"),
            "importance": okf.importance_of(meta),
            "pinned": okf.flag_of(meta, "pinned"),
            "created": created,
            "updated": f"{at.removesuffix('Z')}.{_fraction(self.view.version(path))}+00:00",
            "access_count": used.reads,
            "last_access": timestamp(used.last)[:10] if used.last else created,
            "parent": [self.id_of(parent) for parent in self.parents(path)],
            "tags": okf.list_of(meta, "tags"),
        }

    def _path_before(self, path: str) -> str:
        """Where the note was before the open change moved it, if it did."""
        return next((edit.origin for edit in self.view.edits() if edit.path == path), "")

    def has_text(self, path: str) -> bool:
        try:
            self.view.text(path)
        except (SensesError, OSError):
            return False
        return True

    def _target(self, path: str, link: Link) -> str:
        found = resolve(path, link.kind, link.target, self.view.named)
        return found if found and gate.is_open(self.view.vault, found) else link.target

    def _parent_links(self, path: str) -> list[Link]:
        head = frontmatter.parse(self.view.text(path)).head
        return [link for link in find_links(head) if (link.key or "").lower() == "parent"]

    def _items(self, path: str) -> list[Link]:
        """The links that make up a whole list item."""
        text = self.view.text(path)
        return [link for link in find_links(text) if link.target and link.key is None and lead_in(text, link)]


def _fraction(version: str) -> str:
    """`updated` is a time whose nanoseconds come from the note's version, so any change by anyone changes it."""
    return f"{int(version, 16) % 10**9:09}"


def _stem(path: str) -> str:
    return posixpath.basename(path).removesuffix(".md")


def _claim_order(row: tuple[str, Any]) -> tuple[bool, bool, int, str]:
    """Which note gets an id that several want: one with an `id` key, then a live one, then the shortest path."""
    path, given = row
    return given is None, layout.is_archived(path), len(path), path


def _is_offered(path: str) -> bool:
    # Instructions are left out because no client of this profile asks the person before it changes them.
    if layout.is_external(path) or layout.is_instructions(path):
        return False
    return not layout.is_about_the_vault(path) and not layout.is_raw(path)
