import json

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from senses.errors import SensesError
from senses.notes import yaml12
from senses.notes.frontmatter import compose, parse, split
from senses.notes.splice import remove_keys, set_keys
from senses.notes.text import decode

TRAPS = ["content", "handler", "on", "no", "12:30", "0123", "1e3", "0o7", "1_000", "2026-01-02", "~", "<<", "=", "---"]
TRAPS += [
    "a\n---\nb",
    "a\x85b",
    "a\u2028b",
    "\ufeff",
    "😀: #",
    " a",
    "{{date}}",
    "<% x %>",
    "[[A]]",
    "...",
    ".5",
    "a\r",
    ":0",
]
texts = st.sampled_from(TRAPS) | st.text(max_size=12) | st.text("01:-.e_ #'\"\\,[a\u3000", max_size=6)
scalars = texts | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False)
values = st.recursive(scalars, lambda inner: st.lists(inner, max_size=3) | st.dictionaries(texts, inner, max_size=3))

ENTRIES = [
    "k: plain\n",
    "k:   '😀 quoted'   # why\n",
    'k: "two\n  lines"\n',
    "k:\n",
    "k: # nothing\n",
    "k: [a, 𠮷]\n",
    "k: [\n  a,\n]\n",
    "k: # list\n- a\n- b # last\n",
    "k:\n    - a: 1\n      b:\n",
    "k:\n  -\n",
    "k: |\n  text 😀\n\n  # more\n",
    "k: >-\n  folded\n",
    "k:\n  below\n",
    "k: a\u2028b\x85c\ufeff\n",
    '"k" : !!str 1\n',
    "k: &anchor\n  a: 1\n",
]


@pytest.mark.parametrize(
    ("written", "value"),
    [
        *[(text, text) for text in ("12:30", "no", "on", "0123", "2026-01-02", "1_000", ".inf", "1e999", "9" * 5000)],
        *[("12", 12), ("-0", 0), ("0x1F", 31), ("0o17", 15), ("1.5", 1.5), ("1e3", 1000.0), ("True", True)],
        *[("~", None), ("", None), ("'1'", "1"), ("!!str 1", "1"), ("{1: a, true: b}", {"1": "a", "true": "b"})],
        ("!!python/name:os.system x", "x"),
        ("[&a [1], *a]", [[1], [1]]),
    ],
    ids=lambda value: str(value)[:20],
)
def test_scalars_follow_yaml_1_2_and_fit_json(written, value):
    assert json.dumps(yaml12.load(f"k: {written}")) == json.dumps({"k": value})


BOMB = "a0: &a0 [x, x]\n" + "".join(f"a{n}: &a{n} [{f'*a{n - 1}, ' * 9}]\n" for n in range(1, 12))
CHAIN = "a0: &a0 []\n" + "".join(f"a{n}: &a{n} [*a{n - 1}]\n" for n in range(1, 999))


@pytest.mark.parametrize(
    ("source", "cause", "line"),
    [
        ("a: 1\r\nb: 😀\r\na: 3\r\n", "twice", 4),
        ("a: 1\ntitle: Fix: it\n", "not allowed", 3),
        ('a: "open\nb: 1\n', "end of stream", 2),
        ("created: {{date}}\n", "template", 2),
        ("a: 1\nb: \x01\n", "control character", 3),
        ("a: &a [*a]\n", "not defined", 2),
        ("a: 1\n--- b\n", "more than one document", 3),
        ("- a\n", "key: value", 2),
        ("a: " + "[" * 200_000 + "\n", "nest", 2),
        ("a:\n" + "- " * 100_000 + "\n", "nested", 3),
        ("a: " + "x" * 300_000 + "\n", "longer", 2),
        (BOMB, "aliases", 8),
        (CHAIN, "aliases", 34),
    ],
    ids=lambda value: str(value)[:20],
)
def test_bad_frontmatter_names_its_cause_and_cannot_be_edited(source, cause, line):
    text = f"---\n{source}---\nBody"
    parsed = parse(text)
    assert (parsed.meta, parsed.body, parsed.problem_line) == ({}, "Body", line)
    assert cause in parsed.problem
    with pytest.raises(SensesError, match=cause):
        set_keys(text, {"k": 1})


@pytest.mark.parametrize(
    "text",
    ["", "Plain", "---\n\nA rule.\n\n---\n\nMore.", "---\nProse\n---\n", "---\n\n# Title\n\n---\n", "---\nProse"],
)
def test_a_note_without_frontmatter_is_all_body_and_gains_one_block(text):
    assert parse(text)[:4] == ({}, "", text, None)
    assert set_keys(text, {"type": "note"}) == "---\ntype: note\n---\n" + text
    assert remove_keys(text, ["type"]) == text


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("---\ntype: note\nBody\n", "no closing"),
        ("---\ntitle: <% tp.file.title %>\n---\n", "template"),
        ("---\na: &x 1\nb: *x\n---\n", "alias"),
        ("---\n{a: 1}\n---\n", "braces"),
    ],
)
def test_frontmatter_that_is_unsafe_to_edit_is_refused(text, cause):
    with pytest.raises(SensesError, match=cause):
        set_keys(text, {"a": 2})
    with pytest.raises(SensesError, match=cause):
        remove_keys(text, ["a"])


@settings(max_examples=300)
@given(
    st.lists(st.sampled_from(["---", "\n", "\r\n", "\r", "a", ": ", "- ", "[", '"', "&a ", "*a", "? ", "|", "\t", "é"]))
)
def test_parsing_never_fails_or_loses_text(pieces):
    text = "---\n" + "".join(pieces) + "\n---\n"
    parsed = parse(text)
    assert parsed.head + parsed.body == text
    assert split(text) == (parsed.head, parsed.body)


@pytest.mark.parametrize(
    ("head", "body"),
    [
        ("---\nproject: example.com/acme/api  # the API\n---\n", "Use tabs.\n---\n"),
        ("\ufeff--- \r\ntitle: a --- b\r\n---\t\r\n", "\r\nBody"),
        ("---\ntitle: Fix: it\n---\n", "Broken YAML is a head too."),
        ("---\n---", ""),
        ("", "---\n\nA rule.\n\n---\n"),
        ("", "---\ntype: note\nNever closed.\n"),
    ],
)
def test_splitting_gives_the_head_with_its_rules_and_the_body(head, body):
    assert split(head + body) == (head, body)


@settings(max_examples=300)
@given(st.dictionaries(texts, values, max_size=4), texts)
def test_a_composed_note_reads_back_under_yaml_1_1_and_1_2(meta, body):
    parsed = parse(compose(meta, body))
    assert (json.dumps(parsed.meta), parsed.body) == (json.dumps(meta), body)
    assert (yaml.safe_load(parsed.head.removesuffix("---\n")) or {}) == meta


def test_a_composed_note_is_plain_to_read():
    meta = {"type": "決定", "skip": None, "tags": ["a"], "sources": [{"id": "x", "resource": "https://e.com/a"}]}
    assert compose(meta, "    code\n") == (
        "---\ntype: 決定\ntags:\n  - a\nsources:\n  - id: x\n    resource: https://e.com/a\n---\n    code\n"
    )


@pytest.mark.parametrize(
    ("meta", "lines"),
    [
        ({}, ""),
        ({"k": "\ufdd0"}, 'k: "\\ufdd0"\n'),
        ({"\u3000": 1}, "\u3000: 1\n"),
        ({"\u3000k": "メモ\u3000"}, "\u3000k: メモ\u3000\n"),
        ({"k" * 200: "word " * 99 + "😀"}, "k" * 200 + ": " + "word " * 99 + "😀\n"),
        ({"k": [[1, "1e3"], [], {}, None]}, 'k:\n  - - 1\n    - "1e3"\n  - []\n  - {}\n  - null\n'),
        ({"k": "[[𠮷田 😀]]"}, 'k: "[[𠮷田 😀]]"\n'),
        (dict.fromkeys("ba", ("shared",)), "b:\n  - shared\na:\n  - shared\n"),
    ],
    ids=["empty", "noncharacter", "blank key", "full-width spaces", "long", "nested", "no escapes", "no alias"],
)
def test_a_composed_note_has_these_very_bytes(meta, lines):
    assert compose(meta, "\n Body \n\n") == f"---\n{lines}---\n\n Body \n\n"
    assert parse(compose(meta, "")).meta.keys() == meta.keys()


@pytest.mark.parametrize("value", [b"bytes", float("nan"), "\ud800", "x" * 300_000], ids=range(4))
def test_a_value_that_cannot_be_stored_is_refused(value):
    with pytest.raises(SensesError):
        compose({"k": value}, "")
    with pytest.raises(SensesError):
        set_keys("", {"k": value})


@settings(max_examples=400)
@given(*[st.sampled_from(ENTRIES)] * 3, st.sampled_from(["", "\n# note\n"]), st.sampled_from(["\n", "\r\n"]), values)
def test_setting_or_removing_a_key_changes_no_other_byte(first, entry, last, gap, newline, value):
    before = ("---\n" + first.replace("k", "first", 1) + gap).replace("\n", newline)
    after = (gap + last.replace("k", "last", 1) + "---\n---\nk: body  ").replace("\n", newline)
    text = before + entry.replace("\n", newline) + after
    changed = set_keys(text, {"k": value})
    assert changed.startswith(before) and changed.endswith(after)
    assert parse(changed).meta == {**parse(text).meta, "k": value}
    assert "\n" not in changed.replace(newline, "")
    assert remove_keys(text, ["k"]) == remove_keys(changed, ["k"]) == before + after
    assert remove_keys(set_keys(text, {"new": value}), ["new"]) == text


@pytest.mark.parametrize(
    ("old", "value", "new"),
    [
        ("k: a   # why", "b", "k: b   # why"),
        ("k: a # why", ["b"], "k: # why\n  - b"),
        ("k: [a]", ["a", "b, c"], 'k: [a, "b, c"]'),
        ("k:\n- a", ["a", "b"], "k:\n- a\n- b"),
        ("k: 'a'", "it's", "k: 'it''s'"),
        ("k: 1.10", 1.1, "k: 1.10"),
        ("k: 1", True, "k: true"),
        ("K: a", "b", "K: b"),
        ("  a: 1", 2, "  a: 1\n  k: 2"),
    ],
)
def test_a_new_value_keeps_the_style_of_the_old(old, value, new):
    assert set_keys(f"---\n{old}\n---", {"k": value}) == f"---\n{new}\n---"


def test_every_sample_note_takes_a_key_unless_its_frontmatter_is_bad(sample_data):
    for path in (sample_data / "vaults").rglob("*.md"):
        text, _ = decode(path.read_bytes())
        parsed = parse(text)
        if parsed.problem:
            with pytest.raises(SensesError):
                set_keys(text, {"probe": 1})
            continue
        for key in [*parsed.meta, "probe"]:
            changed = parse(set_keys(text, {key: ["12:30"]}))
            assert (changed.meta, changed.body) == ({**parsed.meta, key: ["12:30"]}, parsed.body), path
