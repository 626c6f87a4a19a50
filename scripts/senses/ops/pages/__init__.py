"""The pages that senses draws from the vault: the catalog, the log, Home and its trends."""
