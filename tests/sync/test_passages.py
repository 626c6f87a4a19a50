"""The merge of two texts by lines."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from senses.sync.texts import merge_if_certain

texts = st.lists(st.sampled_from(["a\n", "b\n", "- c\n", "\n", "```\n"]), max_size=8).map("".join)
seeded = settings(derandomize=True, deadline=None, database=None)


@pytest.mark.parametrize(
    ("first", "base", "second", "merged"),
    [
        ("a\n\nx\n", "a\n", "a\n\ny\n", "a\n\nx\n\ny\n"),
        ("- a\n- x\n- y\n", "- a\n", "- a\n- y\n- z\n", "- a\n- x\n- y\n- z\n"),
        ("a\n\nx\n\n# b\n", "a\n\n# b\n", "a\n\ny\n\nx\n\n# b\n", "a\n\nx\n\ny\n\n# b\n"),
        ("a\nx\n\n[^1]: b\n", "a\n\n[^1]: b\n", "a\ny\n\n[^1]: b\n", "a\nx\ny\n\n[^1]: b\n"),
        ("a\n\nx\n\nb\n", "a\n\nb\n", "a\n\ny\n\nb\n", None),
        ("A\n", "a", "a\n\ny", "A\n\ny\n"),
        ("a\n\n```\nx\n\nz\n```\n", "a\n", "a\n\n```\ny\n\nz\n```\n", "a\n\n```\nx\n\nz\n```\n\n```\ny\n\nz\n```\n"),
        ("x\n", "a\n", "y\n", None),
        ("b\n", "a\nb\n", "A\nb\n", None),
        ("", "a\nb\n", "a\nx\nb\n", None),
    ],
)
def test_merges(first, base, second, merged):
    assert merge_if_certain(first, base, second) == merged


@seeded
@given(texts, texts)
def test_a_change_on_one_side_or_the_same_on_both_is_the_result(base, changed):
    assert (
        merge_if_certain(changed, base, base)
        == merge_if_certain(base, base, changed)
        == merge_if_certain(changed, base, changed)
        == changed
    )


@seeded
@given(texts, texts, texts)
def test_no_new_line_is_dropped(first, base, second):
    merged = merge_if_certain(first + "x\n", base, "y\n" + second)
    assert merged is None or ("x\n" in merged and "y\n" in merged)
