"""`senses lint`."""

import itertools

import click

from senses.cli.command import all_projects_option, command, run
from senses.notes.phrases import counted, listed
from senses.ops.lint import linting

_SHOWN_OF_EACH_KIND = 5


def _describe(report: linting.Report) -> str:
    show_all = click.get_current_context().params["everything"]
    lines = []
    if report.fixed:
        change = f" (change {report.change})" if report.change else ""
        lines.append(f"Fixed {listed(report.fixed)}{change}")
    by_kind = itertools.groupby(report.findings, lambda finding: (finding.severity, finding.code))
    for (severity, code), group in by_kind:
        findings = list(group)
        colour = "red" if severity == "error" else "yellow"
        lines.append(click.style(f"{severity}: {code} ({len(findings):,})", fg=colour))
        shown = findings if show_all else findings[:_SHOWN_OF_EACH_KIND]
        lines += [f"  {finding.path}:{finding.line}  {finding.message}" for finding in shown]
        if len(shown) < len(findings):
            lines.append(f"  and {len(findings) - len(shown):,} more; --all lists them")
    lines.append(f"{counted(report.errors, 'error')}, {counted(report.warnings, 'warning')}.")
    return "\n".join(lines)


@command("senses lint --fix", _describe, failed=lambda report: report.errors > 0)
@click.option("--fix", is_flag=True, help="Make the repairs that need no judgement, as one undoable change.")
@click.option("--all", "everything", is_flag=True, help="List every finding, not five of each kind.")
@all_projects_option
def lint(fix: bool, everything: bool, all_projects: bool) -> linting.Report:
    """Check the vault. Exits 1 only on an error."""
    return run(linting.lint, fix=fix, all_projects=all_projects)
