import os
import shutil

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from senses.vault import exclusions, patterns
from support import configure, git, note, repository, senses, senses_json, write

LIST = "senses-exclude.md"


@pytest.fixture
def project(home):
    return repository(home / "shop")


@pytest.fixture
def diary(root):
    note(root, "wiki/Open.md", "A walrus in the open.")
    note(root, "Diary/Monday.md", "I dreamt of a walrus.")
    note(root, "Diary/Tuesday.md", "The walrus came again.")
    note(root, "日記.md", "walrus")
    configure(exclude=["Diary/", "日記.md"])
    senses("index")
    return root / "Diary"


def found(query="walrus"):
    return sorted(hit["path"] for hit in senses_json("search", query)["results"])


def write_something():
    senses("append", "wiki/Open.md", stdin="More.")


def test_a_write_copies_the_setting_once_and_a_read_never_does(diary, root):
    assert found() == ["wiki/Open.md"] and not (root / LIST).exists()
    write_something()
    copied = (root / LIST).read_text()
    write_something()
    assert (root / LIST).read_text() == copied
    configure()
    assert found() == ["wiki/Open.md"]
    write(root, LIST, copied.replace("日記.md\n", ""))
    assert found() == ["wiki/Open.md", "日記.md"]


def test_it_outlives_uninstalling_everything(diary):
    senses("uninstall", "--all")
    senses("init")
    assert found() == ["wiki/Open.md"]


def test_an_exception_in_one_list_opens_nothing_that_the_other_hides(diary, root):
    write(root, LIST, "wiki/\n!Diary/Monday.md\n")
    assert found() == []
    configure(exclude=["Diary/", "!Diary/Monday.md", "日記.md"])
    (root / LIST).unlink()
    write_something()
    configure()
    assert found() == ["Diary/Monday.md", "wiki/Open.md"]


@pytest.mark.parametrize(
    "saved",
    [
        "Diary/\r\n日記.md\r\n".encode("utf-8-sig"),
        "Diary/\r日記.md".encode("utf-16"),
        "# Hidden from Claude\nDiary/\n日記.md\n".encode("utf-16-le"),
        "---\nupdated: today\n---\n- `diary/`\n* [ ] [[日記]]\n",
        "```\n<<<<<<< HEAD\nDiary/\n=======\n日記.md\n>>>>>>> theirs\n",
    ],
)
def test_the_list_holds_however_it_was_saved(diary, root, saved):
    write(root, LIST, saved)
    configure(exclude=["Other/"])
    write_something()
    assert found() == ["wiki/Open.md"]


@pytest.mark.parametrize("ending", [" 2", ".sync-conflict-20260101-120000-ABCDEFG", " (Conflicted copy 2026-01-01)"])
def test_a_conflict_copy_applies_and_is_hidden(diary, root, ending):
    configure()
    write(root, LIST, "Diary/\n")
    write(root, f"senses-exclude{ending}.md", "日記.md\nwalrus\n")
    write_something()
    assert found() == ["wiki/Open.md"]


@pytest.mark.parametrize(
    ("name", "saved", "cause"),
    [
        (LIST, "日記.md\n".encode("cp932"), "Save it as UTF-8"),
        (LIST, "# Mine\nDiary\\Monday.md\n", "line 2"),
        (f".{LIST}.icloud", "", "iCloud"),
    ],
)
def test_a_list_in_doubt_stops_everything(diary, root, broken_chat, name, saved, cause):
    configure()
    write(root, name, saved)
    said = senses("search", "walrus", status=1).stderr
    assert cause in said and "Monday" not in said
    assert broken_chat.prompt("recall: walrus") == ""


def test_the_model_can_neither_read_nor_write_the_list(diary, root, chat):
    configure(exclude=["Diary/"], writable=["."])
    write_something()
    before = (root / LIST).read_bytes()
    for command in (["read", LIST], ["append", LIST], ["move", "wiki/Open.md", f"./{LIST}"], ["archive", LIST]):
        assert "Diary" not in senses(*command, stdin="x", status=1).stderr
    assert (root / LIST).read_bytes() == before and found("gitignore") == []
    for tool in ("Read", "Edit", "Write"):
        assert chat.guard(tool, file_path=root / LIST) == "deny"
    assert chat.guard("Bash", command=f"cat {root}/senses-'exclude'.md") == "deny"


def test_git_carries_the_lists_of_both_devices(pair, remote):
    laptop, desktop = pair
    for device, folder in ((laptop, "Diary/"), (desktop, "Health/")):
        write(device.root, LIST, f"{folder}\n")
    for device in (laptop, desktop, laptop):
        device.sync()
    for device in pair:
        note(device.root, "Diary/Monday.md", "walrus")
        note(device.root, "Health/Knee.md", "walrus")
        device.sync()
        assert device.found("walrus") == [] and device.conflicts() == []
    assert "Monday" not in git(remote, "ls-tree", "-r", "--name-only", "main")


def test_a_device_pushes_nothing_that_the_list_which_it_receives_hides(pair, remote):
    laptop, desktop = pair
    laptop.enter()
    configure(exclude=["Diary/"])
    laptop.sync()
    note(desktop.root, "Diary/Monday.md", "walrus")
    desktop.sync()
    assert desktop.found("walrus") == [] and "walrus" in desktop.text("Diary/Monday.md")
    assert "Monday" not in git(remote, "log", "--name-only", "main")


def test_a_renamed_folder_stays_hidden_and_the_person_is_told_once(diary, root, chat):
    (root / "Old").mkdir()
    diary.rename(root / "Old/Journal [2026]")
    assert chat.guard("Read", file_path=root / "Old/Journal [2026]/Monday.md") is None
    assert found() == ["wiki/Open.md"]
    assert "stays hidden" in senses("doctor").stdout
    assert "Journal" not in chat.start() and "stays hidden" in chat.last["systemMessage"]
    assert "stays hidden" not in chat.start()
    (root / "Old").rename(root / "Older")
    assert found() == ["wiki/Open.md"]
    (root / LIST).unlink()
    assert len(found()) == 3


def test_a_note_that_is_edited_and_renamed_stays_hidden(diary, root):
    write(root, "日記.md", "The walrus, at greater length.")
    (root / "日記.md").rename(root / "Days.md")
    assert found() == ["wiki/Open.md"]


def test_a_rename_that_a_sync_service_brings_as_a_copy_stays_hidden(diary, root, home):
    shutil.copytree(diary, home / "on the way")
    shutil.copy2(root / "日記.md", root / "Days.md")
    shutil.rmtree(diary)
    (root / "日記.md").unlink()
    assert found() == ["wiki/Open.md"]
    os.rename(home / "on the way", root / "Journal")
    assert found() == ["wiki/Open.md"]


def test_a_note_that_is_taken_out_or_follows_a_deleted_one_is_shown(diary, root):
    (diary / "Monday.md").rename(root / "wiki/Monday.md")
    shutil.rmtree(diary)
    (root / "日記.md").unlink()
    note(root, "New/Fresh.md", "Another walrus altogether.")
    assert found() == ["New/Fresh.md", "wiki/Monday.md", "wiki/Open.md"]


@settings(derandomize=True, database=None, deadline=None, max_examples=60)
@given(st.text("a日 *?[]{},!#\\`'-", min_size=1, max_size=8), st.sampled_from(["", "/", ".md"]))
def test_any_name_that_is_added_is_hidden(tmp_path_factory, name, ending):
    folder = str(tmp_path_factory.mktemp("vault"))
    exclusions.add_to_file(folder, [exclusions.literal_pattern(name + ending)], "Added")
    assert any(patterns.matches(rules, name + ending) for rules in exclusions.carried_rules(folder))
