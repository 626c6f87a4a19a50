"""`senses sync`."""

from senses.cli.command import command, run
from senses.notes.text import counted, listed
from senses.sync import driver


def _describe(result: driver.Synced) -> str:
    place = f"{result.remote}/{result.branch}"
    lines = []
    if result.received:
        lines.append(f"Received {counted(len(result.received), 'file')}: {listed(result.received)}")
    if result.removed:
        lines.append(f"Removed {counted(len(result.removed), 'file')}: {listed(result.removed)}")
    lines.append(f"Pushed to {place}." if result.pushed else f"In step with {place}.")
    lines += [f"A conflict, with both sides kept: {path}" for path in result.questions]
    return "\n".join(lines)


@command("senses sync", _describe)
def sync() -> driver.Synced:
    """Commit, merge and push the vault with git.

    A conflict keeps both texts and becomes a question. Excluded notes, dot-folders and secrets stay on this device.
    """
    return run(driver.sync)
