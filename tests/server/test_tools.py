import json
import os
import re
from concurrent.futures import ThreadPoolExecutor

import pytest

from senses.server import background, toolset
from support import note, repository, senses, senses_json, write
from support.jobs import age
from support.mcp import server
from support.notes import KEY, body, meta


def test_the_definitions_are_few_and_short_and_the_fixed_ones_keep_their_arguments():
    definitions = {tool.name: tool.definition() for tool in toolset.chosen()}
    assert len(definitions) <= 14
    assert (
        len(json.dumps([each.model_dump(by_alias=True, exclude_none=True) for each in definitions.values()])) < 12_000
    )
    fixed = {
        "search": ["query"],
        "read": ["note"],
        "create": ["title", "type", "description", "body"],
        "append": ["note", "body"],
        "record": ["title", "what", "why", "where", "overcame"],
    }
    assert {name: definitions[name].input_schema["required"] for name in fixed} == fixed


def test_no_tool_does_what_is_the_persons():
    schemas = json.dumps([(tool.name, tool.definition().input_schema) for tool in toolset.chosen()])
    assert not [word for word in ("verify", "purge", "ledger", "propose") if word in schemas]


def test_a_conversation_writes_finds_and_reorganises(home, root):
    project = repository(home / "api", remote="https://example.com/acme/api")
    with server(env={"CLAUDE_PROJECT_DIR": str(project), "SENSES_ACTOR": "human:owner"}) as vault:
        record = vault.call("record", title="Retry queue", what="Mail is retried.", why="y", where="x", overcame="o")
        assert meta(root, record["path"])["project"] == "example.com/acme/api"
        assert not meta(root, record["path"])["generated"]["by"].startswith("human:")
        made = vault.call("create", title="Mail", type="concept", description="d", body="## A\n\none\n\n## B\n\ntwo")
        assert vault.call("search", query="retried", limit=1) == senses_json(
            "search", "retried", "--limit", "1", cwd=project
        )
        assert vault.call("read", note="Mail") == senses_json("read", "Mail")
        vault.call("edit", note="Mail", section="A", body="uno", expect=made["version"], keys={"description": "new"})
        vault.call("set", note="Mail", keys={"pinned": True, "description": "newer"})
        split = vault.call("reorganise", action="split", note="Mail", sections=["B"], title="Bounces")
        assert vault.call("check", action="links", note="Mail")["links"] == [split["path"]]
        vault.call("reorganise", action="undo", change=split["change"])
        vault.call("check", action="confirm", note="Mail")
        assert vault.call("read", note="Mail")["trust"] == "machine-confirmed"
        asked = vault.call("question", action="add", text="Who reads bounces?")
        vault.call("question", action="answer", note=asked["path"], text="Support.", into="Mail")
        assert "Support." in body(root, "wiki/Mail.md")
        assert vault.call("check", action="lint")["errors"] == 0
        assert vault.call("catalog", limit=1, offset=1)["total"] == 3


def test_a_refusal_is_a_tool_error_that_says_what_to_do(root):
    note(root, "wiki/a.md")
    with server() as vault:
        assert "Search for it" in vault.refusal("read", note="absent")
        assert "append takes: note, body" in vault.refusal("append", note="a", content="x")
        assert "`move` needs `to`" in vault.refusal("reorganise", action="move", note="a")
        assert KEY not in vault.refusal("append", note="a", body=KEY) + vault.refusal("append", note="a", body=[KEY])
        assert "no tool 'purge'" in vault.refusal("purge", note="a")


def test_a_server_started_before_init_says_so_and_then_works():
    with server() as vault:
        assert "senses init" in vault.refusal("search", query="x")
        senses("init")
        assert vault.call("catalog")["total"]


def test_the_server_enforces_a_jobs_tools_and_actions(root):
    note(root, "wiki/a.md")
    with server("--tools", "read,check:confirm") as vault:
        assert [tool.name for tool in vault.tools()] == ["read", "check"]
        assert "no tool" in vault.refusal("append", note="a", body="x")
        assert "confirm" in vault.refusal("check", action="fix")
        assert vault.call("check", action="confirm", note="a")["change"]


@pytest.mark.slow
def test_four_servers_lose_no_append_and_no_new_note(root):
    note(root, "wiki/shared.md", "Start.\n")

    def work(writer):
        with server() as vault:
            for number in range(50):
                vault.call("append", note="shared", body=f"- entry {writer}.{number};")
            titles = [f"{'Note' if writer % 2 else 'NOTE'} {number}" for number in range(25)]
            return [
                vault.call("create", title=title, type="note", description="d", body="b")["path"] for title in titles
            ]

    with ThreadPoolExecutor(4) as pool:
        paths = [path for made in pool.map(work, range(4)) for path in made]
    text = body(root, "wiki/shared.md")
    assert [text.count(f"entry {writer}.{number};") for writer in range(4) for number in range(50)] == [1] * 200
    assert len({path.lower() for path in paths}) == len(os.listdir(root / "wiki")) - 1 == 100
    assert (root / "index.md").read_text().count("](wiki/") == 101
    assert len(senses_json("log", "--limit", "999")["changes"]) == 300


def test_a_large_vaults_catalog_is_written_by_the_time_the_server_ends(root):
    for number in range(background.SMALL_VAULT + 1):
        note(root, f"wiki/{number}.md")
    with server() as vault:
        vault.call("create", title="Latest", type="note", description="d", body="b")
    assert "wiki/Latest.md" in (root / "index.md").read_text()


def test_a_job_reads_a_long_text_in_pages(root):
    text = "".join(f"line {number}\n" for number in range(2500))
    note(root, "wiki/long.md", text)
    with server("--tools", "read", env={"SENSES_RUN": "run-1"}) as vault:
        first = vault.call("read", note="long")
        assert f"offset={len(first['body'])}" in first["notices"][0]
        assert first["body"] + vault.call("read", note="long", offset=len(first["body"]))["body"] == text


def test_a_job_is_told_of_no_action_that_it_lacks(root):
    keys = ("--type", "decision", "--description", "Round once.", "--set", "covers=a.py")
    senses("create", "Tax", *keys, stdin="Once for the invoice.")
    age(write(root, "wiki/Tax.md", (root / "wiki/Tax.md").read_text().replace("description:", "summary:")))
    with server("--tools", "edit,question:add,check:links,check:reject", env={"SENSES_RUN": "maintain-1"}) as vault:
        told = {tool.name: tool.description for tool in vault.tools()}
        notices = vault.call("edit", note="Tax", old="Once for the invoice.", body="For each line.")["notices"]
    assert told["question"] == "Open questions for the user. add: text, with context and importance (0 to 1)."
    assert re.findall(r"(\w+): ", told["check"]) == ["links", "reject"]
    assert notices == ["The summary was written for an earlier body. `set` a new one, unless it still holds."]
    assert "Write" in toolset.instructions() and "Write" not in toolset.instructions("read")
