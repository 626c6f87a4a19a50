"""The launchd agent, against a stand-in for `launchctl`."""

import os
import plistlib
import subprocess

import pytest

from senses import cron_install
from senses.errors import SensesError
from senses.jobs import hourly, schedulers
from senses.vault import files, runs
from senses.vault.vault import open_vault
from support import configure, senses, senses_json, write
from support.jobs import ingesting, only

# Like the real one, it refuses to load an agent twice, or to stop one that is not loaded.
LAUNCHCTL = """#!/bin/sh
cd "$HOME"
echo "$*" >>launchctl-calls
case $1 in
print) [ -f loaded ] ;;
bootout) rm loaded ;;
bootstrap)
    if [ -f loaded ] || grep -q refused-by-launchd "$3"; then echo 'Bootstrap failed: 5' >&2; exit 5; fi
    cp "$3" loaded ;;
esac
"""


@pytest.fixture
def loaded(home):
    """The file that holds the agent that launchd has loaded."""
    write(home, "bin/launchctl", LAUNCHCTL).chmod(0o755)
    return home / "loaded"


def test_the_agent_runs_a_job_with_only_what_it_carries(claude, loaded, home, monkeypatch):
    root = home / "<my> & 'メモ' $HOME"
    write(root, "raw/tax.md", "Tax is rounded once for each invoice.\n")
    configure(jobs=only("maintain"))
    monkeypatch.setenv("SENSES_VAULT", str(root))
    assert senses_json("cron", "install", "--with", "launchd")["logged_in"]
    claude.script(*ingesting("raw/tax.md"))

    agent = plistlib.loads(loaded.read_bytes())
    subprocess.run(agent["ProgramArguments"], env=agent["EnvironmentVariables"], cwd="/", check=True)

    assert agent["StartCalendarInterval"] == {"Minute": 17}
    assert f"bootstrap gui/{os.getuid()} {schedulers.agent_file()}" in (home / "launchctl-calls").read_text()
    assert [run.outcome for run in runs.own(open_vault(), 0)] == ["done"]


def test_it_is_the_default_on_macos_and_replaces_the_crontab_line(fake, table, loaded, vault, monkeypatch):
    table.file.write_text("@reboot mine\n")
    assert cron_install().scheduler == "cron"
    monkeypatch.setattr(files, "IS_MAC", True)

    assert cron_install().scheduler == "launchd"
    assert loaded.exists() and table.file.read_text() == "@reboot mine\n"

    cron_install(scheduler="cron")
    assert not loaded.exists() and not schedulers.has_agent() and "job due" in table.command()


def test_it_is_loaded_again_only_if_it_changed_or_was_stopped(fake, loaded, vault, monkeypatch):
    assert cron_install(scheduler="launchd").changed
    assert not cron_install(scheduler="launchd").changed
    loaded.unlink()
    assert cron_install(scheduler="launchd").changed
    monkeypatch.setenv("TZ", "Asia/Tokyo")
    assert cron_install(scheduler="launchd").changed
    assert plistlib.loads(loaded.read_bytes())["EnvironmentVariables"]["TZ"] == "Asia/Tokyo"


@pytest.mark.parametrize(("folder", "message"), [("refused-by-launchd", "Bootstrap failed"), ("a\x01", "control")])
def test_a_refusal_leaves_the_schedule_as_it_was(fake, table, loaded, vault, home, monkeypatch, folder, message):
    def refused():
        with monkeypatch.context() as changed, pytest.raises(SensesError, match=message):
            changed.setenv("CLAUDE_CONFIG_DIR", str(home / folder))
            cron_install(scheduler="launchd")

    cron_install(scheduler="cron")
    refused()
    assert "job due" in table.command() and not schedulers.has_agent()

    cron_install(scheduler="launchd")
    before = loaded.read_bytes()
    refused()
    assert loaded.read_bytes() == before and schedulers.has_agent()


def test_uninstall_stops_and_deletes_it(fake, loaded, vault):
    cron_install(scheduler="launchd")
    assert "the launchd agent" in senses("uninstall").stdout
    assert not loaded.exists() and not schedulers.has_agent() and not hourly.is_installed(vault)
