import time

import pytest

from senses.notes import frontmatter
from senses.ops import editing, properties, questions, restructuring
from support import configure, git, note, write
from support.devices import Device, settle

CACHE = "wiki/Cache.md"


def meta(device, path=CACHE):
    return frontmatter.parse(device.text(path)).meta


def test_vaults_that_were_each_initialised_join_without_a_question(home, remote):
    laptop, desktop = Device(home / "laptop").join(remote), Device(home / "desktop").join(remote, branch="master")
    laptop.create("One", "First.")
    laptop.do(questions.dismiss, "What do you work on")
    desktop.create("Two", "Second.")
    desktop.do(editing.append, "instructions.md", "Answer briefly.")
    assert settle(laptop, desktop) == []
    assert "Answer briefly." in laptop.text("instructions.md")
    assert meta(desktop, "questions/What do you work on.md")["state"] == "dismissed"
    assert "wiki/One.md" in desktop.text("index.md") and "wiki/Two.md" in desktop.text("index.md")
    assert git(remote, "branch", "--format=%(refname:short)") == "main"


def test_edits_in_different_places_merge_although_both_moved_the_stamp(pair, monkeypatch):
    laptop, desktop = pair
    now = time.time()
    for device, old, new, later in ((laptop, "Redis", "Valkey", 20), (desktop, "Nothing else", "No page", 10)):
        with monkeypatch.context() as patch:
            patch.setattr(time, "time", lambda later=later: now + later)
            device.replace(CACHE, old, new)
    stamp = meta(laptop)["generated"]
    assert settle(laptop, desktop) == []
    assert frontmatter.parse(laptop.text(CACHE)).body == "We use Valkey.\n\nKeys last an hour.\n\nNo page is cached.\n"
    assert meta(laptop)["generated"] == stamp


def test_both_texts_of_one_passage_survive_and_one_question_is_filed(pair):
    laptop, desktop = pair
    laptop.replace(CACHE, "Redis", "Valkey")
    desktop.replace(CACHE, "Redis", "メモリキャッシュ")
    (question,) = settle(laptop, desktop)
    assert CACHE in laptop.found("Valkey") and CACHE in laptop.found("メモリキャッシュ")
    assert meta(laptop)["contested"] is True
    assert "We use Valkey." in laptop.text(question.path) and "メモリキャッシュ" in laptop.text(question.path)
    laptop.do(questions.answer, question.path, "Valkey.")
    assert settle(laptop, desktop) == []


def test_two_appends_stay_whole_and_contest_nothing(pair):
    laptop, desktop = pair
    first, second = "```\nmake one\n```\n\n=======\n\nEnd.", "```\nmake two\n```\n\nEnd."
    laptop.do(editing.append, CACHE, first)
    desktop.do(editing.append, CACHE, second)
    assert len(settle(laptop, desktop)) == 1
    assert first in laptop.text(CACHE) and second in laptop.text(CACHE)
    assert "contested" not in meta(laptop)


def test_a_key_that_both_added_is_not_doubled(pair):
    laptop, desktop = pair
    write(laptop.root, CACHE, laptop.text(CACHE).replace("---\n", "---\ntags: [speed]\n# a comment\npinned: true\n", 1))
    desktop.do(properties.set_properties, CACHE, {"tags": ["ops"], "pinned": True})
    assert settle(laptop, desktop) == []
    assert meta(laptop)["tags"] == ["speed", "ops"]
    assert laptop.text(CACHE).count("pinned") == 1


def test_the_losing_value_of_a_key_is_kept_in_the_question(pair):
    laptop, desktop = pair
    laptop.do(properties.set_properties, CACHE, {"description": "Walrus", "project": "example.com/acme/api"})
    desktop.do(properties.set_properties, CACHE, {"description": "Narwhal"})
    (question,) = settle(laptop, desktop)
    assert meta(laptop)["description"] == "Walrus"
    assert laptop.found("Narwhal") == [question.path]
    assert question.project == "example.com/acme/api"


@pytest.mark.parametrize("remover", [0, 1])
def test_an_edit_outlives_a_deletion(pair, remover):
    (pair[remover].root / CACHE).unlink()
    pair[1 - remover].replace(CACHE, "Redis", "Valkey")
    assert len(settle(*pair)) == 1
    assert "Valkey" in pair[0].text(CACHE)


def test_a_change_to_a_note_that_was_merged_away_meanwhile_becomes_a_question(pair):
    pair[0].create("Storage", "Postgres.")
    pair[0].do(restructuring.merge, "Cache", "Storage")
    pair[1].replace("Cache", "an hour", "a walrus hour")
    [question] = settle(*pair)
    assert "replaced Cache" in question.text and "walrus" in pair[0].text("archive/wiki/Cache.md")


def test_one_title_written_on_both_stays_two_whole_notes(pair):
    pair[0].create("Deploy", "Use the walrus script.")
    pair[1].create("Deploy", "Use the narwhal script.")
    assert len(settle(*pair)) == 1
    texts = [file.read_text() for file in pair[0].root.glob("wiki/Deploy*.md")]
    assert sorted(("walrus" in text, "narwhal" in text) for text in texts) == [(False, True), (True, False)]


@pytest.mark.parametrize(("title", "project"), [("Deploy", "other"), ("deploy", "one")])
def test_namesakes_of_other_projects_or_in_another_case_stay_two_notes(pair, title, project):
    pair[0].create("Deploy", "Use the walrus script.", keys={"project": "one"})
    pair[1].create(title, "Use the narwhal script.", keys={"project": project})
    assert len(settle(*pair)) == 1
    (walrus,), (narwhal,) = pair[0].found("walrus"), pair[0].found("narwhal")
    assert walrus == "wiki/Deploy.md" and narwhal.lower() != walrus.lower()


def test_attachments_are_carried_and_two_of_one_name_are_both_kept(pair):
    pictures = [b"\x89PNG\0\1\2" * 50, b"\x89PNG\0\3\4" * 50]
    for device, picture in zip(pair, pictures, strict=True):
        write(device.root, "raw/図.png", picture)
    assert len(settle(*pair)) == 1
    assert sorted(data for path, data in pair[0].files().items() if path.endswith(".png")) == pictures


@pytest.mark.parametrize("codec", ["utf-16", "cp932", "utf-8-sig"])
def test_a_note_keeps_its_encoding_and_newlines(pair, codec):
    text = "一行目です。\r\n\r\n二行目です。\r\n\r\n三行目です。"
    write(pair[0].root, "Mine/メモ.md", text.encode(codec))
    settle(*pair)
    write(pair[0].root, "Mine/メモ.md", text.replace("一", "壱").encode(codec))
    write(pair[1].root, "Mine/メモ.md", text.replace("三", "参").encode(codec))
    assert settle(*pair) == []
    assert pair[0].files()["Mine/メモ.md"].decode(codec).rstrip() == text.replace("一", "壱").replace("三", "参")


def test_broken_frontmatter_keeps_both_versions(pair):
    write(pair[0].root, "Mine/a.md", "---\nkey: [\n---\nwalrus\n")
    write(pair[1].root, "Mine/a.md", "---\nkey: 1\n---\nnarwhal\n")
    assert len(settle(*pair)) == 1
    assert pair[0].found("walrus") and pair[0].found("narwhal")


def test_a_conflict_in_an_excluded_note_is_named_nowhere(pair):
    laptop, desktop = pair
    note(laptop.root, "diary.md", "Monday.\n")
    settle(laptop, desktop)
    for device, day in zip(pair, ("Tuesday", "Friday"), strict=True):
        device.enter()
        configure(vault=str(device.root), exclude=["diary.md"])
        note(device.root, "diary.md", f"{day}.\n")
    git(laptop.root, "commit", "-qam", "By hand")  # sync itself would leave it out.
    laptop.sync()
    result = desktop.sync()
    assert result.questions == [] and "diary" not in str(result)
    assert any("both sides changed" in notice for notice in result.notices)
    assert desktop.found("Friday") == desktop.found("Tuesday") == []
    kept = b"".join(desktop.files().values())
    assert b"Tuesday" in kept and b"Friday" in kept
