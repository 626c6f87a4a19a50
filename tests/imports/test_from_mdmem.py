import os
import shutil

import pytest

from senses import import_folder
from senses.errors import SensesError
from senses.notes import frontmatter
from senses.ops import catalog, editing, history, moving, reading
from senses.upkeep import lint
from support import configure, contents, note, senses, senses_json, write
from support.mdmem import mdmem_note, mdmem_store

GARDEN, SOIL, POND = "wiki/projects/garden.md", "wiki/concepts/soil.md", "archive/wiki/pond.md"
TOKEN = "ghp_" + "q7Zr2LmX9vB4nK8sW1dF6hJ3pT5yC0aE2uGi"


def bring(device, store, **options):
    return device.do(import_folder, "mdmem", str(store), **options)


def reads(device):
    return {each.path: each.reads for each in device.do(catalog.catalog).notes if each.reads}


def named(result):
    return sorted(problem.file.rpartition("/")[2] for problem in result.problems)


def test_everything_carries_over_and_the_source_is_untouched(device, store):
    before = contents(store)
    result = bring(device, store)
    assert (sorted(result.added), result.problems) == ([POND, SOIL, GARDEN], [])
    assert contents(store) == before
    garden = frontmatter.parse(device.text(GARDEN))
    assert garden.meta == {
        "id": "garden",
        "type": "project",
        "importance": 0.8,
        "pinned": True,
        "created": "2025-01-02",
        "parent": [],
        "tags": ["outdoors"],
        "description": "Growing things",
        "generated": {"by": "process:mdmem", "at": "2025-03-04T05:06:07Z"},
    }
    assert garden.body == frontmatter.parse(before["projects/garden.md"].decode()).body
    assert reads(device) == {GARDEN: 4}
    assert device.do(reading.links, SOIL).links == [GARDEN, POND]
    log = [(each.op, each.actor, each.reason) for each in device.do(history.log, GARDEN).changes]
    assert log[1:] == [("link", "claude", "they belong"), ("create", "cursor", "a | new topic")]
    assert device.do(lint.lint).findings == []
    assert device.do(moving.restore, "pond").path == "wiki/pond.md"


def test_a_dry_run_says_the_same_and_changes_nothing(device, store):
    before = device.files()
    planned = senses_json("import", "mdmem", store, "--dry-run")
    assert device.files() == before and planned["change"] is None
    assert planned["added"] == senses_json("import", "mdmem", store.parent)["added"]


def test_one_undo_takes_it_back_and_importing_again_doubles_nothing(device, store):
    bring(device, store)
    device.do(history.undo)
    assert not [path for path in device.files() if path.startswith(("wiki/", "archive/", "log/import"))]
    assert len(bring(device, store).added) == 3
    assert reads(device) == {GARDEN: 4}
    assert [each.op for each in device.do(history.log, limit=99).changes].count("link") == 1


def test_repeating_adds_nothing_whatever_became_of_the_notes(device, store):
    mdmem_note(store, "concepts/hidden.md", "Later excluded.\n")
    mdmem_note(store, "concepts/gone.md", "Later deleted.\n", reads=2)
    bring(device, store)
    device.do(moving.move, GARDEN, "wiki/Allotment.md")
    device.do(moving.archive, "Allotment")
    write(device.root, SOIL, "---\ntype: concept\n---\nRewritten by hand.\n")
    (device.root / "wiki/concepts/gone.md").unlink()
    configure(exclude=["hidden.md"])
    device.do(lint.lint, fix=True)
    before = device.files()
    result = bring(device, store)
    assert (result.change, result.added, result.unchanged, result.problems) == (None, [], 5, [])
    assert device.files() == before


def test_a_copy_of_the_store_adds_nothing_but_another_store_does(device, store, home):
    bring(device, store)
    assert bring(device, shutil.copytree(store, home / "copy")).added == []
    other = mdmem_store(home / "other")
    mdmem_note(other, "concepts/soil.md", "Sand.\n")
    assert bring(device, other).added == ["wiki/concepts/soil (2).md"]


def test_a_changed_source_updates_only_notes_that_nobody_touched(device, store):
    bring(device, store)
    device.do(moving.move, POND, "archive/wiki/Old pond.md")
    device.do(editing.append, SOIL, "Mine.")
    mdmem_note(store, "projects/garden.md", "Water at dusk.\n", reads=6)
    mdmem_note(store, "concepts/soil.md", "Theirs.\n")
    mdmem_note(store, "concepts/frog.md", "Lived in the [[pond]].\n")
    result = bring(device, store)
    assert (result.added, result.updated, named(result)) == (["wiki/concepts/frog.md"], [GARDEN], ["soil.md"])
    assert "dusk" in device.text(GARDEN) and "Mine." in device.text(SOIL)
    assert device.do(reading.links, "frog").links == ["archive/wiki/Old pond.md"]
    assert reads(device) == {GARDEN: 6}


def test_a_name_in_use_takes_over_no_link_on_either_side(device, store):
    note(device.root, "Mine/deep/down/Garden.md", "The person's own.\n")
    note(device.root, "Mine/Start.md", "[[garden]]\n")
    bring(device, store)
    assert device.do(reading.links, "Start").links == ["Mine/deep/down/Garden.md"]
    assert device.do(reading.links, SOIL).links == ["wiki/projects/garden (2).md", POND]


def test_bad_notes_are_named_and_the_rest_still_come(device, store, home):
    write(store, "concepts/broken.md", "---\nid: broken\ntags: [open\n---\nThe walrus text.\n")
    write(store, "concepts/unclosed.md", "---\nid: unclosed\nThe narwhal text.\n")
    write(store, "concepts/merge.md", "<<<<<<< HEAD\nours\n=======\ntheirs\n>>>>>>> other\n")
    write(store, "concepts/binary.md", b"\x89PNG\0\0\0\1\2\xff" * 20)
    write(store, "concepts/empty.md", "")
    write(store, "concepts/huge.md", "a\n" * (3 << 20))
    mdmem_note(store, "concepts/keys.md", f"The otter token is {TOKEN}\n")
    (store / "concepts/link.md").symlink_to(write(home, "outside/secret.md", "Outside text.\n"))
    (store / "linked").symlink_to(home / "outside")
    mdmem_note(store, "concepts/diary.md", "Hidden by the settings.\n")
    configure(exclude=["diary.md"])
    os.mkfifo(store / "concepts/pipe.md")
    result = bring(device, store)
    assert named(result) == [
        *("binary.md", "broken.md", "diary.md", "huge.md", "keys.md", "link.md", "linked", "merge.md", "unclosed.md")
    ]
    assert {GARDEN, "wiki/concepts/empty.md"} <= set(result.added)
    assert "tags: [open" in device.text("wiki/concepts/broken.md")
    assert all(device.found(word) for word in ("walrus", "narwhal", "otter", "theirs"))
    everything = b"".join([*device.files().values(), *contents(home / ".local").values(), str(result).encode()])
    assert TOKEN.encode() not in everything and b"Outside text" not in everything
    assert device.errors() == []


@pytest.mark.parametrize("codec", ["utf-8-sig", "utf-16", "cp932"])
def test_a_store_saved_on_windows_gives_the_same_notes(device, store, codec):
    for path, data in contents(store).items():
        write(store, path, data.decode().replace("\n", "\r\n").replace("—", "-").encode(codec))
    assert bring(device, store).problems == []
    assert frontmatter.parse(device.text(SOIL)).meta["description"] == "土の性質"
    assert "粘土質" in device.text(SOIL) and len(device.do(history.log, GARDEN).changes) == 3


def test_linked_attachments_come_and_others_are_named(device, store):
    mdmem_note(store, "concepts/map.md", "![plan](../pictures/plan.png)\n")
    write(store, "pictures/plan.png", b"\x89PNG\0\1")
    write(store, "pictures/unused.png", b"\x89PNG\0\2")
    assert named(bring(device, store)) == ["unused.png"]
    assert device.files()["wiki/concepts/plan.png"] == b"\x89PNG\0\1"
    assert device.do(reading.links, "map").unresolved == []
    assert bring(device, store).added == []


@pytest.mark.parametrize("kind", ["mdmem", "operator", "claude-memory"])
def test_a_folder_of_the_wrong_kind_is_refused(device, home, kind):
    write(home, "docs/index.md", "# Documentation\n")
    before = device.files()
    for folder in ("docs", "missing", "senses-vault"):
        assert folder in senses("import", kind, home / folder, status=1).stderr
    assert device.files() == before


def test_a_folder_that_the_ledger_calls_private_is_refused(device, store):
    senses("ledger", "add", store.parent, "--category", "private")
    with pytest.raises(SensesError, match="private"):
        bring(device, store)
