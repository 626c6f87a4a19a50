"""What differs between two snapshots of a checkout, and how much of that Claude wrote."""

import os
import sqlite3
import time
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from senses.index import no_wait
from senses.recall import authorship, rules
from senses.recall.authorship import Version
from senses.recall.rules import Breach, FileChange, Rule
from senses.vault import external, git_changes, head_moves, projects, snapshots
from senses.vault.git_changes import INDEX, WORKING_TREE
from senses.vault.git_files import top_of
from senses.vault.head_moves import Aside, Moves
from senses.vault.snapshots import Snapshot, Writing
from senses.vault.vault import Vault

if TYPE_CHECKING:
    from senses.recall.shell_effects import Commit

_UNKNOWN_LINES = 1000

_Texts = dict[tuple[str, str], str | None]  # By place and path.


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
        self._renamed: dict[str, str] = stored.setdefault("renamed", {})  # The latest name, by each earlier one.

    def adopt(self, snapshot: Snapshot) -> None:
        """Take the files as they are, whoever changed them."""
        self._stored["aside"] = self._aside()
        self.remember(snapshot, {})

    def compare(self, old: Snapshot, new: Snapshot, writing: Writing) -> dict[str, Changed]:
        """The files that Claude changed. Their lines go into the account."""
        moves = Moves([], [], [])
        then, now = Aside(*self._stored.get("aside", ([], []))), self._aside()
        if self._is_git:
            moves = head_moves.between(self._root, old, new, then, now, writing.git_commands)
        made = [*moves.own, (old.head, moves.shelf)] if moves.shelf else moves.own
        committed = [name for move in dict.fromkeys(made) for name in head_moves.names_changed(self._root, *move)]
        stamps = {name: snapshots.stamp(self._root, name) for name in {*old.stamps, *new.stamps, *committed}}
        has_git_acted = bool(moves.foreign or moves.sources)
        gone = self._affordable({name: stamp for name, stamp in stamps.items() if has_git_acted and not stamp})
        stamps = {name: stamp for name, stamp in stamps.items() if stamp != old.stamps.get(name)}
        times = self._written(old, writing, stamps)
        read = self._affordable({name: stamps[name] for name in times})
        commits = {old.head, *moves.sources, *(commit for move in moves.foreign for commit in move)} - {""}
        places = filter(None, (WORKING_TREE, moves.shelf, *commits))
        texts = self._texts([(place, name) for place in places for name in {*read, *gone}])
        under_old_names = self._brought_to(gone, old, commits, texts)

        changed = {}
        emptied, filled = {}, {}
        for name, moment in times.items():
            before = self._version_at(old, name, texts)
            text = texts.get((WORKING_TREE, name))
            if moves.shelf and text and name in committed and name not in new.stamps:
                text = texts.get((moves.shelf, name))  # It counts once it comes back into the file.
            if before is None or text is None or any(texts[commit, name] is None for commit in commits):
                if not has_git_acted:
                    changed[name] = Changed(moment, _UNKNOWN_LINES)
                continue
            lines = authorship.hashes(name, text)
            at = {commit: authorship.hashes(name, texts[commit, name] or "") for commit in commits if has_git_acted}
            brought = [(at.get(start, []), at.get(end, [])) for start, end in moves.foreign]
            change = authorship.own_change(before.lines, lines, brought, [at[commit] for commit in moves.sources])
            change = {line: rise for line, rise in change.items() if rise < 0 or line not in under_old_names}
            if change:
                self._bases.setdefault(name, old.head)
                removed = {line for line, rise in change.items() if rise < 0}
                committed_marks = authorship.marks(name, texts.get((old.head, name)) or "", removed, self._in_force)
                before = before._replace(marks=before.marks | committed_marks)
                undone = authorship.enter(self._account, name, before, lines, change)
                self._undone.setdefault(name, {}).update(undone)
                if not any(lines):
                    emptied[name] = set(change)
                elif not any(before.lines):
                    filled[name] = set(change)
            is_otherwise_new = name in new.stamps and (name not in old.stamps or before.lines != lines)
            if change or (is_otherwise_new and not has_git_acted):
                rises = change.values()
                count = max(sum(rise for rise in rises if rise > 0), -sum(rise for rise in rises if rise < 0), 1)
                changed[name] = Changed(moment, count if any(before.lines) else _UNKNOWN_LINES)
        self._follow(authorship.renames(emptied, filled))
        self._stored["aside"] = now
        self.remember(new, texts)
        return changed

    def breaches(self, names: list[str] | None) -> list[Breach]:
        """Claude's own, in these files or in all that it has changed."""
        if names is not None:
            names = [*names, *(old for old, new in self._renamed.items() if new in names)]
        return self._judge({name: WORKING_TREE for name in self._account if names is None or name in names})

    def to_commit(self, commit: "Commit") -> list[Breach]:
        """Claude's own, in the files that this commit would change."""
        places = {}
        for name in self._account:
            file = f"{self._root}/{name}"
            places[name] = WORKING_TREE if commit.adds(file) else "HEAD" if commit.leaves_out(file) else INDEX
        found = self._judge(places)
        names = {breach.path for breach in found}
        texts = self._texts([(where, name) for name in names for where in ("HEAD", places[name])])
        lines = {(where, name): authorship.hashes(name, text or "") for (where, name), text in texts.items()}
        return [each for each in found if lines["HEAD", each.path] != lines[places[each.path], each.path]]

    def _judge(self, places: dict[str, str]) -> list[Breach]:
        """Each file as its place has it. A renamed one is compared with what it was under its old name."""
        account = dict(self._account)
        names = [name for name in places if account[name] or places[name] == INDEX or name in self._renamed.values()]
        texts = self._texts([(where, name) for name in names for where in (self._bases[name], places[name]) if where])
        changes = {}
        for name in names:
            before, after = texts.get((self._bases[name], name), ""), texts[places[name], name]
            if before is not None and after is not None:
                changes[name] = FileChange(name, before, after)
                if places[name] == INDEX:  # It may still have what Claude has since taken back.
                    undone = authorship.still_in(self._undone.get(name, {}), authorship.hashes(name, after))
                    account[name] = undone | account[name]
        for old, new in self._renamed.items():
            if old in changes and new in changes and changes[new].after and not changes[old].after:
                account[new] = authorship.joined(account.pop(old), account[new])
                changes[new] = changes[new]._replace(before=changes.pop(old).before + changes[new].before)
        return authorship.breaches(account, list(changes.values()), self._in_force)

    def _follow(self, renames: dict[str, str]) -> None:
        for old, new in (self._renamed | renames).items():
            self._renamed[old] = renames.get(new, new)
        for new in renames.values():
            self._renamed.pop(new, None)

    def _texts(self, wanted: list[tuple[str, str]]) -> _Texts:
        return git_changes.texts_at(self._root, wanted)

    def _aside(self) -> Aside:
        return head_moves.aside(self._root) if self._is_git else Aside([], [])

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

    def _brought_to(self, gone: list[str], old: Snapshot, commits: set[str], texts: _Texts) -> set[str]:
        """The lines that these commits would add to files that are gone. They follow a rename."""
        brought = set()
        for name in gone:
            before = self._version_at(old, name, texts)
            lines = {line for commit in commits for line in authorship.hashes(name, texts[commit, name] or "")}
            brought |= lines.difference(before.lines if before else ())
        return brought

    def _version_at(self, snapshot: Snapshot, name: str, texts: _Texts) -> Version | None:
        """The file as it was at that snapshot, or None if that is not known. Only uncommitted lines have marks."""
        if name in snapshot.stamps:
            stamp, lines, marks = self._versions.get(name, (None, "", {}))
            return Version(lines.split(" "), marks) if stamp is not None and stamp == snapshot.stamps[name] else None
        text = texts.get((snapshot.head, name)) if snapshot.head else ""
        is_known = snapshot.sure_of == snapshots.ALL or (snapshot.sure_of == snapshots.TRACKED and text)
        return Version(authorship.hashes(name, text), {}) if text is not None and is_known else None

    def remember(self, snapshot: Snapshot, texts: _Texts, only: list[str] | None = None) -> None:
        """Keep the lines of each uncommitted file, since git cannot say later what they were."""
        patterns = [(rule.note, rule.covers, rule.when_added, rule.when_removed) for rule in self._in_force]
        basis = authorship.hash_of(repr([snapshot.head, patterns]))
        is_current = self._stored.get("basis") == basis
        self._stored["basis"] = basis
        for name, (stamp, *_) in list(self._versions.items()):
            if stamp != snapshot.stamps.get(name) or not is_current:
                del self._versions[name]
        stamps = {name: snapshot.stamps[name] for name in only or snapshot.stamps}
        unread = [name for name in self._affordable(stamps) if name not in self._versions]
        wanted = [(place, name) for name in unread for place in (WORKING_TREE, snapshot.head) if place]
        texts = texts | self._texts([each for each in wanted if each not in texts])
        for name in unread:
            if (text := texts[WORKING_TREE, name]) is not None:
                lines = authorship.hashes(name, text)
                uncommitted = set(lines).difference(authorship.hashes(name, texts.get((snapshot.head, name)) or ""))
                marks = authorship.marks(name, text, uncommitted, self._in_force)
                self._versions[name] = [snapshot.stamps[name], " ".join(lines), marks]

    def _affordable(self, stamps: dict[str, list[float]]) -> list[str]:
        """Private files are never read."""
        names = snapshots.latest(stamps)
        return [name for name in names if not external.is_private(os.path.join(self._root, name))]
