"""The disposable index, and ranking over it."""
