import re

import pytest

from senses.jobs import dreams
from support import note


class Dream:
    """A dream note as the person meets it in an editor."""

    def __init__(self, file):
        self.file = file

    @property
    def text(self):
        return self.file.read_bytes().decode()

    def save(self, text):
        self.file.write_bytes(text if isinstance(text, bytes) else text.encode())

    def tick(self, *numbers, mark="x"):
        for number in numbers:
            self.save(re.sub(rf"(?m)^- \[.\] (\*\*{number}\.)", rf"- [{mark}] \1", self.text))


@pytest.fixture
def notes(root):
    note(root, "wiki/a.md", "Alpha links to [[b]].\n\n## Refunds\n\nWithin a month.\n", description="A")
    note(root, "wiki/b.md", "Beta.\n", description="B")
    note(root, "wiki/c.md", "Gamma.\n", description="C")
    note(root, "wiki/請求書.md", "月末に送る。\n", description="請求")


@pytest.fixture
def propose(memory, root, notes):
    """Propose each step, or list of steps, as a proposal of its own."""

    def propose(*steps, reason="It is time."):
        return Dream(root / dreams.propose(memory, [{"reason": reason, "steps": each} for each in steps]).path)

    return propose
