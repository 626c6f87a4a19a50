"""Bringing in another tool's memory: one reader for each kind, and one writer."""
