"""Two devices whose vault a service such as Syncthing copies, file by file."""

import shutil

import pytest

from senses.notes import frontmatter
from senses.ops import catalog, editing, history, moving, reading
from senses.upkeep import lint, pages
from support import write
from support.devices import Device

CACHE = "wiki/Cache.md"


@pytest.fixture
def laptop(home):
    device = Device(home / "laptop")
    device.create("Cache", "We use Redis.")
    return device


@pytest.fixture
def desktop(home, laptop):
    shutil.copytree(laptop.root, home / "desktop/senses-vault")
    return Device(home / "desktop")


def changed(device, before):
    return {path: data for path, data in device.files().items() if before.get(path) != data}


def carry(source, target, before):
    for path, data in changed(source, before).items():
        write(target.root, path, data)
    for path in before.keys() - source.files().keys():
        (target.root / path).unlink()


def read(device, times):
    for _ in range(times):
        device.do(reading.read, "Cache")
    device.do(pages.regenerate)


def test_two_devices_never_write_the_same_log_file(laptop, desktop):
    carry(desktop, laptop, {})
    before = laptop.files()
    for device in (laptop, desktop):
        device.do(editing.append, CACHE, "More.")
        (device.root / CACHE).rename(device.root / "qa/Cache.md")
        read(device, 1)
    logs = [{path for path in changed(device, before) if path.startswith("log/")} for device in (laptop, desktop)]
    assert len(logs[0]) == len(logs[1]) == 2 and logs[0].isdisjoint(logs[1])


def test_nothing_is_doubled_and_conflict_copies_are_reported_and_not_served(laptop, desktop):
    before = desktop.files()
    laptop.replace(CACHE, "Redis", "Valkey")
    desktop.replace(CACHE, "Redis", "Memcached")
    losers = {path: data for path, data in changed(desktop, before).items() if path in changed(laptop, before)}
    assert {CACHE, "log.md"} <= losers.keys()
    carry(laptop, desktop, {})
    for path, data in losers.items():
        write(desktop.root, path.replace(".md", ".sync-conflict-20260102-030405-ABCDEFG.md"), data)

    report = desktop.do(lint.lint, fix=True)
    copies = [finding.path for finding in report.findings if finding.code == "sync-conflict"]
    assert copies == ["wiki/Cache.sync-conflict-20260102-030405-ABCDEFG.md"]
    assert desktop.found("Memcached") == [] and desktop.found("Valkey") == [CACHE]
    assert "---" not in frontmatter.parse(desktop.text(CACHE)).body
    assert sorted(change.op for change in desktop.do(history.log, CACHE).changes) == ["create", "edit", "edit"]
    assert desktop.text("log.md").count("**Rewrote**") == 2


def test_forgetting_counts_the_reads_of_every_device(laptop, desktop):
    before = laptop.files()
    read(laptop, 2)
    read(desktop, 1)
    assert [note.path for note in desktop.do(catalog.forgotten, days=-1).notes] == [CACHE]
    carry(laptop, desktop, before)
    assert desktop.do(catalog.forgotten, days=-1).notes == []


def test_reads_on_a_device_that_is_switched_off_follow_a_move(laptop, desktop):
    before = laptop.files()
    read(laptop, 3)
    carry(laptop, desktop, before)
    desktop.do(moving.move, CACHE, "Caching")
    assert desktop.do(catalog.forgotten, days=-1).notes == []
