"""Keeping the vault in order: lint, Home and the other generated pages, KPIs and status."""
