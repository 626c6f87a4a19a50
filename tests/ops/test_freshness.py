"""Each operation looks at the disk once, however many others it calls."""

import pytest

import senses as library
from senses.index import refresh
from senses.ops import creating, searching
from senses.upkeep import kpi
from support import note


@pytest.fixture
def looks(monkeypatch):
    made = []
    real = refresh.refresh

    def counted(*arguments, **options):
        made.append(arguments)
        return real(*arguments, **options)

    monkeypatch.setattr(refresh, "refresh", counted)
    return made


def test_an_operation_built_from_others_looks_once(memory, looks):
    kpi.measure(memory)
    assert len(looks) == 1


def test_a_memory_that_stays_open_sees_later_edits(root, memory):
    assert not searching.search(memory, "quokka").results
    note(root, "wiki/Quokka.md", "A quokka.")
    assert searching.search(memory, "quokka").results[0].path == "wiki/Quokka.md"


def test_a_move_repairs_a_link_that_was_typed_just_before(root, memory):
    creating.create(memory, "Cache", "concept", "The cache.")
    linker = note(root, "wiki/Plan.md", "See [[Cache]].")
    library.move(memory, "wiki/Cache.md", "Store")
    assert "[[Store" in linker.read_text()
