"""Adding and removing the launchd agent of senses, on macOS. Unlike cron, launchd makes up a call missed in sleep."""

import os
import plistlib
import subprocess

from senses.errors import SensesError
from senses.vault import files

LABEL = "local.senses.jobs"


def agent_file() -> str:
    return os.path.expanduser(f"~/Library/LaunchAgents/{LABEL}.plist")


def has_agent() -> bool:
    return os.path.exists(agent_file())


def add_agent(minute: int, command: list[str], environment: dict[str, str]) -> bool:
    """Says whether anything changed. If launchd refuses the new agent, the one that was there is put back."""
    wanted = _plist(minute, command, environment)
    before = files.read_bytes(agent_file())
    was_loaded = _is_loaded()
    if was_loaded and before == wanted:
        return False  # Loading it again would end a job that is running.
    if was_loaded:
        _unload()
    try:
        _load(wanted)
    except SensesError:
        files.remove(agent_file())
        if before is not None:
            _load(before)
        raise
    return True


def remove_agent() -> bool:
    """Says whether there was one."""
    if not has_agent():
        return False
    if _is_loaded():
        _unload()
    files.remove(agent_file())
    return True


def _plist(minute: int, command: list[str], environment: dict[str, str]) -> bytes:
    agent = {
        "Label": LABEL,
        "ProgramArguments": command,
        "EnvironmentVariables": environment,
        "StartCalendarInterval": {"Minute": minute},
    }
    try:
        return plistlib.dumps(agent)
    except ValueError as error:
        raise SensesError("A launchd agent cannot hold a path with a control character. Use another folder.") from error


def _load(plist: bytes) -> None:
    os.makedirs(os.path.dirname(agent_file()), exist_ok=True)
    files.replace(agent_file(), plist, 0o644)  # launchd refuses a file that others can write.
    loaded = _launchctl("bootstrap", _domain(), agent_file())
    if loaded.returncode:
        raise SensesError(
            f"launchd refused the agent: {loaded.stderr.strip()}. It needs you logged in at the Mac's own screen; "
            "otherwise, run `senses cron install --with cron`."
        )


def _unload() -> None:
    unloaded = _launchctl("bootout", f"{_domain()}/{LABEL}")
    if unloaded.returncode:
        raise SensesError(f"launchd did not stop {LABEL}: {unloaded.stderr.strip()}. Try again in a minute.")


def _is_loaded() -> bool:
    return _launchctl("print", f"{_domain()}/{LABEL}").returncode == 0


def _domain() -> str:
    """The user's login session, in which the Keychain that holds Claude Code's login is open."""
    return f"gui/{os.getuid()}"


def _launchctl(*arguments: str) -> "subprocess.CompletedProcess[str]":
    try:
        command = ["launchctl", *arguments]
        return subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True, errors="replace")
    except FileNotFoundError as error:
        raise SensesError("There is no `launchctl` on PATH: launchd is part of macOS. Use `--with cron`.") from error
