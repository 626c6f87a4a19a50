"""Reading a wiki's own index, and the tags in a note's text."""

import pytest
from hypothesis import given, seed, settings
from hypothesis import strategies as st

from senses.notes.links import inline_tags
from senses.vault.own_index import listings

PIECES = ["[[", "]]", "[", "]", "(", ")", "|", "\\|", "\\", "- ", "1. ", "**", "`", "```", " — ", ":", "\n", "\r", "#"]
SOUP = st.lists(st.sampled_from([*PIECES, "a", "窯", " ", "a.md", "%20", "%00", "%", "<", ">", "---\n", "\0"])).map(
    "".join
)
WORDS = st.text("abc窯の", min_size=1, max_size=8)
FORMS = ["- [[{0}]] — {1}", "* [T]({0}) - {1}", "1. **[[{0}|T]]**: {1}", "| [[{0}\\|T]] | {1} |", "  - [[{0}]]：{1}"]


def read(text):
    return [(each.target, each.description) for each in listings(text)]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("- [Kiln (gas)](tools/Kiln (gas).md) — Fires **hot**.", ("tools/Kiln (gas).md", "Fires hot.")),
        ("- [K](<a b.md>): see [[glaze|the glaze]] first", ("a b.md", "see the glaze first")),
        ("- 🔥 [K](a%20b.md) – hot", ("a b.md", "hot")),
        ("- `[[kiln]]` — hot", ("kiln", "hot")),
        ("- [[kiln]] — `fire()` starts it", ("kiln", "`fire()` starts it")),
        ("- [[kiln]] — --hot is a flag", ("kiln", "--hot is a flag")),
        ("| Page | Type | Summary |\n|-|-|-|\n| [K](k.md) | organisation | Hot |", ("k.md", "Hot")),
        ("| ページ | 日 | 役割 |\n|-|-|-|\n| [[窯|かま]] | 2026-01-02 | 焼く |", ("窯", "焼く")),
        ("\ufeff---\r\ntitle: Index\r\n---\r\n- [[kiln]] - hot\r\n", ("kiln", "hot")),
    ],
)
def test_a_line_describes_the_page_that_it_starts_with(text, expected):
    assert read(text) == [expected]


@pytest.mark.parametrize(
    "text",
    [
        "- [[kiln]]",
        "- [[kiln]] (2026-01-02)",
        "- [[kiln]], [[glaze]]",
        "- See [[kiln]] for more",
        "- [[kiln#Safety]] — one section",
        "- [Site](https://example.com/kiln.md) — elsewhere",
        "```\n- [[kiln]] — an example\n```",
        "| [[kiln]] | [[glaze]] |",
        "- [a](a%00.md) no file has that name",
    ],
)
def test_other_lines_describe_nothing(text):
    assert read(text) == []


@seed(1)
@settings(max_examples=100, deadline=None)
@given(st.lists(st.tuples(st.sampled_from(FORMS), WORDS, WORDS)), st.sampled_from(["\n", "\r\n"]))
def test_every_usual_form_is_read_back(rows, newline):
    text = newline.join(form.format(name, words) for form, name, words in rows)
    assert read(text) == [(name, words) for _, name, words in rows]


@seed(1)
@settings(max_examples=300, deadline=None)
@given(SOUP)
def test_any_text_gives_only_usable_lines_and_tags(text):
    for target, description in read(text):
        assert target and "\0" not in target
        assert description == description.strip() and len(description.splitlines()) == 1
    assert all(f"#{tag}" in text for tag in inline_tags(text))


def test_tags_are_found_in_prose_alone():
    text = (
        "# Heading #in-heading\n\n#garden/roses, #庭。 and #y2026 but not #12, C#, a.html#top or \\#escaped.\n"
        'Nor `x #code`, [[Note #Part]] or <b style="color: #fff">.\n\n```\n#include\n```\n'
    )
    assert inline_tags(text) == ["in-heading", "garden/roses", "庭", "y2026"]
