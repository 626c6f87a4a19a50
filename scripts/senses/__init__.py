"""A lasting memory for Claude Code, made of Markdown notes."""

__version__ = "0.1.0"
