"""What lies outside the vault: the ledger, its files and the user's projects."""
