"""The `lint` operation: it runs every check, holds those that compare notes, and makes the repairs of `--fix`.

Checks of one note are in `note_checks`, and checks against sources and code in `source_checks`.
"""

import os
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice

from senses.errors import SensesError
from senses.index import gate, queries
from senses.notes import frontmatter, okf
from senses.notes.links import dead_links
from senses.notes.names import icloud_stub_of, is_conflict_copy
from senses.notes.resolve import name_key, resolve
from senses.notes.text import decode
from senses.ops import checks, linking, paths, withholding
from senses.ops.draft import Draft
from senses.ops.memory import Memory, refreshed
from senses.sync import copies
from senses.upkeep import note_checks, pages, route_checks, source_checks, vault_checks
from senses.upkeep.note_checks import Finding, Survey
from senses.vault import files, journal, layout, transaction
from senses.vault.vault import HOUSEKEEPING, Vault, is_unicode

_NAMES_THAT_MAY_REPEAT = ("index", "log", "readme")
_OPS_THAT_WRITE_WORDS = ("create", "record", "append", "edit")  # The others carry words that were there already.
_WRITES_LOOKED_BACK = 20


@dataclass(frozen=True)
class Report:
    findings: list[Finding]  # Errors first, then by code and place.
    errors: int
    warnings: int
    fixed: list[str]
    change: str | None


@refreshed
def lint(memory: Memory, *, fix: bool = False, note: str = "", all_projects: bool = False) -> Report:
    """The findings of one note, or else of all. In a project, a model gets those of its notes and the general ones."""
    only = paths.find(memory, note) if note else None
    is_named_elsewhere = only is not None and not gate.reaches(memory.vault, memory.db, only)
    with memory.widened(all_projects or is_named_elsewhere or memory.caller.is_person):
        return _lint(memory, only, fix=fix)


def _lint(memory: Memory, only: str | None, *, fix: bool) -> Report:
    settled = copies.settle(memory, only=only) if fix else copies.Settled()
    findings = _findings(memory, only)
    fixed: list[str] = []
    change = None
    if fix:
        with memory.change("lint", "repairs that need no judgement") as draft:
            transaction.remove_temporaries(memory.vault)  # Those of a lost state folder, or of another device.
            for finding in findings:
                if finding.code in _FIXES and _may_fix(draft, finding.path):
                    _FIXES[finding.code](draft, finding.path)
            fixed = [edit.path for edit in draft.edits()]
            change = draft.change.id if fixed else None
        fixed = list(dict.fromkeys([*settled.changed, *fixed]))
        change = change or next(reversed(settled.changes), None)
        fixed += [] if only else withholding.forget_hidden(memory)
        fixed += pages.regenerate(memory)
        if fixed:
            findings = _findings(memory, only)
    errors = len([finding for finding in findings if finding.severity == "error"])
    return Report(findings=findings, errors=errors, warnings=len(findings) - errors, fixed=fixed, change=change)


def _findings(memory: Memory, only: str | None) -> list[Finding]:
    vault = memory.vault
    entries = queries.entries(vault, memory.db)
    # An excluded note is never opened or named, but a link to it is not broken.
    everything = [path for path, _ in vault.walk(excluded_too=True)]
    visible = [path for path in everything if not vault.is_hidden(path)]
    shared = [entry.path for entry in entries if layout.is_external(entry.path)]
    survey = Survey(vault, [*everything, *shared])
    findings: list[Finding] = []
    for path in [*visible, *shared]:
        if layout.is_note(path) and not is_conflict_copy(path) and vault.aside_as(path) in ("", HOUSEKEEPING):
            findings += note_checks.findings(survey, path)
    findings += _conflicts(visible)
    findings += _unseen(vault)
    findings += vault_checks.findings(memory, set(everything))
    findings += _settings(vault)
    reached = [path for path in survey.targets if gate.reaches(vault, memory.db, path)]
    # A wiki with a schema may name the page about a source after that source.
    findings += _duplicates([path for path in reached if not (vault.schema and vault.is_source(path))])
    findings += _structure(survey)
    findings += source_checks.findings(memory, entries)
    findings += route_checks.findings(memory, entries)
    if "index.md" in pages.drifted(memory) and "index.md" in visible:
        message = "Behind the notes. `lint --fix` rewrites it."
        findings.append(Finding("catalog-drift", "warning", "index.md", 1, message))
    findings = [finding for finding in findings if gate.reaches(vault, memory.db, finding.path)]
    if only is not None:
        findings = [finding for finding in findings if finding.path == only]
    return sorted(findings, key=lambda finding: (finding.severity, finding.code, finding.path, finding.line))


def _settings(vault: Vault) -> Iterator[Finding]:
    for path, problem in vault.obsidian.problems:
        yield Finding("unreadable", "warning", path, 1, f"Passed over, as {problem}. Mend it in Obsidian's settings.")
    if vault.schema and not os.path.isfile(vault.file(vault.schema)):
        yield Finding("unreadable", "warning", vault.schema, 1, "The setting `schema` names it, but it is not there.")


def _conflicts(paths: list[str]) -> Iterator[Finding]:
    message = "A conflict copy. Take what it adds into the note, then delete it."
    for path in paths:
        if is_conflict_copy(path):
            yield Finding("sync-conflict", "warning", path, 1, message)


def _unseen(vault: Vault) -> Iterator[Finding]:
    """Notes that `Vault.walk` misses: those that iCloud has evicted, and those whose path is not UTF-8."""
    for place, folders, names in os.walk(vault.root):
        folders[:] = [name for name in folders if not name.startswith(".")]
        folder = place[len(vault.root) + 1 :]
        for name in names:
            file = os.path.join(folder, name)
            path = icloud_stub_of(file) or file
            if path != file:
                cause = "iCloud has evicted it. Keep the vault downloaded."
            elif not is_unicode(path):
                cause = "Its path is not in UTF-8 (from a Windows zip?). Rename it."
            else:
                continue
            if layout.is_note(path) and not vault.is_hidden(path):
                printable_path = os.fsencode(path).decode(errors="replace")
                yield Finding("unreadable", "warning", printable_path, 1, cause)


def _duplicates(paths: list[str]) -> Iterator[Finding]:
    by_name = defaultdict(list)
    for path in sorted(paths):
        # Folders of projects repeat their names by design, and the archive keeps the names that notes had.
        if not layout.is_external(path) and not (layout.is_in_projects(path) or layout.is_archived(path)):
            by_name[name_key(path)].append(path)
    for name, (first, *others) in by_name.items():
        if name in _NAMES_THAT_MAY_REPEAT:
            continue
        for path in others:
            message = f"Has the name of {first}, so a wikilink may mean either."
            yield Finding("duplicate-name", "warning", path, 1, message)


def _structure(survey: Survey) -> Iterator[Finding]:
    """Wiki pages with no links either way, and notes whose parent does not link back to them."""
    linked = {target for targets in survey.targets.values() for target in targets}
    for path, targets in survey.targets.items():
        is_page = layout.is_wiki(path) and not survey.vault.is_housekeeping(path)
        if is_page and not targets and path not in linked:
            yield Finding("orphan", "warning", path, 1, "No link leads to it or from it. Link it to a related note.")
    for child, (parent, line) in survey.parents.items():
        if parent not in survey.targets:
            continue  # The parent's links were not checked.
        if child not in survey.targets[parent] and not layout.is_archived(child):
            yield Finding("one-sided-link", "warning", child, line, f"Its parent {parent} does not link to it.")


def _may_fix(draft: Draft, path: str) -> bool:
    vault = draft.vault
    if not vault.is_writable(path) or layout.is_instructions(path) or vault.aside_as(path):
        return False
    return not draft.change.run or _may_fix_unattended(draft, path)


def _may_fix_unattended(draft: Draft, path: str) -> bool:
    vault = draft.vault
    if checks.obstacle_to_a_job(vault, path, files.read_bytes(vault.file(path)) or b""):
        return False  # The rules would refuse all the repairs for the sake of this one.
    try:
        meta = frontmatter.parse(draft.text(path)).meta
    except SensesError:
        return False
    generated_key = okf.value_of(meta, "generated")
    if not isinstance(generated_key, dict) or okf.text_of(generated_key, "by").lower().startswith("human:"):
        return False  # A person's notes, and an adopted wiki's pages, change only when someone asks.
    # A repair can end a review, which only the person should decide to give up.
    return okf.trust(meta) == "unverified"


def _link_from_parent(draft: Draft, child: str) -> None:
    parent = linking.parent_of(draft, child)
    if parent and _may_fix(draft, parent):
        linking.add_link(draft, parent, child)


def _revive_links(draft: Draft, path: str) -> None:
    """Take the backticks off each link whose target exists. One without a target may be an example."""
    with suppress(SensesError):
        text = draft.text(path)
        for link in reversed(dead_links(text)):
            if not link.target or not resolve(path, link.kind, link.target, draft.named):
                continue
            if not draft.change.run or _is_a_models(draft, path, text[link.start : link.end]):
                text = text[: link.start] + link.written + text[link.end :]
        draft.write(path, text)


def _is_a_models(draft: Draft, path: str, words: str) -> bool:
    """Whether the journal shows that a model wrote these words, each time that the note has them."""

    def count(data: bytes | None) -> int:
        return decode(data or b"")[0].count(words)

    return any(
        change.op in _OPS_THAT_WRITE_WORDS
        and not change.actor.startswith("human:")
        and (count(edit.before), count(edit.after)) == (0, count(draft.original(path)))
        for change, edit in islice(journal.writes_to(draft.vault, path), _WRITES_LOOKED_BACK)
    )


# The repair that `--fix` makes for each code.
_FIXES = {
    "one-sided-link": _link_from_parent,
    "dead-link": _revive_links,
    "missing-footnote": source_checks.add_footnotes,
}
