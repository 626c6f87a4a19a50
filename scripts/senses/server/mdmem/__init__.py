"""The mdmem profile."""
