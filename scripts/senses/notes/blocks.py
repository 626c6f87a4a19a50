"""Scan Markdown's block structure in one pass: which lines are prose, headings, or code, math and raw HTML.

This follows CommonMark, with Obsidian's tables, footnotes, `$$` math and `%%` comments. Tests hold it equal to
markdown-it-py, which is too slow for indexing and gives no offsets.
"""

import re
from functools import lru_cache
from typing import NamedTuple

from senses.notes.spans import DESTINATION, HTML_TAG, TITLE, Span, spans

# How each kind of block starts and ends. The scanner tries these on one line at a time.
# A line that starts with none of these characters is plain text, and skips every pattern below.
_MARKS = frozenset("#`~$<[>-+*_=|:%0123456789")
_ITEM = re.compile(r"(?:[-+*]|([0-9]{1,9})[.)])(?= |$)")  # A bullet, or a number as group 1.
_FOOTNOTE = re.compile(r"\[\^[^\s\[\]]++\]: *")  # [^label]:
_RULE = re.compile(r"(?:(?:\* *+){3,}+|(?:- *+){3,}+|(?:_ *+){3,}+)$")  # ***, --- or ___, spaced or not
_UNDERLINE = re.compile(r"(?:=++|-++) *$")
# The line under a table's header, such as `|:--|--:|`. It holds a pipe, and is not a list item.
_TABLE_RULE = re.compile(r"(?=.*\|)(?!- )\|? *+:?-++:? *+(?:\| *+:?-++:? *+)*+\|? *$")
_HEADING = re.compile(r"#{1,6}(?= |$)")
_FENCE = re.compile(r"`{3,}+(?!.*`)|~{3,}")  # With another backtick on the line, it is a code span.
_DEFINITION = re.compile(
    r"\[(?! *\]|\^)((?:[^\[\]\\]|\\.)++)\]:"  # [label]: that is neither blank nor a footnote's
    rf"[ \t]*+(?=\S){DESTINATION}"
    rf"(?:[ \t]++{TITLE})?[ \t]*$"
)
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
_LONE_TAG = HTML_TAG + " *$"

_MAX_NESTING = 20  # Deeper markers are text, which bounds the work on each line.

# An open container is a quote, or else a list item or footnote, which is stored as the width of its indent.
_QUOTE = 0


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
    # A CRLF becomes a space and a newline, so that every offset stays the same.
    return _Scanner(text.replace("\r\n", " \n").replace("\r", "\n")).run(start)


def link_spans(text: str, blocks: Blocks) -> list[Span]:
    """The links in the prose of these blocks, followed by their `[label]: destination` definitions."""
    found = []
    for start, end in blocks.prose:
        found += [span for span in spans(text, start, end) if span.kind != "code"]
    for definition in blocks.definitions:
        start, end = definition.span(2)
        found.append(Span("markdown", definition.start(), end, start, end, label=definition[1]))
    return found


def endless_html(text: str) -> list[int]:
    """The offsets of the `<` that would open a comment or a script which nothing closes. Newlines must be plain."""
    scanner = _Scanner(text)
    for _, closing in _HTML_BLOCKS:
        if closing != _BLANK:
            offsets = [found.start() for found in re.finditer(closing, text)]
            scanner.last_closing[closing] = max(offsets, default=-1)
    scanner.run(0)
    return scanner.endless


class _Scanner:
    """Reads a text line by line.

    In its methods, `content` is a line without its container markers and indent, and `depth` is how many of the open
    containers (quotes, list items and footnotes) the line is inside. A raw block is fenced code, math or HTML.
    """

    def __init__(self, text: str) -> None:
        self.text = text
        # Only `endless_html` fills this in: the last offset of each closing pattern. HTML that opens after it is
        # never closed, so it is read as text and listed in `endless`.
        self.last_closing: dict[str, int] = {}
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
        if self.raw_until and not self.containers:
            return self.found._replace(open_fence=self.fence)
        return self.found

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
        """Strip the markers of the open containers that the line continues. Return the rest, and their number."""
        empty_item_depth = len(self.containers) - 1 if self.item_is_empty else None
        self.item_is_empty = False
        for depth, width in enumerate(self.containers):
            content = line.lstrip(" ")
            indent = len(line) - len(content)
            if width == _QUOTE:
                if indent > 3 or not content.startswith(">"):
                    return line, depth
                line = content[1:].removeprefix(" ")
                continue
            # Text leaves an item by being indented too little. A blank line ends only an item that is still empty.
            leaves_item = indent < width if content else depth == empty_item_depth
            if leaves_item:
                return line, depth
            line = line[width:]
        return line, len(self.containers)

    def open_containers(self, line: str, depth: int) -> tuple[str, int]:
        """Open the quotes, items and footnotes that start on this line. Return the rest, and the new depth."""
        while depth < _MAX_NESTING:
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
        interrupts_paragraph = self.paragraph and depth == len(self.containers)
        if interrupts_paragraph and not _may_interrupt(item, rest):
            return 0
        spaces = len(content) - item.end() - len(rest)
        if not rest or spaces > 4:  # The item is empty, or starts with indented code.
            return item.end() + 1
        return item.end() + spaces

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
            level = 1 if content[0] == "=" else 2
            first_line = self.number - len(self.paragraph)
            self.add_heading(level, " ".join(self.paragraph), first_line, self.paragraph_start)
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
            level = heading.end()
            self.add_heading(level, _without_closing_marks(content[level:]), self.number, self.start)
            self.found.prose.append((self.start, self.end))
        elif fence := _FENCE.match(content):
            self.open_raw(_closing_fence(fence[0]), depth, fence[0])
            self.found.code.append((self.start, self.end))
        elif _RULE.match(content):
            self.close(depth)
        elif content.startswith("$$") and self.opens_math(content):
            self.open_raw(r"\$\$", depth)
        elif content[0] == "<" and (until := self.html_end(content, depth)):
            closing = self.open_raw(until, depth)
            self.read_raw(content, closing)  # The block may end on the line that opens it.
        elif content[0] == "[" and (definition := self.definition()):
            self.close(depth)
            self.found.definitions.append(definition)
        else:
            return False
        return True

    def read_text(self, content: str, depth: int) -> None:
        if "%%" in content:
            self.track_comment(content)
        if not self.paragraph:
            if self.in_table and depth == len(self.containers):
                self.found.prose.append((self.start, self.end))
                return
            self.close(depth)
            self.paragraph_start = self.start
        self.paragraph.append(content)

    def track_comment(self, content: str) -> None:
        """A `%%` comment spans lines if it opens at the start of one and is closed later. It hides headings."""
        if content.count("%%") % 2 == 0:
            return
        if self.in_comment:
            self.in_comment = False
        else:
            self.in_comment = content.startswith("%%") and self.last_comment > self.end

    def opens_math(self, content: str) -> bool:
        if content.count("$$") > 1 or self.last_math < self.end:
            return False
        # After an odd number of `$$` in the paragraph, this one closes a formula.
        return sum(line.count("$$") for line in self.paragraph) % 2 == 0

    def html_end(self, content: str, depth: int) -> str | None:
        """The pattern that ends the HTML block which this line opens, or None if it opens none."""
        for opening, closing in _HTML_BLOCKS:
            if not re.match(opening, content):
                continue
            is_never_closed = self.last_closing.get(closing, self.start) < self.start
            if is_never_closed and depth == 0:  # In a container, it ends with the container.
                self.endless.append(self.text.index("<", self.start))
                return None
            return closing
        # Any other tag opens a block if it stands alone on its line, outside a paragraph.
        if not self.paragraph and re.match(_LONE_TAG, content):
            return _BLANK
        return None

    def definition(self) -> re.Match[str] | None:
        if self.paragraph or self.in_table:
            return None
        return _DEFINITION.match(self.text, self.text.index("[", self.start), self.end)

    def add_heading(self, level: int, title: str, line: int, start: int) -> None:
        if self.in_comment:
            return
        title = " ".join(title.split())
        end = min(self.end + 1, len(self.text))
        self.found.headings.append(Heading(level, title, line, start, end, nested=bool(self.containers)))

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


def _may_interrupt(item: re.Match[str], rest: str) -> bool:
    """Whether a list item can start in the middle of a paragraph: it has text, and a bullet or the number 1."""
    number = item[1]
    return bool(rest) and (number is None or int(number) == 1)


def _closing_fence(fence: str) -> str:
    """The pattern of a line that holds only this fence, or a longer one."""
    return rf"^ {{0,3}}{fence[0]}{{{len(fence)},}}+ *$"


def _without_closing_marks(title: str) -> str:
    """`## Title ##` is called Title, but `## C#` keeps its mark."""
    bare = title.rstrip(" ").rstrip("#")
    return bare if bare.endswith(" ") else title
