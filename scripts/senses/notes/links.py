"""Find the links and `#tags` in a note, as Obsidian reads them, and write new links."""

import html
import posixpath
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Literal, NamedTuple
from urllib.parse import quote, unquote

from senses.notes import yaml12
from senses.notes.blocks import link_spans, scan
from senses.notes.frontmatter import Block, body_start, find_block
from senses.notes.inline import ENTITY_START, escape, unescape
from senses.notes.spans import HTML_TAG, Span, is_url, spans
from senses.notes.splice import value_end
from senses.notes.text import line_breaks, one_line
from senses.notes.yaml12 import Node

_UNSAFE_IN_URL = re.compile(
    # Letters of any script and Japanese punctuation stay readable. So do , ; + = @ & and $, whose escapes Obsidian
    # does not decode.
    r"[^\w/.~,;+=@&$!\-\u3001-\u30ff\uff01-\uff9f]"
    rf"|{ENTITY_START}"
    r"|\Aw(?=ww\.)"  # A path that starts with `www.` would be taken for a URL.
)
# The keys whose value is a link even as a bare path.
_PATH_KEYS = ("parent", "superseded_by", "sources.resource")
# A quick test that spares most frontmatter from being parsed.
_MAY_HOLD_LINKS = re.compile(r"\[\[|\]\(|(?i:parent|superseded_by|resource)")
# A YAML value in double or single quotes that starts like a link.
_QUOTED_LINK = re.compile(r"""(?<=[ \[,])(?:"!?\[(?:[^"\\\r\n]|\\.)*+"|'!?\[(?:[^'\r\n]|'')*+')""")
_BULLET = re.compile(r"[ \t]*(?:[-*+][ \t]+)?")
_FILE_PATH = re.compile(r"[^\r\n*]*\.[A-Za-z][A-Za-z0-9]{0,7}")  # It ends in an extension, and is no glob.

_MAY_HOLD_PATHS = re.compile(r"=(?:(?<=src=)|(?<=href=)|(?<=poster=)|(?<=\s=))", re.IGNORECASE)
_HTML_TAG = re.compile(
    r"\\.|`++[^`\r\n]*+`++|<!--[\s\S]*?(?:-->|\Z)"  # An escape, a code span and a comment are only passed over.
    rf"|(?P<tag>{HTML_TAG})"
)
_ATTRIBUTE = re.compile(r"""(?<=\s)([\w:.-]++)\s*+=\s*+(?:"([^"]*+)"|'([^']*+)'|([^\s"'=<>`]++))""")
_PATH_ATTRIBUTES = ("src", "href", "poster")

_MOST_TAGS = 100
_LONGEST_TAG = 200
# It starts a word. The `#` comes first in the pattern, which lets the search skip ahead to each one.
_TAG = re.compile(r"#(?<!\S#)([\w/\-\u3099\u309a\U0001f300-\U0001faff]++)")
# A code span, a wikilink, an HTML tag or a comment, in which `#fff` or `#Heading` is something else.
_NOT_TEXT = re.compile(r"``(?:[^`]|`(?!`))++``|`[^`]++`|\[\[[^\[\]]*+\]\]|<[A-Za-z!][^<>]*+>|%%[^%]*+%%")


class Link(NamedTuple):
    """A link. `kind` is its syntax, so `up: "[[A]]"` is "wiki", and only a bare path in frontmatter is "property"."""

    kind: Literal["wiki", "markdown", "property"]
    target: str  # Percent-decoded, and "" for an anchor in the same note.
    anchor: str
    label: str
    embed: bool
    start: int  # In frontmatter, the span is the whole value with its quotes.
    end: int
    line: int
    written: str = ""  # The link's own text, with any YAML quoting undone.
    place: tuple[int, int] = (0, 0)  # Of the target and anchor in `written`.
    key: str | None = None  # The top-level key that holds it ("" if the YAML is broken), or None in the body.


def find_links(text: str) -> list[Link]:
    """Every link to a file or an anchor, in order. URLs are left out, as is anything in code, math or HTML."""
    block = find_block(text)
    blocks = scan(text, block.body_start if block else 0)
    links = list(_frontmatter_links(text, block)) if block else []
    for span in link_spans(text, blocks):
        if link := _link(text, span):
            links.append(link)
    return _numbered(text, links)


def html_links(text: str) -> list[Link]:
    """Each path in a tag such as `<img src="plan.png">`. They resolve as Markdown links do, and have that kind."""
    if "<" not in text or not _MAY_HOLD_PATHS.search(text):
        return []
    links = []
    for start, end in _outside_code(text):
        for tag in _HTML_TAG.finditer(text, start, end):
            if not tag["tag"]:
                continue
            for attribute in _ATTRIBUTE.finditer(text, *tag.span()):
                if link := _attribute_link(attribute):
                    links.append(link)
    return links


def inline_tags(text: str, position: int = 0) -> list[str]:
    """Each tag once, without its `#`. A number such as `#12` is none."""
    if not _TAG.search(text, position):
        return []
    tags = []
    for start, end in scan(text, position).prose:
        if _TAG.search(text, start, end):
            tags += _TAG.findall(_NOT_TEXT.sub("|", text[start:end]))
    kept = [tag.strip("/") for tag in tags if len(tag) <= _LONGEST_TAG]
    return list(dict.fromkeys(tag for tag in kept if tag and not tag.isdecimal()))[:_MOST_TAGS]


def line_around(text: str, link: Link) -> tuple[int, int]:
    """The start and end of the line that holds a link, with its newline."""
    start = text.rfind("\n", 0, link.start) + 1
    newline = text.find("\n", link.end)
    end = newline + 1 if newline >= 0 else len(text)
    return start, end


def lead_in(text: str, link: Link) -> str | None:
    """The bullet before a link that has its line to itself, or "" if there is none. None for a link in a sentence."""
    start, end = line_around(text, link)
    bullet = _BULLET.fullmatch(text, start, link.start)
    if not bullet or text[link.end : end].strip():
        return None
    return bullet[0].strip()


def dead_links(text: str) -> list[Link]:
    """Code spans that hold one wikilink and nothing else. Each link's span includes the backticks."""
    links = []
    for start, end in scan(text, body_start(text)).prose:
        for span in spans(text, start, end):
            if span.kind != "code":
                continue
            link = _whole_link(text[span.inner_start : span.inner_end].strip())
            # With a space after the brackets, it is a shell test such as `[[ -f x ]]`.
            if link and link.kind == "wiki" and not link.written.startswith("[[ "):
                links.append(link._replace(start=span.start, end=span.end))
    return _numbered(text, links)


def markdown_link(source: str, target: str, label: str, anchor: str = "") -> str:
    """A relative link from the note at `source`."""
    fragment = f"#{percent_encode(anchor)}" if anchor else ""
    return f"[{escape(one_line(label))}]({relative_url(source, target)}{fragment})"


def relative_url(source: str, target: str) -> str:
    return percent_encode(relative_path(source, target))


def relative_path(source: str, target: str) -> str:
    # Rooted, so that the working directory plays no part.
    return posixpath.relpath("/" + target.lstrip("/"), "/" + posixpath.dirname(source).lstrip("/"))


def percent_encode(path: str) -> str:
    def encoded(found: re.Match[str]) -> str:
        character = found[0]
        if character.isascii():  # `quote` would leave the w of `www.` alone.
            return f"%{ord(character):02X}"
        return quote(character, errors="surrogateescape")

    return _UNSAFE_IN_URL.sub(encoded, path)


def percent_decode(written: str) -> str:
    try:
        return unquote(written, errors="strict")
    except UnicodeDecodeError:
        return written


def _link(text: str, span: Span) -> Link | None:
    inner = text[span.inner_start : span.inner_end]
    if span.kind == "wiki":
        target, _, anchor = inner.partition("#")
        target, anchor, label = target.strip(), anchor.strip(), span.label.strip()
    elif is_url(inner):
        return None
    else:
        destination = inner[1:-1] if inner.startswith("<") else inner
        target, _, anchor = unescape(destination).partition("#")
        target, anchor, label = percent_decode(target), percent_decode(anchor), unescape(span.label)
    if not target and not anchor:
        return None
    written = text[span.start : span.end]
    place = (span.inner_start - span.start, span.inner_end - span.start)
    kind: Literal["wiki", "markdown"] = "wiki" if span.kind == "wiki" else "markdown"
    embed = written.startswith("!")
    return Link(kind, target, anchor, label, embed, span.start, span.end, line=0, written=written, place=place)


def _whole_link(value: str) -> Link | None:
    """The link that makes up the whole of this value, if there is one."""
    if not value.startswith(("[", "![")):
        return None
    found = spans(value, 0, len(value))
    if not found:
        return None
    outermost = found[-1]
    if outermost.start != 0 or outermost.end != len(value):
        return None
    return _link(value, outermost)


def _frontmatter_links(text: str, block: Block) -> Iterator[Link]:
    source = text[block.start : block.end]
    if not _MAY_HOLD_LINKS.search(source):
        return
    for keys, node in _text_values(source):
        value = node.value.strip()
        link = _whole_link(value) or _path_link(keys, value)
        if link:
            start = block.start + node.start
            end = block.start + value_end(source, node)
            yield link._replace(start=start, end=end, key=keys[0])


def _text_values(source: str) -> Iterator[tuple[tuple[str, ...], Node]]:
    """Each text value in the frontmatter, with the keys that lead to it."""
    try:
        root = yaml12.tree(source)
    except yaml12.YamlError:
        # A template or a slip elsewhere in the block should not cut these links off from repair.
        for node in _quoted_links(source):
            yield ("",), node
        return
    for key, value in yaml12.entries(root):
        yield from _texts(value, (key.value,))


def _quoted_links(source: str) -> Iterator[Node]:
    for found in _QUOTED_LINK.finditer(source):
        with suppress(yaml12.YamlError):
            yield yaml12.tree(found[0])._replace(start=found.start(), end=found.end())


def _texts(node: Node, keys: tuple[str, ...]) -> Iterator[tuple[tuple[str, ...], Node]]:
    """Each text value under a node, with the keys that lead to it."""
    if isinstance(node.value, dict):
        for key, value in yaml12.entries(node):
            yield from _texts(value, (*keys, key.value))
    elif isinstance(node.value, list):
        for child in node.children:
            yield from _texts(child, keys)
    elif isinstance(node.value, str) and node.style != "alias":
        yield keys, node


def _path_link(keys: tuple[str, ...], value: str) -> Link | None:
    """The link that a bare path makes, under a key that takes one. The caller fills in where it stands."""
    where = ".".join(keys).lower()
    if where not in _PATH_KEYS or is_url(value) or value.startswith(("[", "~/")):
        return None
    target, _, anchor = value.partition("#")
    if not target:
        return None
    if where == "sources.resource" and not _FILE_PATH.fullmatch(target):  # A source may be described in words.
        return None
    return Link(
        kind="property",
        target=percent_decode(target),
        anchor=percent_decode(anchor),
        label="",
        embed=False,
        start=0,
        end=0,
        line=0,
        written=value,
        place=(0, len(value)),
    )


def _numbered(text: str, links: list[Link]) -> list[Link]:
    """The links in order, each with its line number."""
    numbered = []
    line, position = 1, 0
    for link in sorted(links, key=lambda link: link.start):
        line += line_breaks(text, position, link.start)
        position = link.start
        numbered.append(link._replace(line=line))
    return numbered


def _outside_code(text: str) -> list[tuple[int, int]]:
    regions = []
    position = body_start(text)
    for start, end in scan(text, position).code:
        regions.append((position, start))
        position = end
    return [*regions, (position, len(text))]


def _attribute_link(attribute: re.Match[str]) -> Link | None:
    if attribute[1].lower() not in _PATH_ATTRIBUTES:
        return None
    value_group = attribute.lastindex or 0  # The kind of quoting that matched.
    written = attribute[value_group]
    target, _, anchor = html.unescape(written).partition("#")
    if not target or is_url(target) or written.startswith("<"):
        return None
    start, end = attribute.span(value_group)
    target, anchor = percent_decode(target), percent_decode(anchor)
    whole = (0, len(written))
    return Link("markdown", target, anchor, "", embed=False, start=start, end=end, line=0, written=written, place=whole)
