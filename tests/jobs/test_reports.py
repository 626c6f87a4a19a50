"""A job's closing report is kept in the vault, and shown only where all that it could quote may be."""

import re
import sys
import time

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from senses import job_preview, job_run
from senses.notes.times import DAY
from senses.vault import reports
from support import configure, note, repository, senses, write
from support.mcp import server

API = "example.com/acme/api"
SAID = "## Learned\n\nThe **rate** is 731. ![x](https://example.com/x.png)"


@pytest.fixture
def report(root, fake):
    """Of a retrospective on one project's note."""
    write(root, "projects/api/instructions.md", f"---\ntype: instructions\nproject: {API}\n---\n")
    note(root, "projects/api/Rate.md", "It is per day.\n")
    senses("append", "Rate", stdin="Since May.")
    review = "senses create Review --type review --description Done. --folder reviews"
    start = "import json, os, sys; s = json.load(open('mcp.json'))['mcpServers']['vault']; "
    start += "os.execv(s['command'], [s['command'], *s['args'][: s['args'].index('mcp')], *sys.argv[2:]])"
    fake.reports(before=f'echo Fine. | "{sys.executable}" -c "{start}" {review} >&2', result=SAID)
    assert job_run("retrospective").runs[0].outcome == "done"
    (file,) = (root / "log/reports").iterdir()
    return file.relative_to(root).as_posix()


def working_on(home, name):
    return server(env={"CLAUDE_PROJECT_DIR": str(repository(home / name, f"git@example.com:acme/{name}.git"))})


def test_home_opens_with_it_as_plain_text_and_no_search_finds_it(root, report):
    week = (root / "Home.md").read_text().split("\n## ")[1]
    assert week.startswith("This week") and r"Learned The rate is 731. !\[x\]" in week
    assert "731" not in senses("search", "rate 731").stdout


@pytest.mark.parametrize("project", ["api", "web", None])
def test_it_is_for_the_person_since_it_may_quote_what_a_note_no_longer_says(home, root, report, project):
    senses("edit", "Rate", "--old", "per day", "--new", "per hour")
    write(root, "Home 1.md", (root / "Home.md").read_text())
    with working_on(home, project) if project else server() as vault:
        shown = [vault.call("read", note=page)["body"] for page in ("Home.md", "Home 1.md")]
        assert not re.search("731|Reports", "".join(shown) + vault.refusal("read", note=report))
    assert all("731" in senses("read", path).stdout for path in ("Home.md", report))


def test_it_goes_when_its_run_is_undone(root, vault, report):
    reports.save(vault, "check-1.2", "check", time.time(), [], "Another run's.")
    senses("undo", report.split()[1])
    assert [reports.read(vault, path).job for path in reports.names(vault)] == ["check"]
    assert "731" not in (root / "Home.md").read_text()


@pytest.mark.parametrize("is_purged", [False, True])
def test_it_goes_when_its_note_is_hidden_or_purged(root, report, is_purged):
    if is_purged:
        senses("purge", "Rate", "--yes")
    else:
        configure(exclude=["Rate.md"])
        assert "731" not in senses("read", "Home.md").stdout + senses("read", report, status=1).stdout
        senses("lint", "--fix")
    assert not (root / report).exists() and "731" not in (root / "Home.md").read_text()


@settings(max_examples=40, derandomize=True, deadline=None, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    *[st.lists(st.sampled_from(["<!-- seen [] -->", "-->", "---", "\n", '"', "\\", "窯", "![[a]]", "a"])).map("".join)]
    * 2
)
def test_no_text_or_name_can_pass_for_the_list_of_files(vault, text, name):
    seen = [f"{number} {name}.md" for number in range(300)]
    reports.save(vault, "dream-1", "dream", 1.8e9, seen, f"Learned: {text}")
    report = reports.read(vault, *reports.names(vault))
    assert report.seen == sorted(seen) and report.text.startswith("Learned:")


def test_reports_are_kept_for_ninety_days(vault):
    for day in (0, 10, 95):
        reports.save(vault, f"check-{day}", "check", 1.8e9 + day * DAY, [], f"Day {day}.")
    assert [reports.read(vault, path).text for path in reports.names(vault)] == ["Day 10.", "Day 95."]


def test_a_job_is_told_the_vaults_language(root):
    assert "language is" not in str(job_preview("maintain"))
    senses("init", "--language", "ja")
    assert "The vault's language is Japanese." in str(job_preview("maintain")).replace("\\'", "'")
