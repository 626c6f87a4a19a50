"""The `lint` job: make the repairs that need no judgement, and say what is left. It starts no model."""

from collections import Counter

from senses.notes.phrases import counted, listed
from senses.ops.memory import Memory
from senses.upkeep import lint, pages
from senses.vault import runs


def run(memory: Memory) -> str:
    report = lint.lint(memory, fix=True)
    # A clipping's links lead to the pages of its own site, and nobody is meant to mend them.
    findings = [
        finding
        for finding in report.findings
        if not (finding.code == "broken-link" and memory.vault.is_source(finding.path))
    ]
    mended = [path for path in report.fixed if not pages.is_page(memory, path)]
    repairs = f"Mended {counted(len(mended), 'note')}. " if mended else ""
    if not findings:
        return f"{repairs}{runs.NO_FINDINGS}"
    errors = len([finding for finding in findings if finding.severity == "error"])
    # The findings come errors first, and so do the kinds.
    kinds = [f"{code} {count:,}" for code, count in Counter(finding.code for finding in findings).items()]
    totals = f"{counted(errors, 'error')} and {counted(len(findings) - errors, 'warning')}"
    return f"{repairs}Found {totals}: {listed(kinds)}."
