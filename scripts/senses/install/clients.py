"""The clients that senses can be installed for."""

from pathlib import Path
from typing import Protocol

from senses.install import claude, codex, cursor, gemini


class Client(Protocol):
    def install(self) -> Path:
        """Wire senses in, or bring the wiring up to date. Gives the place to tell the user of."""

    def uninstall(self) -> list[Path]:
        """Gives the folders that were removed, and the files that lost an entry."""


WIRINGS = (codex.WIRING, cursor.WIRING, gemini.WIRING)  # All but Claude Code, which takes a plugin.
CLIENTS: dict[str, Client] = {"claude": claude, **{wiring.name: wiring for wiring in WIRINGS}}
