"""Setting senses up on this machine, pausing it, and taking it out again."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from senses.errors import SensesError
from senses.install import adopting, claude, leftovers
from senses.install.clients import CLIENTS, WIRINGS
from senses.jobs import hourly, schedulers
from senses.vault import callers, places, projects
from senses.vault.git_files import top_of
from senses.vault.vault import open_vault


@dataclass(frozen=True)
class Installed:
    client: str
    path: str


@dataclass(frozen=True)
class Uninstalled:
    removed: list[str]
    settings_kept: bool


@dataclass(frozen=True)
class Paused:
    scopes: list[str]


def init(
    folder: str | None = None, *, language: str = "", progress: Callable[[int, int], None] | None = None
) -> adopting.Initialised:
    result = adopting.init(folder, language=language, progress=progress)
    claude.refresh()
    return result


def install(client: str = "claude") -> Installed:
    _require_known(client)
    return Installed(client, str(CLIENTS[client].install()))


def uninstall(client: str | None = None, *, everything: bool = False) -> Uninstalled:
    if client is not None:
        _require_known(client)
        if everything:
            raise SensesError("Give a client or `everything`, not both.")
    if everything:
        leftovers.keep_exclusions()
    removed: list[Path | str] = []
    removed += CLIENTS[client or "claude"].uninstall()
    if client is None:
        launchd_had_it = schedulers.has_agent()
        if hourly.remove():
            removed.append("the launchd agent" if launchd_had_it else "the crontab entry")
        for wiring in WIRINGS:  # After the schedule, which a settings file that cannot be read must not keep alive.
            removed += wiring.uninstall()
    if client is None and leftovers.remove_disposable():
        removed.append("the index and the hooks' state")
    if everything:
        removed += leftovers.remove_settings() + leftovers.remove_program()
    return Uninstalled([str(path) for path in removed], settings_kept=not everything)


def _require_known(client: str) -> None:
    if client not in CLIENTS:
        raise SensesError(f"There is no client {client!r}. The clients are: {', '.join(CLIENTS)}.")


def pause_hooks(*, project: bool = False) -> Paused:
    scope = callers.EVERYWHERE
    if project:
        found = projects.identify(open_vault(), ".")
        scope = found.id if found and top_of(found.root) else places.absolute(".")
    callers.pause(scope)
    return Paused([scope])


def resume() -> Paused:
    return Paused(callers.resume())
