"""The table of small state files."""

from pathlib import Path

import pytest

from senses.errors import SensesError
from senses.vault import state


def test_the_files_that_jobs_kept_apart_are_joined_by_the_next_save(vault):
    Path(vault.state, "tries.json").write_text('{"format": 1, "tries": {"a": 1}}')
    Path(vault.state, "reviewed.json").write_text('{"format": 1, "until": {"shop": 5}}')
    state.update(state.JOBS, {"shown": ["b"]}, vault)
    assert state.load(state.JOBS, vault) == {"tries": {"a": 1}, "until": {"shop": 5}, "shown": ["b"]}
    assert [file.name for file in Path(vault.state).glob("*.json")] == ["jobs.json"]


def test_a_lock_has_one_holder_at_a_time(vault):
    place = state.path(state.JOBS_LOCK, vault)
    with state.Lock(place) as first, state.Lock(place, seconds=0.01) as second:
        assert first and not second
        with state.Lock(place, seconds=0) as after_a_failed_try:
            assert not after_a_failed_try
    with state.Lock(place, seconds=0) as afterwards:
        assert afterwards


@pytest.mark.parametrize("content", ['{"format": 2, "tries": {}}', "{", "[]"])
def test_a_file_of_another_format_or_a_damaged_one_is_empty(vault, content):
    Path(vault.state, "jobs.json").write_text(content)
    assert state.load(state.JOBS, vault) == {}


def test_newer_marks_are_refused_rather_than_overwritten(vault):
    Path(vault.state, "ingested.json").write_text('{"format": 2}')
    with pytest.raises(SensesError, match="newer senses"):
        state.load(state.EXTERNAL_MARKS, vault)
