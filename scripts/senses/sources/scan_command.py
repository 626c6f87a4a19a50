"""`senses scan`, alone in its module so that an idle scan loads no parser."""

from senses.cli.command import command, run
from senses.notes.text import counted, listed
from senses.sources import scanning

_SHOWN = 20


def _describe_scan(found: scanning.Scanned) -> str:
    rows = []
    for source in found.pending[:_SHOWN]:
        moved = f" (was {source.was})" if source.was else ""
        rows.append((source.state, source.path + moved))
    if len(found.pending) > _SHOWN:
        rows.append(("", f"and {len(found.pending) - _SHOWN:,} more; --json lists them"))
    if found.images:
        rows.append(("images", f"{listed(found.images)} (for Claude to describe)"))
    rows += [("problem", each.message) for each in found.problems]
    summary = f"{len(found.pending):,} pending of {counted(found.files, 'source')}."
    if found.pending or found.images:
        summary += " In Claude Code, `/memory maintain` takes them in."
    lines = [f"{state:8} {text}" for state, text in rows]
    return "\n".join([*lines, summary])


@command("senses scan --json", _describe_scan)
def scan() -> scanning.Scanned:
    """List the sources that wait to be ingested.

    Looks in raw/, in Web Clipper's folder and in the folders of the ledger. Changes no note.
    """
    return run(lambda memory: scanning.scan(memory.vault))
