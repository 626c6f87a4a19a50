"""The rules that an audit goes by: a checkout's shared ones, read from its files, and the vault's if there is one."""

import os
from collections.abc import Iterator

from senses.errors import SensesError
from senses.notes import line_patterns, okf, routes
from senses.notes.text import one_line
from senses.ops.memory import Memory
from senses.projects import shared_rules
from senses.recall.rules import Rule, rule_of, rules_of
from senses.vault import external, git, layout, ledger_line, moves, places
from senses.vault.git_changes import Entry
from senses.vault.git_files import top_of
from senses.vault.projects import BUNDLE

_GIT_SECONDS = 60


class Rulebook:
    """It also gathers what could not be checked, and what else the caller should know."""

    def __init__(self, memory: Memory | None, approved_only: bool) -> None:
        """With `approved_only`, which is for the model, the ledger decides what is read."""
        folder = places.absolute(memory.caller.folder if memory else ".")
        self.root = top_of(folder)
        if not self.root:
            raise SensesError(f"{folder} is not in a git repository, so there is no change to check.")
        self._has_vault = memory is not None
        self._guarded = memory.vault if memory and approved_only else None
        if self._is_private(""):
            raise SensesError("This folder is the vault, or is private in the ledger, so no change in it is read.")
        self.unchecked: list[str] = []
        self.notices: list[str] = []
        self.rules = self._shared() + (self._indexed(memory) if memory else [])

    def differing_at(self, commit: str) -> list[Rule]:
        """The shared rules of a commit that would not find just what one of today's does."""
        if not git.commit_id(self.root, commit):
            return []
        notes = [note for note in shared_rules.at_commit(self.root, commit) if self._is_approved(note.path)]
        todays = [_routes(rule) for rule in self.rules]
        return [rule for rule in self._rules(notes) if _routes(rule) not in todays]

    def covered(self, rules: list[Rule], entries: list[Entry]) -> list[Entry]:
        applying = (entry for entry in entries if any(rule.applies_to(entry.path) for rule in rules))
        return [entry for entry in applying if not self._is_private(entry.path)]

    def say_that_there_are_none(self) -> None:
        if not self._has_vault and not external.bundle_notes(self.root):
            raise SensesError(f"There are no rules to check: no vault, and no notes in {self.root}/{BUNDLE}/.")
        if not self.unchecked:
            self.notices.append("No rule here has `when_added` or `when_removed`, so there is nothing to check.")

    def _shared(self) -> list[Rule]:
        paths = [os.path.relpath(file, self.root) for file in external.bundle_notes(self.root)]
        approved = [path for path in paths if self._is_approved(path)]
        if f"{BUNDLE}/index.md" in paths and not approved:
            command = ledger_line.for_bundle(self.root)
            self.unchecked.append(f"{BUNDLE}/ is not read until the ledger allows it. The person can run `{command}`.")
        notes = shared_rules.read(self.root, approved)
        self.unchecked += [one_line(fault) for note in notes for fault in _faults(note)]
        if approved == paths and shared_rules.are_out_of_date(self.root, notes):
            self.notices.append("The generated files in .claude/rules/ are out of date. Run `senses project rules`.")
        return self._rules(notes)

    def _indexed(self, memory: Memory) -> list[Rule]:
        """All that the hooks go by, less the shared notes that this checkout has. CI will go by its copies."""
        memory.refresh()
        rules = []
        for rule in rules_of(memory.vault, memory.db, memory.project):
            bundle = external.bundle_of(rule.note) if layout.is_external(rule.note) else ""
            if not bundle or not os.path.isfile(f"{self.root}/{BUNDLE}{rule.note.removeprefix(bundle)}"):
                rules.append(rule)
        return rules

    def _rules(self, notes: list[shared_rules.Shared]) -> list[Rule]:
        """Each also covers its files where git has renamed them."""
        ruling = [(note, rule) for note in notes if (rule := rule_of(note.path, note.meta))]
        written = {glob for _, rule in ruling for glob in rule.covers}
        now = moves.followed(self.root, written, _GIT_SECONDS) if written and git.commit_id(self.root, "HEAD") else {}
        rules = []
        for note, rule in ruling:
            path = f"{self.root}/{note.path}" if self._guarded else note.path  # The model opens it by its whole path.
            if widened := rule_of(path, {**note.meta, "covers": moves.beside_the_old(rule.covers, now)}):
                rules.append(widened._replace(description=note.gist))
        return rules

    def _is_approved(self, path: str) -> bool:
        return not self._guarded or external.allows(self._guarded, f"{self.root}/{path}")

    def _is_private(self, path: str) -> bool:
        """The vault may be in a repository too, and has notes whose very names are hidden."""
        vault, file = self._guarded, os.path.join(self.root, path)
        return vault is not None and (external.is_private(vault, file) or places.is_inside(file, vault.root))


def _routes(rule: Rule) -> tuple[object, ...]:
    return rule.covers, rule.when_added, rule.when_removed


def _faults(note: shared_rules.Shared) -> Iterator[str]:
    """What keeps a shared rule from being applied in full. CI has no lint to say so."""
    if note.problem:
        yield f"{note.path} cannot be read, and may hold a rule: {note.problem}"
    for key in routes.PATTERN_KEYS:
        for problem in line_patterns.problems(okf.value_of(note.meta, key)):
            yield f"{note.path}: in `{key}`, {problem}."
