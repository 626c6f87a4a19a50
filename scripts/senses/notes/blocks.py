"""Scan Markdown's block structure in one pass: which lines are prose, headings, or code, math and raw HTML.

This follows CommonMark, with Obsidian's tables, footnotes, `$$` math and `%%` comments. Tests hold it equal to
markdown-it-py, which is too slow for indexing and gives no offsets.
"""

import re
from functools import lru_cache
from typing import NamedTuple

from senses.notes.spans import DESTINATION, HTML_TAG, TITLE

MAX_NESTING = 20  # Deeper markers are text, which bounds the work on each line.

_QUOTE = 0  # A container is this, or the width of a list item's indent.
_MARKS = frozenset("#`~$<[>-+*_=|:%0123456789")
_ITEM = re.compile(r"(?:[-+*]|([0-9]{1,9})[.)])(?= |$)")
_FOOTNOTE = re.compile(r"\[\^[^\s\[\]]++\]: *")
_RULE = re.compile(r"(?:(?:\* *+){3,}+|(?:- *+){3,}+|(?:_ *+){3,}+)$")
_UNDERLINE = re.compile(r"(?:=++|-++) *$")
_TABLE_RULE = re.compile(r"(?=.*\|)(?!- )\|? *+:?-++:? *+(?:\| *+:?-++:? *+)*+\|? *$")
_HEADING = re.compile(r"#{1,6}(?= |$)")
_FENCE = re.compile(r"`{3,}+(?!.*`)|~{3,}")
_DEFINITION = re.compile(rf"\[(?! *\]|\^)((?:[^\[\]\\]|\\.)++)\]:[ \t]*+(?=\S){DESTINATION}(?:[ \t]++{TITLE})?[ \t]*$")
_BLOCK_TAGS = (
    "address|article|aside|base|basefont|blockquote|body|caption|center|col|colgroup|dd|details|dialog|dir|div|dl|dt|"
    "fieldset|figcaption|figure|footer|form|frame|frameset|h[1-6]|head|header|hr|html|iframe|legend|li|link|main|menu|"
    "menuitem|nav|noframes|ol|optgroup|option|p|param|search|section|summary|table|tbody|td|tfoot|th|thead|title|tr|"
    "track|ul"
)
_BLANK = r"^ *$"
_HTML_BLOCKS = (  # How each kind starts and ends.
    (r"(?i)<(?:script|pre|style|textarea)(?=[ >]|$)", r"(?i)</(?:script|pre|style|textarea)>"),
    (r"<!--", r"-->"),
    (rf"(?i)</?(?:{_BLOCK_TAGS})(?= |/?>|$)", _BLANK),
)


class Heading(NamedTuple):
    level: int
    title: str
    line: int
    start: int
    end: int  # After its newline.
    nested: bool  # In a quote or a list.


class Blocks(NamedTuple):
    prose: list[tuple[int, int]]  # Paragraphs, headings and table rows, as whole lines. No inline span crosses two.
    headings: list[Heading]
    definitions: list[re.Match[str]]  # `[label]: destination`, with those two as groups.
    code: list[tuple[int, int]]  # The lines of fenced and indented code.
    open_fence: str = ""  # What would close a code block, outside any quote or list, that runs to the end.


@lru_cache(maxsize=1)  # Indexing asks for a note's sections and then for its links.
def scan(text: str, start: int = 0) -> Blocks:
    """The blocks of the text from the line at `start` on. The result is shared: do not change it."""
    # Padding a CRLF keeps every offset.
    return _Scanner(text.replace("\r\n", " \n").replace("\r", "\n")).run(start)


def endless_html(text: str) -> list[int]:
    """The offsets of the `<` that would open a comment or a script which nothing closes. Newlines must be plain."""
    scanner = _Scanner(text)
    for _, closing in _HTML_BLOCKS:
        if closing != _BLANK:
            scanner.last_closing[closing] = max((end.start() for end in re.finditer(closing, text)), default=-1)
    scanner.run(0)
    return scanner.endless


class _Scanner:
    def __init__(self, text: str) -> None:
        self.text = text
        self.last_closing: dict[str, int] = {}  # If set, HTML that is never closed is read as text, and noted.
        self.endless: list[int] = []
        self.found = Blocks([], [], [], [])
        self.containers: list[int] = []
        self.item_is_empty = False
        self.paragraph: list[str] = []
        self.paragraph_start = 0
        self.in_table = False
        self.in_comment = False
        self.raw_until: re.Pattern[str] | None = None  # What ends the open code, math or HTML block.
        self.fence = ""
        self.last_math = text.rfind("$$")
        self.last_comment = text.rfind("%%")
        self.number = self.start = self.end = 0  # Of the current line.

    def run(self, start: int) -> Blocks:
        self.number = self.text.count("\n", 0, start)
        self.start = start
        for line in self.text[start:].split("\n"):
            self.number += 1
            self.end = self.start + len(line)
            self.read(line.expandtabs(4) if "\t" in line else line)
            self.start = self.end + 1
        self.close_paragraph()
        return self.found._replace(open_fence=self.fence if self.raw_until and not self.containers else "")

    def read(self, line: str) -> None:
        depth = 0
        if self.containers:
            line, depth = self.continue_containers(line)
        if self.raw_until:
            if depth == len(self.containers):
                self.read_raw(line, self.raw_until)
                return
            self.raw_until = None
        content = line.lstrip(" ")
        if content[:1] in _MARKS:
            line, depth = self.open_containers(line, depth)
            content = line.lstrip(" ")
        if not content:
            self.close(depth)
        elif len(line) - len(content) >= 4:
            self.read_indented(content, depth)
        elif content[0] not in _MARKS or not (self.read_underline(content, depth) or self.read_leaf(content, depth)):
            self.read_text(content, depth)

    def continue_containers(self, line: str) -> tuple[str, int]:
        """The line less the markers of the containers that it stays in, and how many those are."""
        was_empty, self.item_is_empty = self.item_is_empty, False
        for depth, width in enumerate(self.containers):
            content = line.lstrip(" ")
            indent = len(line) - len(content)
            if width == _QUOTE:
                if indent > 3 or not content.startswith(">"):
                    return line, depth
                line = content[1:].removeprefix(" ")
            elif indent < width if content else was_empty and depth == len(self.containers) - 1:
                return line, depth
            else:
                line = line[width:]
        return line, len(self.containers)

    def open_containers(self, line: str, depth: int) -> tuple[str, int]:
        while depth < MAX_NESTING:
            content = line.lstrip(" ")
            indent = len(line) - len(content)
            if indent > 3:
                break
            if content.startswith(">"):
                width, line = _QUOTE, content[1:].removeprefix(" ")
            elif marker := self.item_marker(content, depth):
                width, line = indent + marker, content[marker:]
            elif footnote := _FOOTNOTE.match(content):
                width, line = 4, content[footnote.end() :]
            else:
                break
            self.close(depth)
            self.containers.append(width)
            self.item_is_empty = width != _QUOTE and not line.strip(" ")
            depth += 1
        return line, depth

    def item_marker(self, content: str, depth: int) -> int:
        """The width of a list marker with the spaces that belong to it, or 0."""
        item = _ITEM.match(content)
        if not item or _RULE.match(content):
            return 0
        rest = content[item.end() :].lstrip(" ")
        if self.paragraph and depth == len(self.containers) and (not rest or int(item[1] or 1) != 1):
            return 0
        spaces = len(content) - item.end() - len(rest)
        return item.end() + (spaces if rest and spaces <= 4 else 1)

    def read_raw(self, line: str, until: re.Pattern[str]) -> None:
        if self.fence:
            self.found.code.append((self.start, self.end))
        if until.search(line):
            self.raw_until = None

    def read_indented(self, content: str, depth: int) -> None:
        if self.paragraph:
            self.paragraph.append(content)
        else:
            self.close(depth)
            self.found.code.append((self.start, self.end))

    def read_underline(self, content: str, depth: int) -> bool:
        """Turn the open paragraph into a heading or a table's header, if this line says so."""
        if not self.paragraph or depth < len(self.containers):
            return False
        if _UNDERLINE.match(content):
            line = self.number - len(self.paragraph)
            self.add_heading(1 if content[0] == "=" else 2, " ".join(self.paragraph), line, self.paragraph_start)
            self.close_paragraph()
            return True
        if "|" in self.paragraph[-1] and _TABLE_RULE.match(content):
            self.close_paragraph()
            self.in_table = True
            return True
        return False

    def read_leaf(self, content: str, depth: int) -> bool:
        """Read a line that starts a block other than a paragraph, if it is one."""
        if heading := _HEADING.match(content):
            self.close(depth)
            self.add_heading(heading.end(), _without_closing_marks(content[heading.end() :]), self.number, self.start)
            self.found.prose.append((self.start, self.end))
        elif fence := _FENCE.match(content):
            self.open_raw(rf"^ {{0,3}}{content[0]}{{{fence.end()},}}+ *$", depth, fence[0])
            self.found.code.append((self.start, self.end))
        elif _RULE.match(content):
            self.close(depth)
        elif content.startswith("$$") and self.opens_math(content):
            self.open_raw(r"\$\$", depth)
        elif content[0] == "<" and (until := self.html_end(content, depth)):
            self.read_raw(content, self.open_raw(until, depth))
        elif content[0] == "[" and (definition := self.definition()):
            self.close(depth)
            self.found.definitions.append(definition)
        else:
            return False
        return True

    def read_text(self, content: str, depth: int) -> None:
        if "%%" in content and content.count("%%") % 2:
            self.in_comment = not self.in_comment and content.startswith("%%") and self.last_comment > self.end
        if not self.paragraph:
            if self.in_table and depth == len(self.containers):
                self.found.prose.append((self.start, self.end))
                return
            self.close(depth)
            self.paragraph_start = self.start
        self.paragraph.append(content)

    def opens_math(self, content: str) -> bool:
        if content.count("$$") > 1 or self.last_math < self.end:
            return False
        # Otherwise this closes a formula that began in the middle of a line.
        return sum(line.count("$$") for line in self.paragraph) % 2 == 0

    def html_end(self, content: str, depth: int) -> str | None:
        for opening, closing in _HTML_BLOCKS:
            if re.match(opening, content):
                if depth or self.last_closing.get(closing, self.start) >= self.start:
                    return closing
                self.endless.append(self.text.index("<", self.start))
                return None
        return _BLANK if not self.paragraph and re.match(HTML_TAG + " *$", content) else None

    def definition(self) -> re.Match[str] | None:
        if self.paragraph or self.in_table:
            return None
        return _DEFINITION.match(self.text, self.text.index("[", self.start), self.end)

    def add_heading(self, level: int, title: str, line: int, start: int) -> None:
        if not self.in_comment:
            end = min(self.end + 1, len(self.text))
            self.found.headings.append(Heading(level, " ".join(title.split()), line, start, end, bool(self.containers)))

    def open_raw(self, until: str, depth: int, fence: str = "") -> re.Pattern[str]:
        self.close(depth)
        self.raw_until, self.fence = re.compile(until), fence
        return self.raw_until

    def close(self, depth: int) -> None:
        self.close_paragraph()
        self.in_table = False
        del self.containers[depth:]

    def close_paragraph(self) -> None:
        if self.paragraph:
            self.found.prose.append((self.paragraph_start, self.start - 1))
            self.paragraph = []


def _without_closing_marks(title: str) -> str:
    bare = title.rstrip(" ").rstrip("#")
    return bare if bare.endswith(" ") else title
