"""The `lint` operation: it runs every check, and makes the repairs of `--fix`. `findings` says how to add a check."""

from dataclasses import dataclass

from senses.errors import SensesError
from senses.index import gate
from senses.language import tr
from senses.notes.names import is_conflict_copy
from senses.ops import paths, withholding
from senses.ops.memory import Memory, refreshed
from senses.sync import copies
from senses.upkeep import note_checks, pages, repairs, source_checks, vault_checks
from senses.upkeep.findings import Finding, Kind, Survey
from senses.vault import layout, transaction
from senses.vault.vault import HOUSEKEEPING

_VAULT_CHECKS = [*vault_checks.CHECKS.all, *source_checks.CHECKS.all]
_REPAIRS = {kind.code: kind.repair for kind, _ in [*note_checks.CHECKS.all, *_VAULT_CHECKS] if kind.repair}
_UNREADABLE = Kind("unreadable", is_error=True)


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
        with memory.change("lint", tr("repairs that need no judgement")) as draft:
            transaction.remove_temporaries(memory.vault)  # Those of a lost state folder, or of another device.
            for finding in findings:
                if finding.code in _REPAIRS and repairs.may_fix(draft, finding.path):
                    _REPAIRS[finding.code](memory, draft, finding.path)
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
    survey = Survey(memory)
    findings = [finding for path in [*survey.visible, *survey.shared] for finding in _of_note(survey, path)]
    findings += [kind.at(*found) for kind, check in _VAULT_CHECKS for found in check(survey)]
    shown = [
        each for each in findings if only in (None, each.path) and gate.reaches(memory.vault, memory.db, each.path)
    ]
    return sorted(shown, key=lambda finding: (finding.severity, finding.code, finding.path, finding.line))


def _of_note(survey: Survey, path: str) -> list[Finding]:
    if not layout.is_note(path) or is_conflict_copy(path) or survey.vault.aside_as(path) not in ("", HOUSEKEEPING):
        return []
    try:
        note = survey.note(path)
    except SensesError as error:
        return [_UNREADABLE.at(path, 1, str(error))]
    if note is None:
        return []
    return [kind.at(path, *found) for kind, check in note_checks.CHECKS.all for found in check(note)]
