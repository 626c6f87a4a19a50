"""What `sync` keeps on the device, and what it says of files that go."""

import os
import subprocess
import sys

import pytest

from senses.errors import SensesError
from support import configure, git, senses, write
from support.devices import Device

CACHE = "wiki/Cache.md"
TOKEN = "gh" + "p_" + "aB3dE5" * 6


def everything_in(remote):
    """The bytes of every object, whether or not a branch leads to it."""
    return subprocess.check_output(["git", "-C", remote, "cat-file", "--batch-all-objects", "--batch"])


def type_in(device, path, line):
    write(device.root, path, f"{device.text(path)}\n{line}\n")


def exclude(device, *patterns):
    device.enter()
    configure(vault=str(device.root), exclude=list(patterns))


@pytest.mark.parametrize(
    ("path", "encoding"),
    [(CACHE, "utf-8"), ("Mine/[new]*.md", "utf-8"), ("Mine/Windows.md", "utf-16"), ("raw/env.txt", "utf-8")],
)
@pytest.mark.parametrize("staged", [False, True])
def test_a_file_with_a_secret_is_held_back_and_named_and_the_rest_goes(pair, remote, path, encoding, staged):
    laptop, desktop = pair
    file = write(laptop.root, path, "")
    file.write_bytes(f"Use {TOKEN} here.\n".encode(encoding))
    laptop.create("Queue", "Kafka.")
    if staged:
        git(laptop.root, "add", "-A")
    assert f"Held back: {path}" in senses("sync").stderr
    assert laptop.sync().held_back == [path]
    assert TOKEN.encode() not in everything_in(remote).replace(b"\0", b"")
    assert desktop.sync().received == ["wiki/Queue.md"]
    assert "Redis" in desktop.text(CACHE)

    file.write_text("Use the token in the safe.\n")
    assert laptop.sync().held_back == []
    assert desktop.sync().received == [path]


@pytest.mark.parametrize("line", [f"Use {TOKEN}", "Dear diary"])
@pytest.mark.parametrize("old", ["Redis", "Nothing else is cached."])
def test_a_note_that_is_held_back_still_receives_edits(pair, remote, line, old):
    laptop, desktop = pair
    desktop.replace(CACHE, old, "Valkey")
    desktop.sync()
    if TOKEN not in line:
        exclude(laptop, CACHE)
    write(laptop.root, CACHE, laptop.text(CACHE).replace("is cached.", f"is cached. {line}"))
    laptop.create("Queue", "Kafka.")
    for device in (laptop, desktop, laptop):
        device.sync()
    assert "Valkey" in laptop.text(CACHE) and "Valkey" in desktop.text(CACHE)
    assert any(line.encode() in data for data in laptop.files().values())
    assert line.encode() not in everything_in(remote)
    assert "Kafka." in desktop.text("wiki/Queue.md")


def test_a_note_that_is_held_back_outlives_its_removal_elsewhere(pair, remote):
    laptop, desktop = pair
    (desktop.root / CACHE).unlink()
    desktop.sync()
    type_in(laptop, CACHE, TOKEN)
    assert laptop.sync().removed == []
    assert TOKEN in laptop.text(CACHE) and TOKEN.encode() not in everything_in(remote)


def test_a_tracked_note_that_is_excluded_is_neither_pushed_nor_removed_elsewhere(pair, remote):
    laptop, desktop = pair
    exclude(laptop, CACHE)
    type_in(laptop, CACHE, "Dear diary")
    laptop.create("Queue", "Kafka.")
    assert laptop.sync().notices == ["Excluded files that are not synced: 1."]
    assert desktop.sync().removed == []
    assert "Redis" in desktop.text(CACHE) and b"Dear diary" not in everything_in(remote)


@pytest.mark.parametrize("is_first_push", [False, True])
def test_a_note_that_was_committed_offline_and_then_excluded_is_not_pushed(home, remote, is_first_push):
    device = Device(home / "laptop").join(remote)
    if not is_first_push:
        device.sync()
    write(device.root, "Diary/Monday.md", "Dear diary\n")
    device.create("Queue", "Kafka.")
    remote.rename(home / "away")
    with pytest.raises(SensesError, match="could not be reached"):
        device.sync()
    (home / "away").rename(remote)
    exclude(device, "Diary/")
    assert device.sync().pushed
    assert b"Kafka." in everything_in(remote) and b"Dear diary" not in everything_in(remote)
    assert device.text("Diary/Monday.md") == "Dear diary\n"


def test_a_secret_in_the_persons_own_commit_stops_the_push_until_they_do_as_it_says(pair, remote):
    laptop, _ = pair
    type_in(laptop, CACHE, TOKEN)
    git(laptop.root, "commit", "-qam", "By hand")
    write(laptop.root, CACHE, laptop.text(CACHE).replace(TOKEN, "It is in the safe."))
    with pytest.raises(SensesError, match=f"a secret, in {CACHE}") as refusal:
        laptop.sync()
    git(laptop.root, *str(refusal.value).split("`")[1].split()[1:])
    assert laptop.sync().pushed
    assert b"in the safe" in everything_in(remote) and TOKEN.encode() not in everything_in(remote)


def test_what_the_person_has_pushed_holds_nothing_back(pair):
    laptop, desktop = pair
    type_in(laptop, CACHE, TOKEN)
    git(laptop.root, "commit", "-qam", "It is no secret")
    git(laptop.root, "push", "-q")
    type_in(laptop, CACHE, "More.")
    (laptop.root / CACHE).rename(laptop.root / "wiki/Store.md")
    assert laptop.sync().held_back == []
    desktop.sync()
    assert "More." in desktop.text("wiki/Store.md")


@pytest.mark.parametrize("is_hidden", [False, True])
def test_a_note_that_is_gone_is_told_as_removed_with_a_warning_where_it_was_hidden(pair, is_hidden):
    laptop, desktop = pair
    exclude(laptop, "Diary/")
    if is_hidden:
        write(laptop.root, "Diary/Cache.md", laptop.text(CACHE))
    (laptop.root / CACHE).unlink()
    assert (f"hides it: {CACHE}. Your other devices will remove" in senses("sync").stderr) is is_hidden
    desktop.enter()
    said = senses("sync").stdout
    assert f"Removed 1 file: {CACHE}" in said and "Received" not in said


@pytest.mark.parametrize("victims", ["$PPID", "$(cat ~/senses.pid) $PPID"])
@pytest.mark.parametrize("ref", ["refs/heads/main", "refs/remotes/origin/main"])
def test_the_locks_of_a_killed_git_are_cleared_by_the_next_run(pair, remote, victims, ref):
    laptop, desktop = pair
    desktop.create("Queue", "Kafka.")
    desktop.sync()
    laptop.replace(CACHE, "Redis", "Valkey")
    # git runs this hook while it holds the locks of the refs that it is about to move.
    killer = f'#!/bin/sh\nif [ "$1" = prepared ] && grep -q {ref}; then kill -9 {victims}; fi\n'
    hook = write(laptop.root, ".git/hooks/reference-transaction", killer)
    hook.chmod(0o755)
    line = f"echo $$ > ~/senses.pid; exec {sys.executable} -m senses sync"
    assert subprocess.run(["sh", "-c", line], stdin=subprocess.DEVNULL, capture_output=True).returncode
    hook.unlink()
    assert (laptop.root / f".git/{ref}.lock").exists()

    assert laptop.sync().pushed
    assert "Valkey" in git(remote, "show", f"main:{CACHE}")
    assert list((laptop.root / ".git").rglob("*.lock")) == []


def test_a_lock_of_the_persons_own_git_is_left_alone(pair):
    laptop, _ = pair
    laptop.replace(CACHE, "Redis", "Valkey")
    lock = write(laptop.root, ".git/HEAD.lock", "")
    for _ in range(2):
        with pytest.raises(SensesError, match=r"HEAD\.lock"):
            laptop.sync()
    assert os.path.exists(lock)


def test_devices_that_saw_a_rule_at_different_times_come_to_rest(pair):
    laptop, _ = pair
    rule = "---\ntype: constraint\ndescription: Round half up.\ncovers: [src/]\n---\n{}\n"
    write(laptop.root, "wiki/Rounding.md", rule.format("Round half up."))
    laptop.sync()
    write(laptop.root, "wiki/Rounding.md", rule.format("Round half to even."))
    for device in pair * 2:
        device.sync()
    assert [device.sync().pushed for device in pair] == [False, False]
