import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import senses as library
from senses.notes import okf, references
from senses.ops import creating, history, reading
from senses.ops.footnotes import with_footnotes
from senses.upkeep import lint
from support import note, write
from support.notes import body, meta, notes_in

GUIDE = "[^tax-guide]: [Tax guide](../raw/Tax%20guide.md)\n"
OLD_SOURCES = [{"resource": "/raw/Tax%20guide.md", "id": "tax-guide", "title": "Tax guide"}]


@pytest.fixture(autouse=True)
def source(root):
    write(root, "raw/Tax guide.md", "Round once.\n")


def page(memory, text="Round once.[^tax-guide]", sources=("raw/Tax guide.md",), title="Tax"):
    return creating.create(memory, title, "concept", "How tax is rounded.", text, sources=sources)


def codes(memory):
    return [finding.code for finding in lint.lint(memory).findings]


def test_a_new_page_links_to_its_source_and_the_source_links_back(memory, root):
    assert page(memory).notices == []
    assert body(root, "wiki/Tax.md") == f"Round once.[^tax-guide]\n\n{GUIDE}"
    assert reading.links(memory, "raw/Tax guide.md").backlinks == ["wiki/Tax.md"]
    assert codes(memory) == []


def test_a_source_that_no_sentence_cites_is_shown_until_one_does(memory, root):
    page(memory, "Round.")
    assert body(root, "wiki/Tax.md") == f"Round.\n\nSources: [^tax-guide]\n\n{GUIDE}"
    library.append(memory, "Tax", "More.")
    assert body(root, "wiki/Tax.md") == f"Round.\n\nMore.\n\nSources: [^tax-guide]\n\n{GUIDE}"
    library.append(memory, "Tax", "Once.[^tax-guide]")
    assert body(root, "wiki/Tax.md") == f"Round.\n\nMore.\n\nOnce.[^tax-guide]\n\n{GUIDE}"


def test_web_pages_outside_files_and_japanese_names_are_links(memory, root, home):
    write(root, "raw/税 (案).pdf", "x")
    outside = write(home, "code/my limits.py", "x")
    page(memory, "", ["https://example.com/a_(b)", str(outside), "raw/税 (案).pdf", "javascript:alert(1)"])
    addresses = re.findall(r"\]\((.*)\)", body(root, "wiki/Tax.md"))
    assert addresses == [
        "https://example.com/a_%28b%29",
        f"file://{home}/code/my%20limits.py",
        "../raw/税%20%28案%29.pdf",
    ]


def test_a_guessed_label_is_answered_with_the_right_one(memory):
    assert page(memory, "Round.[^1]").notices == [
        "No source goes by [^1]. This note's sources are cited as [^tax-guide]."
    ]


def test_footnotes_outlive_a_rewrite_and_follow_a_move(memory, root):
    library.edit(memory, "Tax", "Anew.[^tax-guide]", expect=page(memory).version)
    library.move(memory, "Tax", "wiki/deep/")
    assert body(root, "wiki/deep/Tax.md") == "Anew.[^tax-guide]\n\n" + GUIDE.replace("../", "../../")


def test_a_footnote_goes_with_its_source_unless_a_person_added_to_it(memory, root):
    page(memory, "Round.")
    library.set_properties(memory, "Tax", {"sources": None})
    assert body(root, "wiki/Tax.md") == "Round.\n"
    text = f"Round.[^tax-guide]\n\n{GUIDE.strip()}, page 4\n"
    page(memory, text, title="Mine")
    library.set_properties(memory, "Mine", {"sources": None})
    assert body(root, "wiki/Mine.md") == text


def test_split_merge_and_link_leave_each_source_one_footnote(memory, root):
    page(memory, "Intro.\n\n## Rules\n\nRound once.[^tax-guide]")
    library.split(memory, "Tax", ["Rules"], "Rounding")
    assert [body(root, f"wiki/{name}.md").count(GUIDE) for name in ("Tax", "Rounding")] == [1, 1]
    library.merge(memory, "Rounding", "Tax")
    library.link(memory, "Tax", page(memory, title="Other").path)
    text = body(root, "wiki/Tax.md")
    assert text.count("]: [Tax guide]") == 1 and text.endswith(GUIDE) and "Sources:" not in text
    library.unlink(memory, "Tax", "Other")
    assert body(root, "wiki/Other.md") == f"Round once.[^tax-guide]\n\n{GUIDE}"


def test_fix_mends_an_earlier_page_keeps_its_review_and_can_be_undone(memory, root):
    note(root, "wiki/Tax.md", "Round once.[^tax-guide]\r\n", description="Tax.", sources=OLD_SOURCES)
    library.verify(memory, "wiki/Tax.md")
    before = notes_in(root)
    assert codes(memory) == ["missing-footnote"]
    assert lint.lint(memory, fix=True).findings == []
    assert (root / "wiki/Tax.md").read_bytes().endswith(GUIDE.replace("\n", "\r\n").encode())
    assert okf.trust(meta(root, "wiki/Tax.md"), body(root, "wiki/Tax.md")) == "human-reviewed"
    assert "generated" not in meta(root, "wiki/Tax.md")
    history.undo(memory)
    assert notes_in(root) == before


def test_fix_revives_no_review_that_an_edit_had_voided(memory, root):
    file = note(root, "wiki/Tax.md", "Round once.[^tax-guide]\n", sources=OLD_SOURCES)
    library.verify(memory, "wiki/Tax.md")
    file.write_text(file.read_text().replace("once", "twice"))
    lint.lint(memory, fix=True)
    assert okf.trust(meta(root, "wiki/Tax.md"), body(root, "wiki/Tax.md")) == "unverified"


def test_fix_leaves_the_persons_notes_and_a_wikis_own_list_of_sources(memory, root):
    note(root, "Mine/Tax.md", "Round.\n", sources=OLD_SOURCES)
    note(root, "wiki/Theirs.md", "Round.\n", sources=["raw/Tax guide.md"])
    before = notes_in(root)
    lint.lint(memory, fix=True)
    assert notes_in(root) == before


def test_a_vanished_source_is_one_finding(memory, root):
    page(memory)
    (root / "raw/Tax guide.md").unlink()
    assert [code for code in codes(memory) if code != "orphan"] == ["source-missing"]


PIECES = [
    "Text.",
    "A[^a]",
    "`[^b]`",
    "[^a]: mine",
    "Sources: [^b]",
    "```",
    "<!--",
    "- item",
    "> [x]: y",
    "## H",
    "",
    "$$",
]


@settings(max_examples=300, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(PIECES), max_size=7), st.sampled_from(["\n", "\r\n"]))
def test_adding_footnotes_loses_no_line_and_is_done_after_once(lines, newline):
    text = newline.join(lines)
    wanted = {"^a": "[A](a.md)", "^b": "[B](b.md)"}
    once = with_footnotes(text, wanted, {})
    assert with_footnotes(once, wanted, {}) == once
    assert once == text or references.labels(once) >= set(wanted)
    remaining = iter(once.splitlines())
    assert all(line in remaining for line in lines if line and not line.startswith("Sources:"))
