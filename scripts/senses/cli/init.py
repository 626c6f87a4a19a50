"""`senses init`."""

from senses.cli.command import argument, command, progress_bar
from senses.clients import claude
from senses.notes.phrases import counted
from senses.ops import adopting


def _describe(result: adopting.Initialised) -> str:
    if not result.adopted:
        opening = f"Created a vault at {result.vault}."
    else:
        opening = f"Using the vault at {result.vault}, with {counted(result.notes, 'note')}. None of them was changed."
    paragraphs = [
        f"{opening}\nClaude can read every note in it. To hide some (a diary, say), list them under `exclude` in\n"
        f"{result.settings}. Your own folders stay read-only until you list them under `writable`."
    ]
    if result.not_offered:
        paragraphs.append(
            f"In a project, Claude is not told of your own notes ({result.not_offered:,}) unless it searches.\n"
            "To have a folder or a note brought up unasked, list it under `offer` in that file."
        )
    if result.proposed_offer:
        paragraphs.append(f"Keep only those of these that belong at work:\n\n{result.proposed_offer}")
    if result.set_aside:
        heading = "A search finds these last, and they are never brought up unasked:"
        paragraphs.append("\n  ".join([heading, *result.set_aside]))
    if result.proposed:
        heading = (
            "To have Claude keep this wiki in its own way, put these lines in that file, in place of any\n"
            "with the same key. Leave out what you do not want: nothing has been set."
        )
        paragraphs += [heading, "\n".join(result.proposed)]
    return "\n\n".join(paragraphs)


@command("senses init ~/Notes", _describe)
@argument("folder", metavar="[DIR]", required=False)
def init(folder: str | None) -> adopting.Initialised:
    """Create a vault, or adopt one as it is, and remember it."""
    with progress_bar("Indexing") as progress:
        result = adopting.init(folder, progress=progress)
    claude.refresh()
    return result
