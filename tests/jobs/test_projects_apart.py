"""What a job reads and writes stays in one project."""

import json
import re
import shlex
import sys

import pytest

from senses.jobs import dream_steps, tick
from senses.notes import frontmatter
from senses.vault import events
from support import configure, contents, note, repository, senses, write
from support.jobs import SUCCESS, age, only, pending, told
from support.ledger import allow
from support.mcp import server

API, WEB = "example.com/acme/api", "example.com/beta/web"
# A client that runs one command in the environment that the job gives its server.
CLIENT = """
import json, os, subprocess, sys
server = json.load(open("mcp.json"))["mcpServers"]["vault"]
prompt = sys.stdin.read()
open(sys.argv[1], "a").write(json.dumps(json.loads(prompt)) + "\\n")
start = [server["command"], *server["args"][: server["args"].index("mcp")]]
subprocess.run([*start, *sys.argv[2:]], stdout=sys.stderr, cwd=os.environ["HOME"])
"""


def project_of(file):
    return frontmatter.parse(file.read_text()).meta.get("project")


def turn_in(project):
    return server(env={"SENSES_RUN": "maintain-1", "SENSES_RUN_PROJECT": project, "SENSES_ACTOR": "claude-code/haiku"})


def acting(home, *command):
    return shlex.join([sys.executable, "-c", CLIENT, str(home / "prompts"), *command])


def prompts(home):
    return [json.loads(line) for line in (home / "prompts").read_text().splitlines()]


@pytest.fixture
def notes(root):
    write(root, "projects/api/instructions.md", f"---\nproject: {API}\n---\n")
    age(note(root, "wiki/Pricing.md", "A rate is per day.\n"))
    age(note(root, "projects/api/Rate.md", "The rate is 731.\n"))
    age(note(root, "wiki/Web rate.md", "The rate is 42. [[Nowhere]]\n", project=WEB))


def test_a_turn_reads_its_project_and_the_general_notes_whatever_it_asks_for(home, notes):
    configure(all_projects=True)
    web = repository(home / "web", "git@example.com:beta/web.git", {"fee.txt": "The fee is 42.\n"})
    allow(web)
    with turn_in(API) as vault:
        for widening in ({}, {"all_projects": True}, {"project": WEB}):
            assert "Web rate" not in json.dumps(vault.call("search", query="rate", **widening))
        assert "Web rate" not in json.dumps(vault.call("check", action="lint"))
        for other in ("wiki/Web rate.md", "Web rate", str(web / "fee.txt")):
            vault.refusal("read", note=other)
        vault.refusal("sources", action="ingested", paths=[str(web / "fee.txt")], skipped="dull")
        assert "731" in vault.call("read", note="Rate")["body"] and vault.call("read", note="Pricing")
        vault.call("append", note="Rate", body="Since May.")
        for page in ("Home.md", "index.md", "log.md"):
            assert "Web" not in json.dumps(vault.call("read", note=page))
    with turn_in("") as vault:
        assert [hit["path"] for hit in vault.call("search", query="rate")["results"]] == ["wiki/Pricing.md"]
        vault.refusal("read", note="projects/api/Rate.md")


def test_a_turn_writes_only_in_its_project(root, notes):
    page = {"title": "Figure", "type": "concept", "description": "It is 731.", "body": "731"}
    with turn_in(API) as vault:
        assert "writes only" in vault.refusal("append", note="Pricing", body="731")
        vault.refusal("edit", note="Pricing", old="per day", body="731")
        vault.refusal("set", note="Pricing", keys={"project": API})
        vault.refusal("set", note="Rate", keys={"project": WEB})
        vault.refusal("append", note="wiki/Web rate.md", body="731")
        vault.refusal("create", **page, keys={"project": WEB})
        vault.refusal("create", **page, folder="projects/web")
        made = [
            vault.call("create", **page, general=True),
            vault.call("create", **page | {"type": "preference"}),
            vault.call("question", action="add", text="Is it 731?"),
        ]
        vault.refusal("set", note=made[-1]["path"], keys={"project": None})
    assert [project_of(root / each["path"]) for each in made] == [API] * 3
    assert not any(b"731" in data for data in contents(root / "wiki").values())
    with turn_in("") as vault:
        vault.call("append", note="Pricing", body="Or per hour.")
        vault.refusal("create", **page, keys={"project": WEB})


def test_a_clip_goes_with_the_only_project_that_cites_it(root, source):
    keys = ("--type", "concept", "--description", "On tax.", "--source", source)
    senses("create", "Rounding", *keys)
    senses("set", "Rounding", f"project={API}")
    assert f"SENSES_RUN_PROJECT={API}" in tick.preview("maintain").server


def news(vault, *projects):
    configure(jobs=only("retrospective"))
    for project in projects:
        events.log(vault, "changed", session=project, project=project, files=[f"{project.rpartition('/')[2]}.py"])


def reviewing(home):
    return acting(home, "create", "Review", "--type", "review", "--description", "A review.")


def test_projects_share_one_budget_and_those_left_go_first_next_time(fake, home, root, vault):
    news(vault, API, WEB, "example.com/zeta/app")
    fake.reports(before=reviewing(home), total_cost_usd=0.04)

    (run,) = tick.run_now("retrospective").runs

    assert (run.outcome, run.cost_usd) == ("done", 0.08) and "left for the next run: 1" in run.message
    assert [re.search(r"budget-usd (\S+)", each)[1] for each in fake.starts()] == ["0.1", "0.06"]
    assert sorted(map(project_of, root.glob("reviews/*"))) == [API, WEB]

    news(vault, API)
    tick.run_now("retrospective")
    assert [each["unrecorded"] for each in prompts(home)] == [["api.py"], ["web.py"], ["app.py"], ["api.py"]]
    assert tick.run_now("retrospective").runs[0].outcome == "idle"


@pytest.mark.parametrize(("cost", "outcome"), [(0.01, "failed"), (0.09, "done")])
def test_a_turn_that_fails_or_runs_out_of_money_takes_back_only_its_own_work(fake, home, root, vault, cost, outcome):
    news(vault, API, WEB)
    failure = json.dumps(SUCCESS | {"is_error": True, "result": "The fee is 42", "total_cost_usd": cost})
    fake.reports(before=f"{reviewing(home)}\nif grep -q {WEB} mcp.json; then echo '{failure}'; exit 1; fi")

    (run,) = tick.run_now("retrospective").runs

    assert run.outcome == outcome and [project_of(each) for each in root.glob("reviews/*")] == [API]
    assert "is 42" not in told() and pending() == []
    assert json.loads(tick.preview("retrospective").prompt)["project"] == WEB


def test_no_conversation_is_told_what_a_failed_dreams_model_said(fake, root, notes):
    fake.reports(result="The fee is 42")

    assert tick.run_now("dream").runs[0].outcome == "failed"

    assert "nothing was proposed" in told() and "is 42" not in told()
    assert "is 42" in senses("job", "list").stdout


def test_a_blind_spot_is_its_projects_from_the_moment_that_it_is_asked(fake, home, root, vault, notes):
    events.log(vault, "miss", session="a", project=API, query="who signs off")
    asking = acting(home, "question", "add", "Who knows?")
    fake.reports(before=f"{asking}\ngrep -h ^project: {root}/questions/* >>{home}/owners")

    assert tick.run_now("blindspots").runs[0].outcome == "done"

    of_api, of_web = map(json.dumps, prompts(home))
    assert "signs off" in of_api and "Nowhere" not in of_api
    assert "Nowhere" in of_web and "signs off" not in of_web
    assert sorted((home / "owners").read_text().split()[1::2]) == [API, API, WEB]
    assert tick.run_now("blindspots").runs[0].outcome == "idle"


@pytest.mark.parametrize(
    "step",
    [
        {"op": "move", "to": "wiki/New.md"},
        {"op": "split", "sections": ["Fees"], "title": "New", "folder": "wiki"},
    ],
)
def test_a_proposal_takes_no_text_out_of_its_project(memory, root, notes, step):
    note(root, "projects/api/Terms.md", "Terms.\n\n## Fees\n\n731\n")
    with memory.change("dream"):
        dream_steps.run(memory, {"note": "projects/api/Terms.md", **step})
    assert project_of(root / "wiki/New.md") in ("api", API)
