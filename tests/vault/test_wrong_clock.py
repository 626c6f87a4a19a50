import time
from contextlib import contextmanager

import pytest

from senses.notes.times import DAY
from senses.ops import creating
from senses.vault import changelog, events, journal


@pytest.fixture
def clock(monkeypatch):
    @contextmanager
    def ahead_by(days):
        real = time.time
        with monkeypatch.context() as patch:
            patch.setattr(time, "time", lambda: real() + days * DAY)
            yield

    return ahead_by


def start(vault, name):
    events.log(vault, name)
    events.prune(vault)


def kinds(vault):
    return [event["kind"] for event in events.since(vault, 0)]


def test_one_start_two_years_ahead_prunes_no_event_and_leaves_none_on_top(vault, clock):
    start(vault, "sound")
    with clock(730):
        start(vault, "wrong")
        start(vault, "wrong")
    assert kinds(vault) == ["sound"]


def test_a_clock_that_stays_ahead_for_days_is_believed(vault, clock):
    start(vault, "old")
    for day in (730, 731, 732):
        with clock(day):
            start(vault, "new")
    with clock(732):
        assert kinds(vault) == ["new"] * 3


def test_a_change_under_a_wrong_clock_prunes_no_journal_and_keeps_its_place_in_the_log(memory, clock, monkeypatch):
    monkeypatch.setattr(journal, "ALWAYS_KEPT", 1)
    for title, days in (("First", -2), ("Wrong", 730), ("Last", 0)):
        with clock(days):
            creating.create(memory, title, "concept", "d")
    vault = memory.vault
    assert len(journal.done(vault)) == 3
    assert [row.paths for row in changelog.newest_first(vault)] == [
        ["wiki/Last.md"],
        ["wiki/Wrong.md"],
        ["wiki/First.md"],
    ]
    assert [row.paths for row in changelog.since(vault, time.time() - DAY)] == [["wiki/Last.md"]]


def test_a_clock_set_far_back_keeps_the_log_in_order(memory, clock):
    for title in ("First", "Last"):
        creating.create(memory, title, "concept", "d")
    with clock(-3650):
        assert [row.paths for row in changelog.newest_first(memory.vault)] == [["wiki/Last.md"], ["wiki/First.md"]]
