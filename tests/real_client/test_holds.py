"""Holds in the real clients, judged by what reaches the files."""

import json

import pytest

from senses.install import claude as installer
from support import repository, senses, senses_json, write
from support.claude import call, say
from support.hooks import swallowed, wait_for_catch_up
from support.other_clients import RealCodex, RealGemini
from support.rules import rule

FLAGS = ("--allowedTools", "Bash,Edit,Write,NotebookEdit")
POOL = "ThreadPoolExecutor()\n"
RELEASE = call("Bash", command="touch released && echo ran >> runs")


@pytest.fixture
def project(root, home):
    rule(root, "Pools", description="No pools.", when_added=["ThreadPoolExecutor"])
    rule(root, "Releases", description="Only CI releases.", commands=["touch released"])
    rule(root, "Logs", type="decision", description="Log as JSON.", when_added=["print"])
    installer.install()
    cell = {"id": "a", "cell_type": "code", "source": ["x = 1"], "metadata": {}, "outputs": []}
    notebook = json.dumps({"cells": [cell], "metadata": {}, "nbformat": 4, "nbformat_minor": 5})
    yield repository(home / "api", "https://example.com/acme/api.git", {"app.py": "one\n", "n.ipynb": notebook})
    wait_for_catch_up()
    assert swallowed() == []


def with_pools(project):
    return sorted(file.name for file in project.glob("*.*") if file.is_file() and "Pool" in file.read_text())


def test_every_call_of_a_message_is_held_and_a_retry_is_shown_to_the_user(claude, project):
    new = call("Write", file_path=str(project / "new.py"), content=POOL)
    reads = [call("Read", file_path=str(project / name)) for name in ("app.py", "n.ipynb")]
    at_once = [
        *(RELEASE, new, call("Write", file_path=str(project / "log.py"), content="print(1)\n"), RELEASE, new),
        call("Edit", file_path=str(project / "app.py"), old_string="one", new_string=POOL),
        call("NotebookEdit", notebook_path=str(project / "n.ipynb"), cell_id="a", new_source=POOL),
        call("Bash", command=f"cat > here.py <<'EOF'\n{POOL}EOF"),
    ]
    claude.script({"tools": reads}, {"tools": at_once}, new, say("Done."))
    done = claude.run("-p", "--output-format", "stream-json", "--verbose", *FLAGS, stdin="go on", cwd=project)
    held = ["senses held this" in result for result in claude.tool_results()[2:]]
    assert held == [True, True, False, True, True, True, True, True, False]
    assert with_pools(project) == ["new.py"] and not (project / "runs").exists()
    assert "log.py:1 adds `print`" in claude.sent(2)
    assert (
        done.stdout.count("went ahead despite the rule wiki/Pools.md")
        and "despite the rule wiki/Rel" not in done.stdout
    )


def test_a_subagent_is_held_and_shares_the_conversations_passes(claude, project):
    a, b, c = (call("Write", file_path=str(project / name), content=POOL) for name in ("a.py", "b.py", "c.py"))
    agent = call("Agent", description="d", prompt="Go.", subagent_type="general-purpose", run_in_background=False)
    appending = call("Bash", command="echo 'ThreadPoolExecutor(2)' >> a.py")
    steps = [a, a, agent, b, c, c, appending, say("Did."), say("Done.")]
    claude.ask("go on", *steps, flags=FLAGS, cwd=project)
    assert with_pools(project) == ["a.py", "c.py"] and (project / "a.py").read_text().count("Pool") == 2


def test_a_rule_typed_in_an_editor_holds_in_a_conversation_that_began_with_none(claude, project, root, home):
    other = repository(home / "other", "https://example.com/acme/other.git", {"app.py": ""})
    typed = rule(home, "Typed", project="example.com/acme/other", when_added=["ThreadPoolExecutor"])
    before, after = (call("Write", file_path=str(other / name), content=POOL) for name in ("a.py", "b.py"))
    indexed = f'until grep -qv "$old" {home}/.local/state/senses/*/held-edits; do sleep 0.2; done; sleep 1'
    typing = f"old=$(cat {home}/.local/state/senses/*/held-edits); cp {typed} {root}/wiki; {indexed}"
    write(home, "type.sh", typing)
    claude.ask("go on", before, call("Bash", command=f"sh {home}/type.sh"), after, say("Done."), flags=FLAGS, cwd=other)
    assert with_pools(other) == ["a.py"]


def test_a_passed_command_is_held_again_after_a_rewind_and_after_compaction(claude, project, home):
    def release(*flags, tries=1):
        # The client writes a prompt to its transcript a moment late, and no real model answers sooner than that.
        claude.ask("go", *[{**RELEASE, "delay": 1}] * tries, say("Done."), flags=(*FLAGS, *flags), cwd=project)
        return (project / "runs").read_text().count("ran")

    session = claude.ask("hello", say("Hello."), cwd=project)["session_id"]
    [transcript] = home.glob(f".claude/projects/*/{session}.jsonl")
    *_, greeting = (
        each for each in map(json.loads, transcript.read_text().splitlines()) if each["type"] == "assistant"
    )
    resume = ("--resume", session)
    assert release(*resume, tries=2) == 1
    assert release(*resume) == 2
    assert release(*resume, "--resume-session-at", greeting["uuid"], tries=2) == 3
    claude.ask("/compact", say("A summary."), flags=resume, cwd=project)
    assert release(*resume) == 3


@pytest.mark.parametrize("client", [RealCodex, RealGemini], ids=["codex", "gemini"])
def test_another_client_holds_each_call_of_a_reply_and_lets_the_retry_run(client, project, home):
    other = client(home)
    senses("install", "--client", other.name)
    release, edit = other.shell("touch released && echo ran >> runs"), other.edit("app.py", "one\n", POOL)
    at_once = {
        "tools": [release, edit, other.write("log.py", "print(1)\n"), release, other.write("new.py", POOL), edit]
    }
    sent = other.ask("go on", other.shell("true"), at_once, edit, release, say("Done."), cwd=project)
    assert sent[2].count("senses held this") == 5 and "log.py:1 adds `print`" in sent[2]
    assert sent[-1].count("senses held this") == 5
    assert with_pools(project) == ["app.py"] and (project / "runs").read_text() == "ran\n"
    assert senses_json("kpi")["figures"]["holds_passed"] == 2
