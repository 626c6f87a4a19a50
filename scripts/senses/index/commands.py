"""`senses index` and `senses watch`."""

import signal
import threading

import click

from senses.cli.command import command, progress_bar, run
from senses.index import watcher
from senses.index.refresh import Refreshed
from senses.notes.text import counted
from senses.ops import searching
from senses.vault.vault import open_vault


def _describe(result: Refreshed) -> str:
    text = f"{counted(result.notes, 'note')} in the index: {result.changed:,} updated, {result.removed:,} removed."
    if not result.complete:
        text += " Another process is indexing the rest."
    return text


@command("senses index --rebuild", _describe)
@click.option("--rebuild", is_flag=True, help="Start from nothing.")
@click.option(
    "--semantic", is_flag=True, help="Download the embedding model, embed every note, and use it from now on."
)
def index(rebuild: bool, semantic: bool) -> Refreshed:
    """Bring the index up to date. Every reading command does that too."""
    with progress_bar("Indexing") as progress:
        result = run(searching.reindex, rebuild=rebuild, progress=progress)
    if semantic:
        with progress_bar("Embedding") as progress:
            run(searching.set_up_semantic, progress)
    return result


@command("senses watch", _describe)
def watch() -> Refreshed:
    """Keep the index fresh until interrupted."""
    vault = open_vault()
    stop = threading.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: stop.set())
    click.echo(f"Watching {vault.root}. Ctrl-C stops.", err=True)
    watcher.watch(vault, stop)
    return run(searching.reindex)
