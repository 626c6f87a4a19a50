import re
import shutil
import time

import yaml

from senses.jobs import dreams
from senses.notes import frontmatter
from senses.ops import creating, questions
from senses.ops.memory import open_memory
from senses.upkeep import home, kpi, pages, typed
from senses.vault import layout, runs
from support import configure, note, senses, write


def needs(memory):
    pages.regenerate(memory)
    memory.refresh()
    return home.render(memory).partition("## Needs you")[2].partition("## ")[0].strip()


def test_on_day_one_home_says_what_to_do(root):
    senses("init")
    text = (root / "Home.md").read_text()
    assert layout.is_generated(text)
    assert frontmatter.parse(text).meta["type"]
    assert "**Answer:** [What do you" in text
    assert re.findall(r"(?m)^#.*", text) == ["## This week", "## Needs you", "## How it is going"]


def test_a_table_comes_only_once_it_has_rows(memory, root):
    def views():
        pages.regenerate(memory)
        blocks = re.findall(r"(?s)```base\n(.*?)```", (root / "Home.md").read_text())
        return [yaml.safe_load(block)["views"][0]["name"] for block in blocks]

    creating.create(memory, "Tea", "concept", "A drink.", "Hot.")
    kpi.write_review(memory)
    assert views() == [] and "Pointers" not in (root / "Home.md").read_text()
    note(root, "wiki/Old.md", type="decision", stale_after="2001-01-01", project="h/x/shop")
    for number in range(6):
        questions.add(memory, f"What of {number}?")
    memory.refresh()
    assert views() == ["Decisions", "Open questions", "Stale notes", "Who wrote and checked what"]
    assert "Pointers" in (root / "Home.md").read_text()


def test_home_lists_what_needs_the_person(memory, root, vault):
    assert needs(memory) == ""
    note(root, "wiki/a.md", contested=True)
    note(root, "wiki/a (Conflicted copy phone 2026).md")
    note(root, "wiki/b.md", "<<<<<<< ours\na\n=======\nb\n>>>>>>> theirs\n")
    questions.add(memory, "Is [[this]] <b>{bold}</b>?")
    questions.dismiss(memory, questions.add(memory, "Never mind?").path)
    dreams.propose(memory, [{"reason": "Old.", "steps": [{"op": "archive", "note": "wiki/a.md"}]}])
    for number, (job, outcome) in enumerate([("kpi", runs.FAILED), ("kpi", runs.DONE), ("dream", runs.FAILED)]):
        runs.save(vault, runs.Run(f"r{number}", job, time.time() + number, outcome, 0.5, "Not logged in."))
    said = needs(memory)
    kinds = re.findall(r"(?m)^- \*\*(.*?):", said)
    assert kinds == ["Job failed", "Sync conflict", "Sync conflict", "Tick", "Answer"]
    assert "Not logged in." in said
    assert r"Is \[\[this\]\] \<b\>{bold}\</b\>?" in said


def test_home_is_the_same_on_another_device_and_day(memory, root, tmp_path, monkeypatch):
    for number in range(8):
        questions.add(memory, f"What of {number}?")
    kpi.write_review(memory)
    pages.regenerate(memory)
    assert "and 3 more questions" in (root / "Home.md").read_text()
    shutil.copytree(root, tmp_path / "senses-vault", copy_function=shutil.copyfile)
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setattr(time, "time", lambda: 4e9)
    with open_memory() as elsewhere:
        elsewhere.refresh()
        assert typed.with_checksum(home.render(elsewhere)) == (root / "Home.md").read_text()


def test_a_conflict_copy_of_home_settles_itself(memory, root):
    pages.regenerate(memory)
    before = (root / "Home.md").read_text()
    write(root, "Home (Conflicted copy phone 2026).md", before)
    memory.refresh()
    pages.regenerate(memory)
    assert (root / "Home.md").read_text() == before


def test_home_shows_changes_but_no_excluded_note(memory, root):
    for title in ("Diary", "Public"):
        creating.create(memory, title, "note", "About it", "Text.")
    note(root, "wiki/Diary (Conflicted copy 1).md")
    configure(exclude=["wiki/Diary*"])
    with open_memory() as later:
        pages.regenerate(later)
    text = (root / "Home.md").read_text()
    assert "[Public](wiki/Public.md)" in text
    assert "Diary" not in text


def test_the_persons_own_home_is_left_alone(root):
    write(root, "Home.md", "Mine.\n")
    senses("init")
    assert (root / "Home.md").read_text() == "Mine.\n"
