"""The table of small state files."""

from pathlib import Path

import pytest

from senses.errors import SensesError
from senses.store import state


def test_the_envelope_is_saved_first_and_left_out_on_loading(vault):
    state.save(state.TRIES, {"tries": {"a": 1}}, vault)
    assert Path(vault.state, "tries.json").read_text() == '{"format": 1, "tries": {"a": 1}}'
    assert state.load(state.TRIES, vault) == {"tries": {"a": 1}}


@pytest.mark.parametrize("content", ['{"format": 2, "tries": {}}', "{", "[]"])
def test_a_file_of_another_format_or_a_damaged_one_is_empty(vault, content):
    Path(vault.state, "tries.json").write_text(content)
    assert state.load(state.TRIES, vault) == {}


def test_newer_marks_are_refused_rather_than_overwritten(vault):
    Path(vault.state, "ingested.json").write_text('{"format": 2}')
    with pytest.raises(SensesError, match="newer senses"):
        state.load(state.EXTERNAL_MARKS, vault)
