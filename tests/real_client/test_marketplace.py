"""The plugin from the marketplace, and the upgrade from 0.2.0. Each test builds an environment, so they are few."""

import json
import os
import re
import subprocess
import sys
import tomllib

import pytest

from senses import __version__
from senses.install.claude import install_for_plugin
from senses.jobs import hourly
from support import REPOSITORY, contents, git, repository, write
from support.claude import VAULT_TOOL, RealClaude, call, say
from support.hooks import skill_folder, swallowed
from support.installing import check_a_rule_is_recalled, fake_installer, installer_environment, make_clone, run

RELEASE = "9e1d592"


@pytest.fixture(scope="module")
def wheels(tmp_path_factory):
    """The packages that a build needs, fetched beforehand because the client has no network."""
    folder = tmp_path_factory.mktemp("wheels")
    project = tomllib.loads((REPOSITORY / "pyproject.toml").read_text())
    needed = project["project"]["dependencies"] + project["build-system"]["requires"]
    environment = {**installer_environment(), "HOME": str(folder), "PATH": "/usr/bin:/bin"}
    subprocess.run([sys.executable, "-m", "venv", folder / "venv"], env=environment, check=True)
    subprocess.run([folder / "venv/bin/pip", "download", "-q", "-d", folder, *needed], env=environment, check=True)
    return folder


@pytest.fixture
def claude(home, monkeypatch, wheels):
    """The client of a user who has no senses on PATH."""
    for installer in ("PIP", "UV"):
        monkeypatch.setenv(f"{installer}_FIND_LINKS", str(wheels))
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    monkeypatch.setenv("UV_OFFLINE", "1")
    # However busy the machine is, the first conversation is to wait for the build.
    monkeypatch.setenv("SENSES_BUILD_WAIT", "150")
    monkeypatch.setenv("MCP_TIMEOUT", "150000")
    monkeypatch.setenv("PYTHON", os.path.realpath(sys.executable))
    monkeypatch.setenv("PATH", f"{home / 'bin'}:/usr/bin:/bin")
    return RealClaude(home)


@pytest.fixture
def clone(home):
    clone = make_clone(home / "私の senses")
    hooks = clone / "hooks/hooks.json"
    hooks.write_text(hooks.read_text().replace('"timeout": 35', '"timeout": 160'))  # See SENSES_BUILD_WAIT above.
    return clone


@pytest.fixture
def table(home):
    """The crontab."""
    table = write(home, "table", "")
    write(home, "bin/crontab", f'#!/bin/sh\nif [ "$1" = -l ]; then cat {table}; else cat "$1" >{table}; fi\n')
    return table


def install_the_plugin(claude, clone):
    run(claude.program, "plugin", "marketplace", "add", clone)
    run(claude.program, "plugin", "install", "senses")


def unpack_the_release(home):
    archive = subprocess.run(["git", "-C", REPOSITORY, "archive", "--prefix=release/", RELEASE], capture_output=True)
    if archive.returncode:
        pytest.skip("this clone does not have the release's commit")
    subprocess.run(["tar", "-x"], input=archive.stdout, cwd=home, check=True)
    return home / "release"


def run_the_crontab_line(table):
    [line] = [line for line in table.read_text().splitlines() if not line.startswith("#")]
    command = line.split(maxsplit=5)[5].removesuffix(" >/dev/null 2>&1")
    done = subprocess.run(command, shell=True, env={"PATH": "/usr/bin:/bin"}, capture_output=True, encoding="utf-8")
    # The jobs that need a model fail, as the scripted one writes nothing.
    assert "kpi: Wrote" in done.stdout, done.stdout + done.stderr
    return done.stdout + done.stderr


def problems(program):
    done = subprocess.run([program, "doctor", "--json"], capture_output=True)
    return {check["name"]: check["next"] for check in json.loads(done.stdout)["checks"] if check["status"] == "problem"}


def test_the_manifests_are_valid(clone, home):
    claude = RealClaude(home)
    for manifest in (clone, clone / ".claude-plugin/plugin.json"):
        said = run(claude.program, "plugin", "validate", manifest)
        # With a version, `claude plugin update` would bring nothing until that changed.
        assert set(re.findall(r"Found \d+ warnings?:\s+.*: (.*?)\.", said)) == {"No version specified"}
        assert " warnings:" not in said


def test_the_plugin_from_its_first_conversation_to_its_removal(claude, clone, home, table):
    program, project = home / ".local/bin/senses", repository(home / "api")
    install_the_plugin(claude, clone)
    # A try that fails holds up no prompt, and the client does not remember it against the server.
    claude.script(say("Hello."))
    said = run(claude.program, "-p", "hi", "--output-format", "stream-json", "--verbose", PYTHON="false")
    assert "it needs Python 3.11 or later" in said and "Hello." in said and not (home / "senses-vault").exists()
    check_a_rule_is_recalled(claude, project)

    note, mode = home / "senses-vault/wiki/Retry limit.md", clone / "skills/memory/references/query.md"
    reads = [call("Read", file_path=str(file)) for file in (note, mode, skill_folder() / "references/query.md")]
    steps = *reads, call("Write", file_path=str(note.with_name("New.md")), content="x")
    result = claude.ask("/memory query retries", *steps, say("Done."), cwd=project)
    assert "Request: query retries" in claude.sent(0) and "senses:memory-manager" in claude.sent(0)
    assert [denied["tool_name"] for denied in result["permission_denials"]] == ["Write"]
    assert VAULT_TOOL + "create" in claude.tool_results()[-1]
    assert problems(program) == {}
    claude.ask("/senses query retries", cwd=project)
    assert "`senses:memory` for this request: query retries" in claude.sent()

    run(program, "cron", "install")
    wording = clone / "hooks/wording/start.md"
    wording.write_text(wording.read_text().replace("a lasting memory", "an updated memory"))
    claude.ask("hi", call("Bash", command="senses --version"), flags=["--allowedTools", "Bash"], cwd=project)
    assert "an updated memory" in claude.sent(0) and re.match(r"senses \d", claude.tool_results()[0])

    vault = contents(home / "senses-vault/wiki")
    run(claude.program, "plugin", "uninstall", "senses")
    claude.ask("hi", cwd=project)
    assert "an updated memory" not in claude.sent() and VAULT_TOOL not in json.dumps(claude.requests()[0]["tools"])
    assert contents(home / "senses-vault/wiki") == vault and swallowed() == []
    assert "plugin was uninstalled" in run_the_crontab_line(table)
    run(program, "uninstall", "--all")
    assert not skill_folder().exists() and not (home / ".local/share/senses").exists() and table.read_text() == ""


def test_the_tools_join_a_conversation_that_began_before_a_slow_build_ended(clone, home, monkeypatch):
    claude = RealClaude(home)
    monkeypatch.setenv("SENSES_BUILD_WAIT", "0")
    fake_installer(home, first='until [ -e "$HOME/go" ]; do sleep 0.1; done')
    install_the_plugin(claude, clone)
    built = home / ".claude/plugins/data/senses-senses/built-from"
    wait = f"for _ in $(seq 300); do [ -e {built} ] || sleep 0.2; done"  # The server then needs a moment to start.
    finish = call("Bash", command=f"touch ~/go; {wait}; sleep 10")
    search = call(VAULT_TOOL + "search", query="keep having to repeat")
    try:
        claude.ask("hi", finish, search, say("Done."), flags=["--allowedTools", "Bash"])
    finally:
        write(home, "go", "")
    assert VAULT_TOOL not in json.dumps(claude.requests()[0]["tools"])
    assert "What do you keep having to repeat" in claude.tool_results()[1]


def test_an_upgrade_from_the_release_with_its_wiring_and_crontab_line(claude, clone, home, table):
    program, project = home / ".local/bin/senses", repository(home / "api")
    run("sh", unpack_the_release(home) / "scripts/install", PIP_NO_INDEX="0", UV_OFFLINE="0")
    run(program, "cron", "install")
    create = call(VAULT_TOOL + "create", title="Jitter", type="concept", description="Webhook delays.", body="Random.")
    claude.ask("keep this", create, say("Kept."), cwd=project)
    line = table.read_text()

    # Another installer replaces the program alone. The old wiring goes on working, and `doctor` asks for the new.
    run(home / ".local/share/senses/venv/bin/python", "-m", "pip", "install", clone)
    claude.ask("recall: webhook delays", call(VAULT_TOOL + "search", query="webhook"), cwd=project)
    assert "Jitter.md" in claude.sent(0).partition("Top hits")[2] and "Jitter.md" in claude.tool_results()[0]
    assert "senses install" in problems(program)["wiring"]

    # The plugin refreshes that wiring, and takes its place.
    install_the_plugin(claude, clone)
    check_a_rule_is_recalled(claude, project)
    assert problems(program) == {} and "Jitter" in run(program, "log")
    run(claude.program, "plugin", "uninstall", "senses")
    assert problems(program) == {} and swallowed() == [] and table.read_text() == line
    assert "plugin was uninstalled" not in run_the_crontab_line(table)  # The script's wiring is in use again.


def test_the_plugin_from_a_git_url_is_updated_from_the_release_and_then_by_any_commit(claude, clone, home):
    origin, url = repository(unpack_the_release(home), files={"NOTICE": ""}), "https://example.com/senses.git"
    git(origin, "config", "--global", f"url.file://{origin}.insteadOf", url)
    program = home / ".local/bin/senses"
    install_the_plugin(claude, url)
    run("sh", origin / "scripts/install", PIP_NO_INDEX="0", UV_OFFLINE="0")
    claude.ask("hi")
    assert run(program, "--version") == "senses 0.2.0\n"

    wording = clone / "hooks/wording/start.md"
    for memory in ("a lasting memory", "an updated memory"):
        wording.write_text(wording.read_text().replace("a lasting memory", memory))
        git(origin, "--work-tree", str(clone), "add", "-A")
        git(origin, "commit", "-qm", "Update")
        run(claude.program, "plugin", "marketplace", "update", "senses")
        run(claude.program, "plugin", "update", "senses")
        claude.ask("hi")
        assert memory in claude.sent(0) and run(program, "--version") == f"senses {__version__}\n"
    assert problems(program) == {} and swallowed() == []


@pytest.mark.parametrize("flags", [[], ["--keep-data"]])
def test_the_schedule_notices_that_the_client_has_uninstalled_the_plugin(clone, home, root, flags):
    claude = RealClaude(home)
    install_the_plugin(claude, clone)
    install_for_plugin(home / ".claude/plugins/data/senses-senses")
    assert not hourly.has_lost_its_plugin()
    run(claude.program, "plugin", "uninstall", "senses", *flags)
    assert hourly.has_lost_its_plugin()
