"""Folding in, asking about and offering back what a file-syncing service leaves, or drops."""

import shutil
import time
import tracemalloc

import pytest

from senses.errors import NotFound
from senses.jobs import tick
from senses.notes import frontmatter
from senses.notes.names import original_of
from senses.ops import creating, editing, history, properties, purging, reading
from senses.server import background
from senses.sync import copies
from senses.upkeep import lint, pages
from senses.vault import changelog, runs
from senses.vault.conflict_times import ConflictTimes
from senses.vault.vault import open_vault
from support import configure, note, write
from support.devices import Device, carry
from support.syncthing import wait_until

CACHE = "wiki/Cache.md"
COPY = "wiki/Cache.sync-conflict-20260102-030405-ABCDEFG.md"
BODY = "We use Redis.\n\nKeys last an hour.\n\nNothing else is cached.\n"


@pytest.fixture
def laptop(home):
    device = Device(home / "laptop")
    device.create("Cache", BODY)
    return device


@pytest.fixture
def desktop(home, laptop):
    shutil.copytree(laptop.root, home / "desktop/senses-vault")
    return Device(home / "desktop")


def collide(winner, loser, copy=COPY):
    write(winner.root, copy, (loser.root / CACHE).read_bytes())
    carry(winner, loser)


def type_in(device, old, new):
    write(device.root, CACHE, device.text(CACHE).replace(old, new))


def body(device):
    return frontmatter.parse(device.text(CACHE)).body.lstrip("\n")


def copies_on(device):
    return [path for path in device.files() if original_of(path)]


@pytest.fixture
def both_appended(laptop, desktop):
    laptop.do(editing.append, CACHE, "From the laptop.")
    desktop.do(editing.append, CACHE, "From the desktop.")
    desktop.do(editing.append, CACHE, "And again.")
    collide(laptop, desktop)
    return BODY + "\nFrom the laptop.\n\nFrom the desktop.\n\nAnd again.\n"


def test_either_device_folds_two_appends_into_the_same_bytes(laptop, desktop, both_appended):
    for device in (laptop, desktop):
        assert COPY in device.do(lint.lint, fix=True).fixed
        assert body(device) == both_appended
        assert copies_on(device) == device.conflicts() == []
    assert laptop.text(CACHE) == desktop.text(CACHE)


def test_a_fold_is_one_change_and_stays_undone(desktop, both_appended):
    before = desktop.text(CACHE), desktop.text(COPY)
    (change,) = desktop.do(copies.settle).changes
    assert "conflict copies folded in: 1" in desktop.text("log.md")
    desktop.do(history.undo, change)
    assert desktop.do(copies.settle).changes == []
    assert (desktop.text(CACHE), desktop.text(COPY)) == before


def test_read_names_the_copies_while_there_are_any(desktop, both_appended):
    assert COPY in desktop.do(reading.read, CACHE).notices[0]
    desktop.do(copies.settle)
    assert desktop.do(reading.read, CACHE).notices == []


@pytest.mark.parametrize("folder", ["laptop", "desktop"])
def test_changes_to_different_passages_and_keys_are_folded(laptop, desktop, folder):
    laptop.replace(CACHE, "Redis", "Valkey")
    desktop.replace(CACHE, "an hour", "a day")
    desktop.do(properties.set_properties, CACHE, {"importance": 0.9})
    collide(laptop, desktop)
    device = {"laptop": laptop, "desktop": desktop}[folder]
    device.do(copies.settle)
    assert body(device) == BODY.replace("Redis", "Valkey").replace("an hour", "a day")
    assert frontmatter.parse(device.text(CACHE)).meta["importance"] == 0.9
    assert copies_on(device) == device.conflicts() == []


@pytest.mark.parametrize("is_remover_winning", [False, True])
@pytest.mark.parametrize("is_remover_settling", [False, True])
@pytest.mark.parametrize("by_hand", [False, True])
def test_a_removed_line_stays_removed(laptop, desktop, is_remover_winning, is_remover_settling, by_hand):
    laptop.do(editing.append, CACHE, "It is small.\n\nFlush it on Fridays.")
    carry(laptop, desktop)
    if by_hand:
        type_in(desktop, "\nFlush it on Fridays.\n", "")
    else:
        desktop.replace(CACHE, "\nFlush it on Fridays.\n", "")
    laptop.replace(CACHE, "Redis", "Valkey")
    collide(*((desktop, laptop) if is_remover_winning else (laptop, desktop)))
    device = desktop if is_remover_settling else laptop
    before = device.text(CACHE), device.text(COPY)
    questions = device.do(copies.settle).questions
    if by_hand:
        assert questions and (device.text(CACHE), device.text(COPY)) == before
    else:
        assert body(device) == BODY.replace("Redis", "Valkey") + "\nIt is small.\n" and not questions


def test_a_write_that_was_taken_back_by_restoring_the_file_does_not_return(laptop, desktop):
    earlier = desktop.text(CACHE)
    laptop.do(editing.append, CACHE, "A mistake.")
    carry(laptop, desktop)
    write(desktop.root, CACHE, earlier)
    desktop.do(editing.append, CACHE, "From the desktop.")
    laptop.do(editing.append, CACHE, "From the laptop.")
    collide(desktop, laptop)
    assert laptop.do(copies.settle).questions and "mistake" not in body(laptop)


def test_a_line_that_one_side_moved_and_the_other_removed_does_not_return(laptop, desktop):
    laptop.replace(CACHE, "We use Redis.\n\n", "")
    desktop.replace(CACHE, BODY, "Keys last an hour.\n\nNothing else is cached.\n\nWe use Redis.\n")
    collide(laptop, desktop)
    assert laptop.do(copies.settle).questions and "Redis" not in body(laptop)


def test_a_comment_typed_in_the_copys_frontmatter_is_not_dropped(laptop):
    write(laptop.root, COPY, laptop.text(CACHE).replace("type:", "# Ask about the licence.\ntype:"))
    assert laptop.do(copies.settle).questions and "licence" in laptop.text(COPY)


def test_a_copy_that_differs_only_in_its_stamp_is_removed(laptop):
    write(laptop.root, COPY, laptop.text(CACHE).replace("human:", "human:other-"))
    assert laptop.text(COPY) != laptop.text(CACHE)
    assert not laptop.do(copies.settle).questions and copies_on(laptop) == []


def test_a_long_history_is_not_held_in_memory(laptop, desktop):
    laptop.do(editing.append, CACHE, "".join(f"Paragraph {number}: {'word ' * 200}\n\n" for number in range(50)))
    carry(laptop, desktop)
    for number in range(30):
        desktop.do(editing.append, CACHE, f"Entry {number}.")
    laptop.replace(CACHE, "Redis", "Valkey")
    collide(laptop, desktop)
    tracemalloc.start()
    try:
        desktop.do(copies.settle)
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert copies_on(desktop) == [] and peak < 40 * len(desktop.text(CACHE))


def test_the_copy_and_the_question_are_hidden_with_their_note(laptop):
    write(laptop.root, COPY, "We use Memcached.\n")
    (question,) = laptop.do(copies.settle).questions
    configure(vault=str(laptop.root), exclude=[CACHE])
    for path in (COPY, question):
        with pytest.raises(NotFound):
            laptop.do(reading.read, path)
    assert laptop.conflicts() == laptop.found("Cache conflict") == laptop.do(history.log).changes == []
    assert "Cache" not in str(laptop.do(lint.lint))
    laptop.do(pages.regenerate)
    assert not any("Cache" in laptop.text(page) for page in pages.PAGES)


@pytest.mark.parametrize(
    ("path", "note_keys", "copy_keys"),
    [
        ("projects/shop/Cache.md", {}, {}),
        ("wiki/Shop cache.md", {"project": "shop"}, {}),
        ("wiki/Shop cache.md", {}, {"project": "shop"}),
    ],
)
def test_a_question_belongs_to_the_project_of_its_note(laptop, path, note_keys, copy_keys):
    note(laptop.root, path, "We use Redis.", **note_keys)
    note(laptop.root, path.replace(".md", " (Conflicted copy phone).md"), "We use Valkey.", **copy_keys)
    (question,) = laptop.do(copies.settle).questions
    assert frontmatter.parse(laptop.text(question)).meta["project"] == "shop"


@pytest.mark.parametrize("rewritten", [False, True])
def test_what_was_typed_here_before_a_write_is_not_taken_for_removed_there(laptop, desktop, rewritten):
    type_in(desktop, "Nothing else", "Typed here.\n\nNothing else")
    if rewritten:
        laptop.replace(CACHE, "Redis", "Valkey")
    desktop.do(editing.append, CACHE, "From the desktop.")
    laptop.do(editing.append, CACHE, "From the laptop.")
    collide(laptop, desktop)
    assert desktop.do(copies.settle).questions
    assert "Typed here." in desktop.text(COPY)


def test_what_was_received_and_retyped_is_not_brought_back(laptop, desktop, monkeypatch):
    monkeypatch.setenv("SENSES_ACTOR", "claude-code/desktop")  # Within one second, only this sets a stamp apart.
    desktop.do(editing.append, CACHE, "Flush it on Fridays.")
    carry(desktop, laptop)
    type_in(laptop, "Flush it on Fridays.", "Never flush it.")
    desktop.do(editing.append, CACHE, "From the desktop.")
    collide(laptop, desktop)
    laptop.do(copies.settle)
    assert "Fridays" not in body(laptop) and "From the desktop." in laptop.text(COPY)


@pytest.mark.parametrize("and_more", [False, True])
def test_what_the_other_side_rewrote_is_not_brought_back(laptop, desktop, and_more):
    laptop.do(editing.append, CACHE, "Flush it on Fridays.")
    carry(laptop, desktop)
    desktop.replace(CACHE, "Flush it on Fridays.", "Never flush it.")
    if and_more:
        desktop.replace(CACHE, "Redis", "Valkey")
    laptop.do(editing.append, CACHE, "From the laptop.")
    collide(desktop, laptop)
    laptop.do(copies.settle)
    assert "Fridays" not in body(laptop) and "Never flush it." in body(laptop)
    assert any(b"From the laptop." in data for path, data in laptop.files().items() if path.startswith("wiki/"))


def test_an_overlap_is_asked_about_once_and_deleting_the_copy_settles_it(laptop, desktop):
    laptop.replace(CACHE, "Redis", "Valkey")
    desktop.replace(CACHE, "Redis", "Memcached")
    collide(laptop, desktop)
    (question,) = desktop.do(copies.settle).questions
    assert laptop.do(copies.settle).questions == [question]
    assert laptop.text(question) == desktop.text(question)
    line = desktop.text(COPY).splitlines().index("We use Memcached.") + 1
    assert COPY in desktop.text(question) and f" {line}.\n" in desktop.text(question)
    assert "Valkey" in body(desktop) and copies_on(desktop) == [COPY]
    assert desktop.do(copies.settle).changes == []
    (desktop.root / COPY).unlink()
    assert desktop.do(copies.settle).changes == []


def test_a_dropped_write_is_offered_back_once_and_never_applied(laptop, desktop):
    desktop.do(editing.append, CACHE, "Dropped by the service.")
    laptop.do(editing.append, CACHE, "From the laptop.")
    carry(laptop, desktop)
    assert desktop.do(copies.settle).changes == []  # With no conflict, it may as well have been removed on purpose.

    desktop.do(editing.append, CACHE, "From the desktop.")
    laptop.do(editing.append, CACHE, "More from the laptop.")
    collide(laptop, desktop)
    laptop.do(copies.settle)
    carry(laptop, desktop)  # So the desktop knows of the conflict from the log alone.
    (question,) = desktop.do(copies.settle).questions
    (offered,) = copies_on(desktop)
    assert "Dropped by the service." in desktop.text(offered)
    assert offered in desktop.text(question) and "Dropped by" not in desktop.text(question)
    carry(desktop, laptop)
    assert laptop.do(copies.settle).changes == []
    (desktop.root / offered).unlink()
    assert desktop.do(copies.settle).changes == []
    assert "Dropped" not in body(desktop) + body(laptop)


def test_a_note_with_a_secret_leaves_no_digest_and_its_dropped_write_is_still_offered(laptop, desktop):
    token = "ghp_" + "k3Jd8sLq0Zx7Vb2Nm5Rt9Yw4Ce6Ua1Hf8GpQ"
    type_in(laptop, "Redis", f"Redis with {token}")
    carry(laptop, desktop)
    desktop.do(editing.append, CACHE, "Dropped by the service.")
    carry(laptop, desktop)
    desktop.do(editing.append, CACHE, "From the desktop.")
    laptop.do(editing.append, CACHE, "From the laptop.")
    collide(laptop, desktop)
    assert not any(row.steps for row in changelog.newest_first(open_vault()))
    desktop.do(copies.settle)
    (offered,) = set(copies_on(desktop)) - {COPY}
    assert "Dropped by the service." in desktop.text(offered) and token not in desktop.text(offered)


def test_a_write_that_this_device_took_back_is_not_offered(laptop, desktop):
    desktop.do(editing.append, CACHE, "A mistake.")
    desktop.do(history.undo)
    desktop.do(editing.append, CACHE, "From the desktop.")
    laptop.do(editing.append, CACHE, "From the laptop.")
    collide(laptop, desktop)
    desktop.do(copies.settle)
    assert copies_on(desktop) == [] and "mistake" not in body(desktop)


def test_unasked_the_author_goes_first_and_only_once_all_is_still(laptop, desktop, both_appended, monkeypatch):
    assert desktop.do(copies.tend) == copies.Settled(is_waiting=True)
    monkeypatch.setattr(copies, "QUIET_SECONDS", 0)
    assert laptop.do(copies.tend) == copies.Settled(is_waiting=True)
    assert desktop.do(copies.tend).changes
    monkeypatch.setattr(copies, "AUTHORS_TURN_SECONDS", 0)
    assert laptop.do(copies.tend).changes


def test_a_device_that_runs_no_jobs_folds_at_its_tick(laptop, desktop, both_appended, monkeypatch):
    monkeypatch.setattr(copies, "QUIET_SECONDS", 0)
    laptop.enter()
    runs.claim_host(open_vault(), time.time())
    carry(laptop, desktop)
    desktop.enter()
    assert "Jobs run on" in tick.tick().message
    assert body(desktop) == both_appended


def test_the_server_folds_between_calls(desktop, both_appended, monkeypatch):
    monkeypatch.setattr(copies, "QUIET_SECONDS", 0)
    monkeypatch.setattr(background, "_TENDING_SECONDS", 0.05)
    desktop.enter()
    with background.Background():
        wait_until(lambda: not (desktop.root / COPY).exists())
    assert body(desktop) == both_appended


@pytest.mark.parametrize("path", ["Daily/Monday.md", "instructions.md", "wiki/photo.png", "wiki/gone.md"])
def test_what_senses_may_not_merge_is_only_asked_about(laptop, path):
    copy = path.replace(".", " (Conflicted copy phone 202601020304).")
    if "gone" not in path:
        write(laptop.root, path, b"One.\n")
    write(laptop.root, copy, b"One.\n\0" if path.endswith("png") else b"One.\n\nTwo.\n")
    before = laptop.files()
    assert len(laptop.do(copies.settle).questions) == 1
    assert [laptop.files().get(each) for each in (path, copy)] == [before.get(path), before[copy]]


def test_a_note_keeps_its_encoding_and_line_ends(laptop, desktop):
    write(laptop.root, CACHE, laptop.text(CACHE).replace("\n", "\r\n").encode("utf-16"))
    carry(laptop, desktop)
    laptop.do(editing.append, CACHE, "ノートから。")
    desktop.do(editing.append, CACHE, "デスクトップから。")
    collide(laptop, desktop)
    desktop.do(copies.settle)
    assert (desktop.root / CACHE).read_bytes().decode("utf-16").endswith("ノートから。\r\n\r\nデスクトップから。\r\n")


@pytest.mark.parametrize(
    ("copy", "original"),
    [
        (COPY, CACHE),
        ("a/b.sync-conflict-20260102-030405-ABCDEFG.sync-conflict-20260102-030406-HIJKLMN.md", "a/b.md"),
        ("Plan (v2) (Conflicted copy phone 202601020304).md", "Plan (v2).md"),
        ("Plan (the owner's conflicted copy 2026-01-02).md", "Plan.md"),
        ("計画 (PC の競合コピー 2026-01-02).md", "計画.md"),
        ("a (Case Conflict)/b.md", None),
        ("Conflict resolution.md", None),
    ],
)
def test_a_copy_is_traced_to_its_note(copy, original):
    assert original_of(copy) == original


def test_syncthing_is_told_to_leave_out_our_pages_and_not_the_persons(laptop):
    laptop.do(pages.regenerate)
    assert not (laptop.root / ".stignore").exists()
    (laptop.root / ".stfolder").mkdir()
    write(laptop.root, ".stignore", "*.psd")
    laptop.do(pages.regenerate)
    assert {"*.psd", "/Home.md", "/index.md", "/log.md"} <= set(laptop.text(".stignore").splitlines())
    write(laptop.root, "index.md", "My own index.\n")
    laptop.do(pages.regenerate)
    lines = laptop.text(".stignore").splitlines()
    assert lines[0] == "*.psd" and "/index.md" not in lines and lines.count("/log.md") == 1


def test_a_rewording_typed_before_a_write_is_not_reverted_by_an_edit_elsewhere(laptop, desktop, monkeypatch):
    type_in(laptop, "Redis", "Valkey")
    laptop.do(editing.append, CACHE, "From the laptop.")
    later = time.time() + 5
    monkeypatch.setattr(time, "time", lambda: later)
    desktop.do(editing.append, CACHE, "From the desktop.")
    desktop.replace(CACHE, "the desktop", "the other one")
    collide(desktop, laptop)
    assert laptop.do(copies.settle).questions
    assert "Valkey" in laptop.text(COPY)


def test_purge_forgets_that_the_note_had_a_conflict(memory):
    path = creating.create(memory, "Diagnosis", "concept", "Private.", "Text.").path
    times = ConflictTimes(memory.vault)
    times.seen = {path: time.time(), "wiki/Other.md": time.time()}
    times.note_check(path, [])
    times.save()

    purging.purge(memory, path)

    left = ConflictTimes(memory.vault)
    assert list(left.seen) == ["wiki/Other.md"] and not left.checked
