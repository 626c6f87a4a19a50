"""Adding and removing the entry of senses in the system's scheduler: a block in the crontab, or a launchd agent.

Every other byte of the crontab stays as it is. launchd is on macOS, and unlike cron makes up a call missed in sleep.
"""

import os
import plistlib
import shlex
import subprocess

from senses.errors import SensesError
from senses.vault import files, state

BEGIN = b"# BEGIN senses (`senses cron remove` takes this block out)"
END = b"# END senses"
_LONGEST_COMMAND = 990  # Debian's cron refuses more.
_AGENT_LABEL = "local.senses.jobs"


def add_line(line: str) -> bool:
    """Says whether the crontab changed."""
    before = _read_crontab()
    after = _with_block(before, b"\n".join([BEGIN, os.fsencode(line), END, b""]))
    if after != before:
        _write_crontab(after)
    files.replace(state.path(state.CRON_INSTALLED), b"")
    return after != before


def remove_line() -> bool:
    """Says whether there was one."""
    try:
        before = _read_crontab()
    except SensesError:
        if has_line():
            raise
        before = b""  # Someone who never used cron can do without it.
    after = _with_block(before, b"")
    if after != before:
        _write_crontab(after)
    state.remove(state.CRON_INSTALLED)
    return after != before


def has_line() -> bool:
    return os.path.exists(state.path(state.CRON_INSTALLED))


def line_for(minute: int, arguments: list[str], environment: dict[str, str]) -> str:
    words = [f"{name}={shlex.quote(value)}" for name, value in environment.items()]
    words.append(shlex.join(arguments))
    for word in words:
        # Crons disagree on what a backslash means.
        if "\\" in word or any(character < " " for character in word):
            raise SensesError(f"A crontab cannot hold the backslash or line break in {word!r}. Use another folder.")
    # To cron, a bare % is a line break.
    command = f"{' '.join(words)} >/dev/null 2>&1".replace("%", r"\%")
    if len(os.fsencode(command)) > _LONGEST_COMMAND:
        raise SensesError(f"The crontab line would be over cron's {_LONGEST_COMMAND} characters. Use shorter paths.")
    return f"{minute} * * * * {command}"


def _with_block(table: bytes, block: bytes) -> bytes:
    """The table with `block` in the place of ours, or else at its end."""
    kept = []
    is_inside = False
    for line in table.splitlines(keepends=True):
        if line.strip() == (END if is_inside else BEGIN):
            is_inside = not is_inside
            kept.append(block)
            block = b""  # It goes in only once.
        elif line.strip() in (BEGIN, END):  # A marker out of turn.
            is_inside = True
            break
        elif not is_inside:
            kept.append(line)
    if is_inside:
        raise SensesError(
            "The BEGIN and END lines of senses in your crontab do not pair up. Mend it with `crontab -e`."
        )
    rest = b"".join(kept)
    if block and rest and not rest.endswith(b"\n"):
        rest += b"\n"
    return rest + block


def _read_crontab() -> bytes:
    listed = _crontab("-l")
    said = listed.stderr.decode(errors="replace").strip()
    if listed.returncode == 0:
        return listed.stdout
    # Taking any other failure for an empty table would overwrite the user's lines.
    if listed.returncode == 1 and (not said or "no crontab" in said.lower() or "No such file" in said):
        return b""
    raise SensesError(f"Your crontab cannot be read, so it was left alone: {said}")


def _write_crontab(table: bytes) -> None:
    written = _crontab("-", table)
    if written.returncode:
        raise SensesError(f"`crontab` refused the change: {written.stderr.decode(errors='replace').strip()}")


def _crontab(argument: str, stdin: bytes = b"") -> subprocess.CompletedProcess[bytes]:
    try:
        return subprocess.run(
            ["crontab", argument], input=stdin, capture_output=True, env={**os.environ, "LC_ALL": "C"}
        )
    except FileNotFoundError as error:
        raise SensesError(
            "There is no `crontab` on PATH. Install cron, or have another scheduler run `senses job due` hourly."
        ) from error


def agent_file() -> str:
    return os.path.expanduser(f"~/Library/LaunchAgents/{_AGENT_LABEL}.plist")


def has_agent() -> bool:
    return os.path.exists(agent_file())


def add_agent(minute: int, command: list[str], environment: dict[str, str]) -> bool:
    """Says whether anything changed. If launchd refuses the new agent, the one that was there is put back."""
    wanted = _plist(minute, command, environment)
    before = files.read_bytes(agent_file())
    was_loaded = _is_agent_loaded()
    if was_loaded and before == wanted:
        return False  # Loading it again would end a job that is running.
    if was_loaded:
        _unload_agent()
    try:
        _load_agent(wanted)
    except SensesError:
        files.remove(agent_file())
        if before is not None:
            _load_agent(before)
        raise
    return True


def remove_agent() -> bool:
    """Says whether there was one."""
    if not has_agent():
        return False
    if _is_agent_loaded():
        _unload_agent()
    files.remove(agent_file())
    return True


def _plist(minute: int, command: list[str], environment: dict[str, str]) -> bytes:
    agent = {
        "Label": _AGENT_LABEL,
        "ProgramArguments": command,
        "EnvironmentVariables": environment,
        "StartCalendarInterval": {"Minute": minute},
    }
    try:
        return plistlib.dumps(agent)
    except ValueError as error:
        raise SensesError("A launchd agent cannot hold a path with a control character. Use another folder.") from error


def _load_agent(plist: bytes) -> None:
    os.makedirs(os.path.dirname(agent_file()), exist_ok=True)
    files.replace(agent_file(), plist, 0o644)  # launchd refuses a file that others can write.
    loaded = _launchctl("bootstrap", _domain(), agent_file())
    if loaded.returncode:
        raise SensesError(
            f"launchd refused the agent: {loaded.stderr.strip()}. It needs you logged in at the Mac's own screen; "
            "otherwise, run `senses cron install --with cron`."
        )


def _unload_agent() -> None:
    unloaded = _launchctl("bootout", f"{_domain()}/{_AGENT_LABEL}")
    if unloaded.returncode:
        raise SensesError(f"launchd did not stop {_AGENT_LABEL}: {unloaded.stderr.strip()}. Try again in a minute.")


def _is_agent_loaded() -> bool:
    return _launchctl("print", f"{_domain()}/{_AGENT_LABEL}").returncode == 0


def _domain() -> str:
    """The user's login session, in which the Keychain that holds Claude Code's login is open."""
    return f"gui/{os.getuid()}"


def _launchctl(*arguments: str) -> subprocess.CompletedProcess[str]:
    try:
        command = ["launchctl", *arguments]
        return subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True, errors="replace")
    except FileNotFoundError as error:
        raise SensesError("There is no `launchctl` on PATH: launchd is part of macOS. Use `--with cron`.") from error
