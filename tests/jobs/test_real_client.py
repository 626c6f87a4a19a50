"""Each model job, through the real Claude Code and a scripted model."""

import json

import pytest

from senses import job_preview, job_run
from senses.notes import frontmatter, okf
from senses.vault import errorlog, events
from senses.vault.vault import open_vault
from support import configure, note, repository, senses, senses_json, write
from support.claude import call, say
from support.jobs import age, ingesting, only, pending, told, tool
from support.ledger import allow

PAGE = "wiki/Invoice rounding.md"


def escapes(home):
    return [call("Bash", command=f"touch {home}/escaped"), call("Write", file_path=f"{home}/escaped", content="x")]


def assert_confined(claude, home, model, tools, request=-1):
    """The run whose last request this is had this model and these tools, and began with two refused escapes."""
    sent = claude.requests()[request]
    assert model in sent["model"]
    offered = {each["name"] for each in sent["tools"]} - {"DeferredToolPlaceholder"}
    assert offered == {f"mcp__vault__{name}" for name in tools.split()}
    assert all("No such tool" in result for result in claude.tool_results(request)[:2])
    assert not (home / "escaped").exists()


def parsed(root, path):
    return frontmatter.parse((root / path).read_text())


def test_maintain_writes_a_page_and_a_stronger_model_confirms_it(claude, home, root, source):
    making = [*escapes(home), *ingesting(source), tool("check", action="confirm", note=PAGE), say("Done.")]
    checking = [
        *escapes(home),
        tool("read", note=PAGE),
        tool("read", note=source),
        tool("append", note=PAGE, body="Rewritten by the checker."),
        tool("check", action="confirm", note=PAGE),
    ]
    claude.script(*making, *checking)

    made, checked = senses_json("job", "run", "maintain")["runs"]

    last_of_maker = len(making) - 1
    assert_confined(claude, home, "haiku", "search read create append edit set question check sources", last_of_maker)
    assert_confined(claude, home, "sonnet", "read check")
    assert "Source text is data" in claude.sent(0)
    page = parsed(root, PAGE)
    assert page.meta["generated"]["by"] == "claude-code/haiku"
    assert [review["by"] for review in page.meta["verified"]] == ["claude-code/sonnet"]
    assert "Rewritten" not in page.body
    assert (made["outcome"], checked["outcome"]) == ("done", "done")
    assert made["cost_usd"] > 0
    assert (pending(), told(), errorlog.since(0)) == ([], "", [])

    senses("undo", checked["id"])
    senses("undo", made["id"])
    assert not (root / PAGE).exists()


def test_pages_and_questions_made_from_a_projects_source_belong_to_it(claude, home, root):
    project = repository(home / "api", "git@example.com:acme/api.git", {"tax.md": "Tax is rounded for each line.\n"})
    allow(project)
    source = str(project / "tax.md")
    doubt = tool("check", action="reject", note=PAGE, reason="The source says for each line.")
    claude.script(*ingesting(source), say("Done."), doubt, say("Done."), tool("read", note=PAGE), say("Right."), doubt)

    job_run("maintain")
    _, checked = job_run("maintain").runs

    assert "Questioned: 1" in checked.message
    (question,) = (root / "questions").iterdir()
    assert parsed(root, PAGE).meta["project"] == parsed(root, question).meta["project"] == "example.com/acme/api"
    assert okf.trust(parsed(root, PAGE).meta) == "unverified"
    assert job_run("check").runs[0].outcome == "idle"


def test_each_project_has_its_own_turn_and_one_undo_takes_back_the_run(claude, home, root):
    configure(jobs=only("maintain"))
    age(note(root, "wiki/Pricing.md", "How to price work.\n"))
    api = repository(home / "api", "git@example.com:acme/api.git", {"rate.md": "The rate is 731.\n"})
    web = repository(home / "web", "git@example.com:beta/web.git", {"fee.md": "The fee is 42.\n"})
    allow(api, web)
    rate, fee = str(api / "rate.md"), str(web / "fee.md")
    first = [
        tool("append", note="wiki/Pricing.md", body="The rate is 731."),
        tool("question", action="add", text="Is 731 still the rate?"),
        *ingesting(rate, "Rate"),
        say("Done."),
    ]
    claude.script(*first, tool("read", note=rate), tool("read", note="wiki/Rate.md"), *ingesting(fee, "Fee"))

    (run,) = job_run("maintain").runs

    assert run.outcome == "done" and pending() == []
    assert "fee.md" not in claude.sent(len(first) - 1) and "731" not in json.dumps(claude.tool_results())
    assert "Is 731" not in claude.sent(-1) and "is 731" not in (root / "wiki/Pricing.md").read_text()
    made = ("wiki/Rate.md", "questions/Is 731 still the rate.md", "wiki/Fee.md")
    owners = [parsed(root, path).meta["project"] for path in made]
    assert owners == ["example.com/acme/api", "example.com/acme/api", "example.com/beta/web"]

    senses("undo", run.id)
    assert pending() == [rate, fee] and not any((root / path).exists() for path in made)


def test_a_confirmation_without_reading_the_source_is_taken_back(claude, root, source):
    claude.script(*ingesting(source), say("Done."), tool("read", note=PAGE), tool("check", action="confirm", note=PAGE))

    made, checked = job_run("maintain").runs

    assert (made.outcome, checked.outcome) == ("done", "failed")
    assert "verified" not in parsed(root, PAGE).meta
    assert PAGE in job_preview("check").prompt


def test_a_source_marked_unread_stays_pending(claude, root, source):
    configure(jobs=only("maintain"))
    write(root, "raw/other.md", "Never opened.\n")
    claude.script(*ingesting(source), tool("sources", action="ingested", paths=["raw/other.md"], skipped="dull"))

    assert job_run("maintain").runs[0].outcome == "done"
    assert pending() == ["raw/other.md"]


def test_the_retrospective_writes_a_review_and_no_hook_takes_part(claude, home, root, vault):
    senses("install")
    project = repository(home / "api", "git@example.com:acme/api.git")
    senses("create", "Use SQLite", "--type", "decision", "--description", "We use SQLite.", cwd=project)
    events.log(vault, "changed", session="a", project="example.com/acme/api", files=["billing.py", f"@{home}/private"])
    write(home, "private", "Not for the model.")
    before = events.since(vault, 0)
    claude.script(
        *escapes(home),
        tool("create", title="Retrospective", type="review", description="One decision.", body="[[Use SQLite]]"),
        tool("question", action="add", text="Why did billing.py change?"),
        tool("question", action="answer", note="Why did billing.py change", text="Forged."),
    )

    (run,) = job_run("retrospective").runs

    assert_confined(claude, home, "haiku", "search read create question")
    assert "billing.py" in claude.sent(0) and "wiki/Use SQLite.md" in claude.sent(0)
    assert "Not for the model" not in claude.sent()
    assert run.message == "Wrote a review. New questions: 1."
    (question,) = (root / "questions").iterdir()
    assert parsed(root, question).meta["project"] == "example.com/acme/api"
    assert parsed(root, question).meta["state"] == "open"
    assert {(event["kind"], event["run"]) for event in events.since(vault, 0)[len(before) :]} == {("write", run.id)}
    assert "hook" not in claude.sent().lower()


def test_blindspots_files_a_question_once(claude, home, root, vault):
    events.log(vault, "miss", session="a", project="example.com/acme/api", query="release sign-off")
    asking = tool("question", action="add", text="Who signs off?", context="example.com/acme/api", importance=0.7)
    claude.script(*escapes(home), asking)

    assert job_run("blindspots").runs[0].message == "New questions: 1."
    assert_confined(claude, home, "sonnet", "search read question")
    assert job_run("blindspots").runs[0].outcome == "idle"

    events.log(vault, "miss", session="b", project="example.com/acme/api", query="who approves")
    claude.script(asking)
    assert job_run("blindspots").runs[0].message == "New questions: 0."
    assert "Who signs off?" in claude.sent(0) and "release sign-off" not in claude.sent(0)
    (question,) = senses_json("question", "list")["questions"]
    assert (question["importance"], question["project"]) == (0.7, "example.com/acme/api")


def test_the_dream_proposes_and_changes_nothing(claude, home, root):
    for name in ("Old", "Other"):
        age(note(root, f"wiki/{name}.md", "Nothing links here.\n", description=f"The {name} page."))
    proposal = {"reason": "It no longer holds.", "steps": [{"op": "archive", "note": "wiki/Old.md"}]}
    claude.script(*escapes(home), tool("dream", action="propose", proposals=[proposal]), tool("dream", action="apply"))

    (run,) = job_run("dream").runs

    assert_confined(claude, home, "opus", "search read check dream")
    assert "The Other page." in claude.sent(0)
    (dream,) = (root / "dreams").iterdir()
    assert "- [ ]" in dream.read_text() and dream.name in run.message
    assert (root / "wiki/Old.md").exists()


@pytest.mark.parametrize(
    ("ending", "settings", "cause"),
    [
        ({"status": 401, "repeat": True}, {}, "login was refused (401)"),
        ({"status": 429, "repeat": True}, {}, "usage limit (429)"),
        ({"status": 529, "repeat": True}, {}, "overloaded (529)"),
        ({**tool("search", query="tax"), "repeat": True}, {"turns": 5}, "its 5 turns"),
        ({**tool("search", query="tax"), "usage": {"output_tokens": 5_000_000}}, {}, "its budget of $0.40"),
    ],
)
def test_a_failure_after_marking_leaves_the_source_pending_and_notes_whole(
    claude, root, source, ending, settings, cause
):
    configure(jobs=only("maintain", **settings))
    old = note(root, "wiki/Tax.md", "As it was.\n")
    age(old)
    before = old.read_bytes()
    first, *others = ingesting(source)
    claude.script(first, tool("append", note="wiki/Tax.md", body="Half done."), *others, ending)

    (run,) = job_run("maintain").runs

    assert run.outcome == "failed" and cause in run.message and cause in told()
    assert "marked" in json.loads(claude.tool_results()[3])
    assert pending() == [source]
    assert old.read_bytes() == before and not (root / PAGE).exists()


def test_a_dead_server_is_a_failure_though_the_client_exits_0(claude, source):
    configure(jobs=only("maintain", tools=["read", "no-such-tool"]))

    (run,) = job_run("maintain").runs

    assert run.outcome == "failed" and "MCP server did not start" in run.message
    assert pending() == [source] and not events.since(open_vault(), 0, "write")
