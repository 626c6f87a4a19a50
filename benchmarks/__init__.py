"""Quality and speed of senses, measured from outside. Run `scripts/benchmark --help`."""
