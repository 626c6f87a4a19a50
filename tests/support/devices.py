"""Several devices in one process: each is a home folder with its own state and its own copy of the vault."""

import os
import shutil

from senses.install import adopting
from senses.ops import creating, editing, questions, searching
from senses.ops.memory import open_memory
from senses.sync import driver
from senses.upkeep import lint
from senses.upkeep.running import run_operation
from support import contents, git


class Device:
    def __init__(self, home, folder="senses-vault"):
        self.home, self.root = home, home / folder
        home.mkdir(parents=True, exist_ok=True)
        self.enter()
        adopting.init(str(self.root))

    def enter(self):
        """Be this device from now on. The `home` fixture puts HOME back after the test."""
        os.environ["HOME"] = str(self.home)

    def join(self, remote, branch="main", top=None):
        git(top or self.root, "init", "-q", "-b", branch)
        git(top or self.root, "remote", "add", "origin", str(remote))
        return self

    def do(self, operation, *arguments, **options):
        self.enter()
        return run_operation(open_memory, lambda memory: operation(memory, *arguments, **options))

    def create(self, title, body, **options):
        return self.do(creating.create, title, "concept", f"About {title}", body, **options).path

    def replace(self, note, old, new):
        return self.do(editing.edit, note, new, old=old)

    def sync(self):
        return self.do(driver.sync)

    def text(self, path):
        return (self.root / path).read_text()

    def files(self):
        return {path: data for path, data in contents(self.root).items() if not path.startswith(".git/")}

    def found(self, query):
        return [hit.path for hit in self.do(searching.search, query, hops=0).results]

    def conflicts(self):
        return [question for question in self.do(questions.listing).questions if question.origin == "sync"]

    def errors(self):
        return [finding for finding in self.do(lint.lint).findings if finding.severity == "error"]


def carry(source, target):
    """Make the target's notes the source's. Each log table is written by one device, and only grows."""
    for path in target.files().keys() - source.files().keys():
        if not path.startswith("log/"):
            (target.root / path).unlink()
    for one, other in ((source, target), (target, source)):
        present = other.files()
        for path, data in one.files().items():
            is_newer = len(data) > len(present.get(path, b"")) if path.startswith("log/") else one is source
            if is_newer and data != present.get(path):
                (other.root / path).parent.mkdir(exist_ok=True)
                shutil.copy2(one.root / path, other.root / path)


def settle(first, second):
    """Sync until both agree, and give the questions that came of it."""
    for device in (first, second, first, second):
        device.sync()
    assert first.files() == second.files()
    assert not any(b"<<<<<<<" in data or b">>>>>>>" in data for data in first.files().values())
    assert first.errors() == []
    return first.conflicts()
