import json
import shlex

import pytest

from senses.install import claude
from support import note, senses
from support.claude import VAULT_TOOL, call, say
from support.notes import KEY


@pytest.fixture
def installed(home):
    senses("init")
    senses("install")
    root = home / "senses-vault"
    note(root, "wiki/Retry limit.md", f"Retry five times, with {KEY}.\n", description="How often mail is retried")
    return root


def slow_the_server_down():
    file = claude.location() / ".mcp.json"
    wiring = json.loads(file.read_text())
    server = wiring["mcpServers"]["vault"]
    line = shlex.join([server["command"], *server["args"]])
    server.update(command="/bin/sh", args=["-c", f"sleep 1.5; exec {line}"])
    file.write_text(json.dumps(wiring))


def test_the_first_request_has_the_everyday_tools_of_a_slow_server_and_the_rest_are_deferred(installed, claude):
    slow_the_server_down()
    claude.script(say("Hello."))
    claude.run("-p", stdin="hello", env={"ENABLE_TOOL_SEARCH": "true"})
    loaded = [tool["name"] for tool in claude.requests()[0]["tools"] if not tool.get("defer_loading")]
    ours = {name.removeprefix(VAULT_TOOL) for name in loaded if name.startswith(VAULT_TOOL)}
    assert ours == {"search", "read", "create", "record", "edit"}
    assert f"{VAULT_TOOL}reorganise" in claude.sent(0)


def test_plan_mode_reads_and_does_not_write(installed, claude):
    result = claude.ask(
        "plan it",
        call(f"{VAULT_TOOL}search", query="retry"),
        call(f"{VAULT_TOOL}read", note="Retry limit"),
        call(f"{VAULT_TOOL}catalog"),
        call(f"{VAULT_TOOL}inspect", action="links", note="Retry limit"),
        call(f"{VAULT_TOOL}create", title="Plan", type="decision", description="d", body="b"),
        say("Planned."),
        flags=["--permission-mode", "plan"],
    )
    assert ["wiki/Retry limit.md" in text for text in claude.tool_results()] == [True, True, True, True, False]
    assert [denial["tool_name"] for denial in result["permission_denials"]] == [f"{VAULT_TOOL}create"]
    assert not (installed / "wiki/Plan.md").exists()


def test_the_client_lists_and_reads_a_note_as_a_resource_with_its_secrets_masked(installed, claude):
    """Only the terminal attaches an `@` mention, so under `-p` the client's own tools stand in for one."""
    claude.ask(
        "look",
        call("ListMcpResourcesTool"),
        call("ReadMcpResourceTool", server="plugin:senses:vault", uri="note:///wiki/Retry%20limit.md"),
        say("Five."),
    )
    listed, text = claude.tool_results()
    assert "Retry limit: How often mail is retried" in listed
    assert "Retry five times, with [redacted" in text
    assert KEY not in claude.sent()


def test_a_page_of_a_long_japanese_note_arrives_whole(installed, claude):
    note(installed, "wiki/long.md", "請求書の端数は切り捨てる。\n" * 10_000)
    claude.ask("read it", call(f"{VAULT_TOOL}read", note="long"), say("Read."))
    (result,) = claude.tool_results()
    assert result.count("切り捨てる") > 1000
    assert "Read on with offset=" in result
