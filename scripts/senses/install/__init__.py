"""Creating or adopting a vault, wiring the clients, and checking both."""
