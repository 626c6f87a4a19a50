"""Scheduled jobs: what is due, what it may cost, and the confined run."""
