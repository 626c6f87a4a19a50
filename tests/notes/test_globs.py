"""`covers` as people type it."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from senses.notes import frontmatter, routes, splice


@pytest.mark.parametrize(
    ("typed", "expected"),
    [
        ("api/**,web/**", ["api/**", "web/**"]),
        ("api/** web/**", ["api/**", "web/**"]),
        ("api/、web/; app.py", ["api/", "web/", "app.py"]),
        ("a.py,b.py", ["a.py", "b.py"]),
        ('["api/**,web/**"]', ["api/**", "web/**"]),
        ("*.sql", ["*.sql"]),
        ("**/*.{ts, tsx},*.css", ["**/*.{ts,tsx}", "*.css"]),
        ("{api,web}/**", ["{api,web}/**"]),
        ("[*.sql, db/**, !db/old/**]", ["*.sql", "db/**", "!db/old/**"]),
        ("[src/**/*.{ts,tsx}, app/[id]/page.tsx]", ["src/**/*.{ts,tsx}", "app/[id]/page.tsx"]),
        ("\n  - *.sql\n  - '*.py'\n  - **/x", ["*.sql", "*.py", "**/x"]),
        ("\n  - db/**\n  - !db/old/**", ["db/**", "!db/old/**"]),
        ("|\n  api/**\n  web/**", ["api/**", "web/**"]),
        ('"`api/**`, `web/**`"', ["api/**", "web/**"]),
        ("src\\billing\\**", ["src/billing/**"]),
        ('["data/a,b.csv", "My Notes/*.md"]', ["data/a,b.csv", "My Notes/*.md"]),
    ],
)
def test_covers_are_read_as_typed_and_survive_another_keys_change(typed, expected):
    text = f"---\ntype: constraint\ncovers: {typed}\ntags: [a]\n---\nBody\n"
    for each in (text, text.replace("\n", "\r\n"), splice.set_keys(text, {"pinned": True})):
        parsed = frontmatter.parse(each)
        assert (parsed.problem, routes.covers(parsed.meta), parsed.meta["tags"]) == (None, expected, ["a"])


@settings(max_examples=100, derandomize=True)
@given(st.text("ab/*!{},[] \\.`", max_size=20))
def test_any_text_gives_patterns_that_hold_their_fixed_part(typed):
    read = routes.globs_under({"covers": typed}, "covers")
    assert all(glob and routes.fixed_part(glob) in glob for glob in read)
