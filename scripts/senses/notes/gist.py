"""What a note says: in one sentence, or whole without the HTML comments in which starter notes keep their hints.

Hooks import this module, so it must stay quick to load.
"""

import re

from senses.notes.text import one_line

_READ_CHARACTERS = 20_000
_LONGEST = 300
_DECISION_HEADING = r"(?im)^#{1,4} +(?:decision(?: outcome)?|決定(?:事項|内容)?|結論) *\r?$"
# Code, comments and formulas, which may run over several paragraphs.
_BLOCK = r"(?s)(```|~~~|%%|\$\$).*?(?:\1|\Z)|<!--.*?(?:-->|\Z)"
# A heading, a list, a table, a quotation, an image, HTML, a rule, a tag, a `key:: value`, or a line in bold.
_NOT_PROSE = r"[#|>!<]|[-*+] |\d+\. |[-*_=]{3}|\S+:: |\*\*[^*]+\*\*:? *\Z|\[[^\]]*\]: "
_LINK = r"\[\[(?:[^\[\]|]*\|)?([^\[\]]*)\]\]|\[([^\[\]]*)\]\([^()]*\)"
_LINE_MARK = r"^(?:(?:#+|[-*+>]|\d+\.) +)+"
_SENTENCE = r".+?(?:[.!?](?=\s|$)|[。！？]|$)"

_COMMENT = r"(?s)<!--.*?(?:-->|\Z)"  # One that is never closed runs to the end.
_HEADING = r"#{1,6}(?:\s|$)"


def first_sentence(body: str) -> str:
    """The first sentence of prose: of the decision, if the note has a section of that name."""
    text = body[:_READ_CHARACTERS]
    if decision := re.search(_DECISION_HEADING, text):
        text = text[decision.end() :]
    paragraph: list[str] = []
    for line in re.sub(_BLOCK, "", text).splitlines():
        if line.strip() and not re.match(_NOT_PROSE, line.strip()) and not line.startswith(("  ", "\t")):
            paragraph.append(line)
        elif paragraph:
            break
    words = re.sub(_LINK, r"\1\2", " ".join(paragraph)[: 4 * _LONGEST]).replace("**", "")
    sentence = re.match(_SENTENCE, one_line(words, _LONGEST))
    return sentence[0] if sentence else ""


def opening_of(body: str) -> str:
    """The first thing that a body says, be it a sentence, an item of a list or only a heading."""
    lines = [line.strip() for line in body[:_READ_CHARACTERS].splitlines() if re.search(r"\w", line)]
    lines.sort(key=lambda line: line.startswith(("#", "```", "~~~", "> [!")))
    if not lines:
        return ""
    sentence = first_sentence(body)
    if sentence and (not re.match(_LINE_MARK, lines[0]) or re.search(_DECISION_HEADING, body[:_READ_CHARACTERS])):
        return sentence
    return one_line(re.sub(_LINE_MARK, "", lines[0]).replace("**", ""), _LONGEST)


def without_comments(text: str) -> str:
    uncommented = re.sub(_COMMENT, "", text)
    return re.sub(r"\n{3,}", "\n\n", uncommented).strip()


def substance(body: str) -> str:
    """The text without its comments, or nothing if only headings are left."""
    text = without_comments(body)
    for line in text.splitlines():
        if line.strip() and not re.match(_HEADING, line):
            return text
    return ""
