import pytest

from senses.ops import creating, reading, verifying
from senses.ops.memory import open_memory
from support import repository, write


@pytest.fixture
def in_api(home, root):
    project = repository(home / "api", remote="https://example.com/acme/api", files={"pay.py": "LIMIT = 5\n"})
    write(root, "raw/terms.md", "At most five calls a second.\n")
    with open_memory(folder=str(project)) as memory:
        yield memory


def drifted(memory, type, **options):
    path = creating.create(memory, "Rate", type, "Five a second", "Five.", keys={"covers": ["pay.py"]}, **options).path
    write(memory.caller.folder, "pay.py", "LIMIT = 5  # A second.\n")
    assert bool(reading.read(memory, path).labels) == (type != "constraint")  # Code casts no doubt on a rule.
    return path


@pytest.mark.parametrize(
    ("type", "sources", "trust"),
    [
        ("constraint", [], "unverified"),
        ("decision", [], "unverified"),
        ("concept", ["raw/terms.md"], "unverified"),
        ("concept", ["https://example.com/terms"], "unverified"),
        ("concept", [], "machine-confirmed"),
    ],
)
def test_code_clears_the_label_and_bears_out_only_a_description_of_itself(in_api, type, sources, trust):
    path = drifted(in_api, type, sources=sources)
    verifying.confirm(in_api, path)
    found = reading.read(in_api, path)
    assert (found.labels, found.trust) == ([], trust)


def test_trust_in_a_rule_rises_once_its_source_is_read_or_the_person_verifies(in_api):
    path = drifted(in_api, "constraint", sources=["raw/terms.md"])
    reading.read(in_api, "raw/terms.md")
    verifying.confirm(in_api, path)
    assert reading.read(in_api, path).trust == "machine-confirmed"
    verifying.verify(in_api, path)
    assert reading.read(in_api, path).trust == "human-reviewed"
