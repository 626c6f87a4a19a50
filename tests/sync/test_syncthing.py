"""Two devices that append to one note at once, with the real Syncthing between them."""

import shutil
import time

import pytest

from senses.ops import editing
from senses.sync import copies
from senses.upkeep import pages
from support import syncthing
from support.devices import Device

pytestmark = [pytest.mark.slow, pytest.mark.skipif(not shutil.which("syncthing"), reason="Syncthing is not installed")]

CACHE = "wiki/Cache.md"
ROUNDS = 5
MOST_COPIES = 2  # Syncthing's usual ten would take a longer trial to overflow.


def synced(device):
    """Not the dot-files, among which Syncthing leaves temporary files of its own."""
    files = device.files().items()
    return {path: data for path, data in files if "/." not in f"/{path}" and path not in pages.PAGES}


def come_into_step(pair):
    def is_in_step():
        for each in pair:
            each.scan()
        try:
            return all(each.is_idle() for each in pair) and synced(pair[0].device) == synced(pair[1].device)
        except FileNotFoundError:  # Syncthing moved it just now.
            return False

    syncthing.wait_until(is_in_step)


def absent(lines, texts):
    return [line for line in lines if not any(line.encode() in text for text in texts)]


@pytest.fixture
def devices(home):
    laptop = Device(home / "laptop")
    (laptop.root / ".stfolder").mkdir()
    laptop.create("Cache", "We use Redis.")
    shutil.copytree(laptop.root, home / "desktop/senses-vault", ignore=shutil.ignore_patterns(".stignore"))
    desktop = Device(home / "desktop")
    desktop.do(pages.regenerate)
    return laptop, desktop


def test_appends_are_folded_as_they_collide(devices):
    written = []
    with syncthing.paired(*devices, MOST_COPIES) as pair:
        come_into_step(pair)
        for number in range(ROUNDS):
            for device in devices:
                for part in range(1 + number % 2):
                    written.append(f"Line {number}.{part} from the {device.home.name}.")
                    device.do(editing.append, CACHE, written[-1])
            come_into_step(pair)
            settled = devices[number % 2].do(copies.settle)
            assert CACHE in settled.changed and not settled.questions
            come_into_step(pair)
            time.sleep(1)  # A copy is named by the second, and one whose name was folded before counts as undone.

    for device in devices:
        assert device.do(copies.settle).changes == []
        assert [device.text(CACHE).count(line) for line in written] == [1] * len(written)
        assert [path for path in synced(device) if path.startswith("wiki/Cache")] == [CACHE]


def test_no_acknowledged_write_stays_lost(devices):
    laptop, desktop = devices
    written = []

    with syncthing.paired(laptop, desktop, MOST_COPIES) as pair:
        come_into_step(pair)
        for number in range(ROUNDS):
            for device in (laptop, desktop):
                written.append(f"Line {number} from the {device.home.name}.")
                device.do(editing.append, CACHE, written[-1])
            come_into_step(pair)
        assert absent(written, synced(laptop).values()), "Syncthing dropped nothing, so this trial shows nothing"

        for _ in range(ROUNDS):
            changes = [device.do(copies.settle).changes for device in (laptop, desktop)]
            come_into_step(pair)
            if not any(changes):
                break
        assert not any(changes), "the devices are still answering each other"

    beside_the_note = {path: data for path, data in synced(desktop).items() if path.startswith("wiki/Cache")}
    assert absent(written, beside_the_note.values()) == []
    assert all(desktop.text(CACHE).count(line) <= 1 for line in written)
    asked = "".join(desktop.text(question.path) for question in desktop.conflicts())
    assert [path for path in beside_the_note if path not in asked] == []
    for each in pair:
        assert not any(page in each.log.read_text() for page in pages.PAGES)
        assert not list(each.device.root.glob("*.sync-conflict-*"))
