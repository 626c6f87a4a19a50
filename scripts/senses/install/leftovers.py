"""Uninstalling the index, state files, settings and the program itself. The vault and its history always stay."""

import os
import shutil
import sys
from pathlib import Path

from senses.errors import SensesError
from senses.vault import places, state
from senses.vault.vault import open_vault

# `scripts/install` leaves this in the environment that it makes, holding the path of the command's link.
_ENVIRONMENT_MARKER = "installed-by-senses"


def remove_disposable() -> list[Path]:
    """Remove the index, which holds a copy of every note, and the state that is useless once nothing runs."""
    return _remove([Path(path) for path in state.with_lifetime(state.DISPOSABLE)])


def keep_exclusions() -> None:
    """Before the settings go, put their `exclude` in the vault, where the next installation finds it."""
    try:
        vault = open_vault()
    except SensesError:
        return  # Uninstalling has to work without a vault, and with settings that cannot be read.
    vault.exclusions.copy_into_vault()


def remove_settings() -> list[Path]:
    _remove([Path(path) for path in state.with_lifetime(state.WITH_SETTINGS)])
    removed = _remove([Path(places.config_file()), Path(places.ledger_file())])
    _remove_if_empty(Path(places.config_dir()))
    return removed


def remove_program() -> list[Path]:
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
