"""What Claude Code is told, and when."""
