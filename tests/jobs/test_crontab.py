"""The block in the crontab, and the line under cron's environment."""

import json
import subprocess

import pytest

from senses import cron_install, cron_remove, job_run
from senses.errors import SensesError
from senses.jobs import schedulers
from senses.vault import notices, runs
from senses.vault.vault import open_vault
from support import configure, senses, senses_json, write
from support.claude import API_KEY
from support.jobs import ingesting, only, pending

THEIRS = b"MAILTO=''\n# caf\xe9\r\n\n*/5  *  * * *\tbackup --stamp $(date +\\%F)  # mine\n"
TOKEN = "sk-ant-oat01-" + "Zq7Lm2Xw9Rt4" * 8


def test_install_and_remove_leave_every_other_byte(fake, table, vault):
    table.file.write_bytes(THEIRS)
    assert "at most $10.00" in senses("cron", "install").stdout
    assert runs.chosen_host(vault).is_here and notices.read(vault)["heartbeat"]
    installed = table.file.read_bytes() + b"@reboot later\n"
    table.file.write_bytes(installed)

    assert senses_json("cron", "install")["changed"] is False
    assert table.file.read_bytes() == installed
    assert senses_json("cron", "remove") == {"removed": True}
    assert table.file.read_bytes() == THEIRS + b"@reboot later\n"
    assert runs.chosen_host(vault) is None and notices.read(vault)["heartbeat"] is None
    assert cron_remove() is False


def test_a_folder_of_path_that_lasts_only_for_one_shell_is_resolved(fake, table, home, monkeypatch):
    write(home, "fnm/v22/bin/node", "#!/bin/sh\n").chmod(0o755)
    (home / "shell-4242").symlink_to(home / "fnm/v22")
    monkeypatch.setenv("PATH", str(home / "shell-4242/bin"), prepend=":")
    senses("cron", "install")
    assert "fnm/v22/bin" in table.command() and "shell-4242" not in table.command()


def test_uninstall_takes_the_block_out(fake, table):
    cron_install()
    senses("uninstall")
    assert table.file.read_bytes() == b""


def test_the_line_runs_a_job_under_crons_environment(claude, table, home, monkeypatch):
    root = home / "100% my 'メモ' $HOME"
    write(root, "raw/tax.md", "Tax is rounded once for each invoice.\n")
    configure(jobs=only("maintain"))
    monkeypatch.setenv("SENSES_VAULT", str(root))
    monkeypatch.setenv("XDG_STATE_HOME", str(home / "state; of things"))
    assert cron_install().logged_in
    claude.script(*ingesting("raw/tax.md"))

    bare = {"HOME": str(home), "LOGNAME": "owner", "PATH": "/usr/bin:/bin", "SHELL": "/bin/sh"}
    fired = subprocess.run(["/bin/sh", "-c", table.command()], env=bare, cwd=home, capture_output=True)

    assert (fired.returncode, fired.stdout, fired.stderr) == (0, b"", b"")
    assert [run.outcome for run in runs.own(open_vault(), 0)] == ["done"]
    assert (root / "wiki/Invoice rounding.md").exists() and pending() == []


def test_a_login_that_only_the_shell_has_is_noticed_and_a_token_mends_it(fake, table, home, source, monkeypatch):
    fake.reports(before=f'[ "$CLAUDE_CODE_OAUTH_TOKEN" = {TOKEN} ] || exit 1')
    monkeypatch.setenv("CLAUDE_CODE_OAUTH_TOKEN", TOKEN)
    assert "claude setup-token" in senses("cron", "install").stderr
    monkeypatch.delenv("CLAUDE_CODE_OAUTH_TOKEN")

    assert "not a token" in senses("cron", "install", "--token", stdin="two words", status=1).stderr
    assert senses_json("cron", "install", "--token", stdin=f"\ufeff{TOKEN}\r\n")["logged_in"]

    file = home / ".config/senses/token"
    assert file.stat().st_mode & 0o777 == 0o600 and TOKEN not in table.file.read_text()
    assert "reported success" in job_run("maintain").runs[0].message
    file.chmod(0o644)
    (run,) = job_run("maintain").runs
    assert "chmod 600" in run.message and run.cost_usd == 0
    cron_remove()
    assert not file.exists()


@pytest.mark.parametrize(
    "damage", [schedulers.BEGIN, schedulers.END, schedulers.BEGIN + b"\nmine\n" + schedulers.BEGIN]
)
def test_a_block_that_does_not_close_is_refused(fake, table, damage):
    table.file.write_bytes(damage + b"\n" + THEIRS)
    for change in (cron_install, cron_remove):
        with pytest.raises(SensesError, match="do not pair up"):
            change()
    assert table.file.read_bytes() == damage + b"\n" + THEIRS


def test_a_crontab_that_cannot_be_read_is_never_overwritten(fake, home):
    write(home, "bin/crontab", f'#!/bin/sh\n[ "$1" = -l ] || touch {home}/written\necho Permission denied >&2; exit 1')
    with pytest.raises(SensesError, match="Permission denied"):
        cron_install()
    assert cron_remove() is False and not (home / "written").exists()


@pytest.mark.parametrize("name", ["a\n* * * * * evil", "a\\%b", "/".join(["long" * 50] * 5)])
def test_a_path_that_cron_cannot_hold_is_refused(fake, table, home, monkeypatch, name):
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(home / name))
    with pytest.raises(SensesError, match="crontab"):
        cron_install()
    assert not table.file.exists()


def test_a_login_that_rests_on_the_users_settings_does_not_count(claude, table, home, vault):
    claude.program.write_text(claude.program.read_text().replace(f"ANTHROPIC_API_KEY={API_KEY}", ""))
    write(home, ".claude/settings.json", json.dumps({"apiKeyHelper": f"echo {API_KEY}"}))
    assert claude.run("auth", "status").returncode == 0

    assert not cron_install().logged_in
    assert cron_install(TOKEN).logged_in
