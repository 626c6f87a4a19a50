import json
import re
from pathlib import Path

import pytest

from senses.errors import SensesError
from senses.install import claude, doctor
from senses.install.doctor import examine
from senses.jobs import definitions
from senses.vault import events
from support import configure, note, senses, senses_json, write
from support.hooks import Chat, run_hook, skill_folder


def fake_claude(version):
    write(Path.home(), "bin/claude", f"#!/bin/sh\necho '{version} (Claude Code)'\n")


def complaints():
    return {
        check.name: f"{check.status}: {check.detail} {check.next}"
        for check in examine(definitions.load).checks
        if check.status != "ok"
    }


@pytest.fixture(autouse=True)
def installed(root):
    fake_claude("2.1.358")
    claude.install()


def test_a_healthy_setup_shows_the_briefing_and_uses_up_no_question(root, vault, home):
    note(root, "questions/Who.md", type="question", title="Who signs off?")
    report = senses_json("doctor")
    assert report["healthy"] and {check["status"] for check in report["checks"]} == {"ok"}
    assert {"SessionStart", "Stop", "PreToolUse", "server"} < {check["name"] for check in report["checks"]}
    assert "Who signs off?" in senses("doctor", "--show").stdout
    assert events.since(vault, 0) == []
    assert "Who signs off?" in Chat(home).start()


def test_warnings_each_have_a_next_step(root, vault, home):
    fake_claude("2.1.99")
    senses("pause")
    write(root, "wiki/Bad.md", "---\na: [\n---\n")
    senses("index")
    write(vault.state, "notices.json", json.dumps({"format": 1, "notices": {}, "heartbeat": 1}))
    run_hook("Stop", b"")
    run_hook("Stop", b"")
    found = complaints()
    assert all(text.startswith("warning") for text in found.values())
    assert "claude update" in found["Claude Code"] and "senses resume" in found["hooks"]
    assert "senses lint" in found["index"] and "senses cron install" in found["jobs"]
    assert re.search("stop hook .*2 times.*not a JSON object", found["swallowed"])


@pytest.mark.slow
def test_without_claude_code_it_says_so_and_succeeds(home, monkeypatch):
    (home / "bin/claude").unlink()
    (home / "bin/sh").symlink_to("/bin/sh")
    monkeypatch.setenv("PATH", str(home / "bin"))
    assert "no `claude` on PATH" in senses("doctor").stdout


def test_bad_settings_are_a_problem():
    configure(catalog_char=1)
    assert "did you mean catalog_chars" in senses("doctor", status=1).stdout


def test_a_bad_ledger_and_a_hook_that_cannot_start_are_problems(home):
    write(home, ".config/senses/ledger.yaml", "folders: [\n")
    shim = skill_folder() / "hooks/hook.sh"
    shim.write_text(shim.read_text().replace("senses.hooks.main", "gone"))
    found = complaints()
    assert found["ledger"].startswith("problem") and "ledger.yaml" in found["ledger"]
    assert "hooks/hook.sh" in found["wiring"] and "No module named 'gone'" in found["Stop"]


def test_not_being_installed_is_a_problem():
    claude.uninstall()
    assert "senses install" in senses("doctor", status=1).stdout


def test_a_server_that_dies_is_quoted():
    with pytest.raises(SensesError, match="no luck"):
        doctor.server_tools(["sh", "-c", "echo no luck >&2"])


@pytest.mark.slow
def test_a_slip_in_the_jobs_settings_is_a_problem(root):
    configure(jobs={"maintian": {"model": "sonnet"}})
    [check] = [each for each in senses_json("doctor", status=1)["checks"] if each["name"] == "jobs"]
    assert check["status"] == "problem" and "maintian" in check["detail"]
