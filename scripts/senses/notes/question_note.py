"""A question's note: its state, and the section in which the person can type an answer.

Hooks import this module, so it must stay quick to load.
"""

from senses.language import tr, translatable
from senses.notes import okf
from senses.notes.gist import without_comments
from senses.notes.names import fold

ANSWER = translatable("Answer")
HINT = translatable("<!-- Type the answer here, or tell Claude. -->")
ANSWER_HEADINGS = (ANSWER, "回答")  # In every language. A hook has no time to load a catalog.


def blank_answer() -> str:
    return f"## {tr(ANSWER)}\n\n{tr(HINT)}"


def is_answer(heading: str) -> bool:
    return fold(heading) in map(fold, ANSWER_HEADINGS)


def state_of(meta: okf.Meta) -> str:
    return okf.text_of(meta, "state").lower() or "open"


def is_open(meta: okf.Meta) -> bool:
    return state_of(meta) == "open"


def typed_answer(body: str) -> str:
    """What stands under the Answer heading. A heading inside a quote or a list does not count."""
    if without_comments(body).endswith(tuple(f"## {heading}" for heading in ANSWER_HEADINGS)):
        return ""  # The usual case, which spares SessionStart loading the scanner.
    from senses.notes.blocks import scan

    headings = [heading for heading in scan(body).headings if not heading.nested]
    answer = next((heading for heading in headings if is_answer(heading.title)), None)
    if answer is None:
        return ""
    for heading in headings:
        if heading.start > answer.start and heading.level <= answer.level:
            return without_comments(body[answer.end : heading.start])
    return without_comments(body[answer.end :])
