import subprocess
import sys

import pytest

from senses.notes import okf
from senses.notes.frontmatter import parse
from senses.notes.times import parse_time, timestamp

JANUARY_2 = 1767312000


def test_values_are_read_as_people_write_them():
    meta = {"Tags": "#a, b、c a", "aliases": "One, two", "title": 2026, "pinned": "Yes", "empty": None, "up": [["A"]]}
    assert okf.tags_of(meta) == ["a", "b", "c"]
    assert okf.list_of(meta, "aliases") == ["One, two"]
    assert [okf.text_of(meta, key) for key in ("title", "empty", "absent", "up")] == ["2026", "", "", "A"]
    assert okf.flag_of(meta, "pinned") and not okf.flag_of(meta, "empty")


@pytest.mark.parametrize(("value", "weight"), [(None, 0.5), ("0.9", 0.9), (7, 1), (-1, 0), ("High", 0.8), ("nan", 0.5)])
def test_importance_stays_between_zero_and_one(value, weight):
    assert okf.importance_of({"importance": value}) == weight


@pytest.mark.parametrize(
    ("meta", "body", "title"),
    [
        ({"title": "Key"}, "# Heading", "Key"),
        ({"title": ""}, "\r\n# C# ##\r\n", "C#"),
        ({}, "Setext\n===\n", "Setext"),
        ({}, "Text\n# Later", "Node.js"),
        ({}, "#tag", "Node.js"),
    ],
)
def test_the_title_is_the_key_the_leading_heading_or_the_name(meta, body, title):
    assert okf.title_of("a/Node.js.md", meta, body) == title


@pytest.mark.parametrize(
    "written",
    [
        *["2026-01-02", "2026/1/2", "２０２６年１月２日(金)", "2 Jan 2026", "January 2nd, 2026", 20260102],
        *["2026-01-02T00:00:00.000Z", "2026-01-02T09:00:00+09:00", "2026-01-01 19:00 -0500", "2026-01-02T00:00"],
        *["Fri, 02 Jan 2026 00:00:00 GMT", "2026年1月2日 9時00分 JST", "2026-01-02 12:00 AM"],
        *["令和8年1月2日", "2nd of January 2026", "2026_01_02", "2026.1.2", "02-Jan-2026"],
    ],
)
def test_a_time_is_read_in_any_clear_spelling(written):
    assert parse_time(written) == JANUARY_2
    assert timestamp(JANUARY_2 + 0.9) == "2026-01-02T00:00:00Z"


@pytest.mark.parametrize("written", ["9999-12-31", "9999/12/31"])
def test_the_date_that_means_never_is_read(written):
    assert timestamp(parse_time(written)) == "9999-12-31T00:00:00Z"


@pytest.mark.parametrize(
    "written",
    [
        "by 2026-01-02",
        "2026-01-31-01",
        "202601311200",
        "April 3",
        "2026-04",
        "29 Feb 2026",
        "1/2/2026",
        "2026-02-30",
        "2026-01-02T25:00",
        "soon",
        "",
        None,
        True,
        2026,
        [],
    ],
)
def test_an_unclear_time_is_none(written):
    assert parse_time(written) is None


@pytest.mark.parametrize(
    ("verified", "tier"),
    [
        (None, "unverified"),
        ({"by": "human:owner", "at": "2026-01-02"}, "human-reviewed"),
        ({"by": "human:owner"}, "unverified"),
        ([{"by": "human:owner", "at": "2026-01-01"}, {"by": "a/1", "at": "2026-01-03"}], "machine-confirmed"),
        ("human:owner", "unverified"),
    ],
)
def test_only_a_verification_since_the_last_change_counts(verified, tier):
    assert okf.trust({"generated": {"by": "a/1", "at": "2026-01-02T00:00:00Z"}, "verified": verified}) == tier


def test_an_edit_voids_a_review_and_link_repair_does_not():
    body = "Use [Redis](a.md), [[B|b]] and [docs](https://e.com/1).\n"
    meta = {"verified": [{"by": "human:owner", "at": "2026-01-02", "digest": okf.body_digest(body)}]}
    repaired = body.replace("a.md", "../x/a.md#h").replace("[[B", "[[x/C").replace("\n", "\r\n")
    assert okf.trust(meta, repaired) == okf.trust(meta) == "human-reviewed"
    assert okf.trust(meta, body.replace("Redis", "SQLite")) == okf.trust(meta, body.replace("/1", "/2")) == "unverified"


def test_labels_say_why_a_note_is_not_current():
    meta = {"Status": "Deprecated", "stale_after": "2026/1/2", "contested": "the two logs disagree"}
    assert okf.labels("archive/a.md", meta, JANUARY_2) == ["archived", "deprecated", "stale", "contested"]
    assert okf.labels("a.md", {**meta, "Status": "stable", "contested": False}, JANUARY_2 - 1) == []


@pytest.mark.parametrize(
    "meta",
    [
        {"title": ["a"]},
        {"tags": [{"a": 1}]},
        {"superseded_by": "a.md"},
        {"stale_after": "2026-01-02T03:04"},
        {"generated": "today"},
        {"generated": {"by": "someone"}},
        {"verified": {"by": "human:owner"}},
        {"sources": ["a.md"]},
        {"sources": [{"resource": "a", "id": 1}, {"resource": "b", "id": 1}]},
    ],
)
def test_a_violation_names_its_key(meta):
    assert [key for key, _ in okf.problems(meta)] == list(meta)
    assert okf.problems(dict.fromkeys(meta)) == []


def test_the_okf_samples_have_no_violations(sample_data):
    for path in (sample_data / "vaults" / "okf-samples").rglob("*.md"):
        parsed = parse(path.read_text())
        assert (parsed.problem, okf.problems(parsed.meta)) == (None, []), path


def test_the_modules_that_hooks_import_load_nothing_heavy():
    program = (
        "import sys; before = set(sys.modules)\n"
        "from senses.notes import inline, names, okf, resolve, secrets, text\n"
        "print((set(sys.modules) - before) & {'yaml', 'xxhash', 'datetime', 'dataclasses', 'pathlib', 'html'})"
    )
    assert subprocess.run([sys.executable, "-c", program], capture_output=True, text=True).stdout == "set()\n"
