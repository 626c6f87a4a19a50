"""Scheduled jobs: what is due, what it may cost, the confined run, and dreams."""
