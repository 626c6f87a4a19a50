"""A dream quotes notes, and must not carry a hidden one to the remote."""

import pytest

from senses.jobs import dreams
from support import configure, git, write


@pytest.mark.parametrize("means", ["pattern", "dragged"])
def test_sync_pushes_no_preview_of_a_hidden_note(pair, remote, means):
    laptop, desktop = pair
    path = laptop.create("Pay", "A quokka earns nine.")
    steps = [{"op": "merge", "note": "Pay", "into": "Cache"}]
    dream = laptop.do(dreams.propose, [{"reason": "Tidier.", "steps": steps}]).path
    assert "quokka" in laptop.text(dream)
    if means == "dragged":
        write(laptop.root, "Diary/Pay.md", laptop.text(path))
        (laptop.root / path).unlink()
    configure(exclude=["Diary/", *([path] if means == "pattern" else [])])
    laptop.sync()
    desktop.sync()
    assert "quokka" not in git(remote, "log", "--all", "--patch")
    assert "hidden or gone" in desktop.text(dream)
