"""Writing the question note that tells the person about a sync conflict."""

import posixpath
from collections.abc import Sequence

from senses.errors import SensesError
from senses.notes import frontmatter
from senses.notes.inline import fenced
from senses.notes.links import markdown_link
from senses.notes.names import file_stem
from senses.notes.question_note import BLANK_ANSWER
from senses.notes.secrets import mask
from senses.notes.text import decode, one_line
from senses.notes.times import timestamp
from senses.sync import texts
from senses.sync.texts import Clash
from senses.vault import projects
from senses.vault.conflict_files import QUESTION_PREFIX

ACTOR = "process:sync"

_LONGEST_QUOTE = 2000
_MOST_QUOTES = 20
_LONGEST_NAME = 100
# Kind -> the question, and what happened.
_WORDING = {
    "changed": (
        "Two devices changed {} in the same place. Which is right?",
        "In {0}, both texts now stand one after the other; of two values of a key, the first below is in force. "
        "Keep what is right, and remove the note's `contested` key if it has one.",
    ),
    "removed": (
        "One device removed {} while another changed it. Should it stay?",
        "{0} is kept, with the change. Archive it if it is no longer wanted, or merge it if it had only been moved.",
    ),
    "retired": (
        "One device replaced {} while another changed it. Does the change still apply?",
        "The change is in {0}, and not in the note that its `superseded_by` names. Copy it there if it applies.",
    ),
    "moved": (
        "Two devices moved {} to different places. Where does it belong?",
        "It is now both at {0} and at {1}. Merge one into the other.",
    ),
    "two": (
        "Two devices each wrote their own {}. Are both wanted?",
        "They could not be merged, and are kept as {0} and {1}. Links meant for the second lead to the first.",
    ),
    "copied": (
        "Two devices changed {} at once. What should it keep of the conflict copy?",
        "{0} has one version, and {1} the other. Take what is right into the first, then delete the copy.",
    ),
    "orphaned": (
        "{} is gone, but has a conflict copy. Is that still wanted?",
        "One device moved or removed the file while another changed it. Take what is wanted from {1}, then delete it.",
    ),
    "lost": (
        "Something written to {} is no longer there. Was it removed on purpose?",
        "{0} had sync conflicts, and now lacks something that senses wrote. The sync service may have dropped it. It "
        "was not written again, but the note as it stood is saved in {copies}. Take what is wanted, then delete that.",
    ),
}


def question(kind: str, paths: list[str], quotes: list[str], project: str, mark: str, at: float) -> tuple[str, str]:
    """The question's path and text. `mark` keeps its name apart from that of any other device's question."""
    name = _name(paths[0])
    path = question_path(paths[0], mark)
    asked, happened = _WORDING[kind]
    links = [markdown_link(path, each, each) for each in paths]
    parts = [happened.format(*links, copies=", ".join(links[1:])), *quotes]
    meta = {
        "type": "question",
        "title": asked.format(name),
        "description": asked.format(name),
        "state": "open",
        "importance": 0.8,
        "origin": "sync",
        "project": project or None,
        "generated": {"by": ACTOR, "at": timestamp(at)},
    }
    return path, frontmatter.compose(meta, mask("\n\n".join([*parts, BLANK_ANSWER + "\n"])))


def question_path(about: str, mark: str) -> str:
    return f"questions/{file_stem(QUESTION_PREFIX + _name(about))} {mark}.md"


def differences(note: str, copy: str) -> list[str]:
    """Where a conflict copy differs from its note. It is not quoted, or a search would serve what it says."""
    if not (note and copy):
        return []
    places = [str(number) for number in texts.differing_lines(copy, note)]
    return [f"They differ at these lines of the copy: {', '.join(places[:_MOST_QUOTES])}."] if places else []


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
        for side, text in (("synced first", clash.theirs), ("synced second", clash.ours)):
            shown = mask(text)
            if not clash.key:
                shown = shown[:_LONGEST_QUOTE]
            quote = fenced(shown.strip("\n") or "(removed)")
            quotes.append(f"From the device that {side}:\n\n{quote}")
    return quotes


def _name(path: str) -> str:
    return one_line(mask(posixpath.basename(path)).removesuffix(".md"), _LONGEST_NAME)
