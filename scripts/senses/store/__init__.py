"""Places, settings, the lock, the journal and the transaction: the only writer of notes."""
