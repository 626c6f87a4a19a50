"""The vault's own notes come before reference material, and only real evidence calls a note up."""

import base64
import random
import subprocess

import pytest

from senses.index import full_text, tokens
from senses.ops.searching import search
from senses.vault.projects import Project
from support import note, senses, write

DECISION = "wiki/store.md"
LLM = Project("example.com/team/llm", "llm", "/nowhere", ("example.com/team/llm", "llm"))


@pytest.fixture
def crowded(root):
    note(root, DECISION, "We chose Postgres over MongoDB, for its transactions.", type="decision")
    for number in range(80):
        note(root, f"raw/{number}.md", "Postgres or MongoDB? " * 3, title=f"Postgres and MongoDB, part {number}")
    note(root, "raw/tuning.md", "Lower the fillfactor against bloat.")


def test_clippings_do_not_change_which_own_note_is_named(crowded, index):
    assert index.pointed("postgres or mongodb?") == [DECISION]


def test_a_clipping_is_named_when_no_own_note_is(crowded, index):
    assert index.pointed("fillfactor bloat") == ["raw/tuning.md"]


def test_clippings_leave_an_own_note_among_the_first_results(crowded, index):
    note_and_clippings = index.found("postgres mongodb transactions", limit=3)
    assert DECISION in note_and_clippings
    assert index.found("fillfactor") == ["raw/tuning.md"]


def test_own_notes_are_counted_once_each_through_edits_and_moves(root, index):
    note(root, "wiki/long.md", "Zeppelin hangar.\n\n" * 2000)
    note(root, "wiki/short.md", "Zeppelin.")
    index.refresh()
    everything, own = full_text.count_with_own(index.db, ["zeppelin"])
    assert everything.parts["zeppelin"] > 2
    assert (own.total, own.parts["zeppelin"], own.passages) == (2, 2, everything.passages)
    (root / "raw").mkdir(exist_ok=True)
    (root / "wiki/long.md").rename(root / "raw/long.md")
    index.refresh()
    _, own = full_text.count_with_own(index.db, ["zeppelin"])
    assert (own.total, own.parts["zeppelin"], own.passages) == (1, 1, 1)


@pytest.mark.parametrize("prompt", ["why is llm slow", "LLMが遅い"])
def test_the_name_of_the_project_is_no_evidence(root, index, prompt):
    note(root, "wiki/indexing.md", "LLM is a tool. Run llm to start.", title="LLM")
    assert index.pointed(prompt) == ["wiki/indexing.md"]
    assert index.pointed(prompt, LLM) == []


def test_a_name_that_holds_the_name_of_the_project_still_counts(root, index):
    note(root, "wiki/a.md", "It works.", title="llm zeppelin")
    assert index.pointed("is llm zeppelin faster than webpack, esbuild and rollup", LLM) == ["wiki/a.md"]


def test_an_empty_page_of_a_code_map_is_never_named(root, index):
    note(root, "wiki/zeppelin.md", "## Contents\n\n- `zeppelin/hangar.py`\n", type="map", maps="zeppelin/")
    assert index.pointed("zeppelin hangar") == []


@pytest.mark.parametrize(
    ("prompt", "is_named"),
    [
        ("show a spinner while the export is running", False),
        ("the amount is cut off in the sidebar", False),
        ("change how the amounts are calculated for refunds", True),
    ],
)
def test_one_word_of_a_read_if_is_not_enough(root, index, prompt, is_named):
    note(root, "wiki/a.md", "Half to even.", read_if="changing how amounts are calculated, rounded or exported")
    assert bool(index.pointed(prompt)) == is_named


def test_a_condition_that_many_notes_share_calls_up_none(root, index):
    for number in range(6):
        note(root, f"wiki/{number}.md", "It works.", read_if=f"zeppelin, hangar{number}")
    assert index.pointed("compare zeppelin with webpack, esbuild and rollup") == []


def test_routes_are_not_searched_as_text(root, index):
    note(root, "wiki/a.md", "It works.", covers=["zeppelin/**"], commands=["blimp up"], covers_digest="abc-f00dfeed")
    assert index.found("zeppelin blimp f00dfeed covers") == []


def test_an_inline_image_is_not_text(root, index):
    image = base64.b64encode(random.Random(1).randbytes(60_000)).decode()
    note(root, "raw/page.md", f"Before ![zeppelin](data:image/png;base64,{image}) and afterwards.")
    assert index.found("zeppelin afterwards") == ["raw/page.md"]
    assert full_text.count(index.db, []).passages == 1


def test_a_short_japanese_question_finds_its_place_in_a_long_note(root, index):
    filler = "会議の議事録を共有した。\n\n" * 600
    note(root, "wiki/a.md", f"{filler}灯台は1902年に竣工した。\n\n{filler}")
    assert index.pointed("灯台は何年に竣工した？") == ["wiki/a.md"]


@pytest.mark.parametrize("word", ["need", "speed", "seed"])
def test_a_word_that_ends_in_eed_is_no_past_tense(word):
    assert {tokens.stem(word + ending) for ending in ("", "s", "ed", "ing")} == {word}


@pytest.mark.parametrize(("remote", "is_own"), [(LLM.id, True), ("example.com/team/other", False), ("", False)])
def test_a_decision_record_is_an_own_note_only_in_its_project(root, tmp_path, index, remote, is_own):
    repository = tmp_path / "repository"
    record = write(repository, "docs/adr/0001-store.md", "# Store\n\nPostgres, for its transactions.")
    if remote:
        subprocess.run(["git", "init", "-q", repository], check=True)
        subprocess.run(["git", "-C", repository, "remote", "add", "origin", f"https://{remote}"], check=True)
    senses("ledger", "add", str(repository), "--category", "work")
    scores = {hit.path: hit.score for hit in index.hits("postgres", project=LLM)}
    assert (scores[str(record)] >= 1) == is_own


def test_what_a_manual_makes_common_does_not_reorder_own_notes(root, index):
    note(root, "wiki/a.md", "The lockfile.")
    note(root, "wiki/b.md", "The zeppelin.")
    note(root, "wiki/c.md", "The zeppelin.")
    alone = index.found("zeppelin lockfile")
    for number in range(30):
        note(root, f"raw/{number}.md", "The lockfile.")
    assert [path for path in index.found("zeppelin lockfile") if path.startswith("wiki/")] == alone


def test_a_hit_whose_read_if_fits_is_not_weak(root, memory):
    note(root, "wiki/a.md", "Never log addresses.", read_if="adding logging")
    assert not search(memory, "add more logging around kubernetes ingress thumbnails and signup").weak
