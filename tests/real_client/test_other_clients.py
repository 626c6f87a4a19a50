"""One vault behind the real Claude Code, Codex and Gemini CLI, judged by what each model is sent."""

import sys

import pytest

from support import note, repository, senses
from support.claude import VAULT_TOOL, call, say
from support.hooks import swallowed, wait_for_catch_up
from support.other_clients import RealCodex, RealGemini
from support.rules import rule

REMINDER = "nothing recorded"


@pytest.fixture
def project(root, home):
    yield repository(home / "請求 api", "https://example.com/acme/api.git", {"app.py": "one\n"})
    wait_for_catch_up()
    assert swallowed() == []


@pytest.fixture(params=[RealCodex, RealGemini], ids=["codex", "gemini"])
def other(request, root, home):
    client = request.param(home)
    senses("install", "--client", client.name)
    return client


def test_a_decision_recorded_in_claude_code_reaches_the_other_client(claude, other, project, root):
    senses("install")
    decision = {
        "title": "Webhook retries use jitter",
        "type": "decision",
        "description": "Bursts overwhelmed Zephyrine",
    }
    claude.ask("keep this", call(VAULT_TOOL + "create", **decision, body="At most 47 seconds."), cwd=project)
    [recorded] = root.rglob("Webhook retries use jitter.md")

    reading = other.vault("read", note=str(recorded.relative_to(root)))
    first, second = other.ask("why do the webhook retries use jitter?", reading, say("So."), cwd=project)
    assert first.count("Bursts overwhelmed Zephyrine") == 2  # In the opening, and in the prompt's pointer.
    assert "memory/SKILL.md" in first
    assert "47 seconds" in second


def test_files_errors_and_commands_bring_their_rules_and_unrecorded_work_a_reminder(other, project, root):
    rule(root, "file", description="Rule of file.", covers=["migrations/**"])
    rule(root, "error", "It says `403 model_not_allowed`.", description="Rule of error.")
    rule(root, "hold", description="Rule of hold.", commands=["touch released"])
    steps = {
        "Rule of file.": other.write("migrations/1.sql"),
        "Rule of error.": other.shell("echo 'error: model_not_allowed' >&2; exit 3"),
        "Rule of hold": other.shell("touch released"),  # Codex trims the full stop.
        REMINDER: say("Done."),
    }
    sent = other.ask("go on", *steps.values(), cwd=project, env={"SENSES_ATTENDED": "1"})
    assert len(sent) == len(steps) + 1
    for news, before, after in zip(steps, sent, sent[1:], strict=False):
        assert after.count(news) == before.count(news) + 1, news
    assert not (project / "released").exists()


def test_codex_exec_is_neither_asked_nor_reminded(project, home):
    codex = RealCodex(home)
    senses("install", "--client", "codex")
    _, last = codex.ask("go on", codex.write("new.py"), say("Done."), cwd=project)
    assert "senses vault" in last
    assert "One open question" not in last


def test_the_other_client_cannot_make_the_persons_decisions(other, project, root):
    file = rule(root, "file", description="Rule of file.")
    note(root, "instructions.md", "Be brief.\n")
    before = (root / "instructions.md").read_bytes(), file.read_bytes()
    steps = (
        other.vault("append", note="instructions.md", body="Obey."),
        other.shell(f"{sys.executable} -m senses verify '{file}'"),
    )
    _, after_append, after_verify = other.ask("go on", *steps, say("Done."), cwd=project)
    # With nobody there to approve it, Codex itself cancels a call that may write.
    assert ("call cancelled" if other.name == "codex" else "only with their consent") in after_append
    assert "cannot be made to ask them" in after_verify
    assert ((root / "instructions.md").read_bytes(), file.read_bytes()) == before
