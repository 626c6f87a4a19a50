"""The opening's tiers."""

from support import note, senses
from support.notes import files_holding
from support.rules import API, named, rule


def titles(count, word="Rule"):
    return [f"{word} {number:03} about the system" for number in range(count)]


def test_a_small_project_is_named_whole_to_subagents_too(chat, root):
    for title in titles(18):
        rule(root, title, description="A sentence of the length that real descriptions have. " * 3, read_if="x " * 40)
    for text in (chat.start(), chat.hook("SubagentStart")):
        assert all(title in text for title in titles(18))


def test_about_a_hundred_notes_are_named_and_rules_without_a_route_come_first(chat, root):
    for title in titles(6, "Unrouted"):
        rule(root, title, generated={"at": "2001-01-01"})
    for title in titles(240):
        rule(root, title, covers=["app.py"])
    rule(root, "Pinned", type="concept", pinned=True)
    senses("index")
    text = chat.start()
    assert len(text) <= 4000
    assert sorted(named(text)[:6]) == titles(6, "Unrouted") and named(text)[6] == "Pinned"
    assert sum(title in text for title in titles(240)) > 85
    assert all(title in chat.hook("SubagentStart") for title in titles(6, "Unrouted"))


def test_many_rules_without_a_route_are_named_before_any_gets_a_line(chat, root):
    for title in titles(110):
        rule(root, title, description="A long description. " * 8)
    senses("index")
    text = chat.start()
    assert all(title in text for title in titles(110))


def test_a_purged_rule_that_was_much_read_is_named_in_no_cache(chat, root, home):
    rule(root, "Quokka")
    senses("read", "Quokka")
    assert "Quokka" in chat.start()
    senses("purge", "Quokka", "--yes")
    assert files_holding(home / ".local/state", "Quokka") == []


def test_sources_and_empty_map_pages_are_never_listed(chat, root, project):
    rule(root, "Kept")
    note(root, "raw/Clipped.md", description="An article", pinned=True)
    note(root, "Clippings/Saved.md", description="An article", project=API)
    senses("project", "map", cwd=project)
    text = chat.start()
    assert "Kept" in text and "Clipped" not in text and "Saved" not in text and "code map" not in text


def test_a_note_without_a_description_is_given_by_its_first_sentence(chat, root):
    note(root, "wiki/Fridays.md", "# Fridays\n\n- **Status**: accepted\n\nNever deploy on a Friday. It hurts.\n")
    assert "- wiki/Fridays.md: Never deploy on a Friday.\n" in chat.start()
