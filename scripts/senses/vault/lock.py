"""The vault lock: one writer at a time, who first finishes what a crashed one left."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from senses.errors import Busy, SensesError
from senses.vault import files, journal, places, presence, state
from senses.vault.vault import Vault


@contextmanager
def locked(vault: Vault, seconds: float | None = None) -> Iterator[None]:
    """Hold the lock. It is not re-entrant."""
    from senses.vault import transaction

    if places.is_full(vault.state):
        raise SensesError(f"{places.disk_is_full(vault.state)}, so nothing was written. Make room, then try again.")
    if places.is_read_only(vault.state):
        raise SensesError(
            f"{places.shortened(vault.state)} is read-only here, as it is in a sandbox, so nothing was written. "
            "Use the vault's MCP tools, or run the command outside the sandbox."
        )
    seconds = vault.settings.lock_seconds if seconds is None else seconds
    with state.Lock(state.path(state.VAULT_LOCK, vault), seconds) as is_ours:
        if not is_ours:
            raise Busy(
                f"Another senses process has held the vault's lock for {seconds:g} seconds. "
                "Nothing was written; try again."
            )
        presence.require(vault.root)
        transaction.recover(vault)
        if os.path.exists(_writing_flag(vault)):
            transaction.remove_temporaries(vault)
        else:
            files.write_new(_writing_flag(vault), b"", 0o600)
        try:
            presence.remember(vault.root)
            with suppress(OSError):  # The write that follows meets the same cause, and reports it.
                vault.exclusions.copy_into_vault()
            vault.exclusions.reload()
            yield
        finally:
            with suppress(OSError):
                os.unlink(_writing_flag(vault))


def recover_if_idle(vault: Vault) -> None:
    """Roll back a crashed change before reading. If a writer holds the lock, do nothing rather than wait."""
    try:
        if os.path.exists(_writing_flag(vault)) or journal.pending(vault):
            with locked(vault, seconds=0):
                pass
    except (SensesError, OSError):
        pass  # Reading must work all the same. The next writer meets the cause and reports it.


def _writing_flag(vault: Vault) -> str:
    """A file that is there while the lock is held. Whoever finds it on taking the lock follows a killed writer."""
    return state.path(state.WRITING, vault)
