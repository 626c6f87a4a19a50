"""Real processes, killed at each step of a change and of its recovery."""

import itertools
import os
import shutil
import signal

import pytest

from senses.ops import editing, moving, reading, restructuring
from senses.ops.memory import open_memory
from senses.upkeep.running import run_operation
from senses.vault import files, journal, lock
from senses.vault.vault import open_vault
from support import contents, note, senses, write
from support.notes import files_holding, notes_in

pytestmark = pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")


def killed_at(step, work):
    """Run `work` in a child that dies just before its `step`th act on the disk. False if it had finished by then."""
    child = os.fork()
    if child:
        status = os.waitpid(child, 0)[1]
        assert os.WIFSIGNALED(status) or os.WEXITSTATUS(status) == 0
        return os.WIFSIGNALED(status)
    steps = itertools.count()

    def fatal(function):
        def wrapped(*arguments, **options):
            if next(steps) == step:
                os.kill(os.getpid(), signal.SIGKILL)
            return function(*arguments, **options)

        return wrapped

    try:
        for module, names in ((os, ("link", "replace", "unlink", "fsync")), (journal, ("begin", "settle", "drop"))):
            for name in names:
                setattr(module, name, fatal(getattr(module, name)))
        work()
        os._exit(0)
    finally:
        os._exit(1)


def move():
    with open_memory() as memory:
        moving.move(memory, "wiki/a.md", "wiki/deep/renamed.md")


def split():
    with open_memory() as memory:
        restructuring.split(memory, "wiki/a.md", ["Part"], "Child")


def recover():
    with lock.locked(open_vault()):
        pass


def start_afresh(home, root):
    shutil.rmtree(root)
    shutil.rmtree(home / ".local", ignore_errors=True)
    note(root, "wiki/a.md", "See [b](b.md).\n\n## Part\n\nThe only copy.\n")
    note(root, "wiki/b.md", "See [[a]] and [[a#Part]].\n")
    return notes_in(root)


def test_a_change_killed_at_every_step_and_again_in_recovery_ends_wholly_before_or_after(home, root):
    before = start_afresh(home, root)
    move()
    after = notes_in(root)
    outcomes = []
    for step in itertools.count():
        start_afresh(home, root)
        if not killed_at(step, move):
            break
        for recovery_step in itertools.count():
            if not killed_at(recovery_step, recover):
                break
        assert notes_in(root) in (before, after), f"killed at step {step}"
        outcomes.append(notes_in(root) == after)
    assert len(outcomes) > 10
    assert set(outcomes) == {False, True}


@pytest.mark.parametrize("edited", ["wiki/a.md", "wiki/b.md", "wiki/Child.md"])
def test_an_edit_made_after_a_crash_is_never_lost(home, root, edited):
    for step in itertools.count():
        start_afresh(home, root)
        if not killed_at(step, split):
            break
        with open(root / edited, "a") as file:
            file.write("Typed after the crash.\n")
        recover()
        assert "Typed after the crash." in (root / edited).read_text()
        assert [path for path in files_holding(root, "The only copy.") if "Conflicted" not in path]
        with open_memory() as memory:
            assert editing.append(memory, "wiki/b.md", "Writing goes on.").change
    assert step > 10


def test_a_change_that_cannot_be_taken_back_is_kept_as_a_conflict_note(home, root):
    for step in itertools.count():
        start_afresh(home, root)
        killed_at(step, split)
        if "The only copy." not in (root / "wiki/a.md").read_text():
            break
    (root / "wiki/a.md").write_text("Rewritten by hand.\n")
    recover()
    [kept] = [path for path in contents(root) if "Conflicted copy" in path]
    assert "The only copy." in (root / kept).read_text()
    assert not journal.pending(open_vault())


def test_a_reader_does_not_see_half_a_change(home, root):
    for step in itertools.count():
        before = start_afresh(home, root)
        killed_at(step, move)
        if "renamed" in (root / "wiki/b.md").read_text():
            break
    with open_memory() as memory:
        assert "[[a]]" in reading.read(memory, "wiki/b.md").body
    assert notes_in(root) == before


@pytest.mark.slow
@pytest.mark.parametrize("next_run", [["search", "tides"], ["append", "Tides"]], ids=["a read", "a write"])
def test_what_a_killed_write_leaves_is_cleared_by_the_next_run(root, next_run):
    note(root, "wiki/Tides.md", "Twice a day.\n")

    def write_and_regenerate():
        run_operation(open_memory, lambda memory: editing.append(memory, "Tides", "And again."))

    left_some = False
    for step in itertools.takewhile(lambda step: killed_at(step, write_and_regenerate), itertools.count()):
        left_some |= any(root.rglob(".senses-*.tmp"))
        senses(*next_run, stdin="More.")
        assert list(root.rglob(".senses-*.tmp")) == [], step
    assert left_some


def test_outside_the_vault_only_an_abandoned_temporary_file_is_cleared(home):
    abandoned, live = write(home, ".senses-0a.tmp", "half"), write(home, ".senses-0b.tmp", "half")
    os.utime(abandoned, (0, 0))
    files.replace(str(home / "settings.json"), b"{}")
    assert (abandoned.exists(), live.exists()) == (False, True)
