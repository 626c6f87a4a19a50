"""`senses ledger` and `ingested`."""

from typing import Any

import click

from senses.cli.command import argument, command, progress_bar, run
from senses.notes.text import counted, listed
from senses.sources import ingest_queue
from senses.sources import ledger as operations
from senses.vault.places import shortened


@click.group(epilog="Example: senses ledger add ~/code/api --category work")
def ledger() -> None:
    """Choose the folders outside the vault that senses may read."""


def _describe_added(added: operations.Added) -> str:
    if added.private:
        return f"{shortened(added.path)} is {added.category}: it is never read, and hooks stay silent there."
    numbers = f"{counted(added.files, 'file')} to search, {added.queued:,} queued"
    text = f"{shortened(added.path)} ({added.category}): {numbers}."
    if added.queued:
        text += "\nA model will read the queued files. To queue only later changes, repeat this with --from-now."
    return text


@command("senses ledger add ~/code/api --category work --include docs/ --from-now", _describe_added, group=ledger)
@argument("folder", metavar="DIR")
@click.option("--category", default="", help="Any word. A folder of the category `private` is never read.")
@click.option("--include", metavar="PATTERN", multiple=True, help="Read only what matches. Repeatable.")
@click.option("--exclude", metavar="PATTERN", multiple=True, help="Never read what matches. Repeatable.")
@click.option("--from-now", is_flag=True, help="Search the present files, but queue only later changes.")
def add(folder: str, **options: Any) -> operations.Added:
    """List a folder, or change its category and add to its patterns."""
    with progress_bar("Indexing") as progress:
        return run(operations.add, folder, progress=progress, **options)


@command(
    "senses ledger remove ~/code/api",
    lambda removed: f"{shortened(removed.path)} is off the ledger.",
    group=ledger,
)
@argument("folder", metavar="DIR")
def remove(**options: Any) -> operations.Removed:
    """Take a folder off, and its text out of the index."""
    return run(operations.remove, **options)


def _describe_listing(listing: operations.Listing) -> str:
    lines = []
    for each in listing.folders:
        state = "never read" if each.private else counted(each.files, "file")
        if each.problem:
            state += f"; {each.problem}"
        lines.append(f"{shortened(each.path)} ({each.category}): {state}")
    return "\n".join(lines) or "The ledger lists no folder, so nothing outside the vault is read."


@command("senses ledger list", _describe_listing, name="list", group=ledger)
def list_folders() -> operations.Listing:
    """Show the listed folders."""
    return run(lambda memory: operations.folders(memory.vault))


def _describe_verdict(found: operations.Explained) -> str:
    return f"{shortened(found.path)} is {'read' if found.allowed else 'not read'}: {found.reason}."


@command("senses ledger explain ~/code/api/docs/keys.md", _describe_verdict, group=ledger)
@argument("file")
def explain(file: str) -> operations.Explained:
    """Say why a file is or is not read."""
    return run(lambda memory: operations.explain(memory.vault, file))


def _describe_marks(result: ingest_queue.Ingested) -> str:
    lines = []
    for source in result.marked:
        outcome = f"cited by {listed(source.cited_by)}" if source.cited_by else source.skipped
        lines.append(f"{source.path}: {outcome}")
    return "\n".join(lines)


@command('senses ingested raw/flyer.md --skipped "an advertisement"', _describe_marks)
@argument("files", nargs=-1, required=True)
@click.option("--skipped", metavar="REASON", default="marked by hand", help="Why no note cites it, if none does.")
def ingested(files: tuple[str, ...], **options: Any) -> ingest_queue.Ingested:
    """Mark sources as done: all of them, or none.

    Each is marked at the version that was last read or scanned, with the notes that cite it.
    """
    return run(ingest_queue.ingested, files, **options)
