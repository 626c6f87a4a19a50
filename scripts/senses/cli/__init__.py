"""The command group, and what the commands of every folder share."""
