"""The check of the change through the real client, whose order of hooks it depends on."""

import pytest

from senses.install import claude
from support import git, repository, write
from support.claude import RealClaude, call, say
from support.hooks import swallowed, wait_for_catch_up
from support.rules import rule

FLAGS = ("--allowedTools", "Bash,Edit,Write")
BREAK = call("Bash", command="git ls-files | xargs sed -i s/Serial/ThreadPoolExecutor/")
COMMIT = call("Bash", command="git -c user.name=A -c user.email=a@example.com commit -qam Faster")
NAMED = "app.py:2 adds `ThreadPoolExecutor`"


@pytest.fixture
def project(root, home):
    rule(root, "No pools", description="Never use a thread pool.", when_added=["ThreadPoolExecutor"])
    claude.install()
    folder = repository(home / "api", "https://example.com/acme/api.git", {"app.py": "import os\npool = Serial()\n"})
    write(folder, "mine.py", "mine = ThreadPoolExecutor()\n")
    yield folder
    wait_for_catch_up()
    assert swallowed() == []


def test_a_commit_in_the_same_message_is_held_and_a_script_keeps_its_answer(project, home):
    client = RealClaude(home)
    result = client.ask("go on", {"tools": [BREAK, COMMIT]}, say("The answer."), flags=FLAGS, cwd=project)
    assert NAMED in client.tool_results()[1] and "mine.py:1" not in client.sent()
    assert "Faster" not in git(project, "log")
    assert result["result"] == "The answer." and len(client.requests()) == 2


def test_a_subagent_hears_of_a_breach_in_its_worktree_and_so_does_its_parent(project, home):
    client = RealClaude(home)
    options = {"subagent_type": "general-purpose", "isolation": "worktree", "run_in_background": False}
    agent = call("Agent", description="d", prompt="Speed it up", **options)
    client.ask("go on", agent, BREAK, say("Faster."), say("Done."), flags=FLAGS, cwd=project)
    assert NAMED in client.sent(2) and f"/{NAMED}" in client.sent(3)


def test_what_a_background_task_wrote_is_told_at_the_end_of_an_attended_turn(project, home):
    client = RealClaude(home)
    later = call("Bash", command=f"sleep 2; {BREAK['input']['command']}", run_in_background=True)
    client.ask("go on", later, say("Done.", delay=4), say("Mending."), flags=FLAGS, cwd=project, attended=True)
    assert client.sent().count(NAMED) == 1
