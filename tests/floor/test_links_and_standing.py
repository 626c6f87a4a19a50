"""What moves a note up or down apart from its words."""

import pytest

from floor.asking import assert_ranks_above, scores
from senses.ops.memory import open_memory
from support import note, write

MATCH = "Envoy drains connections on shutdown."
NO_MATCH = "Wait half a minute before the machine is stopped."


def test_a_note_that_the_best_match_links_to_is_found_below_it(root, memory):
    note(root, "match.md", f"{MATCH} See [[linked]].")
    note(root, "linked.md", NO_MATCH)
    assert_ranks_above(memory, "envoy", "match.md", "linked.md")


def test_a_note_that_links_to_the_best_match_is_found_below_it(root, memory):
    note(root, "match.md", MATCH)
    note(root, "linking.md", f"{NO_MATCH} See [[match]].")
    assert_ranks_above(memory, "envoy", "match.md", "linking.md")


def test_a_link_from_the_best_match_counts_for_more_than_a_link_to_it(root, memory):
    note(root, "match.md", f"{MATCH} See [[linked]].")
    note(root, "linked.md", NO_MATCH)
    note(root, "linking.md", f"{NO_MATCH} See [[match]].")
    assert_ranks_above(memory, "envoy", "linked.md", "linking.md")


def test_a_link_never_lifts_a_note_above_the_one_that_it_comes_from(root, memory):
    note(root, "best.md", f"{MATCH} See [[second]].", description="How Envoy stops.")
    note(root, "second.md", MATCH)
    assert list(scores(memory, "envoy")) == ["best.md", "second.md"]


def test_a_page_of_many_links_lifts_each_of_them_less(root, memory):
    listed = [f"listed-{number}" for number in range(20)]
    for name in [*listed, "chosen"]:
        note(root, f"{name}.md", NO_MATCH)
    note(root, "hub.md", MATCH + "".join(f" [[{name}]]" for name in listed))
    note(root, "focused.md", f"{MATCH} [[chosen]]" + "".join(f" {name}" for name in listed[1:]))
    assert_ranks_above(memory, "envoy", "chosen.md", "listed-0.md")


def test_a_weak_match_lifts_nothing(root, memory):
    note(root, "strong.md", "Envoy is traced by Jaeger and timed by Statsd.")
    note(root, "weak.md", "Statsd is old. See [[linked]].")
    note(root, "linked.md", NO_MATCH)
    assert list(scores(memory, "envoy jaeger statsd")) == ["strong.md", "weak.md"]


def test_a_note_of_this_project_beats_its_general_equal(root, memory_in_project):
    note(root, "ours.md", MATCH, project="example.com/acme/dispatch")
    note(root, "general.md", MATCH)
    assert_ranks_above(memory_in_project, "envoy", "ours.md", "general.md")


def test_a_note_of_this_project_is_not_crowded_out_by_slightly_better_ones(root, memory_in_project):
    for number in range(120):
        note(root, f"general-{number}.md", MATCH)
    note(root, "ours.md", f"{MATCH} Always.", project="example.com/acme/dispatch")
    assert next(iter(scores(memory_in_project, "envoy"))) == "ours.md"


def test_an_important_note_beats_its_equal(root, memory):
    note(root, "important.md", MATCH, importance=1.0)
    note(root, "ordinary.md", MATCH)
    note(root, "trivial.md", MATCH, importance=0.0)
    assert_ranks_above(memory, "envoy", "important.md", "ordinary.md")
    assert_ranks_above(memory, "envoy", "ordinary.md", "trivial.md")


def test_importance_and_project_do_not_outweigh_a_much_better_match(root, memory_in_project):
    note(root, "answers.md", "Envoy is traced by Jaeger and timed by Statsd.")
    note(root, "favoured.md", MATCH, importance=1.0, project="example.com/acme/dispatch")
    assert_ranks_above(memory_in_project, "envoy jaeger statsd", "answers.md", "favoured.md")


@pytest.mark.parametrize(
    ("path", "meta"),
    [("archive/old.md", {}), ("old.md", {"status": "deprecated"})],
    ids=["archived", "deprecated"],
)
def test_a_retired_note_falls_below_its_equal(root, memory, path, meta):
    note(root, "current.md", MATCH)
    note(root, path, MATCH, **meta)
    assert_ranks_above(memory, "envoy", "current.md", path)


def test_a_template_falls_below_its_equal(root):
    write(root, ".obsidian/templates.json", '{"folder": "templates"}')
    note(root, "current.md", MATCH)
    note(root, "templates/blank.md", MATCH)
    with open_memory() as memory:
        assert_ranks_above(memory, "envoy", "current.md", "templates/blank.md")


def test_the_words_of_an_old_decision_find_its_successors_with_the_latest_first(root, memory):
    note(root, "first.md", "Sessions live in Memcached.", status="deprecated", superseded_by="[[second]]")
    note(root, "second.md", "Sessions live in Redis.", status="deprecated", superseded_by="[[third]]")
    note(root, "third.md", "Sessions live in a table.", status="deprecated", superseded_by="[[fourth]]")
    note(root, "fourth.md", "Sessions live in a signed cookie.")
    assert list(scores(memory, "memcached")) == ["fourth.md", "third.md", "second.md", "first.md"]


def test_a_successor_takes_the_place_that_the_old_note_had(root, memory):
    note(root, "old.md", "It holds sessions.", title="Memcached", status="deprecated", superseded_by="[[new]]")
    note(root, "new.md", "Sessions live in a signed cookie.")
    note(root, "mentions.md", "Memcached was patched.")
    assert_ranks_above(memory, "memcached", "new.md", "mentions.md")
