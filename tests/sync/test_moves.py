"""A note is moved on one device while the other edits it, links to it or takes its name."""

import json
import random
import re

import pytest

from senses.ops import editing, moving, purging
from support import configure, contents, git, write
from support.devices import Device, settle

CACHE = "wiki/Cache.md"


@pytest.mark.parametrize("mover", [0, 1])
def test_an_edit_follows_a_move_and_a_new_note_does_not(pair, mover):
    pair[mover].do(moving.archive, CACHE)
    pair[1 - mover].replace(CACHE, "Redis", "Valkey")
    pair[1 - mover].create("Queue", "A new note.")
    assert settle(*pair) == []
    assert "Valkey" in pair[0].text(f"archive/{CACHE}")
    assert "wiki/Queue.md" in pair[0].files() and CACHE not in pair[0].files()


@pytest.mark.parametrize("mover", [0, 1])
def test_a_new_link_follows_a_note_that_the_other_device_has_moved(pair, mover):
    pair[mover].do(moving.move, CACHE, "wiki/stores/Fast store.md")
    write(pair[mover].root, "Mine/Plan.md", "Write a page on the [[Cache]] of the browser.\n")
    write(pair[1 - mover].root, "Mine/Day.md", "See [[Cache]], [it](../wiki/Cache.md) and [[Unwritten]].\n")
    assert settle(*pair) == []
    repaired = "See [[Fast store|Cache]], [it](../wiki/stores/Fast%20store.md) and [[Unwritten]].\n"
    assert pair[0].text("Mine/Day.md") == repaired
    assert "[[Cache]]" in pair[0].text("Mine/Plan.md"), "it was written after the move"


def test_a_new_link_to_a_deleted_note_is_not_led_to_one_that_resembles_it(pair):
    laptop, desktop = pair
    write(laptop.root, "wiki/Queue.md", laptop.text(CACHE).replace("Redis", "Kafka"))
    (laptop.root / CACHE).unlink()
    write(desktop.root, "Mine/Day.md", "See [[Cache]].\n")
    assert settle(laptop, desktop) == [] and desktop.text("Mine/Day.md") == "See [[Cache]].\n"


@pytest.mark.parametrize("remover", [0, 1])
def test_an_edit_to_a_deleted_note_goes_into_none_that_resembles_it(pair, remover):
    removing, other = pair[remover], pair[1 - remover]
    new = {f"wiki/{name}.md": removing.text(CACHE).replace("Cache", name) for name in ("Queue", "待ち 行列")}
    for path, text in new.items():
        write(removing.root, path, text)
    (removing.root / CACHE).unlink()
    write(other.root, CACHE, other.text(CACHE) + "\nIt is flushed nightly.\n")
    (question,) = settle(*pair)
    assert {path: other.text(path) for path in new} == new and "flushed nightly" in removing.text(CACHE)
    assert "One device removed Cache" in question.text


@pytest.mark.parametrize("by_senses", [True, False])
def test_an_edit_follows_a_note_that_was_moved_and_then_changed(pair, by_senses):
    laptop, desktop = pair
    if by_senses:
        laptop.do(moving.move, CACHE, "wiki/Store.md")
        laptop.do(moving.move, "wiki/Store.md", "wiki/保管 庫.md")
    else:
        (laptop.root / CACHE).rename(laptop.root / "wiki/保管 庫.md")
        laptop.found("Redis")
    laptop.replace("wiki/保管 庫.md", "Nothing else", "Little else")
    desktop.replace(CACHE, "Redis", "Valkey")
    assert settle(laptop, desktop) == []
    assert "Valkey" in laptop.text("wiki/保管 庫.md") and "Little else" in desktop.text("wiki/保管 庫.md")


def test_two_moves_of_one_note_keep_both_and_ask_once(pair):
    for device, name in zip(pair, ("Caching", "Caches"), strict=True):
        device.replace(CACHE, "Redis", f"Redis for {name}")
        device.do(moving.move, CACHE, name)
    assert len(settle(*pair)) == 1
    assert "for Caching" in pair[0].text("wiki/Caching.md") and "for Caches" in pair[0].text("wiki/Caches.md")


@pytest.mark.parametrize("mover", [0, 1])
def test_an_edit_follows_its_note_though_a_new_one_has_the_old_name(pair, mover):
    template = pair[mover].text(CACHE)
    pair[mover].do(moving.move, CACHE, "wiki/Old.md")
    pair[mover].do(editing.append, "wiki/Old.md", "\n".join(f"More on line {number}." for number in range(50)))
    write(pair[mover].root, CACHE, template)
    pair[1 - mover].replace(CACHE, "Redis", "Valkey")
    assert settle(*pair) == []
    assert "Valkey" in pair[0].text("wiki/Old.md") and pair[0].text(CACHE) == template


@pytest.mark.parametrize("mover", [0, 1])
def test_both_edits_stand_when_the_other_device_has_taken_the_new_name(pair, mover):
    pair[mover].replace(CACHE, "Redis", "Valkey")
    pair[mover].do(moving.move, CACHE, "wiki/Store.md")
    pair[1 - mover].replace(CACHE, "Nothing else", "Little else")
    pair[1 - mover].create("Store", "A shop.")
    assert len(settle(*pair)) == 1
    (moved,), (shop,) = pair[0].found("Valkey"), pair[0].found("shop")
    assert moved != shop and "Little else" in pair[0].text(moved)


def test_what_is_written_in_an_excluded_note_does_not_follow_it_into_the_open(pair, remote):
    laptop, desktop = pair
    laptop.do(moving.archive, CACHE)
    laptop.sync()
    desktop.enter()
    configure(vault=str(desktop.root), exclude=[f"/{CACHE}"])
    write(desktop.root, CACHE, desktop.text(CACHE) + "A walrus.\n")
    desktop.sync(), desktop.sync()
    assert "walrus" in desktop.text(CACHE) and desktop.found("walrus") == []
    assert "walrus" not in git(remote, "log", "--patch", "main")


@pytest.mark.parametrize("mover", [0, 1])
def test_every_kind_of_link_that_crossed_a_move_leads_where_it_was_meant_to(pair, mover):
    writer = pair[1 - mover]
    write(writer.root, "Mine/Cache.md", "A namesake.\n")
    settle(writer, pair[mover])
    pair[mover].do(moving.move, CACHE, "wiki/a/Store.md")
    writer.do(editing.append, CACHE, "See [mine](../Mine/Cache.md).")
    write(writer.root, "wiki/Day.md", '---\ntype: note\n---\nSee [[Cache]] and <a href="Cache.md">this</a>.\n')
    write(writer.root, "Board.canvas", json.dumps({"nodes": [{"id": "1", "type": "file", "file": CACHE}]}))
    assert settle(*pair) == []
    assert "[mine](../../Mine/Cache.md)" in writer.text("wiki/a/Store.md")
    assert writer.text("wiki/Day.md").endswith('See [[Store|Cache]] and <a href="a/Store.md">this</a>.\n')
    assert json.loads(writer.text("Board.canvas"))["nodes"][0]["file"] == "wiki/a/Store.md"


def test_a_purged_note_stays_away_though_the_other_device_had_made_one_of_its_title(pair):
    laptop, desktop = pair
    laptop.create("Plan", "A walrus.")
    desktop.create("Plan", "A narwhal.")
    laptop.sync(), desktop.sync()
    laptop.do(purging.purge, "wiki/Plan.md")
    laptop.sync()
    assert laptop.found("walrus") == [] and laptop.found("narwhal")


def test_a_move_that_both_had_made_does_not_carry_off_the_next_note_of_that_name(pair):
    laptop, desktop = pair
    for device in pair:
        device.do(moving.archive, CACHE)
    write(laptop.root, CACHE, "A new one.\n")
    laptop.sync(), desktop.sync()
    write(laptop.root, CACHE, "A new one.\n\nA walrus.\n")
    laptop.sync()
    assert "walrus" in laptop.text(CACHE) and "walrus" not in laptop.text(f"archive/{CACHE}")


def test_files_that_are_no_notes_follow_their_folder(pair):
    laptop, desktop = pair
    write(laptop.root, "trip/list.txt", "one\n")
    write(laptop.root, "trip/map.png", b"\0PNG" * 9)
    settle(*pair)
    (laptop.root / "trip").rename(laptop.root / "travel")
    write(desktop.root, "trip/list.txt", "two\n")
    (desktop.root / "trip/map.png").unlink()
    (question,) = settle(*pair)
    assert "removed map.png" in question.text and not contents(laptop.root / "trip")
    assert laptop.text("travel/list.txt") == "two\n"


def test_a_rename_in_an_editor_is_followed_when_it_is_made_a_second_time(pair):
    laptop, desktop = pair
    for old, new in ((CACHE, "wiki/Store.md"), ("wiki/Store.md", CACHE), (CACHE, "wiki/Store.md")):
        settle(*pair)
        (laptop.root / old).rename(laptop.root / new)
    desktop.replace(CACHE, "Redis", "Valkey")
    assert settle(*pair) == [] and "Valkey" in laptop.text("wiki/Store.md")


def test_a_file_and_a_folder_of_one_name_are_both_kept(pair):
    write(pair[0].root, "Mine/plan", "A walrus.\n")
    write(pair[1].root, "Mine/plan/a.md", "A narwhal.\n")
    assert len(settle(*pair)) == 1
    assert {b"A walrus.\n", b"A narwhal.\n"} <= set(pair[0].files().values())


@pytest.mark.parametrize("place", ["Diary/Cache.md", ".trash/Cache.md", "wiki/Renamed.md"])
def test_a_question_goes_when_its_note_is_dragged_away_and_is_purged_with_it(pair, place):
    laptop, desktop = pair
    laptop.replace(CACHE, "Redis", "walrus")
    desktop.replace(CACHE, "Redis", "narwhal")
    (question,) = settle(*pair)
    laptop.enter()
    configure(vault=str(laptop.root), exclude=["Diary/"])
    (laptop.root / place).parent.mkdir(exist_ok=True)
    (laptop.root / CACHE).rename(laptop.root / place)
    assert question.path not in laptop.found("narwhal") and laptop.conflicts() == []
    laptop.do(purging.purge, place)
    assert not any(b"narwhal" in data for data in laptop.files().values())


NAMES = [f"wiki/{name}.md" for name in ("A", "B", "C", "D", "い", "sub/A")]
TEMPLATE = "---\ntype: note\n---\nOf {0}.\n\nThe top.\n\nA long middle, which all notes share.\n\nThe foot.\n"


def act_at_random(device, chance, mark, written):
    """`written` has, for each mark that nobody has deleted, the note that it was written in."""
    present = [name for name in NAMES if (device.root / name).exists()]
    free = [name for name in NAMES if name not in present]
    action = chance.choice(["edit", "edit", "move", "move", "create", "delete"])
    if not present or (action == "create" and free):
        folder, _, name = chance.choice(free).removesuffix(".md").rpartition("/")
        write(device.root, device.create(name, "", folder=folder), TEMPLATE.format(mark))
        written[mark] = mark
    elif action == "move" and free:
        device.do(moving.move, chance.choice(present), chance.choice(free))
    else:
        path = chance.choice(present)
        text = device.text(path)
        note = re.search(r"Of (\w+)\.", text)[1]
        if action == "delete":
            (device.root / path).unlink()
            for each in re.findall(r"mark\d+x", text):
                written.pop(each, None)
        else:
            end = chance.choice(["The top.", "The foot."])
            write(device.root, path, text.replace(end, f"{end} {mark}"))
            written[mark] = note
    device.found("anything")


@pytest.mark.parametrize(
    "seed", [*range(4), *(pytest.param(seed, marks=pytest.mark.slow) for seed in (*range(4, 24), 109))]
)
def test_whatever_both_devices_do_each_edit_is_still_in_its_own_note(home, remote, seed):
    chance = random.Random(seed)
    devices = [Device(home / name).join(remote) for name in ("laptop", "desktop")]
    for number, name in enumerate(NAMES[:3]):
        write(devices[0].root, name, TEMPLATE.format(f"old{number}x"))
    settle(*devices)
    written = {}
    for step in range(12):
        act_at_random(devices[step % 2], chance, f"mark{step}x", written)
        if seed % 2 and chance.random() < 0.4:
            devices[step % 2].sync()
    for device in (*devices, devices[0]):
        device.sync()
    assert contents(devices[0].root / "wiki") == contents(devices[1].root / "wiki")
    texts = [data.decode() for data in contents(devices[0].root / "wiki").values()]
    for mark, note in written.items():
        assert any(mark in text and f"Of {note}." in text for text in texts), (mark, note, texts)
