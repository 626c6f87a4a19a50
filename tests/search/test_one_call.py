"""A search that needs no second call: short hits come whole, queries combine, and weak results say so."""

import pytest

from senses.errors import SensesError
from senses.ops import editing, reading
from senses.ops.searching import search
from senses.vault import events
from support import note, senses, senses_json, write

ROUNDING, SEIKYU = "wiki/rounding.md", "wiki/請求.md"
UNANSWERED = "which kubernetes ingress serves the invoice thumbnails"


@pytest.fixture(autouse=True)
def notes(root):
    note(root, ROUNDING, "The invoice exporter rounds half to even.\n", description="Use banker's rounding.")
    note(root, SEIKYU, "請求書は月末に締める。\n")


def logged(memory, kind, key):
    return [event[key] for event in events.since(memory.vault, 0, kind)]


def test_a_short_hit_is_what_read_gives_and_can_be_edited_at_once(memory):
    hit = search(memory, "invoice rounding").results[0]
    opened = reading.read(memory, ROUNDING)
    assert (hit.description, hit.body, hit.version) == ("Use banker's rounding.", opened.body, opened.version)
    assert editing.edit(memory, hit.path, "Half up.", expect=hit.version).change


def test_whole_hits_stay_within_their_limits(root, memory):
    for number in range(5):
        note(root, f"wiki/{number}.md", "zeppelin " * 150)
    note(root, "wiki/long.md", "blimp " * 300)
    assert [hit.body is not None for hit in search(memory, "zeppelin").results] == [True, True, False, False, False]
    assert search(memory, "blimp").results[0].body is None


@pytest.mark.parametrize(
    "text",
    [
        "zeppelin ghp_" + "a1B2" * 9,
        "---\ntitle: [unclosed\n---\nzeppelin",
        "<<<<<<< HEAD\nzeppelin\n=======\nblimp\n>>>>>>> theirs\n",
    ],
    ids=["secret", "broken frontmatter", "merge conflict"],
)
def test_a_note_that_needs_care_keeps_to_its_snippet(root, memory, text):
    write(root, "wiki/a.md", text)
    (hit,) = search(memory, "zeppelin").results
    assert (hit.body, hit.version) == (None, None)
    assert "a1B2a1B2" not in hit.snippet


def test_only_a_strong_first_hit_counts_as_read(memory):
    assert search(memory, UNANSWERED).results[0].body
    assert logged(memory, "read", "path") == []
    found = search(memory, "invoice rounding", also=["請求書"])
    assert all(hit.body for hit in found.results)
    assert logged(memory, "read", "path") == [found.results[0].path]


def test_further_queries_join_one_ranking_in_which_a_weak_one_counts_less(memory):
    found = search(memory, UNANSWERED, also=["請求書の締め", "月末", " "])
    assert [hit.path for hit in found.results] == [SEIKYU, ROUNDING]
    assert not found.weak
    assert len(search(memory, "invoice", also="請求書", limit=1).results) == 1


def test_too_many_queries_are_refused(memory):
    with pytest.raises(SensesError, match="at most 8"):
        search(memory, "invoice", also=list("abcdefghi"))


def test_weak_results_say_so_and_are_a_miss(memory):
    found = search(memory, UNANSWERED)
    assert found.weak and found.results and "weak" in found.notices[0]
    assert logged(memory, "miss", "query") == [UNANSWERED]


@pytest.mark.parametrize("query", ["how does the exporter round invoices?", "invoice", "expor", "請求書はいつ締める？"])
def test_an_answered_query_is_not_weak(memory, query):
    found = search(memory, query)
    assert found.results and not found.weak and not found.notices
    assert logged(memory, "miss", "query") == []


def test_the_command_takes_also_and_prints_short_notes_without_escape_codes(root):
    found = senses_json("search", "invoice", "--also", "請求書")
    assert {hit["path"] for hit in found["results"]} == {ROUNDING, SEIKYU}
    assert found["weak"] is False
    note(root, "raw/page.md", "zeppelin\n\x1b]0;title\x07second line")
    assert "  zeppelin\n  ]0;titlesecond line" in senses("search", "zeppelin").stdout
