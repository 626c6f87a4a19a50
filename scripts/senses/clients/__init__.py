"""Wiring senses into editors, and taking it out again."""
