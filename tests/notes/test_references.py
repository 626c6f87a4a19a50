import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from senses.errors import SensesError
from senses.notes import references, sections

DEFINITIONS = "[^1]: the source, at [page][r]\n    and more\n\n[^2]: unused\n\n[R]: Q.md\n"


def test_a_text_gets_just_the_definitions_that_it_needs():
    assert references.completed("claim[^1]\n", DEFINITIONS) == (
        "claim[^1]\n\n[^1]: the source, at [page][r]\n    and more\n\n[R]: Q.md\n"
    )
    for text in ("`[^1]` [[r]] [r](x.md) \\[r]\n", "```\n[^1]\n```\n", "[^1]\n\n[^1]: its own\n"):
        assert references.completed(text, DEFINITIONS) == text


@given(st.lists(st.sampled_from(["[r]", "[R][]", "[t][r]", "[r][s]", "[r](x)", "`[r]`", "![r]", "word"]), max_size=6))
def test_relabelled_references_read_the_same(pieces):
    text = " ".join(pieces) + "\n\n[r]: a.md\n[s]: b.md\n"
    relabelled = references.relabelled(text, {"r": "r-2"})
    assert MarkdownIt().render(relabelled) == MarkdownIt().render(text)
    assert references.labels(relabelled) == {"r-2", "s"}


def test_replacing_the_last_section_keeps_the_footnotes_of_the_others():
    text = "## A\nclaim[^a]\n\n## B\nb[^b]\n\n[^a]: one\n[^b]: two\n"
    assert sections.replace_section(text, "B", "new") == "## A\nclaim[^a]\n\n## B\nnew\n\n[^a]: one\n"


@pytest.mark.parametrize("addition", ['<script src="x.js"> goes in the head', "<!-- todo", "<pre>\n\n<!-- a\n<!-- b"])
def test_html_that_is_never_closed_stays_text(addition):
    text = sections.append("## A\na\n\n## B\nprecious\n", addition, "A")
    assert [each.title for each in sections.sections(text)] == ["A", "B"]
    assert addition in text.replace("\\<", "<")


@pytest.mark.parametrize("addition", ["<!-- a\nb -->", "<script>x</script>", "```\n<!-- a\n```"])
def test_html_that_is_closed_or_quoted_is_left_as_it_is(addition):
    assert sections.append("a\n", addition) == f"a\n\n{addition}\n"


@pytest.mark.parametrize(
    ("later", "addition"), [("$$\nx\n$$\n", "$$ is the shell's own id"), ("%%\n## Hidden\n%%\n", "%% aside")]
)
def test_a_mark_that_would_pair_up_with_one_in_a_later_section_is_refused(later, addition):
    with pytest.raises(SensesError, match="swallow"):
        sections.append(f"## A\na\n\n## B\n{later}", addition, "A")
