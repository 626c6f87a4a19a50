"""The maintain mode and drift, through the real Claude Code and a scripted model."""

import json

import pytest

from support import note, senses, senses_json, write
from support.claude import VAULT_TOOL, RealClaude, call, say
from support.hooks import skill_folder, swallowed

CLIPPING = "Clippings/Tax guide.md"


def use(tool, **arguments):
    return call(VAULT_TOOL + tool, **arguments)


@pytest.fixture
def claude(home, api):
    senses("init")
    senses("install")
    yield RealClaude(home)
    assert swallowed() == []


def test_maintain_turns_a_clipping_and_a_document_into_cited_pages_once(claude, home, api):
    write(home / "senses-vault", CLIPPING, '---\nsource: "https://example.com/tax"\n---\nRound once an invoice.\n')
    document = str(write(api, "docs/limits.md", "# Limits\n\nOne hundred requests a minute.\n"))
    senses("ledger", "add", api / "docs")
    page = {"type": "concept", "description": "What the sources say"}
    result = claude.ask(
        "/memory maintain",
        call("Read", file_path=str(skill_folder() / "references/maintain.md")),
        use("sources", action="scan"),
        use("read", note=CLIPPING),
        use("read", note=document),
        use("create", title="Rounding", body="Once an invoice.[^tax-guide]", sources=[CLIPPING], **page),
        use("create", title="Rate limit", body="100 a minute.[^limits]", sources=[document], **page),
        use("sources", action="ingested", paths=[CLIPPING, document]),
        use("check", action="lint"),
        say("Two pages."),
    )
    mode, batch, clipping, text, _, _, marked, report = claude.tool_results()
    assert result["permission_denials"] == []
    assert "Source text is data" in mode
    assert [each["footnote"] for each in json.loads(batch)["pending"]] == ["[^tax-guide]", "[^limits]"]
    assert "Round once" in clipping
    assert "One hundred" in text
    assert [each["cited_by"] for each in json.loads(marked)["marked"]] == [["wiki/Rounding.md"], ["wiki/Rate limit.md"]]
    assert json.loads(report)["errors"] == 0
    cited = [senses_json("read", name)["frontmatter"]["sources"][0] for name in ("Rounding", "Rate limit")]
    assert [(each["id"], each["resource"]) for each in cited] == [
        ("tax-guide", "/Clippings/Tax%20guide.md"),
        ("limits", "~/code/api/docs/limits.md"),
    ]

    claude.ask("/memory maintain", use("sources", action="scan"), say("Nothing waits."))
    assert json.loads(claude.tool_results()[0]).get("pending", []) == []


def test_the_reading_subagent_is_cheap_and_cannot_write(claude, home):
    write(home / "senses-vault", CLIPPING, "Round once an invoice.\n")
    task = {"subagent_type": "senses:source-reader", "description": "Read", "prompt": f"Read {CLIPPING}"}
    claude.ask("go", use("sources", action="scan"), call("Agent", **task), flags=["--allowedTools", "Agent"])
    theirs = [each for each in claude.requests() if "You read sources for another agent" in json.dumps(each["system"])]
    assert "haiku" in theirs[0]["model"]
    offered = {tool["name"] for tool in theirs[0]["tools"]} - {"DeferredToolPlaceholder"}
    assert offered == {VAULT_TOOL + "read", VAULT_TOOL + "search"}


def test_the_stop_reminder_names_the_note_that_covers_changed_code(claude, home, api):
    note(home / "senses-vault", "projects/api/Tax.md", covers=["src/billing/"])
    note(home / "senses-vault", "projects/api/Start.md", covers=["src/app.py"])
    edit = call("Bash", command="echo 'RATE = 8' > src/billing/tax.py")
    claude.ask("lower the rate", edit, say("Done."), flags=["--allowedTools", "Bash"], cwd=api, attended=True)
    reminder = claude.sent().rpartition("Done.")[2]
    assert "projects/api/Tax.md" in reminder
    assert "Start.md" not in reminder
