import functools
import posixpath
from urllib.parse import unquote

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from senses.notes.frontmatter import parse
from senses.notes.inline import escape, unescape
from senses.notes.links import dead_links, find_links, markdown_link
from senses.notes.relink import retarget
from senses.notes.resolve import name_key, resolve
from senses.notes.text import decode, one_line

awkward = st.lists(st.sampled_from([*"a設😀 %#|[]()<>`$&*_\\'\":?^~,.\u3000\n", "%20", "&amp;", "www."]), max_size=6)
labels = awkward.map("".join) | st.text(max_size=8)
names = labels.filter(lambda name: name.strip(".") and "/" not in name and "\0" not in name)
paths = st.lists(names | st.just("a"), min_size=1, max_size=3).map(lambda parts: "/".join(parts) + ".md")


def among(*files):
    return lambda key: [path for path in files if name_key(path) == key]


@pytest.mark.parametrize(
    ("written", "expected"),
    [
        ("[[A]]", ("wiki", "A", "", "", False)),
        ("[[ a/B 100%25 #H#I|text]]", ("wiki", "a/B 100%25", "H#I", "text", False)),
        ("[[A\\|in a table]]", ("wiki", "A", "", "in a table", False)),
        ("[[#^block]]", ("wiki", "", "^block", "", False)),
        ("![[a.png|200]]", ("wiki", "a.png", "", "200", True)),
        ("[t](a%20b.md#c%20d)", ("markdown", "a b.md", "c d", "t", False)),
        ('![t](<a b.png> "title")', ("markdown", "a b.png", "", "t", True)),
        ("[`t`](/a_(1).md)", ("markdown", "/a_(1).md", "", "`t`", False)),
        ("[t]: ../a.md", ("markdown", "../a.md", "", "t", False)),
    ],
)
def test_every_form_of_link_is_found_with_its_place(written, expected):
    text = f"---\r\na: 😀\r\n---\r\n\r\n{written}\r\n"
    [link] = find_links(text)
    assert (link[:5], text[link.start : link.end], link.line) == (expected, written, 5)


def test_urls_and_empty_links_are_left_out():
    assert find_links("[a](https://e.com/a.md) [b](mailto:x) [c](//e.com) [d]() [e](#) [[ ]] \\[[f]] - [ ] g") == []


def test_properties_hold_links():
    text = """---
up: "[[A|😀]]"
related: ['[b](b.md)', "see [[no]]", [[no]]]
Parent: wiki/c.md
superseded_by: /d.md
sources:
  - {resource: raw/e.pdf, title: no.md}
  - resource: https://e.com/no.md
  - resource: a talk with the team
---
"""
    assert [(link.key, link.kind, link.target, link.line) for link in find_links(text)] == [
        ("up", "wiki", "A", 2),
        ("related", "markdown", "b.md", 3),
        ("Parent", "property", "wiki/c.md", 4),
        ("superseded_by", "property", "/d.md", 5),
        ("sources", "property", "raw/e.pdf", 7),
    ]


def test_only_code_that_is_wholly_a_wikilink_is_a_dead_link():
    text = "`[[A|b]]` `x = [[1]]` `[[ -f x ]]` [[B]]\n```\n`[[C]]`\n```\n"
    assert [(link.target, text[link.start : link.end]) for link in dead_links(text)] == [("A", "`[[A|b]]`")]


FILES = ["A.md", "w/A.md", "w/B.md", "x/B.md", "x/deep/C.md", "y/C.md", "Node.js.md", "p.png", "w/index.md"]
FILES += ["カ\u3099.md", "a／b.md", "/ext/A.md", "/ext/sub/D.md"]


@pytest.mark.parametrize(
    ("source", "kind", "target", "expected"),
    [
        ("w/n.md", "wiki", "a", "A.md"),
        ("w/n.md", "markdown", "A.md", "w/A.md"),
        ("w/n.md", "wiki", "./A", "w/A.md"),
        ("w/n.md", "markdown", "/A.md", "A.md"),
        ("x/n.md", "wiki", "B", "x/B.md"),
        ("x/n.md", "wiki", "C", "x/deep/C.md"),
        ("n.md", "wiki", "C", "y/C.md"),
        ("n.md", "wiki", "DEEP/c.MD", "x/deep/C.md"),
        ("n.md", "wiki", "eep/C", None),
        ("n.md", "wiki", "Node.js", "Node.js.md"),
        ("n.md", "wiki", "p", None),
        ("n.md", "wiki", "ガ", "カ\u3099.md"),
        ("n.md", "wiki", "a／b", "a／b.md"),
        ("n.md", "wiki", "", "n.md"),
        ("n.md", "markdown", "w/", "w/index.md"),
        ("x/n.md", "property", "w/B.md", "w/B.md"),
        ("n.md", "markdown", "../A.md", None),
        ("n.md", "markdown", "/../A.md", None),
        ("n.md", "markdown", "/ext/A.md", None),
        ("n.md", "wiki", "D", None),
        ("/ext/sub/D.md", "markdown", "../A.md", "/ext/A.md"),
        ("/ext/sub/D.md", "wiki", "B", None),
    ],
)
def test_links_resolve_as_in_obsidian_and_okf(source, kind, target, expected):
    assert resolve(source, kind, target, among(*FILES)) == expected


@settings(max_examples=300)
@given(paths, paths, labels, labels)
def test_a_written_link_reads_back_for_any_name_and_label(source, target, label, anchor):
    written = markdown_link(source, target, label, anchor)
    [link] = find_links(written)
    assert (link.label, link.anchor) == (one_line(label), anchor)
    assert resolve(source, link.kind, link.target, among(target, posixpath.basename(target))) == target
    opening, *inside, _ = MarkdownIt().parseInline(written)[0].children
    assert unquote(opening.attrs["href"].partition("#")[0]) == link.target
    assert "".join(token.content for token in inside) == one_line(label)


def test_a_written_link_keeps_japanese_readable():
    assert markdown_link("qa/q.md", "wiki/設計 メモ・一.md", "設計") == "[設計](../wiki/設計%20メモ・一.md)"


@settings(max_examples=300)
@given(labels)
def test_escaped_text_fits_one_cell_and_comes_back(text):
    written = escape(text)
    assert unescape(written) == text
    assert written == written.strip() and len(written.splitlines()) <= 1
    assert "|" not in written.replace("\\|", "") and find_links(written) == []


STYLES = [
    ("[[Old#H|text]]", "[[New one#H|text]]"),
    ("[[w/Old.md]]", "[[New one.md|w/Old.md]]"),
    ("[[../w/Old]]", "[[../x/New one|../w/Old]]"),
    ("| ![[Old\\|200]] |", "| ![[New one\\|200]] |"),
    ('[![i](https://e.com/i.png)](Old.md "t")', '[![i](https://e.com/i.png)](../x/New%20one.md "t")'),
    ("[t](</w/Old.md#H>)", "[t](</x/New one.md#H>)"),
    ("[t](Old)", "[t](../x/New%20one)"),
    ("[t](#H)", "[t](../x/New%20one.md#H)"),
    ("[t]: Old.md 'Old'", "[t]: ../x/New%20one.md 'Old'"),
    ("---\nup: '[[Old]]' # c\n---\n", "---\nup: '[[New one]]' # c\n---\n"),
    ('---\r\nup: ["[t](Old.md)"]\r\n---\r\n', '---\r\nup: ["[t](../x/New%20one.md)"]\r\n---\r\n'),
    ("---\nparent: /w/Old.md\n---\n", "---\nparent: /x/New one.md\n---\n"),
    ("---\nparent: w/Old.md\n---\n", "---\nparent: x/New one.md\n---\n"),
    ("---\nparent: Old.md\n---\n", "---\nparent: ../x/New one.md\n---\n"),
    ('---\na: {{date}}\nup: "[[Old]]"\n---\n', '---\na: {{date}}\nup: "[[New one]]"\n---\n'),
]


@pytest.mark.parametrize(("old", "new"), STYLES)
def test_a_link_is_retargeted_in_its_own_style(old, new):
    [link] = find_links(old)
    assert retarget(old, "w/n.md", [(link, "x/New one.md", link.anchor)], among("x/New one.md")) == new


def test_a_wikilink_grows_only_as_far_as_it_must():
    [link] = find_links("[[Old]]")
    assert retarget("[[Old]]", "n.md", [(link, "a/b/N.md", "")], among("a/b/N.md", "N.md")) == "[[b/N|Old]]"


@settings(max_examples=400)
@given(st.sampled_from([old for old, _ in STYLES]), paths, paths)
def test_a_retargeted_link_leads_to_its_target_and_the_rest_stays(old, source, target):
    text = old + "\n\n[[Other]] `[[Old]]`"
    link, _ = find_links(text)
    files = among(target, posixpath.basename(target), "a/" + target)
    changed = retarget(text, source, [(link, target, "H")], files)
    new, _ = find_links(changed)
    assert (resolve(source, new.kind, new.target, files), new.anchor) == (target, "H")
    assert (changed[: new.start], changed[new.end :]) == (text[: link.start], text[link.end :])
    assert parse(changed).problem == parse(text).problem


@pytest.mark.parametrize(("name", "wikilinks", "others"), [("kepano", 62, 0), ("foam", 5, 5), ("mdmem", 0, 0)])
def test_links_to_missing_files_in_the_sample_vaults(sample_data, name, wikilinks, others):
    root = sample_data / "vaults" / name
    files = [path.relative_to(root).as_posix() for path in root.rglob("*") if path.is_file()]
    candidates = functools.cache(among(*files))
    missing = [
        link.kind
        for path in files
        if path.endswith(".md")
        for link in find_links(decode((root / path).read_bytes())[0])
        if resolve(path, link.kind, link.target, candidates) is None
    ]
    assert (missing.count("wiki"), len(missing)) == (wikilinks, wikilinks + others)
