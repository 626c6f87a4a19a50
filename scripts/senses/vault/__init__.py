"""One vault on this machine: settings, the ledger's rules, projects, visibility, the lock, the journal and state."""
