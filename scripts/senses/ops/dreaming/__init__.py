"""Proposals for reorganising the vault: found, rehearsed, ticked by the person, then applied."""
