"""Random histories of one note on two devices. Each line is new when written, so its fate can be followed."""

import itertools
import random
import shutil
from collections import Counter

import pytest

from senses.notes import frontmatter
from senses.ops import editing, history, reading
from senses.sync import copies
from support import configure, write
from support.devices import Device, carry


class History:
    def __init__(self, seed, devices):
        self.random = random.Random(seed)
        self.devices = devices
        self.lines = (f"- Line {seed}.{number}." for number in itertools.count())
        self.typing = self.random.choice([0, 0, 0.2, 0.5])  # The share of changes that are made in an editor.
        self.was_typed = False
        self.gap = self.random.choice(["\n", "\n\n"])
        first = self.gap.join(itertools.islice(self.lines, 6)) + "\n"
        if self.random.random() < 0.5:
            self.path = devices[0].create(f"Note {seed}", first)
        else:  # With no stamp, taking a change back by hand gives the earlier bytes exactly.
            self.path = f"Mine/Note {seed}.md"
            write(devices[0].root, self.path, first)
        carry(*devices)

    def lines_on(self, device, path=None):
        body = frontmatter.parse(device.text(path or self.path)).body
        return [line for line in body.splitlines() if line]

    def change(self, device, may_undo=False):
        lines = self.lines_on(device)
        old = lines[-1] if self.random.random() < 0.4 else self.random.choice(lines)
        kinds = ["append", "append", "insert", "reword", "move", *["remove"] * 2 * (len(lines) > 2)]
        kind = self.random.choice(kinds)
        new = next(self.lines)
        place = lines.index(old)
        if kind == "append":
            lines.append(new)
        else:
            lines[place : place + 1] = {"insert": [new, old], "reword": [new]}.get(kind, [])
        if kind == "move":
            lines.insert(self.random.randrange(len(lines) + 1), old)
        body = self.gap.join(lines) + "\n"
        if self.random.random() < self.typing:
            write(device.root, self.path, frontmatter.parse(device.text(self.path)).head + body)
            self.was_typed = True
            return
        if kind == "append":
            done = device.do(editing.append, self.path, new)
        else:
            done = device.do(editing.edit, self.path, body, expect=device.do(reading.read, self.path).version)
        if may_undo and done.change and self.random.random() < 0.1:
            device.do(history.undo, done.change)

    def run(self):
        """Take turns for a while, then change the note on both devices at once. Gives how the conflict was settled."""
        for _ in range(self.random.randrange(4)):
            one, other = self.random.sample(self.devices, 2)
            self.change(one)
            carry(one, other)
        shared = set(self.lines_on(self.devices[0]))
        self.was_typed = False
        for device in self.devices:
            for _ in range(self.random.choice([1, 1, 2, 3])):
                self.change(device, may_undo=True)
        winner, loser = self.random.sample(self.devices, 2)
        sides = [set(self.lines_on(device)) for device in (winner, loser)]
        texts = [device.text(self.path) for device in (winner, loser)]
        copy = self.path.replace(".md", ".sync-conflict-20260102-030405-ABCDEFG.md")
        write(winner.root, copy, texts[1])
        carry(winner, loser)

        first, second = self.random.sample(self.devices, 2)
        asked = "".join(map(first.text, first.do(copies.settle).questions))
        carry(first, second)
        second.do(copies.settle)
        carry(second, first)

        if (first.root / copy).exists():
            assert [first.text(each) for each in (self.path, copy)] == texts and copy in asked
            return "asked"
        removed = (shared - sides[0]) | (shared - sides[1])
        assert sorted(self.lines_on(first)) == sorted((sides[0] | sides[1]) - removed)
        return "folded"


def new_devices(folder):
    laptop = Device(folder / "laptop")
    shutil.copytree(laptop.root, folder / "desktop/senses-vault")
    devices = [laptop, Device(folder / "desktop")]
    for device in devices:
        device.enter()
        configure(vault=str(device.root), writable=["Mine"])
    return devices


@pytest.mark.parametrize("histories", [10, pytest.param(200, marks=pytest.mark.slow)])
def test_settling_loses_no_line_and_revives_none(home, histories):
    outcomes = Counter()
    for seed in range(histories):
        if seed % 10 == 0:  # Every write regenerates the pages, which is slower in a fuller vault.
            devices = new_devices(home / str(seed))
        trial = History(seed, devices)
        outcome = trial.run()
        outcomes[outcome, "typed" if trial.was_typed else "written"] += 1
    print(sorted(outcomes.items()))
    assert {outcome for outcome, _ in outcomes} == {"folded", "asked"}
