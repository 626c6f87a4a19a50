"""Sources that wait: how they are shown, and working them off."""

import time

import pytest

from senses import job_backlog, job_due
from senses.errors import SensesError
from senses.sources.backlog import Backlog
from senses.vault import runs
from senses.vault.runs import Pace
from support import configure, note, senses, senses_json, write
from support.claude import say
from support.hooks import Chat
from support.jobs import COSTLY, only, pending, tool
from support.ledger import allow
from support.mcp import server


def clip(folder, count, prefix="Clippings/"):
    paths = [f"{prefix}{number:02}.md" for number in range(count)]
    for path in paths:
        write(folder, path, f"Clipping {path}, by [[Some Author]], with [more](../docs/more.md).\n")
    return paths


def skipping(paths, **ending):
    """One run's steps."""
    marking = tool("sources", action="ingested", paths=paths, skipped="dull")
    return [*(tool("read", note=path) for path in paths), marking, say("Done.", **ending)]


def home_page(root):
    return (root / "Home.md").read_text()


def opening(home):
    senses("install")
    return Chat(home).start()


def test_forty_clippings_are_shown_as_waiting_and_their_links_are_not_broken(home, root, vault):
    paths = clip(root, 40)
    note(root, "wiki/a.md", "[[Unwritten]]")
    runs.claim_host(vault, time.time())
    line = "40 sources to take in: about 8 days at 5 a day"

    assert line in senses().stdout
    assert line in opening(home)
    assert senses_json("kpi", "--save") and line in home_page(root)
    assert senses_json("kpi")["figures"]["broken_links"] == 1

    senses("ingested", *paths, "--skipped", "dull")
    assert "to take in" not in senses().stdout + opening(home) + home_page(root)
    assert senses_json("kpi")["figures"]["broken_links"] == 1


def test_the_estimate_follows_the_schedule_of_the_device_that_runs_the_jobs(fake, table, home, root):
    clip(root, 12)
    assert "3 days at 5 a day, once jobs are scheduled" in senses().stdout
    configure(jobs=only("maintain", schedule="weekly"))
    senses("cron", "install")
    assert (senses_json()["sources"], senses_json()["days"]) == (12, 21)
    configure(jobs=only())
    job_due()
    assert "the maintain job is off" in home_page(root) and "the maintain job is off" in opening(home)


def test_the_estimate_allows_for_the_cap_once_runs_have_shown_their_cost(root, vault):
    clip(root, 100)
    configure(jobs=only("maintain"))
    runs.save(vault, runs.Run("m", "maintain", time.time(), runs.DONE, 0.4))
    runs.save(vault, runs.Run("c", "check", time.time(), runs.DONE, 0.6))
    job_due()
    assert "about 60 days under the monthly cap" in home_page(root)


@pytest.mark.parametrize(
    ("sources", "pace", "words"),
    [
        (1, Pace(), "1 source to take in: about 1 day at 5 a day"),
        (1000, Pace(), "about 7 months at 5 a day"),
        (40, Pace(1, 10), "about 8 days at 5 a day"),
        (40, Pace(1, 0), "no room for a run"),
    ],
)
def test_the_estimate_in_words(sources, pace, words):
    assert words in Backlog(sources, pace, is_scheduled=True).in_words()


def test_a_listed_folder_counts_on_this_machine_but_not_on_home(home, root):
    paths = clip(home / "docs", 8, prefix="")
    allow(home / "docs")
    assert "8 sources" in senses().stdout and "8 sources" in opening(home)
    senses("ingested", home / "docs" / paths[0], "--skipped", "dull")
    assert "7 sources" in opening(home) and "to take in" not in home_page(root)


def test_a_conversation_counts_new_clippings_for_the_next(home, root):
    clip(root, 7)
    with server():
        pass
    assert "7 sources" in opening(home)


def test_what_a_wiki_has_taken_in_by_itself_does_not_wait(root):
    first, _ = clip(root, 2, prefix="raw/")
    write(root, "SCHEMA.md", "How this wiki is kept.\n")
    note(root, "wiki/Summary.md", "What it says.", sources=[first])
    configure(schema="SCHEMA.md")
    senses("lint", "--fix")
    assert "1 source to take in" in home_page(root)


def test_one_command_works_the_backlog_off(claude, root):
    paths = clip(root, 7)
    claude.script(*skipping(paths[:5], **COSTLY), *skipping(paths[5:]))

    done = senses("job", "backlog", "--budget", "2")

    assert "No source waits." in done.stdout and "Still pending: 2." in done.stderr
    assert pending() == [] and "to take in" not in home_page(root)


@pytest.mark.parametrize(("budget", "cap", "stopped"), [(0.4, 10, "budget"), (5, 0.4, "cap")])
def test_no_batch_starts_unless_it_fits_the_budget_and_the_cap(claude, root, budget, cap, stopped):
    configure(jobs=only("maintain"), monthly_cap_usd=cap)
    paths = clip(root, 7)
    claude.script(*skipping(paths[:5], **COSTLY), *skipping(paths[5:]))

    result = job_backlog(budget)

    assert (result.stopped, result.waiting, pending()) == (stopped, 2, paths[5:])
    assert 0 < result.spent_usd <= 0.4


def test_a_failure_ends_it_at_once(fake, root):
    clip(root, 12)
    done = senses("job", "backlog", "--budget", "5", status=1)
    assert len(fake.starts()) == 1 and "12 sources left. A run failed" in done.stdout


@pytest.mark.parametrize("budget", [0, -1, 0.99, float("nan"), float("inf")])
def test_a_budget_that_cannot_pay_for_a_batch_is_refused(fake, source, budget):
    with pytest.raises(SensesError, match=r"at least \$1.00"):
        job_backlog(budget)
    assert fake.starts() == []
