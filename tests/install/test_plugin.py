"""hooks/plugin.sh, started as Claude Code starts it. A fake installer stands in for the download of packages."""

import json
import os
import signal
import subprocess
import sys
import time

import pytest

from senses import __version__
from support import REPOSITORY, contents, senses, senses_json, write
from support.hooks import skill_folder, swallowed
from support.installing import fake_installer, make_clone, run

UNTIL_GO = 'echo $$ >"$HOME/installer"; until [ -e "$HOME/go" ]; do sleep 0.1; done'


class Plugin:
    def __init__(self, home, root=REPOSITORY):
        self.home, self.root = home, root
        self.data = home / ".claude/plugins/data/senses-senses"
        self.program = home / ".local/bin/senses"

    def hook(self, name, env=None, **sent):
        places = {"CLAUDE_PLUGIN_ROOT": str(self.root), "CLAUDE_PLUGIN_DATA": str(self.data)}
        done = subprocess.run(
            ["sh", self.root / "hooks/plugin.sh", name],
            input=json.dumps({"session_id": "one", "cwd": str(self.home), **sent}, ensure_ascii=False).encode(),
            env={**os.environ, **places, "CLAUDE_CODE_SESSION_ID": "one", "SENSES_BUILD_WAIT": "60", **(env or {})},
            capture_output=True,
        )
        assert (done.returncode, done.stderr) == (0, b"")
        return json.loads(done.stdout.strip() or "{}")

    def start(self, **env):
        """The line for the user, and the opening."""
        answer = self.hook("start", env, source="startup")
        return answer.get("systemMessage", ""), answer.get("hookSpecificOutput", {}).get("additionalContext", "")

    def decision(self, tool, file):
        answer = self.hook("file", tool_name=tool, tool_input={"file_path": str(file)})
        return answer.get("hookSpecificOutput", {}).get("permissionDecision")

    def installs(self):
        return len((self.home / "installs").read_text().split())


@pytest.fixture
def plugin(home):
    fake_installer(home)
    return Plugin(home)


def wait_for(file):
    deadline = time.time() + 60
    while not (file.exists() and file.read_text()):
        assert time.time() < deadline
        time.sleep(0.05)


def test_the_manifest_has_every_agent_and_no_version_that_would_hold_updates_back():
    manifest = json.loads((REPOSITORY / ".claude-plugin/plugin.json").read_text())
    agents = sorted(f"./{file.relative_to(REPOSITORY)}" for file in REPOSITORY.glob("skills/memory/agents/*.md"))
    assert (manifest.get("version"), manifest["agents"]) == (None, agents)


@pytest.mark.parametrize("folder", [".local/share/uv/python/cpython-3.12.7-linux-x86_64-gnu", "where only uv knows"])
def test_the_python_of_uv_is_found_when_there_is_no_other(home, folder):
    python = home / folder / "bin/python3"
    python.parent.mkdir(parents=True)
    python.symlink_to(os.path.realpath(sys.executable))
    if not folder.startswith("."):
        write(home, "only/uv", f'#!/bin/sh\n[ "$1 $2" = "python find" ] && echo "{python}"\n').chmod(0o755)
    script = '. "$0" && find_python'
    assert run("/bin/sh", "-c", script, REPOSITORY / "scripts/environment.sh", PATH=str(home / "only")) == f"{python}\n"


@pytest.mark.slow
@pytest.mark.parametrize("cause", ["Python 3.11 or later", "Check the network"])
def test_a_failed_build_says_one_line_and_the_next_succeeds(plugin, home, cause):
    fake_installer(home, first="exit 1")
    line, opening = plugin.start(PYTHON="false") if "Python" in cause else plugin.start()
    assert cause in line and "\n" not in line and not opening
    assert plugin.hook("prompt", prompt="hi") == {} and plugin.hook("hold") == {}
    left = {path for path in contents(home) if not path.startswith(("bin/", "installs", ".claude/plugins/data/"))}
    assert left <= {".local/share/senses/venv.lock"}
    fake_installer(home)
    line, opening = plugin.start()
    assert "is ready" in line and "~/senses-vault" in opening and swallowed() == []
    assert "is ready" not in plugin.start()[0]


@pytest.mark.slow
def test_a_build_that_was_killed_is_begun_afresh(plugin, home):
    fake_installer(home, first=UNTIL_GO)
    assert "in the background" in plugin.start(SENSES_BUILD_WAIT="0")[0]
    wait_for(home / "installer")
    os.killpg(os.getpgid(int((home / "installer").read_text())), signal.SIGKILL)
    half = write(home, ".local/share/senses/venv/half-a-package", "")
    fake_installer(home)
    assert "is ready" in plugin.start()[0] and not half.exists()


@pytest.mark.slow
def test_a_slow_build_runs_once_and_the_opening_comes_with_a_later_prompt(plugin, home):
    fake_installer(home, first=UNTIL_GO)
    try:
        for _ in range(2):
            assert "in the background" in plugin.start(SENSES_BUILD_WAIT="0")[0]
        assert plugin.hook("prompt", prompt="hi") == {}
    finally:
        write(home, "go", "")
    wait_for(plugin.data / "built-from")
    answer = plugin.hook("prompt", prompt="hi")
    told = answer["hookSpecificOutput"]
    assert "is ready" in answer["systemMessage"] and told["hookEventName"] == "UserPromptSubmit"
    assert "~/senses-vault" in told["additionalContext"]
    assert plugin.hook("prompt", prompt="hi") == {} and plugin.installs() == 1


@pytest.mark.slow
def test_a_failed_update_leaves_the_memory_on_and_an_older_plugin_installs_nothing(plugin, home):
    plugin.root = make_clone(home / 'it\'s "a" clone')
    plugin.start()
    write(plugin.root, "cron/new.md", "An update.")
    fake_installer(home, first="exit 1")
    line, opening = plugin.start()
    assert "Check the network" in line and "~/senses-vault" in opening
    plugin.root = make_clone(home / "older")
    package = plugin.root / "scripts/senses/__init__.py"
    package.write_text(package.read_text().replace(__version__, "0.1.9"))
    plugin.start()
    wait_for(plugin.data / "built-from")
    assert plugin.installs() == 2


@pytest.mark.slow
def test_the_guard_follows_the_vault_and_other_files_start_no_python(plugin, home):
    plugin.start()
    vault = home / '私の "vault" [1]'
    run(plugin.program, "init", vault)
    assert plugin.decision("Write", vault / "wiki/New.md") == "deny"
    assert plugin.decision("Read", vault / "instructions.md") == "allow"
    assert plugin.decision("Read", REPOSITORY / "skills/memory/references/query.md") == "allow"
    assert plugin.decision("Read", write(home, "other/skills/memory/references/query.md", "x")) is None
    shim = plugin.data / "wiring/hooks/hook.sh"
    shim.write_text(shim.read_text().replace('"$python" -I', f'touch {home}/started; "$python" -I'))
    assert plugin.decision("Write", home / "api/app.py") is None
    assert plugin.hook("hold", tool_name="Bash", tool_input={"command": "ls"}) == {}
    assert not (home / "started").exists()


@pytest.mark.slow
def test_what_is_the_users_own_is_left_alone(plugin, home):
    theirs = [write(skill_folder(), "SKILL.md", "theirs"), write(home, ".local/bin/senses", "theirs")]
    settings = write(home, ".config/senses/config.yaml", "vault: [\n")
    line, _ = plugin.start()
    assert "config.yaml" in line and "\n" not in line and settings.read_text() == "vault: [\n"
    settings.write_text("vault: ~/Notes\n")
    assert "~/Notes" in plugin.start()[1] and plugin.installs() == 1
    assert [file.read_text() for file in theirs] == ["theirs", "theirs"]


@pytest.mark.slow
def test_an_uninstalled_plugin_does_not_build_itself_again(plugin, home):
    plugin.start()
    assert "claude plugin uninstall senses" in run(plugin.program, "uninstall", "--all")
    line, opening = plugin.start()
    assert "claude plugin uninstall senses" in line and not opening and not (home / ".local/share/senses").exists()
    senses("init")
    senses("install")
    assert "~/senses-vault" in plugin.start()[1]


def test_doctor_names_a_disabled_plugin(home):
    senses("init")
    senses("install")
    write(home, ".claude/settings.json", '{"enabledPlugins": {"senses@senses": false}}')
    [wiring] = [check for check in senses_json("doctor", status=1)["checks"] if check["name"] == "wiring"]
    assert "claude plugin enable senses" in wiring["next"]
