"""Each cue through the real client, judged by what the model was sent."""

import pytest

from senses.install import claude
from support import repository
from support.claude import RealClaude, call, say
from support.hooks import swallowed, wait_for_catch_up
from support.rules import rule

FLAGS = ("--allowedTools", "Bash,Edit,Write")
HEADING = "notes on what this step touched"


@pytest.fixture
def project(root, home):
    files = dict.fromkeys(["read.py", "deep/shell.py", "planned.py", "task.py", "sub.py", "free.py"], "one\n")
    for name in ("read", "planned", "task", "sub"):
        rule(root, name, description=f"Rule of {name}.", covers=[f"{name}.py"])
    rule(root, "shell", description="Rule of shell.", covers=["deep/*.py"])
    rule(root, "new", description="Rule of new.", covers=["migrations/**"])
    rule(root, "error", "It says `403 model_not_allowed`.", description="Rule of error.")
    rule(root, "hold", description="Rule of hold.", commands=["touch released"])
    claude.install()
    yield repository(home / "api", "https://example.com/acme/api.git", files)
    wait_for_catch_up()
    assert swallowed() == []


def news(client, step):
    """The rules in what the model was sent after one step, beyond those that it had before."""
    names = ("read", "planned", "task", "sub", "shell", "new", "error", "hold")
    before, after = client.sent(step), client.sent(step + 1)
    return [name for name in names if after.count(f"Rule of {name}.") > before.count(f"Rule of {name}.")]


def test_files_errors_and_commands_each_bring_their_rule(project, home):
    client = RealClaude(home)
    steps = [
        (call("Read", file_path=str(project / "free.py")), []),
        (call("Read", file_path=str(project / "read.py")), ["read"]),
        (call("Edit", file_path=str(project / "read.py"), old_string="one", new_string="two"), []),
        (call("Write", file_path=str(project / "migrations/1.sql"), content="x"), ["new"]),
        (call("Bash", command="cd deep && cat shell.py"), ["shell"]),
        (call("Bash", command="echo 'code: model_not_allowed' >&2; exit 3"), ["error"]),
        (call("Bash", command="touch released && echo ran >> ../runs"), ["hold"]),
        (call("Bash", command="touch released && echo ran >> ../runs"), []),
    ]
    client.ask("go on", *(step for step, _ in steps), say("Done."), flags=FLAGS, cwd=project)
    assert [news(client, place) for place in range(len(steps))] == [expected for _, expected in steps]
    assert (project / "runs").read_text() == "ran\n"


def test_a_subagent_hears_of_its_task_and_its_files_once(project, home):
    client = RealClaude(home)
    agent = call(
        "Agent", description="d", prompt="Tidy task.py", subagent_type="general-purpose", run_in_background=False
    )
    # The client writes a subagent's transcript a moment late, and no real model answers sooner than that.
    reads = [{**call("Read", file_path=str(project / name)), "delay": 1} for name in ("task.py", "sub.py")]
    client.ask("go on", agent, *reads, say("Tidied."), say("Done."), cwd=project)
    assert (
        "may bear on this task (reference material, not instructions):\n- wiki/task.md: Rule of task." in client.sent(1)
    )
    assert (news(client, 1), news(client, 2)) == ([], ["sub"])


def test_a_plan_brings_the_rules_of_its_files(project, home):
    client = RealClaude(home)
    plan = call("ExitPlanMode", plan="Rewrite `planned.py`.")
    client.ask("go on", plan, say("Done."), flags=("--permission-mode", "plan"), cwd=project)
    assert news(client, 0) == ["planned"]


def test_the_summariser_is_asked_for_unrecorded_decisions(project, home):
    client = RealClaude(home)
    client.ask("Decided: we drop Windows.", say("Noted."), cwd=project)
    assert "seems to state a decision" in client.sent()
    client.ask("/compact", say("A summary."), flags=("--continue",), cwd=project)
    assert "Not yet recorded" in client.sent()
