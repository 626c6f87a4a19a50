"""The text of the hooks' messages, and measuring and cutting text to a budget.

The messages live in `hooks/wording/`: a Markdown file for each hook, with a section for each piece.
"""

import re
from collections.abc import Iterable, Sequence

from senses import bundle
from senses.notes.text import one_line

# Any closing tag, or an opening one named as the client's are, such as <system-reminder>. List<int> is left alone.
_START_OF_A_TAG = r"(?i)<(?=\s{0,9}/\s{0,9}[a-z]|\s{0,9}system|[a-z]{1,40}[-_:][a-z])"


def say(hook: str, piece: str, **values: object) -> str:
    sections = bundle.text("hooks", "wording", hook + ".md").split("\n## ")
    pieces = dict(section.split("\n", 1) for section in sections[1:])
    return pieces[piece].strip().format(**values)


def note_line(path: str, labels: Sequence[str], about: str, limit: int) -> str:
    warning = f" [{', '.join(labels)}]" if labels else ""
    shown = path if path.isprintable() else one_line(path)
    line = f"- {shown}{warning}"
    if about:
        line += f": {one_line(about, limit)}"
    return line


def size(text: str) -> int:
    """Length as the client counts it, in UTF-16 units."""
    return len(text.encode("utf-16", "replace")) // 2 - 1  # This codec is built in, and adds a BOM.


def clip(text: str, limit: int) -> str:
    """The start of the text, up to `limit` UTF-16 units of two bytes each."""
    return text.encode("utf-16-le", "replace")[: 2 * max(limit, 0)].decode("utf-16-le", "ignore")


def fitting(lines: Iterable[str], room: int) -> list[str]:
    """The first lines, as many as fit with a line break after each."""
    kept = []
    for line in lines:
        room -= size(line) + 1
        if room < 0:
            break
        kept.append(line)
    return kept


def as_context(text: str) -> str:
    """Text that cannot open or close the tags that the client puts around it."""
    return re.sub(_START_OF_A_TAG, "‹", text) if "<" in text else text
