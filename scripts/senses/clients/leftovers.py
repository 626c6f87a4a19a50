"""What senses keeps on a machine besides its wiring, and taking it away. The vault and its history always stay."""

import os
import shutil
import sys
from pathlib import Path

from senses.store import places

# In a vault's state. The rest (journal, events, counts, what was ingested and spent) is history.
_DISPOSABLE = (
    "index.sqlite*",
    "conversations",
    "scan*.json",
    "notices.json",
    "asked.*",
    "most-read.json",
    "catch-up.lock",
)
_MACHINE_WIDE = ("*.yaml.json", "errors.jsonl", "paused.json")
# `scripts/install` leaves this in the environment that it makes, holding the path of the command's link.
_ENVIRONMENT_MARKER = "installed-by-senses"


def remove_disposable() -> list[Path]:
    """The index holds a copy of every note, and none of these is of use once nothing runs."""
    state = Path(places.state_home())
    patterns = [*_MACHINE_WIDE, *(f"*/{pattern}" for pattern in _DISPOSABLE)]
    return _remove([path for pattern in patterns for path in state.glob(pattern)])


def remove_settings() -> list[Path]:
    _remove([Path(places.state_home(), "private-folders.json")])
    removed = _remove([Path(places.config_file()), Path(places.ledger_file())])
    _remove_if_empty(Path(places.config_dir()))
    return removed


def remove_program() -> list[Path]:
    """Only a copy that `scripts/install` made: any other belongs to the tool that installed it."""
    environment = Path(sys.prefix)
    marker = environment / _ENVIRONMENT_MARKER
    if not marker.is_file():
        return []
    link = Path(os.fsdecode(marker.read_bytes()).rstrip("\n"))
    is_our_link = link.is_symlink() and link.resolve().is_relative_to(environment.resolve())
    removed = _remove([link, environment] if is_our_link else [environment])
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
