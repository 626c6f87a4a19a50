"""Which notes a query or a cue calls up: ranking, the prompt gate, routes and the opening."""
