"""Checking the vault, and the repairs that need no judgement."""
