"""Setting senses up on this machine, pausing it, and taking it out again. The vault and its history always stay."""

import os
import shutil
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from senses.errors import SensesError
from senses.install import adopting, claude
from senses.install.clients import CLIENTS, WIRINGS
from senses.jobs import hourly, schedulers
from senses.vault import callers, places, projects, state
from senses.vault.git_files import top_of
from senses.vault.vault import open_vault

# `scripts/install` leaves this in the environment that it makes, holding the path of the command's link.
_ENVIRONMENT_MARKER = "installed-by-senses"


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
        _keep_exclusions()
    removed: list[Path | str] = []
    removed += CLIENTS[client or "claude"].uninstall()
    if client is None:
        launchd_had_it = schedulers.has_agent()
        if hourly.remove():
            removed.append("the launchd agent" if launchd_had_it else "the crontab entry")
        for wiring in WIRINGS:  # After the schedule, which a settings file that cannot be read must not keep alive.
            removed += wiring.uninstall()
    if client is None and _remove_disposable():
        removed.append("the index and the hooks' state")
    if everything:
        removed += _remove_settings() + _remove_program()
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


def _remove_disposable() -> list[Path]:
    """Remove the index, which holds a copy of every note, and the state that is useless once nothing runs."""
    return _remove([Path(path) for path in state.with_lifetime(state.DISPOSABLE)])


def _keep_exclusions() -> None:
    """Before the settings go, put their `exclude` in the vault, where the next installation finds it."""
    try:
        vault = open_vault()
    except SensesError:
        return  # Uninstalling has to work without a vault, and with settings that cannot be read.
    vault.exclusions.copy_into_vault()


def _remove_settings() -> list[Path]:
    _remove([Path(path) for path in state.with_lifetime(state.WITH_SETTINGS)])
    removed = _remove([Path(places.config_file()), Path(places.ledger_file())])
    _remove_if_empty(Path(places.config_dir()))
    return removed


def _remove_program() -> list[Path]:
    """Remove the program if `scripts/install` or the plugin made it. Any other copy belongs to its own installer."""
    environment = Path(sys.prefix)
    marker = environment / _ENVIRONMENT_MARKER
    if not marker.is_file():
        return []
    link = Path(os.fsdecode(marker.read_bytes()).rstrip("\n"))
    is_our_link = link.is_symlink() and link.resolve().is_relative_to(environment.resolve())
    removed = _remove([link, environment] if is_our_link else [environment])
    _remove([environment.with_suffix(".lock")])
    _remove_if_empty(environment.parent)
    return removed


def _remove(paths: list[Path]) -> list[Path]:
    present = [path for path in paths if os.path.lexists(path)]
    for path in present:
        if path.is_dir() and not path.is_symlink():
            shutil.rmtree(path)
        else:
            path.unlink(missing_ok=True)
    return present


def _remove_if_empty(folder: Path) -> None:
    if folder.is_dir() and not folder.is_symlink() and not any(folder.iterdir()):
        folder.rmdir()
