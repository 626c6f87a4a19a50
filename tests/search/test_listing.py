import os
import subprocess
import sys
from types import SimpleNamespace

import pytest

from senses.index import stamps
from support import note, write

# In a process of its own, as a test runner's threads would keep it from forking.
BOTH = """
import os
from senses.index import stamps
parent = os.getpid()
print(stamps.in_two_processes(lambda: "here", lambda: {aside}))
"""


@pytest.mark.skipif(os.cpu_count() < 2, reason="it needs a second core")
@pytest.mark.parametrize("aside", ["os.getpid() != parent", "os.getpid() == parent or os._exit(1)"])
def test_the_second_half_is_a_childs_and_is_done_again_if_that_fails(aside):
    done = subprocess.run([sys.executable, "-c", BOTH.format(aside=aside)], capture_output=True, text=True)
    assert done.stdout == "('here', True)\n"


def test_a_shared_walk_finds_what_a_whole_one_does(vault, root, monkeypatch):
    monkeypatch.setattr(stamps, "in_two_processes", lambda here, aside: (here(), aside()))
    for number in range(700):
        note(root, f"{'flat' if number > 40 else f'deep/{number % 7}/{number % 3}'}/A rather long name {number}.md")
    write(root, "deep/picture.png", b"")
    note(root, ".hidden/a.md")
    (root / "loop").symlink_to(root)
    whole, shared = (stamps.Listing(vault, None, outside=False, large=large) for large in (False, True))
    assert shared.by_path() == whole.by_path() and shared.digests() == whole.digests()
    assert whole.by_path().keys() == {path for path, _ in vault.walk()}


def test_a_share_whose_folders_all_claim_to_have_no_subfolders_is_listed_whole(vault, root, monkeypatch):
    monkeypatch.setattr(stamps, "in_two_processes", lambda here, aside: (here(), aside()))
    monkeypatch.setattr(os, "fstat", lambda _: SimpleNamespace(st_nlink=2, st_size=0))
    for number in range(75):
        note(root, f"{number % 5}/{number % 3}/{number}.md")
    shared = stamps.Listing(vault, None, outside=False, large=True)
    assert len(shared.by_path()) == 75
    assert shared.digests() == stamps.Listing(vault, None, outside=False).digests()
