"""Carrying the vault between devices with git."""
