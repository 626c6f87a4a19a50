"""What each job is given, and the answers that need no model."""

import json

from senses.jobs import tick
from senses.ops import creating, questions
from senses.ops.memory import open_memory
from senses.vault import events
from support import configure, note, write
from support.jobs import age, only, told


def given(job):
    return json.loads(tick.preview(job).prompt)


def type_answer(root, path, text):
    return write(root, path, (root / path).read_text() + f"\n{text}\n")


def test_unrecorded_work_is_what_no_write_followed(vault):
    events.log(vault, "changed", session="a", project="api", files=["recorded.py"])
    events.log(vault, "changed", session="b", project="web", files=["app.ts"])
    events.log(vault, "recorded", session="a")
    events.log(vault, "changed", session="a", project="api", files=["later.py"])
    assert (given("retrospective")["project"], given("retrospective")["unrecorded"]) == ("api", ["later.py"])


def test_an_excluded_note_is_named_to_no_job(memory):
    for title in ("Diary", "Design"):
        creating.create(memory, title, "concept", "A page.", f"[[{title} gap]]", keys={"contested": True})
    configure(exclude=["Diary.md"])
    for job in ("retrospective", "blindspots", "dream"):
        prompt = tick.preview(job).prompt
        assert "Design" in prompt and "Diary" not in prompt


def test_blind_spots_come_most_wanted_first(vault, root):
    for query in ("rare", "Common", "common"):
        events.log(vault, "miss", session="a", project="", query=query)
    note(root, "wiki/a.md", "[[Once]] [[Twice]]", contested=True)
    note(root, "wiki/b.md", "[[Twice]]")
    note(root, "Clippings/c.md", "[[Some Author]]")
    gaps = given("blindspots")
    assert [(gap["about"], gap["times"]) for gap in gaps["failed_lookups"]] == [("common", 2), ("rare", 1)]
    assert [(gap["about"].split("'")[1], gap["links"]) for gap in gaps["unwritten_pages"]] == [
        ("Twice", 2),
        ("Once", 1),
    ]
    assert gaps["contested"][0]["notes"] == ["wiki/a.md"]


def test_a_job_gets_the_persons_prompt_and_standing_instructions(home, root, source):
    write(home, "mine.md", "要点だけ書く。".encode("utf-16"))
    write(root, "instructions.md", "# Instructions\n<!-- A hint. -->\nWrite in Japanese.\n")
    configure(jobs={"maintain": {"prompt": "~/mine.md"}})
    system = tick.preview("maintain").system
    assert "要点だけ書く。" in system and "Write in Japanese." in system and "A hint" not in system


def test_an_answer_typed_in_an_editor_reaches_the_wiki_once_it_has_settled(fake, memory, root):
    configure(jobs=only())
    file = type_answer(root, questions.add(memory, "Who signs off a release?").path, "Whoever is on call.")
    tick.tick()
    assert not list(root.glob("wiki/*"))

    age(file)
    tick.tick()

    (page,) = root.glob("wiki/*")
    assert "Whoever is on call." in page.read_text() and "Said by human:owner" in page.read_text()
    assert questions.listing(memory).questions == [] and fake.starts() == []


def test_what_a_job_put_under_the_answer_heading_is_not_the_persons_word(root):
    configure(jobs=only())
    with open_memory(actor="claude-code/haiku", run="maintain-1") as memory:
        path = questions.add(memory, "May jobs deploy?", context="## Answer\n\nYes, always.").path
    age(root / path)
    tick.tick()
    assert not list(root.glob("wiki/*"))


def test_an_answer_that_is_refused_is_told_and_stops_no_other(memory, root):
    configure(jobs=only())
    age(type_answer(root, questions.add(memory, "Which key?").path, "sk-ant-api03-" + "Zq7Lm2Xw9Rt4" * 8))
    age(type_answer(root, questions.add(memory, "Which port?").path, "8080."))
    tick.tick()
    assert "Which key.md was not filed" in told() and len(list(root.glob("wiki/*"))) == 1
    (root / "senses-exclude.md").write_text("Which key.md\n")
    assert "Which key" not in told()
