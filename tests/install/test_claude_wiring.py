import json
from pathlib import Path

import pytest

from senses.install import folder
from support import contents, senses, senses_json, write
from support.hooks import Chat, skill_folder


@pytest.fixture
def installed():
    senses("init")
    senses("install")


def test_installing_twice_changes_nothing(installed):
    stamps = {file: file.stat().st_mtime_ns for file in skill_folder().rglob("*") if file.is_file()}
    assert senses_json("install") == {"client": "claude", "path": str(skill_folder())}
    assert stamps == {file: file.stat().st_mtime_ns for file in skill_folder().rglob("*") if file.is_file()}
    assert not any(b"@VAULT@" in data or b"@VERSION@" in data for data in contents(skill_folder()).values())


def test_an_upgrade_drops_files_that_no_longer_ship_and_keeps_the_users(installed):
    folder.write(skill_folder(), {"old/gone.md": "x"})
    mine = write(skill_folder(), "mine.md", "x")
    senses("install")
    assert not (skill_folder() / "old").exists() and (skill_folder() / "SKILL.md").exists()
    senses("uninstall")
    assert list(skill_folder().iterdir()) == [mine]


def test_someone_elses_memory_skill_is_left_alone():
    write(skill_folder(), "SKILL.md", "theirs")
    senses("init")
    assert "is not from senses" in senses("install", status=1).stderr
    senses("uninstall")
    assert contents(skill_folder()) == {"SKILL.md": b"theirs"}


def test_a_newer_installation_is_refused(installed):
    write(skill_folder(), folder.MARKER, '{"format": 2}')
    assert "newer senses" in senses("install", status=1).stderr


def test_installing_needs_a_vault(home):
    assert "senses init" in senses("install", status=1).stderr
    assert not (home / ".claude").exists()


def test_choosing_another_vault_refreshes_the_wiring(installed, home):
    senses("init", home / "私の [vault]")
    hooks = json.loads((skill_folder() / "hooks/hooks.json").read_text())["hooks"]["PreToolUse"]
    assert f"Edit(/{home}/私の \\[vault\\]/**)" in [handler.get("if") for group in hooks for handler in group["hooks"]]


def test_a_home_whose_name_means_something_to_a_shell(home, monkeypatch):
    awkward = home / 'it\'s "$(touch ran)" @VAULT@ \\ 家'
    monkeypatch.setenv("HOME", str(awkward))
    senses("init")
    senses("install")
    assert "senses vault" in Chat(home).start() and not (home / "ran").exists()


def test_the_clients_folder_can_be_elsewhere(root, home):
    senses("install", env={"CLAUDE_CONFIG_DIR": str(home / "work")})
    assert (home / "work/skills/memory/SKILL.md").exists() and not (home / ".claude").exists()


def test_uninstall_leaves_the_vault_its_history_and_the_users_own_files(home):
    theirs = {"settings.json": b'{"autoMemoryEnabled": true}', "skills/other/SKILL.md": b"x"}
    for path, data in theirs.items():
        write(home / ".claude", path, data)
    for command in (["init"], ["install"], ["install", "--client", "cursor"]):
        senses(*command)
    senses("create", "Cache", "--type", "concept", "--description", "Why", stdin="Because.")
    Chat(home).start()
    senses("pause")
    vault = contents(home / "senses-vault")
    senses("uninstall")
    assert contents(home / ".claude") == theirs and not (home / ".cursor").exists()
    state = {Path(path).name for path in contents(home / ".local/state") if "/events/" not in path}
    assert "journal.db" in state and not any("index" in name or "first" in name or "yaml" in name for name in state)
    assert (home / ".config/senses/config.yaml").exists()
    senses("uninstall", "--all")
    assert not (home / ".config/senses").exists() and contents(home / "senses-vault") == vault
    assert senses_json("uninstall")["removed"] == []


def test_uninstall_takes_out_the_schedule(installed, home):
    table = write(home, "table", "@daily backup\n")
    write(home, "bin/crontab", f'#!/bin/sh\nif [ "$1" = -l ]; then cat {table}; else cat "$1" >{table}; fi\n')
    senses("cron", "install")
    senses("uninstall", "--client", "claude")
    assert "senses" in table.read_text()
    senses("uninstall")
    assert table.read_text() == "@daily backup\n"


def test_pause_and_resume(installed, home):
    inside, outside = write(home, "plain/deep/a", "").parent, home
    assert senses_json("pause", "--project", cwd=inside.parent) == {"scopes": [str(inside.parent)]}
    assert not Chat(inside).start() and Chat(outside).start()
    senses("pause")
    assert not Chat(outside).start()
    assert "everywhere" in senses("resume").stdout
    assert Chat(inside).start()
