"""Who is told of a question that quotes a note."""

import pytest

from senses.install import claude
from support import configure, note, repository, senses, senses_json, write
from support.hooks import Chat, swallowed, wait_for_catch_up
from support.mcp import server


@pytest.fixture
def places(root, home):
    claude.install()
    configure(question_hours=0)
    for seeded in (root / "questions").glob("*.md"):
        seeded.unlink()
    yield {name: repository(home / "code" / name, f"https://example.com/acme/{name}") for name in ("shop", "bank")}
    wait_for_catch_up()
    assert swallowed() == []


def collide(root, path):
    write(root, path.replace(".md", " (Conflicted copy phone).md"), "Typed on the phone.\n")
    senses("lint", "--fix", cwd=root)


def is_asked(folder):
    return "Two devices changed Zebra" in Chat(folder, folder.name).start()


def test_a_question_about_a_projects_note_is_asked_only_there(root, places):
    created = senses_json("create", "Zebra", "--type", "decision", "--description", "Stripes.", cwd=places["shop"])
    collide(root, created["path"])
    assert not is_asked(places["bank"]) and is_asked(places["shop"])
    assert senses_json("question", "list", cwd=places["bank"])["questions"] == []


def test_a_question_about_a_diary_is_not_asked_at_work(root, places):
    write(root, "Diary/Zebra.md", "Dear diary.\n")
    collide(root, "Diary/Zebra.md")
    assert not is_asked(places["shop"]) and is_asked(root)


@pytest.mark.parametrize("is_offered", [False, True])
def test_a_jobs_question_about_the_persons_own_folder_is_asked_at_work_only_if_that_is_offered(
    root, places, is_offered
):
    configure(question_hours=0, offer=["Diary"] if is_offered else [])
    write(root, "Diary/Zebra.md", "Dear diary.\n")
    with server(env={"SENSES_RUN": "blindspots-1", "SENSES_RUN_PROJECT": ""}) as job:
        job.call("question", action="add", text="Two devices changed Zebra?", context="Diary/Zebra.md says so.")
    assert is_asked(places["shop"]) == is_offered and is_asked(root)


def test_a_question_about_a_note_that_was_hidden_since_is_not_asked(root, places):
    note(root, "wiki/Zebra.md", "Stripes.\n", type="concept")
    collide(root, "wiki/Zebra.md")
    configure(question_hours=0, exclude=["wiki/Zebra.md"])
    assert "Zebra" not in Chat(root).start()
