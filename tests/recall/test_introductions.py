"""What a repository's first conversation is told, and a shared rule on its way to a teammate."""

import pytest

from senses.install import claude
from senses.ops import creating
from senses.ops.memory import open_memory
from senses.projects import promoting, setup
from support import git, note, senses
from support.hooks import Chat, swallowed, wait_for_catch_up
from support.ledger import allow


def test_a_repository_with_no_notes_hears_of_the_project_mode_once_and_only_a_person_does(chat, project):
    assert "/memory project" not in Chat(project, "script", CLAUDE_CODE_SESSION_ATTENDED="0").start()
    assert "/memory project" not in chat.start(senses_rehearsal=True)
    assert "/memory project" in chat.start()
    assert "/memory project" in chat.last["systemMessage"]
    assert "/memory project" not in Chat(project, "second").start()


def test_a_repository_with_notes_does_not(chat, root):
    note(root, "projects/api/Queue.md")
    assert "/memory project" not in chat.start()


@pytest.mark.slow
def test_a_teammate_is_told_once_and_a_shared_rule_then_reaches_their_work(root, project, home, monkeypatch):
    allow(project)
    with open_memory(folder=str(project)) as memory:
        setup.init(memory, shared=True)
        routes = {"covers": ["billing/totals.py"], "commands": ["twine upload"]}
        promoting.promote(memory, creating.create(memory, "Totals", "constraint", "Round down.", keys=routes).path)
    git(project, "add", "-A")
    git(project, "commit", "-qm", "Share a rule")

    theirs = home / "their-home"
    (theirs / "senses-vault").mkdir(parents=True)
    git(theirs, "clone", "-q", project, "api")
    monkeypatch.setenv("HOME", str(theirs))
    claude.install()
    clone = theirs / "api"
    first = Chat(clone)
    assert "Round down." not in first.start()
    assert "`senses ledger add ~/api --include /knowledge/`" in first.last["systemMessage"]
    assert "knowledge/" not in Chat(clone, "second").start()
    assert "senses ledger add . --include /knowledge/" in (clone / "knowledge/index.md").read_text()

    senses("ledger", "add", ".", "--include", "/knowledge/", cwd=clone)
    working = Chat(clone, "third")
    assert "ledger add" not in working.start()
    assert working.read("app.py") == ""
    assert "Round down." in working.read("billing/totals.py")
    assert working.before("Bash", command="twine upload dist/*") == "deny"
    wait_for_catch_up()
    assert swallowed() == []
