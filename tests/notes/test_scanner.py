"""The fast scanner agrees with markdown-it-py on what is code, heading and link."""

import re
from urllib.parse import unquote

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from senses.notes.blocks import scan
from senses.notes.frontmatter import parse
from senses.notes.links import find_links
from senses.notes.secrets import mask
from senses.notes.sections import sections
from senses.notes.spans import is_url
from senses.notes.text import decode

REFERENCE = MarkdownIt("commonmark", {"store_labels": True}).enable("table")

PREFIXES = ["", "", "", " ", "  ", "   ", "    ", "\t", "> ", "- ", "* ", "1. ", "10) ", "-   "]
CONTENTS = ["", "", "text", "```", "````", "~~~", "```sh", "# One", "## Two ##", "#tag", "===", "---", "* * *", "-"]
CONTENTS += ["[a](a.md)", "`[b](b.md)`", "a ` [c](c.md)", "![d](<d d.png> 't')", "<div>", "<b>", "<!-- [e](e.md) -->"]
INLINES = ["[", "]", "](a.md)", "](b(1).md)", '](<c c.md> "t")', "![", "`", "``", "\\", " ", "x", "(", ")", "\nx"]
INLINES += ["<i a='", "'>", "<!-- ", " -->", "<ab:c", ">", "&amp;", "*"]
lines = st.tuples(st.lists(st.sampled_from(PREFIXES), max_size=2).map("".join), st.sampled_from(CONTENTS)).map("".join)


def filled(text, numbers):
    rows = re.split(r"\r\n?|\n", text)
    return sorted(number for number in numbers if rows[number].strip(" \t>"))


def destinations(tokens):
    for token in tokens or []:
        if token.type in ("link_open", "image") and "label" not in token.meta:
            yield token.attrs.get("href", token.attrs.get("src"))
        yield from destinations(token.children)


def by_markdown_it(text):
    found = {}
    tokens = REFERENCE.parse(text, found)
    code = [line for token in tokens if token.type in ("fence", "code_block") for line in range(*token.map)]
    headings = [
        (token.map[0] + 1, int(token.tag[1]), " ".join(tokens[index + 1].content.split()))
        for index, token in enumerate(tokens)
        if token.type == "heading_open"
    ]
    definitions = [*found.get("references", {}).items(), *((d["label"], d) for d in found.get("duplicate_refs", []))]
    urls = [*destinations(tokens), *(entry["href"] for label, entry in definitions if not label.startswith("^"))]
    return filled(text, code), headings, sorted(unquote(url) for url in urls if url.strip("#") and not is_url(url))


def by_scanner(text):
    blocks = scan(text)
    code = [text.count("\n", 0, start) for start, _ in blocks.code]
    links = [link.target + "#" * bool(link.anchor) + link.anchor for link in find_links(text) if link.kind != "wiki"]
    return filled(text, code), [(h.line, h.level, h.title) for h in blocks.headings], sorted(links)


@settings(max_examples=1000)
@given(st.lists(lines, max_size=8), st.sampled_from(["\n", "\r\n"]))
def test_generated_blocks_read_as_in_markdown_it(rows, newline):
    text = newline.join(["", *rows, ""])
    assert by_scanner(text) == by_markdown_it(text)


@settings(max_examples=1000)
@given(st.lists(st.sampled_from(INLINES), max_size=12))
def test_generated_paragraphs_read_as_in_markdown_it(pieces):
    text = "x " + "".join(pieces).replace("[[", "[ [")
    assert by_scanner(text) == by_markdown_it(text)


def test_an_indented_line_cannot_interrupt_a_lazy_paragraph():
    # CommonMark says so, and markdown-it-py differs: it takes the second line for code.
    assert by_scanner("> > text\n    # [a](a.md)") == ([], [], ["a.md"])


def test_sample_vaults_read_as_in_markdown_it(sample_data):
    for path in (sample_data / "vaults").rglob("*.md"):
        text = "\n" + parse(decode(path.read_bytes())[0]).body
        assert by_scanner(text) == by_markdown_it(text), path


@pytest.mark.parametrize(
    "text",
    [
        "It costs $5 and [[A]] costs $6.",
        "$5と[[A]]と$6",
        "\\$x [[A]] y\\$",
        "$[[0,1]]$ and $$[[2]]$$ [[A]]",
        "$$\n[[1]]\n\n[[2]]\n$$\n[[A]]",
        "So $$\n[[1]]\n$$\n\n[[A]]\n\n$$x$$",
        "$$ never closed\n\n[[A]]",
        "- a\n    - b\n\n        [[A]]\n\n            [[code]]",
        "- a\n\t- b\n\t\t- [[A]]",
        "> ```\n> [[code]]\n\n[[A]]",
        "- ```\n  [[code]]\n- [[A]]",
        "[^1]: A note.\n\n    [[A]]",
        "[^1]: [[A]]",
        "| a |\n|---|\n| ` |\n| [[A]] ` |",
        "%% [[A]] %% <!-- [[hidden]] -->",
        "<!--\n\n[[hidden]]\n-->\n[[A]]",
        "[[1]](https://example.com) [[A]](old)",
        "```\r[[code]]\r```\r[[A]]",
    ],
)
def test_obsidian_syntax_decides_what_is_a_link(text):
    assert [link.target for link in find_links(text)] == ["A"]


@pytest.mark.parametrize(
    "text",
    [
        "---\n# comment\na: 1\n---\n# A",
        "%%\n# draft\n\n%%\n# A",
        "%% never closed\n# A",
        "$$\nx\n=\ny\n$$\n# A",
        "> # quoted\n\n- # listed\n\nA\n=",
        "| a |\n|---|\n| b |\n---\n# A",
    ],
)
def test_obsidian_syntax_decides_what_starts_a_section(text):
    assert [section.title for section in sections(text)] == ["A"]


HOSTILE = ["[", "]", "![", "[[a", "`", "` ``", "$", "$a ", "> ", "- ", "* -", " ", "\t", "#", "|-", "[a](", "[a](<"]
HOSTILE += [
    '[a](b "',
    "[a](b (",
    "<a ",
    "<a b='",
    "<a b='<a b=\"",
    "<!--",
    "\\",
    "a:",
    "[[a|[b]",
    "-eyJ",
    "://a:",
    "token=",
    "[^a]:",
]


@pytest.mark.parametrize("piece", HOSTILE)
def test_a_link_after_hostile_text_is_still_found(piece):
    flood = piece * (100_000 // len(piece))
    closing = {"`": flood, "<!--": "-->"}.get(piece, "")
    for text in (f"a|\n{flood} ]@\n{closing}\n\n# A\n[[A]]", f"---\n{flood}\n{closing}\n---\n# A\n[[A]]"):
        assert parse(text).body.endswith("[[A]]") and mask(text) == text
        assert sections(text)[-1].title == find_links(text)[-1].target == "A"
