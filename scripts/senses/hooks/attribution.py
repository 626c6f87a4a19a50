"""What differs between two snapshots of a checkout, and how much of that Claude wrote."""

import os
import sqlite3
import time
from collections.abc import Sequence
from typing import Any, NamedTuple

from senses.index import no_wait
from senses.recall import authorship, rules
from senses.recall.authorship import Version
from senses.recall.rules import Breach, FileChange, Rule
from senses.vault import external, git_changes, git_moves, projects, snapshots
from senses.vault.git_changes import INDEX, WORKING_TREE
from senses.vault.git_files import top_of
from senses.vault.git_moves import Aside, Moves
from senses.vault.snapshots import Snapshot, Writing
from senses.vault.vault import Vault

# What one comparison reads. Of the other files it knows only that they changed, and blames nobody for their lines.
_MOST_FILES = 500
_MOST_BYTES = 3_000_000
_UNKNOWN_LINES = 1000


class Changed(NamedTuple):
    at: float
    lines: int


class _RuleFromAbove(Rule):
    """A rule of the repository that has this one as a submodule, in this folder."""

    folder = ""

    def applies_to(self, path: str) -> bool:
        return super().applies_to(f"{self.folder}/{path}")


def rules_in(vault: Vault, root: str) -> list[Rule]:
    """Those that hold in a checkout, for paths from its top."""

    def read(db: sqlite3.Connection) -> list[Rule]:
        found: dict[str, Rule] = {}
        for top in projects.roots_around(root, root):
            project = projects.identify(vault, top)
            for rule in rules.rules_of(projects.seen_from(vault, project), db, project):
                if top != root:
                    rule = _RuleFromAbove(*rule)
                    rule.folder = os.path.relpath(root, top)
                found.setdefault(rule.note, rule)
        return list(found.values())

    return no_wait.consult(vault, read) or []


class Checkout:
    """What is remembered of one checkout besides the last snapshot. `stored` is changed in place."""

    def __init__(self, vault: Vault, root: str, stored: dict[str, Any], in_force: Sequence[Rule]) -> None:
        self._vault = vault
        self._root = root
        self._stored = stored
        self._in_force = in_force
        self._is_git = top_of(root) == root
        self._versions: dict[str, list[Any]] = stored.setdefault("versions", {})  # Stamp, hashes and marks.
        self._account: authorship.Account = stored.setdefault("account", {})
        self._undone: authorship.Account = stored.setdefault("undone", {})
        self._bases: dict[str, str] = stored.setdefault("bases", {})  # HEAD when Claude first changed each file.

    def adopt(self, snapshot: Snapshot) -> None:
        """Take the files as they are, whoever changed them."""
        self._stored["aside"] = self._aside()
        self._remember(snapshot, {})

    def compare(self, old: Snapshot, new: Snapshot, writing: Writing) -> dict[str, Changed]:
        """The files that Claude changed. Their lines go into the account."""
        moves = Moves([], [], [])
        then, now = Aside(*self._stored.get("aside", ([], []))), self._aside()
        if self._is_git:
            moves = git_moves.between(self._root, old.head, new.head, then, now, writing.git_commands)
        committed = [name for move in moves.own for name in git_moves.names_changed(self._root, *move)]
        stamps = {name: snapshots.stamp(self._root, name) for name in {*old.stamps, *new.stamps, *committed}}
        stamps = {name: stamp for name, stamp in stamps.items() if stamp != old.stamps.get(name)}
        times = self._written(old, writing, stamps)
        read = self._affordable({name: stamps[name] for name in times})
        commits = {old.head, *moves.sources, *(commit for move in moves.foreign for commit in move)} - {""}
        texts = self._texts([(place, name) for place in (WORKING_TREE, *commits) for name in read])

        has_git_acted = bool(moves.foreign or moves.sources)
        changed = {}
        for name, moment in times.items():
            before = self._version_at(old, name, texts)
            text = texts.get((WORKING_TREE, name))
            if before is None or text is None or any(texts[commit, name] is None for commit in commits):
                if not has_git_acted:
                    changed[name] = Changed(moment, _UNKNOWN_LINES)
                continue
            lines = authorship.hashes(name, text)
            at = {commit: authorship.hashes(name, texts[commit, name] or "") for commit in commits if has_git_acted}
            brought = [(at.get(start, []), at.get(end, [])) for start, end in moves.foreign]
            change = authorship.own_change(before.lines, lines, brought, [at[commit] for commit in moves.sources])
            if change:
                self._bases.setdefault(name, old.head)
                undone = authorship.enter(self._account, name, before, lines, change)
                self._undone.setdefault(name, {}).update(undone)
            is_otherwise_new = name in new.stamps and (name not in old.stamps or before.lines != lines)
            if change or (is_otherwise_new and not has_git_acted):
                rises = change.values()
                count = max(sum(rise for rise in rises if rise > 0), -sum(rise for rise in rises if rise < 0), 1)
                changed[name] = Changed(moment, count if any(before.lines) else _UNKNOWN_LINES)
        self._stored["aside"] = now
        self._remember(new, texts)
        return changed

    def breaches(self, names: list[str] | None, *, staged: bool) -> list[Breach]:
        """Claude's own, in these files or in all that it has changed, as the working tree or the index has them."""
        account = self._account
        if staged:  # The index may still have what Claude has since taken back.
            account = {name: self._undone.get(name, {}) | entries for name, entries in account.items()}
        names = [name for name in (account if names is None else names) if account.get(name)]
        place = INDEX if staged else WORKING_TREE
        wanted = [(where, name) for name in names for where in (self._bases[name], place) if where]
        texts = self._texts(wanted)
        changes = []
        for name in names:
            before, after = texts.get((self._bases[name], name), ""), texts[place, name]
            if before is not None and after is not None:
                changes.append(FileChange(name, before, after))
        return authorship.breaches(account, changes, self._in_force)

    def _texts(self, wanted: list[tuple[str, str]]) -> dict[tuple[str, str], str | None]:
        return git_changes.texts_at(self._root, wanted)

    def _aside(self) -> Aside:
        return git_moves.aside(self._root) if self._is_git else Aside([], [])

    def _written(self, old: Snapshot, writing: Writing, stamps: dict[str, list[float]]) -> dict[str, float]:
        """Those of the files that Claude may have written, each with its time."""
        # An old file is new to git once it is no longer ignored. But files keep their times when a folder is moved.
        gone = {os.path.basename(name) for name, stamp in stamps.items() if not stamp}
        edited = {os.path.relpath(file, self._root) for file in writing.edited}
        times = {}
        for name, stamp in sorted(stamps.items()):
            moment = stamp[0] if stamp and os.path.basename(name) not in gone else time.time()
            if name in edited or (writing.is_anywhere and moment >= old.at):
                times[name] = moment
        return times

    def _version_at(self, snapshot: Snapshot, name: str, texts: dict[tuple[str, str], str | None]) -> Version | None:
        """The file as it was at that snapshot, or None if that is not known."""
        if name in snapshot.stamps:
            stamp, lines, marks = self._versions.get(name, (None, "", {}))
            return Version(lines.split(" "), marks) if stamp is not None and stamp == snapshot.stamps[name] else None
        text = texts.get((snapshot.head, name)) if snapshot.head else ""
        is_known = snapshot.sure_of == snapshots.ALL or (snapshot.sure_of == snapshots.TRACKED and text)
        return authorship.version(name, text, self._in_force) if text is not None and is_known else None

    def _remember(self, snapshot: Snapshot, texts: dict[tuple[str, str], str | None]) -> None:
        """Keep the lines of each uncommitted file, since git cannot say later what they were."""
        edition = repr([(rule.note, rule.covers, rule.when_added, rule.when_removed) for rule in self._in_force])
        edition = authorship.hash_of(edition)
        is_current = self._stored.get("rules") == edition
        self._stored["rules"] = edition
        for name, (stamp, *_) in list(self._versions.items()):
            if stamp != snapshot.stamps.get(name) or not is_current:
                del self._versions[name]
        unread = [name for name in self._affordable(snapshot.stamps) if name not in self._versions]
        texts = texts | self._texts([(WORKING_TREE, name) for name in unread if (WORKING_TREE, name) not in texts])
        for name in unread:
            if (text := texts[WORKING_TREE, name]) is not None:
                lines, marks = authorship.version(name, text, self._in_force)
                self._versions[name] = [snapshot.stamps[name], " ".join(lines), marks]

    def _affordable(self, stamps: dict[str, list[float]]) -> list[str]:
        """As many of the files as a hook has time to read, the latest first. Private files are never read."""
        names: list[str] = []
        room = _MOST_BYTES
        for name in sorted(stamps, key=lambda name: stamps[name] or [float("inf")], reverse=True)[:_MOST_FILES]:
            size = int(stamps[name][1]) if stamps[name] else 0
            if size <= room // 2 and not external.is_private(self._vault, os.path.join(self._root, name)):
                names.append(name)
                room -= size
        return names
