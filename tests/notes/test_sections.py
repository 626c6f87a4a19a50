import pytest

from senses.errors import NotFound, SensesError
from senses.notes.sections import append, block_ids, find_section, has_anchor, replace_section, sections

NOTE = """---
type: note
---
# Plan

## Build

```sh
# not a heading
make ^fake
```

### Notes
One. ^first

## ガイド: C# & more
### Notes

Two.
"""


def test_a_section_runs_to_the_next_heading_of_its_level():
    assert [(s.level, s.line) for s in sections(NOTE)] == [(1, 4), (2, 6), (3, 13), (2, 16), (3, 17)]
    build = find_section(NOTE, "## ｂuild")
    assert NOTE[build.start : build.body_start] == "## Build\n"
    assert NOTE[: build.end].endswith("One. ^first\n\n")


def test_a_missing_section_lists_the_headings():
    with pytest.raises(NotFound, match="'Plan', 'Build', 'Notes'"):
        find_section(NOTE, "not a heading")


def test_a_repeated_title_needs_its_parent():
    with pytest.raises(SensesError, match=r"'Plan > Build > Notes' \(line 13\)"):
        find_section(NOTE, "Notes")
    assert find_section(NOTE, "Build > notes").line == find_section(NOTE, "Plan > Build > Notes").line == 13
    assert find_section("# a > b\n", "a > b").line == 1
    assert find_section("# A\n## A\n", "## A").line == 2


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    ("text", "addition", "section", "expected"),
    [
        ("", "new", None, "new\n"),
        ("a\nb", "\nnew\n\n", None, "a\nb\n\nnew\n"),
        ("a  \n\n", "    code", None, "a  \n\n    code\n\n"),
        ("---\na: 1\n---", "new", None, "---\na: 1\n---\nnew\n"),
        ("# A\n- a\n\n# B\n", "- b", "A", "# A\n- a\n- b\n\n# B\n"),
        ("# A\na\n# B\n", "---", "A", "# A\na\n\n---\n\n# B\n"),
        ("# A\n```\ncode\n", "new", None, "# A\n```\ncode\n```\n\nnew\n"),
        ("# A\n", " \n", "A", "# A\n"),
    ],
)
def test_an_addition_is_set_apart_in_the_newlines_of_the_note(text, addition, section, expected, newline):
    newline = newline if text else "\n"
    assert append(text.replace("\n", newline), addition, section) == expected.replace("\n", newline)


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    ("text", "body", "expected"),
    [
        ("# A\n\nold\n## Sub\nold\n\n\n# B\nb", "new", "# A\n\nnew\n\n\n# B\nb"),
        ("# A\nold\n\nB\n=\n", "new", "# A\nnew\n\nB\n=\n"),
        ("x\n# A", "# A\n\nnew", "x\n# A\n\nnew\n"),
        ("# A\n\nold\n\n# B\n", "", "# A\n\n# B\n"),
        ("# A\n\n# B\n", "~~~~\nopen", "# A\n\n~~~~\nopen\n~~~~\n\n# B\n"),
    ],
)
def test_replacing_a_section_leaves_the_others(text, body, expected, newline):
    assert replace_section(text.replace("\n", newline), "A", body) == expected.replace("\n", newline)


@pytest.mark.parametrize(
    "anchor", ["build", "Plan#Build#Notes", "カ\u3099イド C more", "ガイド-c--more", "notes-1", "^first", "^FIRST", ""]
)
def test_anchors_are_found_in_every_spelling(anchor):
    assert has_anchor(NOTE, anchor)


@pytest.mark.parametrize("anchor", ["not a heading", "Notes#Plan", "notes-2", "^fake", "^Plan", "first"])
def test_anchors_that_lead_nowhere_are_missing(anchor):
    assert not has_anchor(NOTE, anchor)


def test_an_anchor_is_matched_to_its_heading():
    assert all(has_anchor("# Plan\n## Why: now?\n", anchor) for anchor in ("why now", "why-now", "Plan#Why: now?"))
    assert not any(has_anchor("# Why\n", anchor) for anchor in ("^why", "Why#Other", "Why not"))
    assert block_ids(NOTE + "x^2\n\n^alone\r\n") == {"first", "alone"}
