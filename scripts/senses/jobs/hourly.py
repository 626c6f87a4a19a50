"""Having the system's scheduler, cron or launchd, run `senses job due` every hour on this device."""

import os
import shutil
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from senses import launch
from senses.errors import SensesError
from senses.jobs import definitions, due, login, schedulers
from senses.vault import files, notices, places, runs, state
from senses.vault.vault import Vault, open_vault

Scheduler = Literal["cron", "launchd"]

_MINUTE = 17
_FOLDER_VARIABLES = ("HOME", "XDG_CONFIG_HOME", "XDG_STATE_HOME", "CLAUDE_CONFIG_DIR", "SENSES_VAULT")


@dataclass(frozen=True)
class Installed:
    line: str  # The line in the crontab, or the file of the launchd agent.
    changed: bool
    device: str
    taken_from: str  # The device that ran the jobs until now, if it was another.
    monthly_cap_usd: float
    logged_in: bool
    notices: list[str]
    scheduler: Scheduler


def install(token: str | None = None, scheduler: Scheduler | None = None) -> Installed:
    """Schedule the hourly call, in place of any under the other scheduler, and make this the device that runs jobs."""
    vault = open_vault()
    definitions.load(vault.settings)  # Bad settings are better refused now than at night.
    scheduler = scheduler or ("launchd" if files.IS_MAC else "cron")
    environment = _environment()
    if token is not None:
        login.save_token(token)
    line, changed = _schedule(scheduler, environment)
    earlier = runs.chosen_host(vault)
    here = runs.claim_host(vault, time.time())
    due.publish_pace(vault, time.time())
    notices.update(vault, heartbeat=time.time())
    problem = login.problem(environment)
    taken_from = earlier.name if earlier and not earlier.is_here else ""
    warnings = [f"Jobs that need a model will fail for now. {problem}"] if problem else []
    return Installed(
        line=line,
        changed=changed,
        device=here.name,
        taken_from=taken_from,
        monthly_cap_usd=vault.settings.monthly_cap_usd,
        logged_in=not problem,
        notices=warnings,
        scheduler=scheduler,
    )


def remove() -> bool:
    """Stop the hourly call, and drop the token and this device's claim. Says whether there was such a call."""
    was_in_cron = schedulers.remove_line()
    was_in_launchd = schedulers.remove_agent()
    files.remove(login.token_file())
    with suppress(SensesError):  # The vault may be gone already.
        vault = open_vault()
        runs.release_host(vault)
        state.remove(state.NOTICES, vault)
    return was_in_cron or was_in_launchd


def is_installed(vault: Vault) -> bool:
    """Whether this vault's jobs are scheduled. The call serves whichever vault is chosen, not only the first one."""
    return schedulers.has_line() or schedulers.has_agent() or notices.read(vault)["heartbeat"] is not None


def has_lost_its_plugin() -> bool:
    """Whether senses came as a plugin that has been uninstalled since. Claude Code runs nothing of ours when it is."""
    claude = Path(places.claude_dir())
    skill = claude / "skills/memory"
    is_our_skill = (skill / ".installed-by-senses.json").exists()
    if is_our_skill and (skill / ".claude-plugin/plugin.json").exists():
        return False  # `senses install` has wired it, which needs no plugin.
    if not is_our_skill and not state.load(state.CAME_AS_PLUGIN):
        return False
    # The client's own list comes first, as `--keep-data` leaves the data folder.
    listed = files.read_json(str(claude / "plugins/installed_plugins.json")).get("plugins")
    if isinstance(listed, dict):
        return not any(name.startswith("senses@") and installs for name, installs in listed.items())
    return not any(claude.glob("plugins/data/senses-*"))


def _schedule(scheduler: Scheduler, environment: dict[str, str]) -> tuple[str, bool]:
    """What was scheduled, and whether that is a change. The old entry goes only once the new one stands."""
    command = [*launch.command(), "job", "due"]
    if scheduler == "launchd":
        changed = schedulers.add_agent(_MINUTE, command, environment)
        schedulers.remove_line()
        return schedulers.agent_file(), changed
    line = schedulers.line_for(_MINUTE, command, environment)
    changed = schedulers.add_line(line)
    schedulers.remove_agent()
    return line, changed


def _environment() -> dict[str, str]:
    """What a job needs beyond a scheduler's bare environment. Never a secret: anyone can see a command line."""
    environment = {}
    for name in _FOLDER_VARIABLES:
        if folder := os.environ.get(name):
            environment[name] = os.path.abspath(os.path.expanduser(folder))
    for name in ("USER", "TZ"):
        if value := os.environ.get(name):
            environment[name] = value
    environment["PATH"] = _search_path()
    return environment


def _search_path() -> str:
    folders = []
    for program in ("claude", "node", "git"):  # npm's `claude` needs `node`.
        if path := shutil.which(program):
            # The folder may be a link that lasts only as long as this shell, as fnm's is. The program's own link
            # stays unresolved, as the client's updates move what it points to.
            folders.append(os.path.realpath(os.path.dirname(path)))
    return ":".join(dict.fromkeys([*folders, "/usr/bin", "/bin"]))
