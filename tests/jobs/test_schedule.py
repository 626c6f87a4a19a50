"""What runs when, and on which device."""

import json
import shutil
import time
from collections import Counter
from datetime import date, datetime, timedelta

import pytest

from senses.errors import SensesError
from senses.install import claude
from senses.jobs import definitions, due, kinds, tick
from senses.jobs.definitions import Job
from senses.jobs.work import Tally, Work
from senses.vault import notices, runs, settings
from senses.vault.runs import Run
from senses.vault.vault import open_vault
from support import configure, note, senses, write
from support.jobs import only, told

NEW_YORK = "EST5EDT,M3.2.0,M11.1.0"
HOUR = 3600


def at(*parts):
    return datetime(*parts).timestamp()


def test_every_shipped_job_has_a_kind_and_is_followed_only_by_a_job():
    jobs = definitions.load(settings.load())
    assert kinds.KINDS.keys() == jobs.keys()
    assert {kind.followed_by for kind in kinds.KINDS.values()} <= {"", *jobs}


@pytest.mark.slow
def test_sixty_days_of_sleeps_clock_changes_and_failures_run_each_job_once_a_period(fake, vault, zone, monkeypatch):
    zone(NEW_YORK)
    for name, kind in kinds.KINDS.items():
        monkeypatch.setitem(kinds.KINDS, name, kind._replace(prepare=lambda *_: [Work("Work.", lambda *_: Tally())]))
    days = [date(2027, 2, 20) + timedelta(days=number) for number in range(60)]  # Summer time starts on 14 March.
    asleep = {*days[8:12], *days[30:33], days[50]}  # Over the start of a month, and of two weeks.
    awake = [day for day in days if day not in asleep]

    def tick_at(day, hour):
        return tick.tick(lambda: at(day.year, day.month, day.day, hour, 17)).runs

    for number, day in enumerate(awake):
        if number % 4 == 0:
            fake.reports(1, is_error=True, terminal_reason="api_error", api_error_status=529)
        tick_at(day, 9)
        fake.reports()
        tick_at(day, 10)
        if number % 10 == 5:
            assert tick_at(day - timedelta(days=1 if day - timedelta(days=1) in awake else 0), 23) == []  # Set back.
            assert tick_at(day + timedelta(days=1), 2) == []

    history = runs.since(vault, 0)
    done = Counter((run.job, date.fromtimestamp(run.started)) for run in history if run.outcome == "done")
    weeks = {day.isocalendar()[:2]: day for day in reversed(awake)}.values()
    months = {day.month: day for day in reversed(awake)}.values()
    expected = {
        "maintain": awake,
        "check": awake,
        "retrospective": awake,
        "blindspots": weeks,
        "lint": awake,
        "kpi": weeks,
        "dream": months,
    }
    assert done == Counter((job, day) for job, each in expected.items() for day in each)
    assert sum(run.outcome == "failed" for run in history) > 39


@pytest.mark.parametrize("hour", [0, 1, 2, 3, 23])
@pytest.mark.parametrize("rule", [NEW_YORK, "JST-9", "<-04>4<-03>,M9.1.6/24,M4.1.6/24"])
def test_hourly_ticks_through_a_year_give_one_run_a_day_even_in_a_skipped_or_doubled_hour(zone, rule, hour):
    zone(rule)
    job, history = Job("kpi", "daily", hour), []
    for now in range(int(at(2027, 1, 1, hour, 17)), int(at(2028, 1, 1, hour)), HOUR):
        if due.is_due(job, history[-2:], now):
            history.append(Run("", "kpi", now, "done"))
    assert len(history) == len({date.fromtimestamp(run.started - 2 * HOUR * (hour == 23)) for run in history}) == 365


@pytest.mark.parametrize(
    ("outcome", "cost", "hours"),
    [("failed", 0.5, [0, 1, 5]), ("failed", 0, [0, 1, 5, 29, 53, 77]), ("skipped", 0, [0, 24, 48, 72])],
)
def test_retries_back_off_and_only_three_are_paid_for(outcome, cost, hours):
    job, history, start = Job("dream", "monthly", 3), [], at(2027, 1, 1, 3, 17)
    for hour in range(90):
        if due.is_due(job, history, start + hour * HOUR):
            history.append(Run(str(hour), "dream", start + hour * HOUR + 600, outcome, cost))
    assert [int(run.id) for run in history] == hours


def test_a_run_under_a_clock_set_years_ahead_holds_nothing_up(root):
    configure(jobs=only("maintain"))
    tick.tick(lambda: at(2037, 1, 1, 12))
    assert len(tick.tick(lambda: at(2027, 1, 1, 12)).runs) == 1
    assert tick.listing(lambda: at(2027, 1, 1, 13)).jobs[0].last.started == at(2027, 1, 1, 12)


def test_only_the_device_that_claimed_last_runs_the_jobs(home, root, monkeypatch):
    configure(jobs=only("maintain"))

    def on(device, day):
        monkeypatch.setenv("XDG_STATE_HOME", str(home / device))
        return tick.tick(lambda: at(2027, 1, day, 12)).runs

    assert on("desk", 10) and not on("laptop", 11) and told() == ""
    assert not on("laptop", 14) and "No job has run since 2027-01-10" in told()
    assert on("desk", 14) and not on("laptop", 14)
    runs.claim_host(open_vault(), at(2027, 1, 1))  # The laptop's clock is behind.
    assert not on("laptop", 14), "what the other device did today counts"
    assert not on("desk", 15) and on("laptop", 15)
    runs.release_host(open_vault())
    assert on("desk", 16)


def test_a_quiet_scheduler_is_told_until_it_ticks_again(vault):
    notices.update(vault, heartbeat=time.time() - 72 * HOUR)
    assert "gone quiet" in told()
    tick.tick()
    assert told() == ""


def test_settings_change_a_job_however_they_are_spelled(home):
    text = "jobs:\n  Dream:\n    Schedule: Weekly\n    budget-usd: '1.5'\n    tools: read, search\n"
    write(home, ".config/senses/config.yaml", text + "  kpi: {schedule: false}\n")
    jobs = definitions.load(settings.load())
    assert (jobs["dream"].schedule, jobs["dream"].budget_usd, jobs["dream"].tools) == (
        "weekly",
        1.5,
        ["read", "search"],
    )
    assert jobs["kpi"].schedule == "off"


@pytest.mark.parametrize(
    ("jobs", "cause"),
    [
        ({"dreams": {}}, "line 1: jobs.dreams: no such key; did you mean dream"),
        ({"dream": False}, "expected indented keys"),
        ({"dream": {"budget": 1}}, "no such key"),
        ({"kpi": {"model": "opus"}}, "no such key"),
        ({"dream": {"schedule": "0 3 * * *"}}, "daily, weekly"),
        ({"dream": {"budget_usd": 0}}, "cannot be empty or zero"),
        ({"dream": {"budget_usd": "$3"}}, "plain number"),
        ({"dream": {"hour": 24}}, "0 to 23"),
        ({"dream": {"model": "--help"}}, "name of a model"),
        ({"dream": {"tools": []}}, "cannot be empty"),
        ({"dream": {"tools": ["read,reorganise:archive"]}}, "not allowed"),
        ({"dream": {"tools": ["question"]}}, "not allowed"),
    ],
)
def test_a_bad_setting_stops_the_tick_and_is_told(root, jobs, cause):
    configure(jobs=jobs)
    with pytest.raises(SensesError, match=cause):
        tick.tick()
    assert cause in told() and "config.yaml" in told()


def test_an_unknown_job_is_refused_with_the_names(root):
    assert "maintain, check" in senses("job", "run", "tidy", status=1).stderr


@pytest.mark.parametrize("how", ["plainly", "with its data kept", "beside the person's own skill", "unlisted"])
def test_a_schedule_whose_plugin_was_uninstalled_starts_no_model(fake, home, root, how):
    def listed(**plugins):
        if how != "unlisted":
            write(home, ".claude/plugins/installed_plugins.json", json.dumps({"version": 2, "plugins": plugins}))

    if "own skill" in how:
        write(claude.location(), "SKILL.md", "Theirs.")
    data = home / ".claude/plugins/data/senses-senses"
    claude.install_for_plugin(data)
    configure(jobs=only("blindspots", "lint"))
    note(root, "wiki/a.md", "[[Unwritten]]")
    listed()
    if "kept" not in how:
        shutil.rmtree(data)

    assert "plugin was uninstalled" in senses("job", "due").stdout
    assert fake.starts() == [] and [run.job for run in runs.known(open_vault(), 0)] == ["lint"]

    listed(**{"senses@senses": [{"scope": "user"}]})
    claude.install_for_plugin(data)
    senses("job", "due")
    assert len(fake.starts()) == 1 and told() == ""


def test_a_schedule_starts_no_model_while_the_plugin_is_disabled(fake, home, root):
    configure(jobs=only("blindspots"))
    note(root, "wiki/a.md", "[[Unwritten]]")
    for is_enabled in (False, True):
        write(home, ".claude/settings.json", json.dumps({"enabledPlugins": {"senses@senses": is_enabled}}))
        assert ("plugin is disabled" in senses("job", "due").stdout) != is_enabled
        assert len(fake.starts()) == is_enabled
