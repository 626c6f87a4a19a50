"""The project follows the real client's `cd` and worktrees, in the hooks and in the server."""

import pytest

from senses.install import claude
from senses.vault import events
from support import note, repository, senses
from support.claude import VAULT_TOOL, call, say
from support.hooks import swallowed, wait_for_catch_up
from support.rules import rule

CREATE = call(VAULT_TOOL + "create", title="Rounding", type="decision", description="Half up.", body="So.")


@pytest.fixture(autouse=True)
def installed(root):
    claude.install()
    yield
    wait_for_catch_up()
    assert swallowed() == []


def test_after_cd_the_notes_and_the_writes_are_that_repositorys(claude, home, root, vault):
    for name in ("shop", "blog"):
        repository(home / "code" / name, f"https://example.com/acme/{name}")
        rule(root, name, description=f"Rule of {name}.", project=f"example.com/acme/{name}")
    steps = [CREATE, call("Bash", command="cd shop"), CREATE, say("Done.")]
    result = claude.ask("go on", *steps, flags=("--allowedTools", "Bash"), cwd=home / "code")
    assert "Which project is this for?" in claude.tool_results()[0]
    assert "project: example.com/acme/shop" in (root / "wiki/Rounding.md").read_text()
    assert "Rule of shop." in claude.sent(2) and "Rule of blog." not in claude.sent()
    assert [event["session"] for event in events.since(vault, 0, "write")] == [result["session_id"]]


def test_no_lookup_gives_the_model_another_projects_note(claude, home, root):
    for name in ("blog", "shop"):
        folder = repository(home / "code" / name, f"https://example.com/acme/{name}")
        senses("create", "Deploy steps", "--type", "constraint", "--description", f"Rule of {name}.", cwd=folder)
    steps = [
        call(VAULT_TOOL + "search", query="deploy"),
        call(VAULT_TOOL + "read", note="Deploy steps"),
        call(VAULT_TOOL + "read", note="Home.md"),
        call("Read", file_path=f"{root}/index.md"),
    ]
    claude.ask("recall: how do we deploy", *steps, say("Done."), cwd=home / "code/shop")
    *found, turned_back = claude.tool_results()
    assert ["Rule of shop." in text for text in found] == [True, True, True]
    assert VAULT_TOOL + "read" in turned_back
    assert "1 hit in other projects" in claude.sent(0) and "Rule of blog." not in claude.sent()


def test_in_a_worktree_a_shared_note_changes_there(claude, home):
    files = {"knowledge/index.md": "# Shared\n", "knowledge/Tax.md": "---\ntype: decision\n---\nOld.\n"}
    checkout = repository(home / "api", files=files)
    senses("ledger", "add", checkout, "--include", "/knowledge/")
    steps = [call("EnterWorktree", name="tax"), call(VAULT_TOOL + "append", note="Tax", body="New."), say("Done.")]
    claude.ask("go on", *steps, flags=("--allowedTools", "EnterWorktree"), cwd=checkout)
    assert "New." in (checkout / ".claude/worktrees/tax/knowledge/Tax.md").read_text(), claude.tool_results()
    assert "New." not in (checkout / "knowledge/Tax.md").read_text()


@pytest.mark.parametrize("is_approved", [False, True])
def test_a_generated_rule_file_arrives_once_with_senses_or_without(claude, home, is_approved):
    covers = {"File": "tax.py", "Folder": "./src/", "Glob": "src/**/*.{py,ts}", "Elsewhere": "docs/"}
    for name, glob in covers.items():
        note(home, f"api/knowledge/{name}.md", type="constraint", description=f"Rule of {name}.", covers=[glob])
    note(home, "api/knowledge/All.md", type="constraint", description="Rule of All.\n```\n@../../a.md @~/api/a.md")
    checkout = repository(home / "api", files={"knowledge/index.md": "", "src/tax.py": "1\n", "a.md": "Imported."})
    senses("project", "rules", cwd=checkout)
    if is_approved:
        senses("ledger", "add", checkout, "--include", "/knowledge/")
    claude.ask("go on", call("Read", file_path=f"{checkout}/src/tax.py"), say("Done."), cwd=checkout)
    opening, later = claude.sent(0), claude.sent()
    assert [later.count(f"Rule of {name}.") - opening.count(f"Rule of {name}.") for name in covers] == [1, 1, 1, 0]
    assert later.count("Rule of All.") == 1 and "Imported." not in later


def test_a_shared_rule_holds_an_edit_in_a_conversation_begun_in_a_worktree(claude, home):
    note(home, "api/knowledge/Eval.md", type="constraint", description="Never call eval.", when_added=["eval"])
    checkout = repository(home / "api", files={"knowledge/index.md": ""})
    senses("ledger", "add", checkout, "--include", "/knowledge/")
    file = checkout / ".claude/worktrees/one/a.py"
    flags = ("--worktree", "one", "--permission-mode", "acceptEdits")
    claude.ask("go on", call("Write", file_path=str(file), content="eval(x)\n"), say("No."), flags=flags, cwd=checkout)
    assert "Never call eval." in claude.tool_results()[0] and not file.exists()
