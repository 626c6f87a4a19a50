"""A question's note: its state, and the section in which the person can type an answer. Light."""

from senses.notes import okf
from senses.notes.comments import without_comments
from senses.notes.names import fold

ANSWER = "Answer"
HINT = "<!-- Type the answer here, or tell Claude. -->"
BLANK_ANSWER = f"## {ANSWER}\n\n{HINT}"


def state_of(meta: okf.Meta) -> str:
    return okf.text_of(meta, "state").lower() or "open"


def is_open(meta: okf.Meta) -> bool:
    return state_of(meta) == "open"


def typed_answer(body: str) -> str:
    """What stands under the Answer heading. One in quoted text does not count."""
    if without_comments(body).endswith(f"## {ANSWER}"):
        return ""  # The usual case, which spares SessionStart loading the scanner.
    from senses.notes.blocks import scan

    headings = [heading for heading in scan(body).headings if not heading.nested]
    answer = next((heading for heading in headings if fold(heading.title) == fold(ANSWER)), None)
    if answer is None:
        return ""
    end = next((each.start for each in headings if each.start > answer.start and each.level <= answer.level), None)
    return without_comments(body[answer.end : end])
