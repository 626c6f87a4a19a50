"""Writing the question note that tells the person about a sync conflict."""

import posixpath
from collections.abc import Sequence

from senses.errors import SensesError
from senses.language import in_every_language, tr, translatable
from senses.notes import frontmatter
from senses.notes.inline import fenced
from senses.notes.links import markdown_link
from senses.notes.names import file_stem
from senses.notes.question_note import blank_answer
from senses.notes.secrets import mask
from senses.notes.text import decode, one_line
from senses.notes.times import timestamp
from senses.sync import texts
from senses.sync.texts import Clash
from senses.vault import projects

ACTOR = "process:sync"

_PREFIX = translatable("Sync conflict in ")
_LONGEST_QUOTE = 2000
_MOST_QUOTES = 20
_LONGEST_NAME = 100
_FIRST = translatable("From the device that synced first:")
_SECOND = translatable("From the device that synced second:")
# Kind -> the question, and what happened.
_WORDING = {
    "changed": (
        translatable("Two devices changed {name} in the same place. Which is right?"),
        translatable(
            "In {note}, both texts now stand one after the other; of two values of a key, the first below is in force. "
            "Keep what is right, and remove the note's `contested` key if it has one."
        ),
    ),
    "removed": (
        translatable("One device removed {name} while another changed it. Should it stay?"),
        translatable(
            "{note} is kept, with the change. "
            "Archive it if it is no longer wanted, or merge it if it had only been moved."
        ),
    ),
    "retired": (
        translatable("One device replaced {name} while another changed it. Does the change still apply?"),
        translatable(
            "The change is in {note}, and not in the note that its `superseded_by` names. Copy it there if it applies."
        ),
    ),
    "moved": (
        translatable("Two devices moved {name} to different places. Where does it belong?"),
        translatable("It is now both at {note} and at {other}. Merge one into the other."),
    ),
    "two": (
        translatable("Two devices each wrote their own {name}. Are both wanted?"),
        translatable(
            "They could not be merged, and are kept as {note} and {other}. "
            "Links meant for the second lead to the first."
        ),
    ),
    "copied": (
        translatable("Two devices changed {name} at once. What should it keep of the conflict copy?"),
        translatable(
            "{note} has one version, and {other} the other. Take what is right into the first, then delete the copy."
        ),
    ),
    "orphaned": (
        translatable("{name} is gone, but has a conflict copy. Is that still wanted?"),
        translatable(
            "One device moved or removed the file while another changed it. "
            "Take what is wanted from {other}, then delete it."
        ),
    ),
    "lost": (
        translatable("Something written to {name} is no longer there. Was it removed on purpose?"),
        translatable(
            "{note} had sync conflicts, and now lacks something that senses wrote. "
            "The sync service may have dropped it. It "
            "was not written again, but the note as it stood is saved in {copies}. "
            "Take what is wanted, then delete that."
        ),
    ),
}


def question(kind: str, paths: list[str], quotes: list[str], project: str, mark: str, at: float) -> tuple[str, str]:
    """The question's path and text. `mark` keeps its name apart from that of any other device's question."""
    name = _name(paths[0])
    path = _path(tr(_PREFIX), paths[0], mark)
    asked, happened = _WORDING[kind]
    links = [markdown_link(path, each, each) for each in paths]
    parts = [tr(happened, note=links[0], other=links[-1], copies=", ".join(links[1:])), *quotes]
    meta = {
        "type": "question",
        "title": tr(asked, name=name),
        "description": tr(asked, name=name),
        "state": "open",
        "importance": 0.8,
        "origin": "sync",
        "project": project or None,
        "generated": {"by": ACTOR, "at": timestamp(at)},
    }
    return path, frontmatter.compose(meta, mask("\n\n".join([*parts, blank_answer() + "\n"])))


def question_paths(about: str, mark: str) -> list[str]:
    """Where the question is, if it was asked in any language."""
    return [_path(prefix, about, mark) for prefix in in_every_language(_PREFIX)]


def _path(prefix: str, about: str, mark: str) -> str:
    return f"questions/{file_stem(prefix + _name(about))} {mark}.md"


def differences(note: str, copy: str) -> list[str]:
    """Where a conflict copy differs from its note. It is not quoted, or a search would serve what it says."""
    if not (note and copy):
        return []
    places = [str(number) for number in texts.differing_lines(copy, note)]
    return (
        [tr("They differ at these lines of the copy: {lines}.", lines=", ".join(places[:_MOST_QUOTES]))]
        if places
        else []
    )


def project_of(path: str, data: bytes) -> str:
    try:
        return projects.project_key(path, frontmatter.parse(decode(data)[0]).meta)
    except SensesError:
        return projects.project_key(path, {})


def both_sides(clashes: Sequence[Clash]) -> list[str]:
    """Both sides of each clash.

    Passages are limited in number and length, as the merged note has them all. A key's values are always quoted
    whole, as the losing one is kept nowhere else.
    """
    quotes = []
    for number, clash in enumerate(clashes):
        if not clash.key and number >= _MOST_QUOTES:
            continue
        for side, text in ((_FIRST, clash.theirs), (_SECOND, clash.ours)):
            shown = mask(text)
            if not clash.key:
                shown = shown[:_LONGEST_QUOTE]
            quote = fenced(shown.strip("\n") or tr("(removed)"))
            quotes.append(f"{tr(side)}\n\n{quote}")
    return quotes


def _name(path: str) -> str:
    return one_line(mask(posixpath.basename(path)).removesuffix(".md"), _LONGEST_NAME)
