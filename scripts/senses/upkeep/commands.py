"""`senses` with no command, `senses lint` and `senses kpi`."""

import itertools

import click

from senses.cli.command import aligned, all_projects_option, command, run, show, speak
from senses.install import claude, folder
from senses.language import retold, tr, tr_count
from senses.notes.text import counted, listed
from senses.upkeep import kpi as kpis
from senses.upkeep import lint as linting
from senses.upkeep import status, trends


def _describe_status(found: status.Status) -> str:
    lines = []
    if found.vault:
        lines.append(
            tr(
                "Vault    {path} ({notes})",
                path=found.vault,
                notes=tr_count("{count} note", "{count} notes", found.notes),
            )
        )
    if found.project:
        lines.append(tr("Project  {id}", id=found.project))
    if found.latest:
        lines.append(tr("Latest   {change}", change=found.latest))
    lines += [tr("Waiting  {what}", what=retold(line)) for line in found.waiting]
    return "\n".join([*lines, tr("Next     {step}", step=found.next), "", tr("`senses --help` lists the commands.")])


def show_status(as_json: bool) -> None:
    speak()
    found = status.status(installed=folder.is_ours(claude.wiring()))
    show(found, _describe_status, as_json)


_SHOWN_OF_EACH_KIND = 5


def _describe_findings(report: linting.Report) -> str:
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


@command("senses lint --fix", _describe_findings, failed=lambda report: report.errors > 0)
@click.option("--fix", is_flag=True, help="Make the repairs that need no judgement, as one undoable change.")
@click.option("--all", "everything", is_flag=True, help="List every finding, not five of each kind.")
@all_projects_option
def lint(fix: bool, everything: bool, all_projects: bool) -> linting.Report:
    """Check the vault. Exits 1 only on an error."""
    return run(linting.lint, fix=fix, all_projects=all_projects)


_BARS = "▁▂▃▄▅▆▇█"
_WEEKS_SHOWN = 12


def _sparkline(values: list[float | None]) -> str:
    """One bar for each value, scaled to the largest. A missing value leaves a gap."""
    largest = max((value for value in values if value), default=1)
    bars = []
    for value in values:
        if value is None:
            bars.append(" ")
        else:
            height = round(value / largest * (len(_BARS) - 1))
            bars.append(_BARS[height])
    return "".join(bars)


def _describe_kpis(found: kpis.Kpis) -> str:
    earlier = found.history[-(_WEEKS_SHOWN - 1) :]  # The last 7 days count as one of the weeks shown.
    header = ["", "last 7 days"]
    if earlier:
        header += [earlier[-1].name, "trend"]
    rows = [header]
    for measure in trends.MEASURES.values():
        row = [measure.label, measure.shown(found.figures)]
        if earlier:
            values = [measure.value(week.figures) for week in earlier]
            values.append(measure.value(found.figures))
            row += [measure.shown(earlier[-1].figures), _sparkline(values)]
        rows.append(row)
    return "\n".join(aligned(rows, gap="   "))


@command("senses kpi --save", _describe_kpis)
@click.option("--save", is_flag=True, help="Also write this week's note in reviews/, as the weekly job does.")
def kpi(save: bool) -> kpis.Kpis:
    """Show how the memory is doing, and what it costs."""
    if save:
        click.echo(f"Saved in {run(kpis.write_review).path}", err=True)
    return run(kpis.measure)
