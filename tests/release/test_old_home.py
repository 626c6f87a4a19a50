"""The home that each release wrote opens in this version, with nothing lost.

`record_home.py` shows what was done in it. The tests set the clock, as dreams lapse and runs leave the listing.
"""

import os
import shutil
import time
from contextlib import chdir

import pytest

from release import home_file
from release.command_line import clock_from, hook, run
from release.home_file import WRITTEN_AT
from release.legacy_notes import LEGACY_NOTES
from senses.vault import errorlog
from support import contents, repository, write

HOUR = 3600
FIVE_YEARS = 5 * 365 * 24 * HOUR
DREAM = "dreams/Dream 2026-03-10.md"

each_legacy_note = pytest.mark.parametrize("legacy", LEGACY_NOTES, ids=lambda legacy: legacy.name)
since_0_2 = pytest.mark.parametrize("release", home_file.RELEASES[1:])
soon_and_years_later = pytest.mark.parametrize("elapsed", [HOUR, FIVE_YEARS], ids=["soon", "years later"])


@pytest.fixture
def elapsed():
    """Seconds since the release wrote the home."""
    return HOUR


@pytest.fixture(params=home_file.RELEASES)
def release(request):
    return request.param


@pytest.fixture(autouse=True)
def root(home, release, elapsed, monkeypatch):
    """The old home's vault."""
    home_file.unpack(home, release)
    monkeypatch.setattr(time, "time", clock_from(WRITTEN_AT + elapsed))
    yield home / "senses-vault"
    assert errorlog.since(0) == []


@pytest.fixture
def shop(home):
    """The project's checkout, as a new clone: the home keeps no git data."""
    return repository(home / "shop", "git@example.com:team/shop.git")


def paths(items):
    return [item["path"] for item in items]


def found(query):
    return paths(run("search", query, "--hops", "0")["results"])


def latest_change(note):
    return run("log", note)["changes"][0]["id"]


def last_runs():
    return {job["name"]: job["last"] for job in run("job", "list")["jobs"] if job["last"]}


@soon_and_years_later
def test_every_note_reads_and_reading_changes_none(root):
    def notes():
        return {path: data for path, data in contents(root).items() if not path.startswith("log/")}

    before = notes()
    listed = paths(run("catalog")["notes"])
    assert {"wiki/Rounding.md", "Notes/Shopping.md", "artifacts/Retry queue.md"} <= set(listed)
    assert {legacy.path for legacy in LEGACY_NOTES} <= set(listed)
    for path in listed:
        assert run("read", path)["path"] == path
    assert run("lint")["errors"] == 0
    assert notes() == before


def test_a_note_keeps_its_text_its_review_and_its_links():
    rounding = run("read", "Rounding")
    assert rounding["body"] == "Round half to even.\n"
    assert rounding["frontmatter"]["description"] == "Invoice totals are rounded half to even"
    assert rounding["trust"] == "human-reviewed"
    assert sorted(run("links", "Billing")["links"]) == ["wiki/Launch plan.md", "wiki/Rounding.md"]


@each_legacy_note
def test_a_note_in_a_legacy_encoding_is_read_and_found(legacy):
    assert run("read", legacy.path)["body"].splitlines()[0] == legacy.sentence
    assert found(legacy.word)[0] == legacy.path
    run("index", "--rebuild")
    assert found(legacy.word)[0] == legacy.path


@each_legacy_note
def test_appending_to_a_legacy_note_changes_no_other_byte(root, legacy):
    if legacy.name == "cp1252":  # It is too short for its encoding to be certain, so it takes only ASCII.
        legacy = legacy._replace(addition="Seen before.")
    file = root / legacy.path
    before = file.read_bytes()
    run("append", legacy.path, stdin=legacy.addition)

    def stamp(at):
        return legacy.encoded(f'generated:\n  by: human:keeper\n  at: "{at}"\n')

    # The stamp that says who wrote last is the only other thing that an append may change.
    new_stamp = stamp(run("read", legacy.path)["frontmatter"]["generated"]["at"])
    old_stamp = stamp("2026-03-10T12:00:00Z")
    addition = legacy.encoded(f"\n{legacy.addition}\n")
    assert file.read_bytes().replace(new_stamp, b"") == before.replace(old_stamp, b"") + addition


def test_the_old_index_follows_edits_made_since(root):
    (root / "wiki/Fax.md").unlink()
    write(root, "Notes/Shopping.md", "Barley.\n")
    assert found("barley") == ["Notes/Shopping.md"]
    assert found("oats") == []
    assert found("tray") == []
    assert found("invoice totals")[0] == "wiki/Rounding.md"


def test_caches_that_nothing_reads_any_more_are_removed(home):
    [folder] = {file.parent for file in home.glob(".local/state/senses/*/most-read.json")}
    run("index")
    assert not {"most-read.json", "most-linked.json", "wide-covers.json", "asked.lock"} & set(os.listdir(folder))


def test_the_settings_hold():
    assert found("telescope") == []
    assert run("append", "Notes/Shopping.md", stdin="Milk.")["change"]
    assert run("log")["changes"][0]["actor"] == "human:keeper"
    listing = run("job", "list")
    jobs = {job["name"]: job for job in listing["jobs"]}
    assert (listing["cap_usd"], jobs["dream"]["schedule"], jobs["maintain"]["model"]) == (7.5, "off", "sonnet")


def test_the_ledger_allows_and_forbids_what_it_did(home):
    folders = [(each["path"], each["category"], each["private"]) for each in run("ledger", "list")["folders"]]
    assert folders == [(str(home / "papers"), "work", False), (str(home / "diary"), "private", True)]
    assert found("gateway") == [str(home / "papers/limits.md")]
    assert found("zeppelin") == []
    assert found("marmalade") == []


def test_the_private_folder_is_remembered_when_the_ledger_breaks(home):
    write(home, ".config/senses/ledger.yaml", "folders: [")
    assert hook("start", "SessionStart", home / "diary", "new", source="startup") == ""
    assert "Rounding" in hook("start", "SessionStart", home, "new", source="startup")


def test_the_project_keeps_its_notes_and_its_next_step(shop):
    with chdir(shop):
        assert run()["project"] == "example.com/team/shop"
        ours = paths(run("catalog", "--project", ".")["notes"])
    assert {"projects/shop/Cart limit.md", "artifacts/Retry queue.md"} <= set(ours)
    assert "wiki/Rounding.md" not in ours
    assert "Add a limit to the retries" in hook("start", "SessionStart", shop, "new", source="startup")


@soon_and_years_later
def test_the_log_and_the_journal_tell_what_happened():
    changes = run("log", "Rounding", "--diff")["changes"]
    assert [(each["op"], each["actor"], each["reason"]) for each in changes] == [
        ("verify", "human:keeper", ""),
        ("edit", "human:keeper", "the auditor asked"),
        ("create", "human:keeper", ""),
    ]
    assert "-Round half up.\n+Round half to even." in changes[1]["diff"]
    assert run("log", "Launch plan")["changes"][0]["moved"] == {"wiki/Launch plan.md": "wiki/Draft plan.md"}


@soon_and_years_later
def test_undoing_an_old_change_restores_the_bytes(root):
    for legacy in LEGACY_NOTES:
        if legacy.name in ("shift-jis", "utf-16-le"):
            assert (root / legacy.path).read_bytes() != legacy.as_first_saved()
            run("undo", latest_change(legacy.path))
        assert (root / legacy.path).read_bytes() == legacy.as_first_saved()


def test_undoing_an_old_move_restores_the_name_and_the_links(root):
    moved = (root / "wiki/Launch plan.md").read_bytes()
    run("undo", latest_change("Launch plan"))
    assert (root / "wiki/Draft plan.md").read_bytes() == moved
    assert not (root / "wiki/Launch plan.md").exists()
    assert run("read", "Billing")["body"] == "See [[Rounding]] and [[Draft plan]].\n"


@soon_and_years_later
def test_ingested_sources_stay_done_until_they_change(home, root):
    [last_result] = home.glob(".local/state/senses/*/scan.json")
    last_result.unlink()  # So that only the marks can say what is done.
    assert paths(run("scan")["pending"]) == ["raw/hard.md"]
    write(home, "papers/limits.md", "Ninety a minute.\n")
    write(root, "raw/flyer.md", "Sold out.\n")
    states = {each["path"]: each["state"] for each in run("scan")["pending"]}
    assert states == {"raw/hard.md": "new", "raw/flyer.md": "changed", str(home / "papers/limits.md"): "changed"}


@soon_and_years_later
def test_reads_are_counted_from_the_vault_and_from_the_machine():
    reads = {each["path"]: each["reads"] for each in run("catalog")["notes"] if each["reads"]}
    assert reads == {"wiki/Rounding.md": 3}


@soon_and_years_later
def test_questions_keep_their_state_and_can_be_answered():
    states = {each["text"]: each["state"] for each in run("question", "list", "--all")["questions"]}
    assert (states["Who signs off a release?"], states["Where are the backups?"]) == ("open", "answered")
    answer = run("question", "answer", "Who signs off a release", "Whoever is on call.")
    assert "Whoever is on call." in run("read", answer["path"])["body"]


@soon_and_years_later
def test_the_ticked_proposal_is_applied_and_can_be_undone(root):
    fax = (root / "wiki/Fax.md").read_bytes()
    done = run("dream", "apply")
    [applied] = done["applied"]
    assert (applied["path"], applied["reason"], done["refused"]) == (DREAM, "The fax is gone.", [])
    assert run("read", "Fax")["path"] == "archive/wiki/Fax.md"
    assert run("read", "Pager")["path"] == "wiki/Pager.md"
    run("undo", applied["change"])
    assert (root / "wiki/Fax.md").read_bytes() == fax


def test_the_unticked_proposal_is_still_open_to_a_tick(root):
    proposals = [each for each in run("dream", "list")["proposals"] if each["path"] == DREAM]
    assert [(each["state"], each["detail"]) for each in proposals] == [("ticked", ""), ("open", "")]
    write(root, DREAM, (root / DREAM).read_text().replace("- [ ] ", "- [x] "))
    assert [each["number"] for each in run("dream", "apply")["applied"]] == [1, 2]
    assert run("read", "Pager")["path"] == "archive/wiki/Pager.md"


@pytest.mark.parametrize("kept_in", ["the vault", "the machine"])
def test_job_runs_are_known_from_either_copy(home, root, kept_in):
    if kept_in == "the vault":
        [copies] = home.glob(".local/state/senses/*/runs")
        shutil.rmtree(copies)
    else:
        [table] = root.glob("log/runs-*.md")
        table.unlink()
    outcomes = {job: (last["outcome"], last["cost_usd"]) for job, last in last_runs().items()}
    assert outcomes == {"kpi": ("done", 0), "blindspots": ("idle", 0), "maintain": ("failed", 0.01)}


def test_this_is_still_the_device_that_runs_the_jobs():
    listing = run("job", "list")
    assert (listing["device"], listing["here"], listing["installed"]) == ("desk", True, True)
    assert listing["spent_usd"] == 0.01


def test_an_old_run_can_be_undone(root):
    assert run("undo", last_runs()["kpi"]["id"])["changed"] == ["reviews/KPIs 2026-W11.md"]
    assert not (root / "reviews/KPIs 2026-W11.md").exists()


@pytest.mark.parametrize("elapsed", [6 * 24 * HOUR])
def test_the_figures_count_old_events_and_show_the_old_review():
    kpis = run("kpi")
    assert kpis["figures"]["pointers_shown"] == 1
    [week] = kpis["history"]
    assert (week["name"], week["figures"]["questions_open"]) == ("2026-W11", 3)


def test_a_source_that_was_tried_in_vain_waits_behind_a_new_one(root):
    write(root, "raw/easy.md", "An easy source.\n")
    prompt = run("job", "run", "maintain", "--dry-run")["prompt"]
    assert "raw/easy.md" in prompt
    assert "raw/hard.md" not in prompt


def test_the_notice_of_the_failed_job_is_still_given():
    assert any("failed (maintain, 2026-03-10)" in line for line in run()["waiting"])


def test_the_pause_holds_until_it_is_lifted(home):
    assert hook("start", "SessionStart", home / "papers", "new", source="startup") == ""
    assert run("resume")["scopes"] == [str(home / "papers")]


@pytest.mark.parametrize("elapsed", [5 * HOUR])
def test_the_question_that_was_asked_gives_way_to_the_next(home):
    opening = hook("start", "SessionStart", home, "new", source="startup")
    assert "What do you work on" in opening
    assert "Who signs off a release" not in opening


@since_0_2
def test_an_old_rule_is_told_at_its_file_and_in_its_project_alone(home, shop):
    assert "Never ship on a Friday." in hook("start", "SessionStart", shop, "new", source="startup")
    with chdir(shop):
        assert paths(run("why", "cart.py")["notes"])[0] == "projects/shop/Friday freeze.md"
    blog = repository(home / "blog", "git@example.com:team/blog.git")
    assert "Friday" not in hook("start", "SessionStart", blog, "other", source="startup")


@since_0_2
def test_a_note_that_was_hidden_after_use_stays_hidden(home):
    shown = [hook("start", "SessionStart", home, "new", source="startup"), run("log", "--diff"), run("dream", "list")]
    shown += [run("search", word)["results"] for word in ("party", "xylophone")]
    shown += [run("read", path) for path in ("Home.md", "index.md", "log.md", "dreams/Dream 2026-03-10 (2).md")]
    for word in ("Party", "party is at", "xylophone"):
        assert [each for each in shown if word in str(each)] == []
