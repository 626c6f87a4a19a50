"""The code behind each job: a table of the functions that the runner and the hourly tick call.

To add a job, give it an entry here, and one of the same name in `cron/jobs.yaml` for its schedule, model and tools.
"""

from collections import Counter
from collections.abc import Callable
from typing import NamedTuple

from senses.jobs import check, maintain, reflect, retrospective
from senses.jobs.work import Work
from senses.language import tr, tr_count
from senses.notes.text import listed
from senses.ops.memory import Memory
from senses.upkeep import kpi, lint, pages
from senses.vault import runs


class Kind(NamedTuple):
    # Finds the work at the given time. The model is started once for each item, as far as the job's budget goes.
    prepare: Callable[[Memory, float], list[Work]] = lambda memory, now: []
    # Finds further work, for as long as every turn has succeeded and the budget lasts.
    more: Callable[[Memory], list[Work]] = lambda memory: []
    # Text for the system prompt, after the job's own prompt file.
    extra_prompt: Callable[[], str] = lambda: ""
    # The job to run straight after a successful run, unless that job is switched off.
    followed_by: str = ""
    # The whole run of a job that has no model. Returns the message for the run's record.
    without_model: Callable[[Memory], str] = lambda memory: ""


def _lint(memory: Memory) -> str:
    """Make the repairs that need no judgement, and say what is left."""
    report = lint.lint(memory, fix=True)
    # A clipping's links lead to the pages of its own site, and nobody is meant to mend them.
    findings = [
        finding
        for finding in report.findings
        if not (finding.code == "broken-link" and memory.vault.is_source(finding.path))
    ]
    mended = [path for path in report.fixed if not pages.is_page(memory, path)]
    repairs = tr_count("Mended {count} note.", "Mended {count} notes.", len(mended)) + " " if mended else ""
    if not findings:
        return f"{repairs}{runs.NO_FINDINGS}"
    errors = len([finding for finding in findings if finding.severity == "error"])
    # The findings come errors first, and so do the kinds.
    kinds = [f"{code} {count:,}" for code, count in Counter(finding.code for finding in findings).items()]
    totals = tr(
        "Found {errors} and {warnings}:",
        errors=tr_count("{count} error", "{count} errors", errors),
        warnings=tr_count("{count} warning", "{count} warnings", len(findings) - errors),
    )
    return f"{repairs}{totals} {listed(kinds)}."


def _write_kpi_review(memory: Memory) -> str:
    return tr("Wrote {path}.", path=kpi.write_review(memory).path)


KINDS = {
    "maintain": Kind(
        prepare=lambda memory, now: maintain.prepare(memory),
        more=maintain.more,
        extra_prompt=maintain.skill_reference,
        followed_by="check",
    ),
    "check": Kind(
        prepare=lambda memory, now: check.prepare(memory),
        more=lambda memory: check.prepare(memory, may_retry=False),
    ),
    "retrospective": Kind(prepare=retrospective.prepare),
    "blindspots": Kind(prepare=reflect.blindspots),
    "dream": Kind(prepare=lambda memory, now: reflect.dream(memory)),
    "lint": Kind(without_model=_lint),
    "kpi": Kind(without_model=_write_kpi_review),
}
