"""`senses scan` and `senses ingested`."""

import click

from senses.cli.shell import command, counted, listed, run
from senses.ops import ingest

_SHOWN = 20


def _describe_scan(found: ingest.Scanned) -> str:
    rows = [(each.state, each.path + (f" (was {each.was})" if each.was else "")) for each in found.pending[:_SHOWN]]
    if len(found.pending) > _SHOWN:
        rows.append(("", f"and {len(found.pending) - _SHOWN:,} more; --json lists them"))
    if found.images:
        rows.append(("images", f"{listed(found.images)} (Claude describes them in a conversation)"))
    rows += [("problem", each.message) for each in found.problems]
    summary = f"{len(found.pending):,} pending of {counted(found.files, 'source')}."
    advice = " In Claude Code, `/memory maintain` takes them in." if found.pending or found.images else ""
    return "\n".join([*(f"{state:8} {text}" for state, text in rows), summary + advice])


@command("senses scan --json", _describe_scan)
def scan() -> ingest.Scanned:
    """List the sources that wait to be ingested.

    Looks in raw/, in Web Clipper's folder and in the folders of the ledger. Changes no note.
    """
    return run(lambda memory: ingest.scan(memory.vault))


def _describe_marks(result: ingest.Ingested) -> str:
    lines = [
        f"{each.path}: " + (f"cited by {listed(each.cited_by)}" if each.cited_by else each.skipped)
        for each in result.marked
    ]
    late = [f"{path} has changed since it was read, so it is still pending." for path in result.still_pending]
    return "\n".join([*lines, *late])


@command('senses ingested raw/flyer.md --skipped "an advertisement"', _describe_marks)
@click.argument("files", nargs=-1, required=True)
@click.option("--skipped", metavar="REASON", default="marked by hand", help="Why no note cites it, if none does.")
def ingested(files: tuple[str, ...], skipped: str) -> ingest.Ingested:
    """Mark sources as done: all of them, or none.

    Each is marked at the version that was last read or scanned, with the notes that cite it.
    """
    return run(ingest.ingested, files, skipped=skipped)
